# Every build compiles the targets, so that they keep up with the code. RIFFLE_FUZZ links them.
function(riffle_add_fuzzer name library)
  add_library(fuzz_${name}_objects OBJECT ${name}.c ${ARGN})
  target_link_libraries(fuzz_${name}_objects PUBLIC ${library})
  if(RIFFLE_FUZZ)
    add_executable(fuzz_${name})
    target_link_libraries(fuzz_${name} PRIVATE fuzz_${name}_objects -fsanitize=fuzzer)
  endif()
endfunction()

riffle_add_fuzzer(checkpoint riffle_io)
riffle_add_fuzzer(chunk riffle_io)
riffle_add_fuzzer(zarr riffle_io)
riffle_add_fuzzer(netcdf3 riffle_io)
riffle_add_fuzzer(npy riffle_io)
riffle_add_fuzzer(job "riffle_lang;riffle_plan" made_up_host.c made_up_job.c)
riffle_add_fuzzer(plan "riffle_lang;riffle_plan" made_up_host.c made_up_job.c)

if(RIFFLE_FUZZ) # coverage of these steers the search
  foreach(library base graph lang plan io)
    target_compile_options(riffle_${library} PRIVATE -fsanitize=fuzzer-no-link)
  endforeach()
endif()
