file(GLOB_RECURSE sources CONFIGURE_DEPENDS *.c)
add_library(riffle_plan STATIC ${sources})
target_link_libraries(riffle_plan PUBLIC riffle_graph)
