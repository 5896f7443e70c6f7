set(per_isa key_runs.c near_sort.c product_sums.c products.c repeats.c row_select.c scan_loops.c
            sum_loops.c tile_loops.c window_loops.c)
file(GLOB sources CONFIGURE_DEPENDS RELATIVE ${CMAKE_CURRENT_SOURCE_DIR} *.c)
list(REMOVE_ITEM sources ${per_isa})
add_library(riffle_cpu STATIC ${sources})
foreach(source ${per_isa})
  riffle_add_per_isa(riffle_cpu ${source})
endforeach()
target_link_libraries(riffle_cpu PUBLIC riffle_plan)
