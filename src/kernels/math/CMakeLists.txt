file(GLOB sources CONFIGURE_DEPENDS *.c)
list(REMOVE_ITEM sources ${CMAKE_CURRENT_SOURCE_DIR}/loops.c)
add_library(riffle_math STATIC ${sources})
# A short loop that straddles two lines of the instruction cache can run at half speed.
set_source_files_properties(loops.c PROPERTIES COMPILE_OPTIONS -falign-loops=64)
riffle_add_per_isa(riffle_math loops.c)
target_link_libraries(riffle_math PUBLIC riffle_base)
