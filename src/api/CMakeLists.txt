file(GLOB_RECURSE sources CONFIGURE_DEPENDS *.c)
# The program and some tests link these objects statically too.
add_library(riffle_api OBJECT ${sources})
target_link_libraries(riffle_api PUBLIC riffle_report PRIVATE JsonC)

# The soname changes only when something goes from the public headers.
add_library(libriffle SHARED)
add_library(Riffle::riffle ALIAS libriffle)
set(exports ${CMAKE_CURRENT_SOURCE_DIR}/exports.map)
set_target_properties(libriffle PROPERTIES OUTPUT_NAME riffle EXPORT_NAME riffle SOVERSION 1
                      VERSION 1.${PROJECT_VERSION} LINK_DEPENDS ${exports}
                      LIBRARY_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR})
target_link_libraries(libriffle PRIVATE riffle_api)
target_include_directories(libriffle INTERFACE $<BUILD_INTERFACE:${PROJECT_SOURCE_DIR}/include>)
# It stays loaded, since its threads and libhdf5's filters may outlive a dlclose.
target_link_options(libriffle PRIVATE LINKER:--version-script=${exports} LINKER:-z,nodelete)
