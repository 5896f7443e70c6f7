file(GLOB sources CONFIGURE_DEPENDS *.c)
list(FILTER sources EXCLUDE REGEX "loops\\.c$")
add_library(riffle_math STATIC ${sources})
foreach(loops loops.c function_loops.c draw_loops.c)
  # A short loop that straddles two lines of the instruction cache can run at half speed.
  set_source_files_properties(${loops} PROPERTIES COMPILE_OPTIONS -falign-loops=64)
  riffle_add_per_isa(riffle_math ${loops})
endforeach()
target_link_libraries(riffle_math PUBLIC riffle_base)
