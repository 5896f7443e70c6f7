/* src/kernels/cuda/device/accumulate.cuh: a thread's share of a reduction. A fused kernel has one
 * of these for each, and passes it an rf_cells_argument. The whole block calls begin and end.
 * Cells only ever see integer atomics. */
#ifndef RF_KERNELS_CUDA_DEVICE_ACCUMULATE_CUH
#define RF_KERNELS_CUDA_DEVICE_ACCUMULATE_CUH
#include "kernels/cuda/device/warp.cuh"
#include "kernels/math/cells.h"
#include "kernels/math/within_row.h"

RF_INLINE const rf_cells_argument &rf_cells_in(const uint64_t *slots) {
    return *(const rf_cells_argument *)slots;
}

/* Neighbours take different copies, whose number is a power of two. */
RF_INLINE uint64_t *rf_own_copy(const rf_cells &cells) {
    uint32_t copy = (blockIdx.x * blockDim.x + threadIdx.x) & (cells.copies - 1);
    return cells.words + copy * rf_cells_copy_words(&cells);
}

/* The whole warp. The first lane's register sum takes in the others. */
RF_INLINE void rf_warp_merge_register_sums(rf_accumulator kind, rf_register_sum &partial,
                                           rf_cell cell) {
#pragma unroll 1
    for (int distance = RF_WARP / 2; distance; distance /= 2) {
        rf_register_sum other;
        for (int w = 0; w < rf_register_sum_words(kind); w++)
            other.word[w] = __shfl_down_sync(RF_ALL_LANES, partial.word[w], distance);
        if (rf_lane() < distance) rf_register_sum_merge(kind, &partial, &other, cell, true);
    }
}

/* One cell: register sums merge through the block, and only its first thread touches the cell. */
template <rf_accumulator KIND> struct rf_into_one_cell {
    rf_register_sum partial = {};

    RF_METHOD void begin(const rf_cells_argument &, uint32_t) {}
    RF_METHOD void add(const rf_cells_argument &to, uint64_t term) {
        rf_register_sum_add(KIND, &partial, term, rf_cell_in(KIND, to.cells.words), true);
    }
    RF_METHOD void end(const rf_cells_argument &to) {
        __shared__ rf_register_sum of_warp[RF_WARP];
        rf_cell cell = rf_cell_in(KIND, to.cells.words);
#pragma unroll 1
        for (int round = 0; round < 2; round++) { /* within each warp, then across them */
            if (round) {
                if (rf_lane() == 0) of_warp[rf_warp()] = partial;
                __syncthreads();
                partial =
                    threadIdx.x < blockDim.x / RF_WARP ? of_warp[threadIdx.x] : rf_register_sum{};
                __syncthreads();
                if (rf_warp() != 0) return;
            }
            rf_warp_merge_register_sums(KIND, partial, cell);
        }
        if (rf_lane() == 0) rf_register_sum_empty(KIND, &partial, cell, true);
    }
};

/* The launch keeps each thread to one column of the rows, and so to one cell. */
template <rf_accumulator KIND> struct rf_into_column {
    rf_register_sum partial = {};
    uint64_t *words; /* NULL outside the window */

    RF_METHOD rf_cell cell(const rf_cells &cells) const {
        return {words, cells.count, cells.flags - cells.first_limb};
    }
    RF_METHOD void begin(const rf_cells_argument &to, uint32_t key) {
        words = rf_cells_hold(&to.cells, key)
                    ? rf_cells_at(&to.cells, rf_own_copy(to.cells), key).words
                    : nullptr;
    }
    RF_METHOD void add(const rf_cells_argument &to, uint64_t term) {
        if (words) rf_register_sum_add(KIND, &partial, term, cell(to.cells), true);
    }
    RF_METHOD void end(const rf_cells_argument &to) {
        if (words) rf_register_sum_empty(KIND, &partial, cell(to.cells), true);
    }
};

template <rf_accumulator KIND> struct rf_into_keyed_cells {
    rf_keyed_register_sum partial = {};
    uint64_t *copy;

    RF_METHOD void begin(const rf_cells_argument &to, uint32_t) { copy = rf_own_copy(to.cells); }
    RF_METHOD void add(const rf_cells_argument &to, uint64_t term, int64_t key) {
        rf_keyed_register_sum_add(KIND, &partial, &to.cells, copy, key, term);
    }
    RF_METHOD void end(const rf_cells_argument &to) {
        rf_keyed_register_sum_empty(KIND, &partial, &to.cells, copy);
    }
};

extern __shared__ uint32_t rf_shared_bins[];

/* Counts by key, in the block's shared memory where the bins fit there. One more bin takes all that
 * does not count, which spares a branch. */
template <bool SURELY_FIT> struct rf_into_bins {
    rf_into_keyed_cells<RF_ACC_COUNT> unshared;

    static RF_METHOD bool fit(const rf_cells_argument &to) {
        return SURELY_FIT || to.first_bin >= 0;
    }
    static RF_METHOD uint32_t bins(const rf_cells_argument &to) {
        return fit(to) ? (uint32_t)to.cells.count : 0;
    }
    static RF_METHOD uint32_t &bin(const rf_cells_argument &to, uint32_t index) {
        return rf_shared_bins[(uint32_t)to.first_bin + index];
    }

    RF_METHOD void begin(const rf_cells_argument &to, uint32_t) {
        unshared.begin(to, 0);
        for (uint32_t i = threadIdx.x; i < bins(to); i += blockDim.x) bin(to, i) = 0;
        __syncthreads();
    }
    RF_METHOD void add(const rf_cells_argument &to, uint64_t term, int64_t key) {
        if (!fit(to)) return unshared.add(to, term, key);
        const bool counts = (term != 0) & rf_cells_hold(&to.cells, key);
        atomicAdd(&bin(to, counts ? (uint32_t)key - (uint32_t)to.cells.first : bins(to)), 1U);
    }
    RF_METHOD void end(const rf_cells_argument &to) {
        if (!fit(to)) unshared.end(to);
        __syncthreads();
        for (uint32_t i = threadIdx.x; i < bins(to); i += blockDim.x)
            rf_word_merge(RF_COMBINE_ADD, to.cells.words + i, bin(to, i), true);
    }
};

/* A thread's share of a reduction within a row, in the order of math/within_row.h. Along a line,
 * the whole warp calls finish. That also makes it ready for the next part. */
template <rf_combine COMBINE, rf_dtype DTYPE, bool ALONG> struct rf_row_lane {
    uint64_t word = 0;

    RF_METHOD void add(uint64_t term) { word = rf_row_combine(COMBINE, DTYPE, word, term); }
    RF_METHOD void finish(uint64_t column, uint32_t result) {
        for (int half = RF_ROW_LANES / 2; ALONG && half; half /= 2)
            add(__shfl_down_sync(RF_ALL_LANES, word, half));
        if (!ALONG || rf_lane() == 0) ((uint64_t *)column)[result] = word;
        word = 0;
    }
};
#endif
