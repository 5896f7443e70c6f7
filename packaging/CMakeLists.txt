# What is installed, and the packages that CPack makes of it.
include(GNUInstallDirs)
set(data ${CMAKE_INSTALL_DATADIR}/riffle)

install(TARGETS riffle)
install(DIRECTORY ../jobs ../slurm USE_SOURCE_PERMISSIONS DESTINATION ${data})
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
set(CPACK_DEBIAN_PACKAGE_RECOMMENDS mpi-default-bin)
set(CPACK_DEBIAN_PACKAGE_SUGGESTS "bash-completion, slurm-client")
include(CPack)
