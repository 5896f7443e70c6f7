/* src/lang/numpy/common/reduction_axes.h: which elements a reduction combines into each element, or
 * cell, of its result. If axis 0 is among the axes, each function here is one exact reduction of
 * the graph. Otherwise it works within rows, and floats accumulate in float64. */
#ifndef RF_LANG_NUMPY_REDUCTION_AXES_H
#define RF_LANG_NUMPY_REDUCTION_AXES_H
#include "lang/lower/grouping.h"
#include "lang/object/call.h"

/* Every reduction's parameters start with "a axis?" and end with these. */
#define RF_EXTENT_PARAMETERS " keepdims? initial? where? by? groups?"
#define RF_EXTENT_PARAMETERS_BUT_INITIAL " keepdims? initial! where? by? groups?"

typedef struct {
    rf_node *x;                  /* has axes; any array of its shape may take its place */
    rf_axes axes;                /* those that are reduced; at least one */
    rf_node *where;              /* NULL, or which elements count: bool, of x's shape */
    rf_node *key;                /* NULL, or each row's group: int64, in range wherever it counts */
    const rf_grouping *grouping; /* NULL, or that whose index is the key */
    rf_shape shape;              /* of the result */
    rf_object *initial;          /* as given, or NULL */
} rf_extent;

/* `keepdims` is the number of that parameter. */
rf_extent rf_read_extent(rf_context *cx, const rf_call *call, int keepdims);
rf_extent rf_extent_of(rf_context *cx, rf_node *x, rf_axes axes, bool keepdims);

static inline bool rf_extent_spans_rows(const rf_extent *e) { return e->axes & rf_axis(0); }
/* Leaves out the elements of x that are NaN. */
void rf_extent_skip_nan(rf_context *cx, rf_extent *e);
/* Leaves out those where the mask, of x's shape, is false. */
void rf_extent_narrow(rf_context *cx, rf_extent *e, rf_node *mask);

/* initial= as a scalar or an array of the result's shape, or NULL. */
rf_node *rf_extent_initial(rf_context *cx, const rf_extent *e, rf_dtype dtype);

/* In these, x has the shape of e->x, and the result has e->shape. */

/* `initial` is NULL or one more term, of `dtype`. A float x needs a float dtype. */
rf_node *rf_extent_sum(rf_context *cx, const rf_extent *e, rf_node *x, rf_dtype dtype,
                       rf_node *initial);
/* RF_MEAN, RF_VAR or RF_STD, as a float dtype. `ddof` is an int64 scalar. */
rf_node *rf_extent_moment(rf_context *cx, const rf_extent *e, rf_statistic what, rf_dtype dtype,
                          rf_node *ddof);
/* RF_MIN or RF_MAX. An empty cell has the value that any other would beat. */
rf_node *rf_extent_extreme(rf_context *cx, const rf_extent *e, rf_statistic what, rf_node *x);
/* How many elements each cell has, as int64. It is a scalar if they must all have as many. */
rf_node *rf_extent_terms(rf_context *cx, const rf_extent *e);

/* For each element of x, its cell of a result. */
rf_node *rf_extent_spread(rf_context *cx, const rf_extent *e, rf_node *result);
#endif
