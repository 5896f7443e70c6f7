add_subdirectory(overhead)
if(RIFFLE_BENCH)
  add_subdirectory(kernels)
endif()
