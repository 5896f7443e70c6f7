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

/* The element that a visit takes, or -1 for a zero. */
RF_INLINE int64_t rf_visited_element(const rf_strided_move &move, uint64_t visit) {
    int64_t element = move.start;
    for (int j = move.loops - 1; j > 0; j--) {
        const uint64_t count = (uint64_t)move.counts[j], outer = visit / count;
        element += (int64_t)(visit - outer * count) * move.steps[j];
        visit = outer;
    }
    element += (int64_t)visit * move.steps[0];
    if (element >= move.low && element < move.high) return element;
    if (!move.edge) return -1;
    const int64_t repeated = element < move.low ? move.low : move.high - move.edge;
    return repeated + ((element - repeated) % move.edge + move.edge) % move.edge;
}

template <class Element, int THREADS, int ITEMS>
RF_INLINE void rf_move_strided_as(const rf_strided_move &move) {
    const int64_t first = (int64_t)blockIdx.x * (THREADS * ITEMS) + threadIdx.x;
    Element held[ITEMS];
    bool is_known[ITEMS];
#pragma unroll
    for (int i = 0; i < ITEMS; i++) {
        const int64_t own = RF_MIN(first + i * THREADS, move.count - 1);
        const int64_t element = rf_visited_element(move, (uint64_t)(move.first + own));
        const bool is_held = (uint64_t)(element - move.first_held) < (uint64_t)move.held;
        is_known[i] = is_held || element < 0;
        held[i] = is_held ? ((const Element *)move.from)[element - move.first_held] : 0;
    }
#pragma unroll
    for (int i = 0; i < ITEMS; i++)
        if (is_known[i] && first + i * THREADS < move.count)
            ((Element *)move.to)[first + i * THREADS] = held[i];
}

template <int THREADS, int ITEMS>
RF_INLINE void rf_move_strided_kernel(const rf_strided_move &move) {
    switch (move.element_bytes) {
    case 1: rf_move_strided_as<uint8_t, THREADS, ITEMS>(move); break;
    case 2: rf_move_strided_as<uint16_t, THREADS, ITEMS>(move); break;
    case 4: rf_move_strided_as<uint32_t, THREADS, ITEMS>(move); break;
    default: rf_move_strided_as<uint64_t, THREADS, ITEMS>(move);
    }
}
