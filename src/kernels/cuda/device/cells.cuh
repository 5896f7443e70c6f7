/* src/kernels/cuda/device/cells.cuh: what is done to a reduction's cells once terms are in them.
 * A thread takes one word, or one cell. */
#ifndef RF_KERNELS_CUDA_DEVICE_CELLS_CUH
#define RF_KERNELS_CUDA_DEVICE_CELLS_CUH
#include "kernels/math/finish.h"

RF_INLINE int64_t rf_thread_number() { return (int64_t)blockIdx.x * blockDim.x + threadIdx.x; }

template <rf_combine COMBINE> RF_INLINE void rf_merge_copies_kernel(const rf_cells &cells) {
    int64_t word = rf_thread_number();
    if (word < rf_cells_copy_words(&cells)) rf_cells_merge_copies(COMBINE, &cells, word);
}

RF_INLINE void rf_carry_kernel(const rf_cells &cells) {
    int64_t i = rf_thread_number();
    if (i >= cells.count) return;
    if (cells.register_words) { /* only float32 sums have them here */
        rf_exact_add(RF_ACC_FLOAT32, rf_cells_at(&cells, cells.words, cells.first + i),
                     rf_f64_of_bits(rf_cells_register_sums(&cells)[i]), false, false);
        rf_cells_register_sums(&cells)[i] = 0;
    }
    rf_cells_carry(&cells, i);
}

template <bool SPREADS> RF_INLINE void rf_finish_kernel(const rf_finishing &f) {
    int64_t i = rf_thread_number();
    if (i < f.count)
        rf_finish_store(&f, i, SPREADS ? rf_finish_spread(&f, i) : rf_finish_total(&f, i));
}
#endif
