/* src/kernels/cpu/sum_loops.h: the inner loops that add a tile of terms to register sums. */
#ifndef RF_KERNELS_CPU_SUM_LOOPS_H
#define RF_KERNELS_CPU_SUM_LOOPS_H
#include "kernels/math/cells.h"
#include "kernels/math/isa.h"

typedef struct {
    /* Adds term i to register sum i (math/register_sum.h), whose word w is at words[w * stride +
     * i]. */
    void (*add_integers)(rf_accumulator kind, uint64_t *words, int64_t stride, const void *terms,
                         int n);
    /* Adds term i to float64 sum i, and leaves what that loses in `rest`. Returns whether any is.
     */
    bool (*add_floats)(uint64_t *sums, const double *terms, double *rest, int n);
    /* Squares in two parts, or zeros unless rf_squares_in_two. Returns whether there were such. */
    bool (*split_squares)(double *high, double *low, const double *x, int n);
    /* `register_sums` are the worker's own, or NULL. Those of a count are bytes, to stay in cache.
     */
    void (*add_by_key)(rf_accumulator kind, const rf_cells *cells, uint64_t *copy,
                       uint64_t *register_sums, const void *terms, const int64_t *keys, int n);
} rf_sum_loops;

RF_ISA_DECLARE(rf_sum_loops, rf_sum_loops_for);
#endif
