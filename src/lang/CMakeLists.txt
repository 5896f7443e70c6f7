file(GLOB_RECURSE sources CONFIGURE_DEPENDS *.c)
add_library(riffle_lang STATIC ${sources})
target_link_libraries(riffle_lang PUBLIC riffle_graph riffle_base)
