file(GLOB sources CONFIGURE_DEPENDS *.c)
add_library(riffle_base STATIC ${sources})
target_link_libraries(riffle_base PUBLIC Threads::Threads m)
