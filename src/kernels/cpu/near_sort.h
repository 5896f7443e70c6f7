/* src/kernels/cpu/near_sort.h: a stable sort of 64-bit keys that lie near their places, as those of
 * the short rows of a ragged array do. A key moves up by the smaller keys that follow it, and down
 * by the larger ones before it. Counting those takes no branch. Private to this folder. */
#ifndef RF_KERNELS_CPU_NEAR_SORT_H
#define RF_KERNELS_CPU_NEAR_SORT_H
#include "kernels/math/isa.h"
#include "kernels/reorder.h"

/* Each does the part [first, end) of the keys. */
typedef struct {
    /* The greatest of the parts' answers bounds how far apart two keys are that are out of order.
     * -1 if they are too far apart for this method to pay. */
    int (*reach)(const rf_sorting *sorting, int64_t first, int64_t end);
    void (*place)(const rf_sorting *sorting, int64_t first, int64_t end, int reach);
} rf_near_sorter;
RF_ISA_DECLARE(rf_near_sorter, rf_near_sorter_for);
#endif
