/* src/lang/numpy/statistics/laid_extent.h: restates the extent of a quantile in strips
 * (graph/strips.h), so that the values of each cell lie within one row. */
#ifndef RF_LANG_NUMPY_STATISTICS_LAID_EXTENT_H
#define RF_LANG_NUMPY_STATISTICS_LAID_EXTENT_H
#include "graph/strips.h"
#include "lang/numpy/common/reduction_axes.h"

typedef struct {
    rf_extent extent; /* it does not span rows, and rf_graph_holds_rows */
    /* What rf_from_strips needs to give its cells their places. They have no axes of length 1. */
    const rf_strips *strips;
    rf_shape cells;
    rf_axes gone;
} rf_laid_extent;

/* False if the values are not walked in strips, or if a cell has too many. */
bool rf_lay_extent(rf_context *cx, const rf_extent *e, rf_laid_extent *out);
/* For an extent of one cell: the same with its values in strips, if they are walked so. */
rf_extent rf_extent_in_any_order(rf_context *cx, rf_extent e);
#endif
