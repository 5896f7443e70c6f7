/* The reductions that are made of sums. */
#include "lang/lower/shape.h"
#include "lang/numpy/axes.h"
#include "lang/numpy/reduction_axes.h"
#include "lang/numpy/sums.h"
#include "lang/object/convert.h"
#include "lang/object/dtypes.h"

#include <math.h>

/* A variant is an rf_statistic, and perhaps this. */
enum { SKIPS_NAN = 1 << 8 };

static rf_object *call_sum(rf_interpreter *in, const rf_call *call) {
    rf_extent e = rf_read_extent(in, call, 4);
    if (call->variant & SKIPS_NAN) rf_extent_skip_nan(in, &e);
    rf_dtype dtype = rf_prepare_sum(in, &e.x, call->arg[2]);
    return rf_new_array(in, rf_extent_sum(in, &e, e.x, dtype, rf_extent_initial(in, &e, dtype)));
}

static rf_dtype dtype_of_mean(rf_dtype dtype) { return rf_dtype_is_float(dtype) ? dtype : RF_F64; }

static rf_object *call_moment(rf_interpreter *in, const rf_call *call) {
    rf_statistic what = (rf_statistic)(call->variant & ~SKIPS_NAN);
    rf_extent e = rf_read_extent(in, call, what == RF_MEAN ? 4 : 5);
    bool skips_nan = call->variant & SKIPS_NAN && rf_dtype_is_float(e.x->dtype);
    if (skips_nan) rf_extent_skip_nan(in, &e);
    rf_dtype dtype = rf_to_dtype(in, call->arg[2], dtype_of_mean(e.x->dtype));
    if (!rf_dtype_is_float(dtype))
        RF_REFUSE(in, "%s() needs a float dtype; convert its result with astype", call->name);
    rf_node *ddof =
        what != RF_MEAN && call->arg[4] ? rf_to_integer(in, call->arg[4], "ddof") : rf_int(in, 0);
    rf_node *moment = rf_extent_moment(in, &e, what, dtype, ddof);
    /* With too few terms var() divides by zero, and nanvar() gives NaN. Up to 1 that is 0 / 0. */
    if (skips_nan && !rf_is_exactly(ddof, 0) && !rf_is_exactly(ddof, 1))
        moment = rf_choose(in, rf_binary(in, RF_OP_LT, ddof, rf_extent_terms(in, &e)), moment,
                           rf_float_as(in, NAN, dtype));
    return rf_new_array(in, moment);
}

static rf_object *call_count_nonzero(rf_interpreter *in, const rf_call *call) {
    rf_extent e = rf_read_extent(in, call, 2);
    return rf_new_array(in, rf_extent_sum(in, &e, rf_cast(in, e.x, RF_BOOL), RF_I64,
                                          rf_extent_initial(in, &e, RF_I64)));
}

/* The variant is true for all(), which holds where no element is false. */
static rf_object *call_quantifier(rf_interpreter *in, const rf_call *call) {
    rf_extent e = rf_read_extent(in, call, 3);
    bool is_all = call->variant;
    rf_node *deciding = rf_cast(in, e.x, RF_BOOL), *initial = rf_extent_initial(in, &e, RF_BOOL);
    if (is_all) deciding = rf_unary(in, RF_OP_NOT, deciding);
    rf_node *count = rf_extent_sum(in, &e, deciding, RF_I64, NULL);
    rf_node *holds = rf_with(in, is_all ? RF_OP_EQ : RF_OP_NE, count, 0);
    if (initial) holds = rf_binary(in, is_all ? RF_OP_AND : RF_OP_OR, holds, initial);
    return rf_new_array(in, holds);
}

/* Whether axis k of the weights could be as long as the axis along->at[k] of x, for every k. */
static bool lies_along(rf_interpreter *in, const rf_node *weights, const rf_node *x,
                       const rf_axis_list *along) {
    bool fits = weights->shape.ndim == along->count;
    for (int k = 0; fits && k < along->count; k++)
        if (k || along->at[k])
            fits = rf_settled_dim(in, weights, k) == rf_settled_dim(in, x, along->at[k]);
    return fits;
}

/* Weights have the shape of the values, or that of the axes which are reduced. */
static rf_node *spread_weights(rf_interpreter *in, const rf_call *call, const rf_extent *e,
                               rf_node *weights) {
    const rf_node *x = rf_to_node(in, call->arg[0]);
    rf_axis_list along = rf_to_axes(in, NULL, x->shape.ndim);
    if (!lies_along(in, weights, x, &along)) {
        if (call->arg[1] || e->key)
            along = rf_to_axes(in, call->arg[1] ? call->arg[1] : rf_new_int(in, 0), x->shape.ndim);
        if (!lies_along(in, weights, x, &along))
            RF_REFUSE(in,
                      "weights of shape %s fit neither the values, of shape %s, nor the axes that "
                      "axis= names",
                      rf_shape_text(in, &weights->shape), rf_shape_text(in, &x->shape));
    }
    return rf_lay_out(in, weights, along.at, &e->x->shape);
}

static rf_object *call_average(rf_interpreter *in, const rf_call *call) {
    enum { WEIGHTS = 2, RETURNED, KEEPDIMS };
    rf_extent e = rf_read_extent(in, call, KEEPDIMS);
    rf_dtype dtype = dtype_of_mean(e.x->dtype);
    rf_node *average, *total;
    if (call->arg[WEIGHTS]) {
        rf_node *weights = spread_weights(in, call, &e, rf_to_node(in, call->arg[WEIGHTS]));
        dtype = rf_promote(dtype, weights->dtype);
        rf_node *terms =
            rf_binary(in, RF_OP_MUL, rf_cast(in, e.x, RF_F64), rf_cast(in, weights, RF_F64));
        total = rf_extent_sum(in, &e, weights, RF_F64, NULL);
        /* A group or a mask can leave a cell empty, and its mean is NaN. */
        if (!e.key && !e.where)
            total = rf_graph_check(in->g, total, rf_with(in, RF_OP_NE, total, 0),
                                   "the weights of average() sum to zero", NULL, NULL);
        average = rf_binary(in, RF_OP_DIV, rf_extent_sum(in, &e, terms, RF_F64, NULL), total);
    } else {
        average = rf_extent_moment(in, &e, RF_MEAN, dtype, rf_int(in, 0));
        total = rf_broadcast_to(in, rf_extent_terms(in, &e), &e.shape);
    }
    rf_object *result = rf_new_array(in, rf_cast(in, average, dtype));
    if (!rf_to_flag(in, call->arg[RETURNED], false)) return result;
    return rf_new_pair(in, result, rf_new_array(in, rf_cast(in, total, dtype)));
}

#define SUM "a axis? dtype? out!" RF_EXTENT_PARAMETERS
#define MEAN "a axis? dtype? out!" RF_EXTENT_PARAMETERS_BUT_INITIAL
#define SPREAD "a axis? dtype? out! ddof?" RF_EXTENT_PARAMETERS_BUT_INITIAL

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
