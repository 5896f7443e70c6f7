/* src/lang/numpy/statistics/weighted_quantile.h: quantiles of values that have weights. */
#ifndef RF_LANG_NUMPY_WEIGHTED_QUANTILE_H
#define RF_LANG_NUMPY_WEIGHTED_QUANTILE_H
#include "lang/object/object.h"

typedef struct {
    rf_object *values, *weights, *axis; /* the last may be NULL */
    rf_node *q;                         /* from 0 to 1 */
    bool skips_nan, keeps_dims;
} rf_weighted;

/* NumPy's method "inverted_cdf": the least values with that share of the weight at or below them.
 */
rf_object *rf_weighted_quantiles(rf_context *cx, const rf_weighted *w);
#endif
