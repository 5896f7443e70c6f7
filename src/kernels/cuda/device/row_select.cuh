/* src/kernels/cuda/device/row_select.cuh: the keys of given ranks within rows. A thread finds each
 * one in a short line, and a warp in a long one. */
#ifndef RF_KERNELS_CUDA_DEVICE_ROW_SELECT_CUH
#define RF_KERNELS_CUDA_DEVICE_ROW_SELECT_CUH
#include "kernels/cuda/device/warp.cuh"
#include "kernels/math/row_select.h"

RF_DEFINE_BISECTION(rf_select_by_warp, uint32_t, rf_lane(), RF_WARP, rf_warp_total<RF_COMBINE_ADD>,
                    rf_warp_total<RF_COMBINE_MAX>)
RF_DEFINE_BISECTION(rf_select_by_warp, uint64_t, rf_lane(), RF_WARP, rf_warp_total<RF_COMBINE_ADD>,
                    rf_warp_total<RF_COMBINE_MAX>)

/* Each line has LENGTH keys and RANKS ranks, and LANES threads take each rank. */
template <class Key, uint32_t LENGTH, uint32_t RANKS, int LANES>
RF_INLINE void rf_row_select_kernel(const rf_select_arguments &a) {
    const uint64_t target = ((uint64_t)blockIdx.x * blockDim.x + threadIdx.x) / LANES;
    if (target >= a.targets) return;
    const Key *keys = (const Key *)a.keys + target / RANKS * LENGTH;
    const uint32_t rank = (uint32_t)a.ranks[target];
    Key found;
    if constexpr (LANES > 1)
        found = rf_select_by_warp(keys, LENGTH, rank);
    else if constexpr (sizeof(Key) == 4)
        found = rf_row_select_u32(keys, LENGTH, rank);
    else
        found = rf_row_select_u64(keys, LENGTH, rank);
    if (threadIdx.x % LANES == 0) ((Key *)a.out)[target] = found;
}
#endif
