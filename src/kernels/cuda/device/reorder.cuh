/* src/kernels/cuda/device/reorder.cuh: the kernels behind kernels/reorder.h. The build expands it
 * into one text, which comes first in their source. */
#include "kernels/cuda/device/sort.cuh"
#include "kernels/reorder.h"

/* Rows move in Units of up to 16 bytes. Neighbouring threads take neighbouring units, and each has
 * ITEMS loads in flight. */
template <class Unit, int THREADS, int ITEMS>
RF_INLINE void rf_move_rows_kernel(const rf_row_move &move) {
    const uint64_t width = (uint64_t)move.row_bytes / sizeof(Unit), units = move.count * width;
    const uint64_t first = (uint64_t)blockIdx.x * (THREADS * ITEMS) + threadIdx.x;
    uint64_t own[ITEMS], other[ITEMS];
    int64_t rows[ITEMS];
    Unit held[ITEMS];
#pragma unroll
    for (int i = 0; i < ITEMS; i++) {
        own[i] = RF_MIN(first + i * THREADS, units - 1);
        rows[i] = (int64_t)(width > 1 ? own[i] / width : own[i]);
    }
#pragma unroll
    for (int i = 0; i < ITEMS; i++)
        other[i] = own[i] + (rf_moved_row(&move, rows[i]) - rows[i]) * width;
#pragma unroll
    for (int i = 0; i < ITEMS; i++)
        held[i] = ((const Unit *)move.from)[move.scatters ? own[i] : other[i]];
#pragma unroll
    for (int i = 0; i < ITEMS; i++)
        if (first + i * THREADS < units)
            ((Unit *)move.to)[move.scatters ? other[i] : own[i]] = held[i];
}
