# The package `riffle`. It can be imported from the folder `python` of the build, which has the
# extension and links to the rest.
find_package(Python3 3.11 COMPONENTS Interpreter Development.Module)
if(SKBUILD AND NOT Python3_FOUND)
  message(FATAL_ERROR "Riffle needs Python's headers: install python3-dev, or python3-devel")
elseif(NOT Python3_FOUND)
  message(STATUS "Riffle: no headers of Python 3.11 or later, so the Python package is not built")
  return()
endif()
set(package ${CMAKE_CURRENT_BINARY_DIR}/riffle)

# With the limited API, one build serves every later Python.
file(GLOB sources CONFIGURE_DEPENDS native/*.c)
add_library(riffle_python MODULE ${sources})
target_compile_definitions(riffle_python PRIVATE Py_LIMITED_API=0x030B0000)
target_link_libraries(riffle_python PRIVATE riffle_cli libriffle Python3::Module)
set_target_properties(riffle_python PROPERTIES PREFIX "" OUTPUT_NAME _native SUFFIX .abi3.so
                      LIBRARY_OUTPUT_DIRECTORY ${package})

# pyproject.toml adds the Python files. A wheel can hold no links, so the library has only one name.
if(SKBUILD)
  set_property(TARGET libriffle PROPERTY VERSION)
  set_target_properties(riffle_python PROPERTIES INSTALL_RPATH $ORIGIN)
  set_target_properties(riffle PROPERTIES INSTALL_RPATH $ORIGIN/..)
  install(TARGETS riffle_python libriffle riffle LIBRARY DESTINATION riffle NAMELINK_SKIP
          RUNTIME DESTINATION riffle/bin)
  install(FILES _riffle_command.py DESTINATION .)
  install(DIRECTORY _riffle_tables DESTINATION . PATTERN __pycache__ EXCLUDE)
  return()
endif()

file(MAKE_DIRECTORY ${package}/bin)
file(CREATE_LINK ${PROJECT_BINARY_DIR}/riffle ${package}/bin/riffle SYMBOLIC)
foreach(module _riffle_command.py _riffle_tables)
  file(CREATE_LINK ${CMAKE_CURRENT_SOURCE_DIR}/${module} ${package}/../${module} SYMBOLIC)
endforeach()
file(GLOB entries CONFIGURE_DEPENDS RELATIVE ${CMAKE_CURRENT_SOURCE_DIR}/riffle riffle/*)
list(REMOVE_ITEM entries __pycache__)
foreach(entry ${entries})
  file(CREATE_LINK ${CMAKE_CURRENT_SOURCE_DIR}/riffle/${entry} ${package}/${entry} SYMBOLIC)
endforeach()

# xarray finds the package by the entry points of pyproject.toml, so the build has them too.
set(metadata ${CMAKE_CURRENT_BINARY_DIR}/riffle_build.dist-info)
file(WRITE ${metadata}/METADATA "Metadata-Version: 2.1\nName: riffle-build\nVersion: 0\n")
file(WRITE ${metadata}/entry_points.txt
     "[xarray.backends]\nriffle = riffle._xarray_backend:Backend\n"
     "[xarray.chunkmanagers]\nriffle = riffle._xarray_chunks:ChunkManager\n")
