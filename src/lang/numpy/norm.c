/* numpy.linalg.norm, computed in float64. */
#include "lang/lower/shape.h"
#include "lang/numpy/axes.h"
#include "lang/numpy/reduction_axes.h"
#include "lang/object/convert.h"
#include "lang/object/str.h"

#include <math.h>

static rf_node *total(rf_interpreter *in, const rf_extent *e, rf_node *terms) {
    return rf_extent_sum(in, e, terms, RF_F64, NULL);
}

/* The largest of sizes for a positive order, and else the smallest. */
static rf_node *extreme(rf_interpreter *in, const rf_extent *e, rf_node *sizes, double order) {
    if (order > 0) return rf_with(in, RF_OP_MAXIMUM, rf_extent_extreme(in, e, RF_MAX, sizes), 0);
    return rf_graph_check(in->g, rf_extent_extreme(in, e, RF_MIN, sizes),
                          rf_at_least(in, rf_extent_terms(in, e), 1),
                          "a norm of negative order needs at least one element", NULL, NULL);
}

static rf_node *vector_norm(rf_interpreter *in, const rf_extent *e, double order) {
    if (order == 2)
        return rf_unary(in, RF_OP_SQRT, total(in, e, rf_binary(in, RF_OP_MUL, e->x, e->x)));
    if (order == 0) return total(in, e, rf_with(in, RF_OP_NE, e->x, 0));
    rf_node *sizes = rf_unary(in, RF_OP_ABS, e->x);
    if (order == 1) return total(in, e, sizes);
    if (isinf(order)) return extreme(in, e, sizes, order);
    rf_node *powers = rf_binary(in, RF_OP_POW, sizes, rf_float_as(in, order, RF_F64));
    return rf_binary(in, RF_OP_POW, total(in, e, powers), rf_float_as(in, 1 / order, RF_F64));
}

/* The extreme sum of a column for the order 1 or -1, and of a row for an infinite one. */
static rf_node *matrix_norm(rf_interpreter *in, rf_node *x, const rf_axis_list *axes, double order,
                            bool keepdims) {
    if (fabs(order) != 1 && !isinf(order))
        RF_REFUSE(in, "the norm of a matrix takes ord=\"fro\", 1, -1, inf or -inf; for that of "
                      "each row, give axis=1");
    int summed = axes->at[isinf(order) != 0], other = axes->at[!isinf(order)];
    rf_extent first = rf_extent_of(in, x, rf_axis(summed), keepdims);
    rf_node *sums = vector_norm(in, &first, 1);
    rf_extent second =
        rf_extent_of(in, sums, rf_axis(other - (!keepdims && other > summed)), keepdims);
    return extreme(in, &second, sums, order);
}

static rf_object *call_norm(rf_interpreter *in, const rf_call *call) {
    enum { X, ORD, AXIS, KEEPDIMS };
    rf_node *x = rf_to_node(in, call->arg[X]);
    rf_dtype dtype = rf_dtype_is_float(x->dtype) ? x->dtype : RF_F64;
    x = rf_cast(in, x, RF_F64);
    rf_object *ord = call->arg[ORD];
    rf_axis_list axes = rf_to_axes(in, call->arg[AXIS], x->shape.ndim);
    bool keepdims = rf_to_flag(in, call->arg[KEEPDIMS], false);
    if ((ord || call->arg[AXIS]) && axes.count != 1 && axes.count != 2)
        RF_REFUSE(in, "norm() runs over one axis or two, not %d; choose with axis=", axes.count);
    if (ord && ord->kind == RF_OBJECT_TEXT) {
        if (axes.count != 2 || strcmp(rf_to_text(in, ord, "ord"), "fro") != 0)
            RF_REFUSE(in, "ord must be a number, or \"fro\" for a matrix");
        ord = NULL;
    }
    double order =
        ord ? rf_settle(in, rf_to_node_as(in, rf_to_scalar(in, ord, "ord"), RF_F64)).f64 : 2;
    rf_extent e = rf_extent_of(in, x, axes.set, keepdims);
    rf_node *norm = ord && axes.count == 2 ? matrix_norm(in, x, &axes, order, keepdims)
                                           : vector_norm(in, &e, order);
    return rf_new_array(in, rf_cast(in, norm, dtype));
}

const rf_function rf_norm_functions[] = {
    {"norm", "x ord? axis? keepdims?", RF_IN_NUMPY_LINALG, call_norm, 0},
    {0},
};
