file(GLOB sources CONFIGURE_DEPENDS *.c)
add_executable(riffle ${sources})
# It has the library inside, so that a copy of this one file runs on another node.
target_link_libraries(riffle PRIVATE riffle_api)
