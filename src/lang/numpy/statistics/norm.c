/* numpy.linalg.norm and vector_norm, computed in float64. */
#include "lang/numpy/common/axes.h"
#include "lang/numpy/common/reduction_axes.h"
#include "lang/object/convert.h"
#include "lang/object/str.h"

#include <math.h>

static rf_node *total(rf_context *cx, const rf_extent *e, rf_node *terms) {
    return rf_extent_sum(cx, e, terms, RF_F64, NULL);
}

/* The largest of sizes for a positive order, and else the smallest. */
static rf_node *extreme(rf_context *cx, const rf_extent *e, rf_node *sizes, double order) {
    if (order > 0) return rf_with(cx, RF_OP_MAXIMUM, rf_extent_extreme(cx, e, RF_MAX, sizes), 0);
    return rf_graph_check(cx->g, rf_extent_extreme(cx, e, RF_MIN, sizes),
                          rf_at_least(cx, rf_extent_terms(cx, e), 1),
                          "a norm of negative order needs at least one element", NULL, NULL);
}

static rf_node *vector_norm(rf_context *cx, const rf_extent *e, double order) {
    if (order == 2)
        return rf_unary(cx, RF_OP_SQRT, total(cx, e, rf_binary(cx, RF_OP_MUL, e->x, e->x)));
    if (order == 0) return total(cx, e, rf_with(cx, RF_OP_NE, e->x, 0));
    rf_node *sizes = rf_unary(cx, RF_OP_ABS, e->x);
    if (order == 1) return total(cx, e, sizes);
    if (isinf(order)) return extreme(cx, e, sizes, order);
    rf_node *powers = rf_binary(cx, RF_OP_POW, sizes, rf_float_as(cx, order, RF_F64));
    return rf_binary(cx, RF_OP_POW, total(cx, e, powers), rf_float_as(cx, 1 / order, RF_F64));
}

/* The extreme sum of a column for the order 1 or -1, and of a row for an infinite one. */
static rf_node *matrix_norm(rf_context *cx, rf_node *x, const rf_axis_list *axes, double order,
                            bool keepdims) {
    if (fabs(order) != 1 && !isinf(order))
        RF_REFUSE_AS(cx, UNSUPPORTED,
                     "the norm of a matrix takes ord=\"fro\", 1, -1, inf or -inf; for that of "
                     "each row, give axis=1");
    int summed = axes->at[isinf(order) != 0], other = axes->at[!isinf(order)];
    rf_extent first = rf_extent_of(cx, x, rf_axis(summed), keepdims);
    rf_node *sums = vector_norm(cx, &first, 1);
    rf_extent second =
        rf_extent_of(cx, sums, rf_axis(other - (!keepdims && other > summed)), keepdims);
    return extreme(cx, &second, sums, order);
}

/* The variant is true for vector_norm(), to which any axes are one vector. */
static rf_object *call_norm(rf_context *cx, const rf_call *call) {
    enum { X, ORD, AXIS, KEEPDIMS };
    rf_node *x = rf_to_node(cx, call->arg[X]);
    rf_dtype dtype = rf_dtype_is_float(x->dtype) ? x->dtype : RF_F64;
    x = rf_cast(cx, x, RF_F64);
    rf_object *ord = call->arg[ORD];
    rf_axis_list axes = rf_to_axes(cx, call->arg[AXIS], x->shape.ndim);
    bool keepdims = rf_to_flag(cx, call->arg[KEEPDIMS], false);
    bool is_matrix = !call->variant && axes.count == 2;
    if (!call->variant && (ord || call->arg[AXIS]) && axes.count != 1 && !is_matrix)
        RF_REFUSE(cx, "norm() runs over one axis or two, not %d; choose with axis=", axes.count);
    if (ord && ord->kind == RF_OBJECT_TEXT) {
        if (!is_matrix || strcmp(rf_to_text(cx, ord, "ord"), "fro") != 0)
            RF_REFUSE(cx, "ord must be a number, or \"fro\" for a matrix");
        ord = NULL;
    }
    double order =
        ord ? rf_compute_now(cx, rf_to_node_as(cx, rf_to_scalar(cx, ord, "ord"), RF_F64)).f64 : 2;
    rf_extent e = rf_extent_of(cx, x, axes.set, keepdims);
    rf_node *norm =
        ord && is_matrix ? matrix_norm(cx, x, &axes, order, keepdims) : vector_norm(cx, &e, order);
    return rf_new_array(cx, rf_cast(cx, norm, dtype));
}

const rf_function rf_norm_functions[] = {
    {"norm", "x ord? axis? keepdims?", RF_IN_NUMPY_LINALG | RF_BARE, call_norm, false},
    {"vector_norm", "x ord? axis? keepdims?", RF_IN_NUMPY_LINALG, call_norm, true},
    {0},
};
