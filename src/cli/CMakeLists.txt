file(GLOB sources CONFIGURE_DEPENDS *.c)
add_executable(riffle ${sources})
target_link_libraries(riffle PRIVATE libriffle riffle_base)
