/* src/lang/numpy/common/sums.h: what sum() and cumsum() share. Integer sums never wrap: a result
 * that its dtype cannot hold fails the run. */
#ifndef RF_LANG_NUMPY_SUMS_H
#define RF_LANG_NUMPY_SUMS_H
#include "lang/object/object.h"

/* The dtype of a sum of *x, given the call's dtype= or NULL. Floats that are to be summed as
 * integers, and anything that is to be summed as bool, are cast first. */
rf_dtype rf_prepare_sum(rf_context *cx, rf_node **x, rf_object *dtype);

/* int64 or uint64, whichever holds all of a bool or integer dtype. */
rf_dtype rf_widest_integer(rf_dtype dtype);
/* A sum in a wider dtype, as `dtype`. */
rf_node *rf_narrow_sum(rf_context *cx, rf_node *sum, rf_dtype dtype);

/* a + b, of one dtype. */
rf_node *rf_add_without_wrapping(rf_context *cx, rf_node *a, rf_node *b);

/* rf_graph_row_reduce or rf_graph_row_scan. */
typedef rf_node *rf_row_fold(rf_graph *g, rf_statistic what, rf_node *x, rf_axes axes);
rf_node *rf_sum_within_rows(rf_context *cx, rf_row_fold *fold, rf_node *x, rf_axes axes,
                            rf_dtype dtype);

#endif
