/* src/kernels/cuda/device/row_select.cuh: the steps that work on the lines within rows. */
#ifndef RF_KERNELS_CUDA_DEVICE_ROW_SELECT_CUH
#define RF_KERNELS_CUDA_DEVICE_ROW_SELECT_CUH
#include "kernels/cuda/device/warp.cuh"
#include "kernels/math/correlate.h"
#include "kernels/math/row_select.h"
#include "kernels/math/xxh64.h"

RF_DEFINE_BISECTION(rf_select_by_warp, uint32_t, rf_lane(), RF_WARP, rf_warp_total<RF_COMBINE_ADD>,
                    rf_warp_total<RF_COMBINE_MAX>)
RF_DEFINE_BISECTION(rf_select_by_warp, uint64_t, rf_lane(), RF_WARP, rf_warp_total<RF_COMBINE_ADD>,
                    rf_warp_total<RF_COMBINE_MAX>)

/* Each line has LENGTH keys and RANKS ranks, and LANES threads take each rank: one in a
 * short line, and a warp in a long one. */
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

/* A thread counts the keys that come before its own. A warp's threads read the same one at once. */
template <class Key, uint32_t LENGTH, uint32_t, int>
RF_INLINE void rf_row_order_kernel(const rf_select_arguments &a) {
    const uint64_t target = (uint64_t)blockIdx.x * blockDim.x + threadIdx.x;
    if (target >= a.targets) return;
    const uint32_t own = (uint32_t)(target % LENGTH);
    const Key *keys = (const Key *)a.keys + (target - own);
    const Key key = keys[own];
    uint32_t before = 0;
    for (uint32_t k = 0; k < LENGTH; k++) before += k < own ? keys[k] <= key : keys[k] < key;
    ((int64_t *)a.out)[target - own + before] = own;
}

template <class Value, uint32_t LENGTH, uint32_t PLACES, int>
RF_INLINE void rf_row_take_kernel(const rf_select_arguments &a) {
    const uint64_t target = (uint64_t)blockIdx.x * blockDim.x + threadIdx.x;
    if (target >= a.targets) return;
    const Value *values = (const Value *)a.keys + target / PLACES * LENGTH;
    const uint64_t place = (uint64_t)a.ranks[target];
    ((Value *)a.out)[target] = values[place < LENGTH ? place : 0];
}

/* A thread takes a line. Each stripe of the hash is as long as a sector of the cache. */
template <class Value, uint32_t LENGTH, uint32_t, int, bool DROPS_PADDING = false>
RF_INLINE void rf_row_hash_kernel(const rf_select_arguments &a) {
    const uint64_t line = (uint64_t)blockIdx.x * blockDim.x + threadIdx.x;
    if (line >= a.targets) return;
    const uint64_t length = LENGTH * sizeof(Value), seed = (uint64_t)a.ranks[line];
    const uint8_t *bytes = (const uint8_t *)a.keys + line * length;
    ((uint64_t *)a.out)[line] =
        DROPS_PADDING ? rf_xxh64_unpadded(bytes, length, seed) : rf_xxh64(bytes, length, seed);
}

template <class Value, uint32_t LENGTH, uint32_t, int>
RF_INLINE void rf_row_hash_unpadded_kernel(const rf_select_arguments &a) {
    rf_row_hash_kernel<Value, LENGTH, 1, 1, true>(a);
}

/* A thread takes each result. Its neighbours read the same weight, and adjacent values. */
template <class Value, uint32_t LENGTH, uint32_t RESULTS, int>
RF_INLINE void rf_row_correlate_kernel(const rf_select_arguments &a) {
    constexpr uint32_t TAPS = LENGTH - RESULTS + 1;
    const uint64_t target = (uint64_t)blockIdx.x * blockDim.x + threadIdx.x, row = target / RESULTS;
    if (target >= a.targets) return;
    const Value *values = (const Value *)a.keys + row * LENGTH;
    const Value *weights = (const Value *)a.ranks + row * TAPS;
    const int64_t *bounds = a.bounds + 2 * row, i = target % RESULTS;
    if constexpr (Value(0.5) > 0)
        ((Value *)a.out)[target] = rf_correlate_f64(0, values, weights, 0, TAPS, bounds, i);
    else
        ((Value *)a.out)[target] = rf_correlate_u64(0, values, weights, 0, TAPS, bounds, i);
}
#endif
