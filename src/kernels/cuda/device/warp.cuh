/* src/kernels/cuda/device/warp.cuh: what a warp does together. All 32 lanes must call. */
#ifndef RF_KERNELS_CUDA_DEVICE_WARP_CUH
#define RF_KERNELS_CUDA_DEVICE_WARP_CUH
#include "kernels/cuda/device/thread.cuh"
#include "kernels/math/accumulator.h"

constexpr unsigned RF_ALL_LANES = 0xFFFFFFFFU;

RF_INLINE int rf_lane() { return threadIdx.x % RF_WARP; }
RF_INLINE int rf_warp() { return threadIdx.x / RF_WARP; }

/* Word is uint32_t or uint64_t, and 0 is the identity. */
template <rf_combine COMBINE, class Word> RF_INLINE Word rf_combined(Word a, Word b) {
    return COMBINE == RF_COMBINE_ADD ? a + b : RF_MAX(a, b);
}

/* Every lane gets the result. */
template <rf_combine COMBINE, class Word> RF_INLINE Word rf_warp_total(Word x) {
#if __CUDA_ARCH__ >= 800
    if constexpr (COMBINE == RF_COMBINE_ADD && sizeof(Word) == 4)
        return __reduce_add_sync(RF_ALL_LANES, x);
#endif
#pragma unroll
    for (int distance = RF_WARP / 2; distance; distance /= 2)
        x = rf_combined<COMBINE>(x, __shfl_xor_sync(RF_ALL_LANES, x, distance));
    return x;
}

/* Each lane gets the total of the lanes before it, and `total` that of all. */
template <rf_combine COMBINE, class Word> RF_INLINE Word rf_warp_before(Word x, Word &total) {
    Word through = x;
#pragma unroll
    for (int distance = 1; distance < RF_WARP; distance *= 2) {
        Word earlier = __shfl_up_sync(RF_ALL_LANES, through, distance);
        if (rf_lane() >= distance) through = rf_combined<COMBINE>(through, earlier);
    }
    total = __shfl_sync(RF_ALL_LANES, through, RF_WARP - 1);
    if constexpr (COMBINE == RF_COMBINE_ADD) return through - x;
    Word before = __shfl_up_sync(RF_ALL_LANES, through, 1);
    return rf_lane() ? before : 0;
}
#endif
