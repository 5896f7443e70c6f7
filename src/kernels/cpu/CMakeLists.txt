file(GLOB sources CONFIGURE_DEPENDS *.c)
list(REMOVE_ITEM sources ${CMAKE_CURRENT_SOURCE_DIR}/tile_loops.c
     ${CMAKE_CURRENT_SOURCE_DIR}/row_select.c)
add_library(riffle_cpu STATIC ${sources})
riffle_add_per_isa(riffle_cpu tile_loops.c)
riffle_add_per_isa(riffle_cpu row_select.c)
target_link_libraries(riffle_cpu PUBLIC riffle_plan)
