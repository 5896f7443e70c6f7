# What is installed, and the packages that CPack makes of it.
include(GNUInstallDirs)
set(data ${CMAKE_INSTALL_DATADIR}/riffle)

# Whatever is installed finds the rest from its own place, so the whole may be moved.
foreach(folder libdir includedir)
  string(TOUPPER ${folder} name)
  file(RELATIVE_PATH ${folder} ${CMAKE_INSTALL_PREFIX} ${CMAKE_INSTALL_FULL_${name}})
endforeach()
install(TARGETS riffle)
install(TARGETS libriffle EXPORT riffle INCLUDES DESTINATION ${CMAKE_INSTALL_INCLUDEDIR})
install(DIRECTORY ../include/ TYPE INCLUDE)

# The library brings its own dependencies, so the package needs to find none.
set(package ${CMAKE_INSTALL_LIBDIR}/cmake/Riffle)
install(EXPORT riffle NAMESPACE Riffle:: FILE RiffleConfig.cmake DESTINATION ${package})
include(CMakePackageConfigHelpers)
write_basic_package_version_file(RiffleConfigVersion.cmake COMPATIBILITY SameMajorVersion)
install(FILES ${CMAKE_CURRENT_BINARY_DIR}/RiffleConfigVersion.cmake DESTINATION ${package})

file(RELATIVE_PATH pkgconfig_to_prefix /prefix/${libdir}/pkgconfig /prefix)
string(REGEX REPLACE "/$" "" pkgconfig_to_prefix ${pkgconfig_to_prefix})
configure_file(riffle.pc.in riffle.pc @ONLY)
install(FILES ${CMAKE_CURRENT_BINARY_DIR}/riffle.pc DESTINATION ${CMAKE_INSTALL_LIBDIR}/pkgconfig)

install(DIRECTORY ../examples ../jobs ../slurm USE_SOURCE_PERMISSIONS DESTINATION ${data})
install(DIRECTORY ../docs TYPE DOC)
install(FILES ../README.md TYPE DOC)
install(FILES riffle.bash RENAME riffle
        DESTINATION ${CMAKE_INSTALL_DATADIR}/bash-completion/completions)

configure_file(riffle.1.in riffle.1 @ONLY)
install(FILES ${CMAKE_CURRENT_BINARY_DIR}/riffle.1 DESTINATION ${CMAKE_INSTALL_MANDIR}/man1)

set(modules ${data}/modulefiles/riffle)
file(RELATIVE_PATH modules_to_prefix /prefix/${modules} /prefix)
configure_file(modulefile.in modulefile @ONLY)
install(FILES ${CMAKE_CURRENT_BINARY_DIR}/modulefile RENAME ${PROJECT_VERSION}
        DESTINATION ${modules})

# A .deb must name a maintainer, and that is whoever builds it.
if(NOT CPACK_PACKAGE_CONTACT)
  cmake_host_system_information(RESULT host QUERY HOSTNAME)
  execute_process(COMMAND id -un OUTPUT_VARIABLE user OUTPUT_STRIP_TRAILING_WHITESPACE)
  set(CPACK_PACKAGE_CONTACT "${user} <${user}@${host}>")
endif()
set(CPACK_GENERATOR TGZ DEB)
set(CPACK_PACKAGE_DESCRIPTION "Riffle filters, scans, reduces and samples data that is larger than
memory, with the same bits on any number of ranks and on any device.")
set(CPACK_PACKAGE_FILE_NAME riffle-${PROJECT_VERSION}-linux-${CMAKE_SYSTEM_PROCESSOR})
set(CPACK_STRIP_FILES ON)
set(CPACK_DEBIAN_FILE_NAME DEB-DEFAULT)
set(CPACK_DEBIAN_PACKAGE_SECTION science)
# NVIDIA's libraries are loaded only when a GPU is used, so they are no dependencies.
set(CPACK_DEBIAN_PACKAGE_SHLIBDEPS ON)
set(CPACK_DEBIAN_PACKAGE_GENERATE_SHLIBS ON)
set(CPACK_DEBIAN_PACKAGE_RECOMMENDS mpi-default-bin)
set(CPACK_DEBIAN_PACKAGE_SUGGESTS "bash-completion, slurm-client")
include(CPack)
