/* The reductions: across rows they are the graph's exact ones, and within a row float64's. */
#include "lang/call.h"
#include "lang/convert.h"
#include "lang/dtypes.h"
#include "lang/shape.h"
#include "lang/sums.h"

enum { ALL_AXES = -1 };

typedef struct {
    rf_node *x; /* has axes */
    int axis;
    int kept_ndim; /* of the result if keepdims= is set, and else 0 */
} extent;

/* From a call that starts (a, axis). */
static extent read_extent(rf_interpreter *in, const rf_call *call, rf_object *keepdims) {
    extent e = {.x = rf_to_node(in, call->arg[0]), .axis = ALL_AXES};
    if (rf_to_flag(in, keepdims, false)) e.kept_ndim = e.x->shape.ndim;
    if (!e.x->shape.ndim) e.x = rf_flatten(in, e.x);
    if (call->arg[1]) e.axis = rf_to_axis(in, call->arg[1], e.x->shape.ndim);
    return e;
}

static rf_object *result(rf_interpreter *in, extent e, rf_node *reduced) {
    while (reduced->shape.ndim < e.kept_ndim)
        reduced = rf_insert_axis(in, reduced, RF_MAX(e.axis, 0));
    return rf_new_array(in, reduced);
}

static rf_node *across_rows(rf_interpreter *in, extent e, rf_statistic what, rf_dtype dtype,
                            rf_node *ddof) {
    rf_reduction r = {.what = what, .x = e.x, .dtype = dtype, .ddof = ddof};
    const rf_shape *shape = &e.x->shape;
    if (e.axis == 0 && shape->ndim > 1) {
        r.kept = rf_later_axes(shape);
        r.shape = rf_graph_known_shape(in->g, shape->ndim - 1, shape->dim + 1);
        if (!rf_shape_width(shape)) return rf_graph_full(in->g, &r.shape, rf_int_as(in, 0, dtype));
    }
    rf_node *reduced = rf_graph_reduce(in->g, &r);
    if (what != RF_MIN && what != RF_MAX) return reduced;
    const char *message = what == RF_MIN ? "cannot take the minimum of an empty array"
                                         : "cannot take the maximum of an empty array";
    rf_node *any = rf_binary(in, RF_OP_LT, rf_int(in, 0), rf_graph_terms(in->g, &r));
    if (any->kind == RF_NODE_CONST && !any->value.b8)
        rf_raise(in->arena, RF_ERR_DATA, in->g->at, "%s", message);
    return rf_graph_check(in->g, reduced, any, message, NULL, NULL);
}

static rf_node *sum(rf_interpreter *in, extent e, rf_dtype dtype) {
    if (e.axis > 0) return rf_sum_within_rows(in, rf_graph_row_reduce, e.x, e.axis, dtype);
    return rf_cast(in, across_rows(in, e, RF_SUM, dtype == RF_BOOL ? RF_I64 : dtype, NULL), dtype);
}

static rf_object *call_sum(rf_interpreter *in, const rf_call *call) {
    extent e = read_extent(in, call, call->arg[4]);
    rf_dtype dtype = rf_prepare_sum(in, &e.x, call->arg[2]);
    return result(in, e, sum(in, e, dtype));
}

static rf_node *moment_within_rows(rf_interpreter *in, extent e, rf_statistic what, rf_node *ddof) {
    rf_node *x = rf_cast(in, e.x, RF_F64);
    rf_node *count = rf_int_as(in, x->shape.dim[e.axis], RF_F64);
    rf_node *mean = rf_binary(in, RF_OP_DIV, sum(in, e, RF_F64), count);
    if (what == RF_MEAN) return mean;
    rf_node *deviation = rf_binary(
        in, RF_OP_SUB, x, rf_broadcast_to(in, rf_insert_axis(in, mean, e.axis), &x->shape));
    e.x = rf_binary(in, RF_OP_MUL, deviation, deviation);
    rf_node *freedom = rf_binary(in, RF_OP_SUB, count, rf_cast(in, ddof, RF_F64));
    rf_node *variance =
        rf_binary(in, RF_OP_DIV, sum(in, e, RF_F64), rf_with(in, RF_OP_MAXIMUM, freedom, 0));
    return what == RF_STD ? rf_unary(in, RF_OP_SQRT, variance) : variance;
}

static rf_object *call_moment(rf_interpreter *in, const rf_call *call) {
    rf_statistic what = (rf_statistic)call->variant;
    extent e = read_extent(in, call, call->arg[what == RF_MEAN ? 4 : 5]);
    rf_dtype own = e.x->dtype,
             dtype = rf_to_dtype(in, call->arg[2], rf_dtype_is_float(own) ? own : RF_F64);
    if (!rf_dtype_is_float(dtype))
        RF_REFUSE(in, "%s() needs a float dtype; convert its result with astype", call->name);
    rf_node *ddof =
        what != RF_MEAN && call->arg[4] ? rf_to_integer(in, call->arg[4], "ddof") : rf_int(in, 0);
    return result(in, e,
                  e.axis > 0 ? rf_cast(in, moment_within_rows(in, e, what, ddof), dtype)
                             : across_rows(in, e, what, dtype, ddof));
}

static rf_object *call_extreme(rf_interpreter *in, const rf_call *call) {
    rf_statistic what = (rf_statistic)call->variant;
    /* Python's min(a, b) compares and NumPy's takes b as an axis, so a guess could be wrong. */
    if (!call->is_method && call->positional_count > 1)
        RF_REFUSE(
            in, "%s(a, b) is ambiguous; write %simum(a, b) to compare, or %s(a, axis=b) to reduce",
            call->name, call->name, call->name);
    extent e = read_extent(in, call, call->arg[3]);
    if (e.axis <= 0) return result(in, e, across_rows(in, e, what, e.x->dtype, NULL));
    if (!e.x->shape.dim[e.axis])
        RF_REFUSE(in, "cannot take the %simum along axis %d, which is empty", call->name, e.axis);
    return result(in, e, rf_graph_row_reduce(in->g, what, e.x, rf_axis(e.axis)));
}

static rf_object *call_count_nonzero(rf_interpreter *in, const rf_call *call) {
    extent e = read_extent(in, call, call->arg[2]);
    e.x = rf_cast(in, e.x, RF_BOOL);
    return result(in, e, sum(in, e, RF_I64));
}

/* The variant is true for all(), which holds where no element is false. */
static rf_object *call_quantifier(rf_interpreter *in, const rf_call *call) {
    extent e = read_extent(in, call, call->arg[3]);
    e.x = rf_cast(in, e.x, RF_BOOL);
    if (call->variant) e.x = rf_unary(in, RF_OP_NOT, e.x);
    return result(in, e, rf_with(in, call->variant ? RF_OP_EQ : RF_OP_NE, sum(in, e, RF_I64), 0));
}

#define REFUSED " initial! where! by! groups!"

const rf_function rf_reduction_functions[] = {
    {"sum", "a axis? dtype? out! keepdims?" REFUSED, RF_FUNCTION_OR_METHOD, call_sum, 0},
    {"mean", "a axis? dtype? out! keepdims?" REFUSED, RF_FUNCTION_OR_METHOD, call_moment, RF_MEAN},
    {"var", "a axis? dtype? out! ddof? keepdims?" REFUSED, RF_FUNCTION_OR_METHOD, call_moment,
     RF_VAR},
    {"std", "a axis? dtype? out! ddof? keepdims?" REFUSED, RF_FUNCTION_OR_METHOD, call_moment,
     RF_STD},
    {"min", "a axis? out! keepdims?" REFUSED, RF_FUNCTION_OR_METHOD, call_extreme, RF_MIN},
    {"max", "a axis? out! keepdims?" REFUSED, RF_FUNCTION_OR_METHOD, call_extreme, RF_MAX},
    {"any", "a axis? out! keepdims?" REFUSED, RF_FUNCTION_OR_METHOD, call_quantifier, false},
    {"all", "a axis? out! keepdims?" REFUSED, RF_FUNCTION_OR_METHOD, call_quantifier, true},
    {"count_nonzero", "a axis? keepdims? by! groups!", RF_FUNCTION, call_count_nonzero, 0},
    {0},
};
