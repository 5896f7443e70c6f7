if(NOT DEFINED CMAKE_CUDA_ARCHITECTURES)
  set(CMAKE_CUDA_ARCHITECTURES 90) # CUB picks its tuning by this
endif()
enable_language(CUDA)
add_executable(bench_kernels contest.c kernels.c sort_contest.c cub_peer.cu)
set_target_properties(bench_kernels PROPERTIES CUDA_STANDARD 17)
target_link_libraries(bench_kernels PRIVATE riffle_lang riffle_cuda CUDA::curand)
