/* src/lang/numpy/common/axes.h: naming several axes, and putting an array's axes in other places.
 */
#ifndef RF_LANG_NUMPY_AXES_H
#define RF_LANG_NUMPY_AXES_H
#include "lang/object/object.h"

typedef struct {
    int count, at[RF_MAX_DIMS]; /* from 0, in the order written */
    rf_axes set;
} rf_axis_list;

/* From an integer or a sequence of distinct ones. NULL stands for all axes. */
rf_axis_list rf_to_axes(rf_context *cx, rf_object *x, int ndim);

/* Axis k of the result is x's axis order[k]. */
rf_node *rf_permute_axes(rf_context *cx, rf_node *x, const int *order);
rf_node *rf_swap_axes(rf_context *cx, rf_node *x, int a, int b);

/* x.T and x.mT */
rf_object *rf_transposed(rf_context *cx, rf_object *x);
rf_object *rf_matrix_transposed(rf_context *cx, rf_object *x);
/* The matrix that x is the transpose of, or NULL. Using it moves no elements. */
rf_node *rf_untransposed(const rf_object *x);
#endif
