# The object files of the program and the library, linked with calls that fail on request: see fault.h.
add_executable(riffle_faulty $<TARGET_OBJECTS:riffle> fault.c allocations.c file_calls.c)
target_link_libraries(riffle_faulty PRIVATE riffle_cli riffle_api ${CMAKE_DL_LIBS})
add_executable(api_faulty client.c fault.c allocations.c)
target_link_libraries(api_faulty PRIVATE riffle_api MPI::MPI_C)
add_executable(script_faulty script.c fault.c allocations.c file_calls.c)
target_link_libraries(script_faulty PRIVATE riffle_api MPI::MPI_C ${CMAKE_DL_LIBS})
foreach(function malloc calloc realloc aligned_alloc strdup strndup asprintf mmap open_memstream
                 pthread_create libdeflate_alloc_compressor libdeflate_alloc_decompressor
                 ZSTD_createCCtx ZSTD_createDCtx
                 rf_arena_alloc rf_arena_copy rf_arena_grow rf_arena_printf)
  foreach(program riffle_faulty api_faulty script_faulty)
    target_link_options(${program} PRIVATE LINKER:--wrap=${function})
  endforeach()
endforeach()
