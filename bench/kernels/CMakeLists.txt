if(NOT DEFINED CMAKE_CUDA_ARCHITECTURES)
  set(CMAKE_CUDA_ARCHITECTURES 90) # CUB picks its tuning by this
endif()
enable_language(CUDA)
set(CMAKE_CUDA_STANDARD 17)
# nvcc is slow, so each of CUB's algorithms has a file, and they compile side by side.
add_library(bench_common STATIC harness.c gpu_job.c fixtures.cu peer_scan.cu peer_select.cu)
target_link_libraries(bench_common PUBLIC riffle_runner)

add_executable(bench_kernels kernels.c sort.c peer_draw.cu peer_reduce.cu peer_sort.cu)
target_link_libraries(bench_kernels PRIVATE bench_common CUDA::curand)
add_executable(bench_ladder ladder.c textbook_scans.cu)
target_link_libraries(bench_ladder PRIVATE bench_common)
