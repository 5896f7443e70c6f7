file(GLOB sources CONFIGURE_DEPENDS *.c)
add_library(riffle_graph STATIC ${sources})
target_link_libraries(riffle_graph PUBLIC riffle_math riffle_base)
