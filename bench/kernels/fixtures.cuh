/* bench/kernels/fixtures.cuh: what the benchmarks' CUDA files share. It is ready after use_stream.
 */
#ifndef RF_BENCH_FIXTURES_CUH
#define RF_BENCH_FIXTURES_CUH
#include "fixtures.h"

constexpr size_t WORKSPACE_BYTES = 64 << 20;

extern cudaStream_t stream;
extern void *workspace;
extern int *kept; /* on the GPU: see last_kept */

void check(cudaError_t error);

template <class... Parameters, class... Arguments>
void launch(void (*kernel)(Parameters...), int64_t threads, int block, Arguments... arguments) {
    kernel<<<unsigned((threads + block - 1) / block), block, 0, stream>>>(Parameters(arguments)...);
    check(cudaGetLastError());
}

inline __device__ int64_t thread_number() { return int64_t(blockIdx.x) * blockDim.x + threadIdx.x; }
#endif
