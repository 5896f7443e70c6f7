/* src/kernels/reorder.h: what a back end is asked to sort, and to move by an order.
 * All pointers are to the back end's memory, aligned for their elements, and nothing that is
 * written overlaps anything else. Nothing past the last element is touched. */
#ifndef RF_KERNELS_REORDER_H
#define RF_KERNELS_REORDER_H
#include "base/prelude.h"

enum { RF_MOST_SORTED = 1 << 30 };

/* A stable sort: sorted[i] = keys[order[i]], ascending. */
typedef struct {
    int64_t count; /* 0 to RF_MOST_SORTED */
    int key_bytes; /* 4 or 8; keys are unsigned */
    int bits;      /* all keys are equal above this many low bits; 8 * key_bytes if unknown */
    const void *keys;
    void *sorted;
    uint32_t *order;
    void *workspace; /* aligned like a column; its contents do not matter */
} rf_sorting;

/* With j = order[i] - base, a gather sets to[i] = from[j], and a scatter to[j] = from[i], for each
 * i below `count`. Every j is in range, and a scatter has none twice. */
typedef struct {
    int64_t count, row_bytes;
    const void *from;
    void *to; /* rows need no alignment, but move faster with it */
    const void *order;
    int index_bytes; /* 4 for uint32, 8 for int64, and 0 for no list, with i * step for order[i] */
    bool scatters;
    int64_t base, step;
} rf_row_move;

RF_INLINE int64_t rf_moved_row(const rf_row_move *move, int64_t i) {
    return (move->index_bytes == 4 ? (int64_t)((const uint32_t *)move->order)[i]
            : move->index_bytes    ? ((const int64_t *)move->order)[i]
                                   : i * move->step) -
           move->base;
}

enum { RF_MOST_MOVE_LOOPS = 16 };

/* Nested loops, outermost first, visit elements of `from`: `start` plus the sum of each index times
 * its step. Those of `count` visits, from visit `first` on, are packed at `to`. Outside [low, high)
 * the first or last `edge` of those elements repeat, or if that is 0, zeros do. `from` has `held`
 * elements, from number `first_held` on, and a visit to any other is left as it is. */
typedef struct {
    const void *from;
    void *to;
    int64_t first, count, start, low, high, edge, first_held, held;
    int element_bytes, loops; /* 1, 2, 4 or 8; and at least one */
    int64_t counts[RF_MOST_MOVE_LOOPS], steps[RF_MOST_MOVE_LOOPS];
} rf_strided_move;
#endif
