/* src/lang/numpy/statistics/binning.h: the bins along one axis of a histogram. Edges are rounded as
 * NumPy's are, and a value is counted in the bin whose reported edges hold it. */
#ifndef RF_LANG_NUMPY_BINNING_H
#define RF_LANG_NUMPY_BINNING_H
#include "lang/object/object.h"

typedef struct {
    rf_node *edges, *count;
    rf_node *low, *high; /* the outer edges, as scalars */
    bool even;
} rf_binning;

/* `bins` is a count, the edges or a rule, and `range` a pair; either may be NULL. The dtype of even
 * edges follows that of x if `like_values`, as in histogram(), and else the range's alone. */
rf_binning rf_read_binning(rf_context *cx, rf_node *x, rf_object *bins, rf_object *range,
                           bool like_values);
/* The two ends of a range, as scalar operands. */
void rf_read_range(rf_context *cx, rf_object *range, rf_object *ends[2]);

/* The bin of each element; below 0 or past the last if it has none. */
rf_node *rf_find_bins(rf_context *cx, rf_node *x, const rf_binning *b);
/* The width of the bin of each index, as float64. */
rf_node *rf_bin_widths(rf_context *cx, const rf_binning *b, rf_node *index);
#endif
