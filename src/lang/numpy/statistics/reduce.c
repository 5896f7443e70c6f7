/* The reductions that are made of sums. */
#include "lang/lower/shape.h"
#include "lang/numpy/common/axes.h"
#include "lang/numpy/common/reduction_axes.h"
#include "lang/numpy/common/sums.h"
#include "lang/object/convert.h"
#include "lang/object/dtypes.h"

#include <math.h>

/* A variant is an rf_statistic, and perhaps this. */
enum { SKIPS_NAN = 1 << 8 };

static rf_object *call_sum(rf_context *cx, const rf_call *call) {
    rf_extent e = rf_read_extent(cx, call, 4);
    if (call->variant & SKIPS_NAN) rf_extent_skip_nan(cx, &e);
    rf_dtype dtype = rf_prepare_sum(cx, &e.x, call->arg[2]);
    return rf_new_array(cx, rf_extent_sum(cx, &e, e.x, dtype, rf_extent_initial(cx, &e, dtype)));
}

static rf_dtype dtype_of_mean(rf_dtype dtype) { return rf_dtype_is_float(dtype) ? dtype : RF_F64; }

/* ddof=, or correction=, which is the Array API's name for it. It is int64 unless it may have a
 * fraction, and then float64. */
static rf_node *read_ddof(rf_context *cx, const rf_call *call) {
    enum { DDOF = 4, CORRECTION = 10 };
    if (call->arg[DDOF] && call->arg[CORRECTION])
        RF_REFUSE(cx, "%s() takes ddof= or correction=, which mean the same, but not both",
                  call->name);
    rf_object *given = call->arg[DDOF] ? call->arg[DDOF] : call->arg[CORRECTION];
    if (!given) return rf_int(cx, 0);
    given = rf_to_scalar(cx, given, "ddof");
    if (!rf_dtype_is_float(rf_own_dtype(cx, given))) return rf_to_integer(cx, given, "ddof");
    rf_node *ddof = rf_to_node_as(cx, given, RF_F64), *whole = rf_cast(cx, ddof, RF_I64);
    return rf_is_const(ddof) && (double)whole->value.i64 == ddof->value.f64 ? whole : ddof;
}

/* The exact sums are divided only by integers, so this scales what a ddof of 0 gives. */
static rf_node *fractional_spread(rf_context *cx, const rf_extent *e, rf_statistic what,
                                  rf_node *ddof) {
    rf_node *terms = rf_cast(cx, rf_extent_terms(cx, e), RF_F64);
    rf_node *freedom = rf_with(cx, RF_OP_MAXIMUM, rf_binary(cx, RF_OP_SUB, terms, ddof), 0);
    rf_node *scale = rf_binary(cx, RF_OP_DIV, terms, freedom);
    if (what == RF_STD) scale = rf_unary(cx, RF_OP_SQRT, scale);
    return rf_binary(cx, RF_OP_MUL, rf_extent_moment(cx, e, what, RF_F64, rf_int(cx, 0)), scale);
}

static rf_object *call_moment(rf_context *cx, const rf_call *call) {
    rf_statistic what = (rf_statistic)(call->variant & ~SKIPS_NAN);
    rf_extent e = rf_read_extent(cx, call, what == RF_MEAN ? 4 : 5);
    bool skips_nan = call->variant & SKIPS_NAN && rf_dtype_is_float(e.x->dtype);
    if (skips_nan) rf_extent_skip_nan(cx, &e);
    rf_dtype dtype = rf_to_dtype(cx, call->arg[2], dtype_of_mean(e.x->dtype));
    if (what == RF_MEAN && rf_dtype_is_integer(dtype) && !skips_nan) { /* rounded toward zero */
        e.x = rf_cast(cx, e.x, dtype);
        return rf_new_array(
            cx, rf_cast(cx, rf_extent_moment(cx, &e, what, RF_F64, rf_int(cx, 0)), dtype));
    }
    if (!rf_dtype_is_float(dtype))
        RF_REFUSE_AS(cx, UNSUPPORTED, "%s() needs a float dtype; convert its result with astype",
                     call->name);
    rf_node *ddof = what == RF_MEAN ? rf_int(cx, 0) : read_ddof(cx, call);
    rf_node *moment = ddof->dtype == RF_I64
                          ? rf_extent_moment(cx, &e, what, dtype, ddof)
                          : rf_cast(cx, fractional_spread(cx, &e, what, ddof), dtype);
    /* With too few terms var() divides by zero, and nanvar() gives NaN. Up to 1 that is 0 / 0. */
    if (skips_nan && !rf_is_exactly(ddof, 0) && !rf_is_exactly(ddof, 1)) {
        rf_node *terms = rf_cast(cx, rf_extent_terms(cx, &e), ddof->dtype);
        moment = rf_choose(cx, rf_binary(cx, RF_OP_LT, ddof, terms), moment,
                           rf_float_as(cx, NAN, dtype));
    }
    return rf_new_array(cx, moment);
}

static rf_object *call_count_nonzero(rf_context *cx, const rf_call *call) {
    rf_extent e = rf_read_extent(cx, call, 2);
    return rf_new_array(cx, rf_extent_sum(cx, &e, rf_cast(cx, e.x, RF_BOOL), RF_I64,
                                          rf_extent_initial(cx, &e, RF_I64)));
}

/* The variant is true for all(), which holds where no element is false. */
static rf_object *call_quantifier(rf_context *cx, const rf_call *call) {
    rf_extent e = rf_read_extent(cx, call, 3);
    bool is_all = call->variant;
    rf_node *deciding = rf_cast(cx, e.x, RF_BOOL), *initial = rf_extent_initial(cx, &e, RF_BOOL);
    if (is_all) deciding = rf_unary(cx, RF_OP_NOT, deciding);
    rf_node *count = rf_extent_sum(cx, &e, deciding, RF_I64, NULL);
    rf_node *holds = rf_with(cx, is_all ? RF_OP_EQ : RF_OP_NE, count, 0);
    if (initial) holds = rf_binary(cx, is_all ? RF_OP_AND : RF_OP_OR, holds, initial);
    return rf_new_array(cx, holds);
}

/* Whether axis k of the weights could be as long as the axis along->at[k] of x, for every k. */
static bool lies_along(rf_context *cx, const rf_node *weights, const rf_node *x,
                       const rf_axis_list *along) {
    bool fits = weights->shape.ndim == along->count;
    for (int k = 0; fits && k < along->count; k++)
        if (k || along->at[k])
            fits = rf_computed_dim(cx, weights, k) == rf_computed_dim(cx, x, along->at[k]);
    return fits;
}

/* Weights have the shape of the values, or that of the axes which are reduced. */
static rf_node *spread_weights(rf_context *cx, const rf_call *call, const rf_extent *e,
                               rf_node *weights) {
    const rf_node *x = rf_to_node(cx, call->arg[0]);
    rf_axis_list along = rf_to_axes(cx, NULL, x->shape.ndim);
    if (!lies_along(cx, weights, x, &along)) {
        if (call->arg[1] || e->key)
            along = rf_to_axes(cx, call->arg[1] ? call->arg[1] : rf_new_int(cx, 0), x->shape.ndim);
        if (!lies_along(cx, weights, x, &along))
            RF_REFUSE(cx,
                      "weights of shape %s fit neither the values, of shape %s, nor the axes that "
                      "axis= names",
                      rf_shape_text(cx, &weights->shape), rf_shape_text(cx, &x->shape));
    }
    return rf_lay_out(cx, weights, along.at, &e->x->shape);
}

static rf_object *call_average(rf_context *cx, const rf_call *call) {
    enum { WEIGHTS = 2, RETURNED, KEEPDIMS };
    rf_extent e = rf_read_extent(cx, call, KEEPDIMS);
    rf_dtype dtype = dtype_of_mean(e.x->dtype);
    rf_node *average, *total;
    if (call->arg[WEIGHTS]) {
        rf_node *weights = spread_weights(cx, call, &e, rf_to_node(cx, call->arg[WEIGHTS]));
        dtype = rf_promote(dtype, weights->dtype);
        rf_node *terms =
            rf_binary(cx, RF_OP_MUL, rf_cast(cx, e.x, RF_F64), rf_cast(cx, weights, RF_F64));
        total = rf_extent_sum(cx, &e, weights, RF_F64, NULL);
        /* A group or a mask can leave a cell empty, and its mean is NaN. */
        if (!e.key && !e.where)
            total = rf_graph_check(cx->g, total, rf_with(cx, RF_OP_NE, total, 0),
                                   "the weights of average() sum to zero", NULL, NULL);
        average = rf_binary(cx, RF_OP_DIV, rf_extent_sum(cx, &e, terms, RF_F64, NULL), total);
    } else {
        average = rf_extent_moment(cx, &e, RF_MEAN, dtype, rf_int(cx, 0));
        total = rf_broadcast_to(cx, rf_extent_terms(cx, &e), &e.shape);
    }
    rf_object *result = rf_new_array(cx, rf_cast(cx, average, dtype));
    if (!rf_to_flag(cx, call->arg[RETURNED], false)) return result;
    return rf_new_pair(cx, result, rf_new_array(cx, rf_cast(cx, total, dtype)));
}

#define SUM "a axis? dtype? out!" RF_EXTENT_PARAMETERS
#define MEAN "a axis? dtype? out!" RF_EXTENT_PARAMETERS_BUT_INITIAL
#define SPREAD "a axis? dtype? out! ddof?" RF_EXTENT_PARAMETERS_BUT_INITIAL " correction?"

const rf_function rf_reduction_functions[] = {
    {"sum", SUM, RF_FUNCTION_OR_METHOD, call_sum, RF_SUM},
    {"mean", MEAN, RF_FUNCTION_OR_METHOD, call_moment, RF_MEAN},
    {"var", SPREAD, RF_FUNCTION_OR_METHOD, call_moment, RF_VAR},
    {"std", SPREAD, RF_FUNCTION_OR_METHOD, call_moment, RF_STD},
    {"nansum", SUM, RF_FUNCTION, call_sum, RF_SUM | SKIPS_NAN},
    {"nanmean", MEAN, RF_FUNCTION, call_moment, RF_MEAN | SKIPS_NAN},
    {"nanvar", SPREAD, RF_FUNCTION, call_moment, RF_VAR | SKIPS_NAN},
    {"nanstd", SPREAD, RF_FUNCTION, call_moment, RF_STD | SKIPS_NAN},
    {"any", "a axis? out!" RF_EXTENT_PARAMETERS, RF_FUNCTION_OR_METHOD, call_quantifier, false},
    {"all", "a axis? out!" RF_EXTENT_PARAMETERS, RF_FUNCTION_OR_METHOD, call_quantifier, true},
    {"count_nonzero", "a axis?" RF_EXTENT_PARAMETERS, RF_FUNCTION, call_count_nonzero, 0},
    {"average", "a axis? weights? returned?" RF_EXTENT_PARAMETERS_BUT_INITIAL, RF_FUNCTION,
     call_average, 0},
    {0},
};
