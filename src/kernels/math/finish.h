/* src/kernels/math/finish.h: one cell of accumulator state as a result, correctly rounded.
 * Host only. `dtype` is a float type unless said otherwise. */
#ifndef RF_KERNELS_MATH_FINISH_H
#define RF_KERNELS_MATH_FINISH_H
#include "base/value.h"
#include "kernels/math/accumulator.h"

typedef struct {
    rf_accumulator kind;
    const uint64_t *words;
} rf_cell;

/* An integer cell may take an integer dtype; then this returns whether the sum fits. */
bool rf_finish_sum(rf_cell sum, rf_dtype dtype, rf_scalar *out);
rf_scalar rf_finish_mean(rf_cell sum, int64_t count, rf_dtype dtype);
/* With `root`, the standard deviation. */
rf_scalar rf_finish_variance(rf_cell sum, rf_cell squares, int64_t count, int64_t ddof, bool root,
                             rf_dtype dtype);
#endif
