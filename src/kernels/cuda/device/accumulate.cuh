/* src/kernels/cuda/device/accumulate.cuh: a thread's share of a reduction. A fused kernel has one
 * of these for each. `slot` is its cells, their count, and its first shared bin or -1. The whole
 * block calls begin and end. Cells only ever see integer atomics. */
#ifndef RF_KERNELS_CUDA_DEVICE_ACCUMULATE_CUH
#define RF_KERNELS_CUDA_DEVICE_ACCUMULATE_CUH
#include "kernels/cuda/device/warp.cuh"
#include "kernels/math/front.h"
#include "kernels/math/within_row.h"

/* One cell: fronts merge through the block, and only its first thread touches the cell. */
template <rf_accumulator KIND> struct rf_into_one_cell {
    rf_front front = {};

    RF_METHOD void begin(const uint64_t *) {}
    RF_METHOD void add(const uint64_t *slot, uint64_t term, int64_t) {
        rf_front_add(KIND, &front, term, (uint64_t *)slot[0], true);
    }
    RF_METHOD void end(const uint64_t *slot) {
        __shared__ rf_front of_warp[RF_WARP];
        uint64_t *cell = (uint64_t *)slot[0];
#pragma unroll 1
        for (int step = 0; step < 10; step++) { /* five within each warp, then five across them */
            if (step == 5) {
                if (rf_lane() == 0) of_warp[rf_warp()] = front;
                __syncthreads();
                front = threadIdx.x < blockDim.x / RF_WARP ? of_warp[threadIdx.x] : rf_front{};
                __syncthreads();
                if (rf_warp() != 0) return;
            }
            int distance = RF_WARP / 2 >> step % 5;
            rf_front other;
            for (int w = 0; w < rf_front_words(KIND); w++)
                other.word[w] = __shfl_down_sync(RF_ALL_LANES, front.word[w], distance);
            if (rf_lane() < distance) rf_front_merge(KIND, &front, &other, cell, true);
        }
        if (rf_lane() == 0) rf_front_empty(KIND, &front, cell, true);
    }
};

/* Many cells: the front goes to its cell when the key changes. Along axis 0 the launch keeps each
 * thread to one column, so that is only at the end. */
template <rf_accumulator KIND> struct rf_into_keyed_cells {
    rf_front front = {};
    int64_t held = 0;

    RF_METHOD uint64_t *cell(const uint64_t *slot) const {
        return (uint64_t *)slot[0] + held * rf_acc_words(KIND);
    }
    RF_METHOD void begin(const uint64_t *) {}
    RF_METHOD void add(const uint64_t *slot, uint64_t term, int64_t key) {
        if ((uint64_t)key >= slot[1]) return;
        if (key != held) end(slot);
        held = key;
        rf_front_add(KIND, &front, term, cell(slot), true);
    }
    RF_METHOD void end(const uint64_t *slot) { rf_front_empty(KIND, &front, cell(slot), true); }
};

extern __shared__ uint32_t rf_shared_bins[];

/* Counts by key, in the block's shared memory where the bins fit there. */
struct rf_into_bins {
    rf_into_keyed_cells<RF_ACC_COUNT> unshared;

    static RF_METHOD bool fit(const uint64_t *slot) { return (int64_t)slot[2] >= 0; }
    static RF_METHOD uint32_t &bin(const uint64_t *slot, uint32_t key) {
        return rf_shared_bins[(uint32_t)slot[2] + key];
    }

    RF_METHOD void begin(const uint64_t *slot) {
        for (uint32_t key = threadIdx.x; fit(slot) && key < slot[1]; key += blockDim.x)
            bin(slot, key) = 0;
        __syncthreads();
    }
    RF_METHOD void add(const uint64_t *slot, uint64_t term, int64_t key) {
        if (!fit(slot))
            unshared.add(slot, term, key);
        else if (term && (uint64_t)key < slot[1])
            atomicAdd(&bin(slot, (uint32_t)key), 1U);
    }
    RF_METHOD void end(const uint64_t *slot) {
        unshared.end(slot);
        __syncthreads();
        for (uint32_t key = threadIdx.x; fit(slot) && key < slot[1]; key += blockDim.x)
            rf_word_merge(RF_COMBINE_ADD, (uint64_t *)slot[0] + key, bin(slot, key), true);
    }
};

/* One lane of a reduction within a row, in the order of math/within_row.h. The whole warp calls
 * finish, which also makes it ready for the next line. */
template <rf_combine COMBINE, rf_dtype DTYPE> struct rf_row_lane {
    uint64_t word = 0;

    RF_METHOD void add(uint64_t term) { word = rf_row_combine(COMBINE, DTYPE, word, term); }
    RF_METHOD void finish(uint64_t column, uint32_t line) {
        for (int half = RF_ROW_LANES / 2; half; half /= 2)
            add(__shfl_down_sync(RF_ALL_LANES, word, half));
        if (rf_lane() == 0) ((uint64_t *)column)[line] = word;
        word = 0;
    }
};

RF_INLINE void rf_carry_kernel(const rf_carry_arguments &a) {
    int64_t cell = (int64_t)blockIdx.x * blockDim.x + threadIdx.x;
    if (cell < a.cells) rf_planes_carry(a.planes + cell * a.words, a.plane_count);
}
#endif
