/* src/kernels/cuda/device/hash_scan.cuh: hashes the segments of a batch (math/hash_scan.h). */
#ifndef RF_KERNELS_CUDA_DEVICE_HASH_SCAN_CUH
#define RF_KERNELS_CUDA_DEVICE_HASH_SCAN_CUH
#include "kernels/cuda/device/arguments.h"

/* One block looks for the last flag, from the end, and one thread hashes what follows it. */
RF_INLINE void rf_hash_total_kernel(const rf_hash_arguments &a) {
    constexpr uint32_t EACH = 16;
    __shared__ uint32_t tail;
    if (!threadIdx.x) tail = 0;
    __syncthreads();
    for (uint32_t end = a.batch.rows; end;) {
        const uint32_t first = end - RF_MIN(end, EACH * blockDim.x);
        uint32_t found = 0;
        for (uint32_t row = first + threadIdx.x; row < end; row += blockDim.x)
            if (a.batch.is_last[row]) found = row + 1;
        if (found) atomicMax(&tail, found);
        end = __syncthreads_or((int)found) ? 0 : first;
    }
    if (!threadIdx.x) rf_hash_total(&a.batch, tail, a.before, a.total);
}

/* A thread takes the segments that start in its rows. */
template <uint32_t RUN_ROWS> RF_INLINE void rf_hash_segments_kernel(const rf_hash_arguments &a) {
    const uint64_t first = ((uint64_t)blockIdx.x * blockDim.x + threadIdx.x) * RUN_ROWS;
    if (first < a.batch.rows)
        rf_hash_segments(&a.batch, a.before, (uint32_t)first,
                         (uint32_t)RF_MIN(first + RUN_ROWS, (uint64_t)a.batch.rows));
}
#endif
