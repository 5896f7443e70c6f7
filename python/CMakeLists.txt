# The package `riffle`. It can be imported from the folder `python` of the build, which has the
# extension and links to the rest.
find_package(Python3 3.11 COMPONENTS Interpreter Development.Module)
if(NOT Python3_FOUND)
  message(STATUS "Riffle: no headers of Python 3.11 or later, so the Python package is not built")
  return()
endif()
set(package ${CMAKE_CURRENT_BINARY_DIR}/riffle)

# With the limited API, one build serves every later Python.
file(GLOB sources CONFIGURE_DEPENDS native/*.c)
add_library(riffle_python MODULE ${sources})
target_compile_definitions(riffle_python PRIVATE Py_LIMITED_API=0x030B0000)
target_link_libraries(riffle_python PRIVATE libriffle Python3::Module)
set_target_properties(riffle_python PROPERTIES PREFIX "" OUTPUT_NAME _native SUFFIX .abi3.so
                      LIBRARY_OUTPUT_DIRECTORY ${package})

file(MAKE_DIRECTORY ${package})
file(GLOB entries CONFIGURE_DEPENDS RELATIVE ${CMAKE_CURRENT_SOURCE_DIR}/riffle riffle/*)
list(REMOVE_ITEM entries __pycache__)
foreach(entry ${entries})
  file(CREATE_LINK ${CMAKE_CURRENT_SOURCE_DIR}/riffle/${entry} ${package}/${entry} SYMBOLIC)
endforeach()
