/* The element-wise functions that compute in floats, whatever they are given. */
#include "lang/lower/promotion.h"
#include "lang/numpy/elementwise/ufunc.h"
#include "lang/object/convert.h"

#include <math.h>

static rf_object *call_math(rf_context *cx, const rf_call *call) {
    rf_ufunc u = rf_read_ufunc(cx, call);
    rf_node *x[2];
    rf_ufunc_floats(cx, &u, x);
    return rf_ufunc_result(cx, &u, rf_binary(cx, (rf_op)call->variant, x[0], x[1]));
}

static rf_object *call_exp2(rf_context *cx, const rf_call *call) {
    rf_ufunc u = rf_read_ufunc(cx, call);
    rf_node *x[2];
    rf_ufunc_floats(cx, &u, x);
    return rf_ufunc_result(cx, &u, rf_binary(cx, RF_OP_POW, rf_int_as(cx, 2, x[0]->dtype), x[0]));
}

static rf_object *call_float_power(rf_context *cx, const rf_call *call) {
    rf_ufunc u = rf_read_ufunc(cx, call);
    rf_node *x[2];
    rf_convert_and_broadcast(cx, u.operands, RF_F64, x, 2);
    return rf_ufunc_result(cx, &u, rf_binary(cx, RF_OP_POW, x[0], x[1]));
}

/* The sign of a computed NaN depends on the processor, until it is canonical. */
static rf_object *call_copysign(rf_context *cx, const rf_call *call) {
    rf_ufunc u = rf_read_ufunc(cx, call);
    rf_node *x[2];
    rf_ufunc_floats(cx, &u, x);
    for (int i = 0; i < 2; i++) x[i] = rf_graph_canonical(cx->g, x[i]);
    return rf_ufunc_result(cx, &u, rf_binary(cx, RF_OP_COPYSIGN, x[0], x[1]));
}

static rf_object *call_heaviside(rf_context *cx, const rf_call *call) {
    rf_ufunc u = rf_read_ufunc(cx, call);
    rf_node *x[2];
    rf_ufunc_floats(cx, &u, x);
    rf_node *step = rf_with(cx, RF_OP_MAXIMUM, rf_unary(cx, RF_OP_SIGN, x[0]), 0);
    return rf_ufunc_result(cx, &u, rf_choose(cx, rf_with(cx, RF_OP_EQ, x[0], 0), x[1], step));
}

enum { TO_RADIANS, TO_DEGREES };

/* With NumPy's factor, which is a quotient in the working type. */
static rf_object *call_angle_unit(rf_context *cx, const rf_call *call) {
    rf_ufunc u = rf_read_ufunc(cx, call);
    rf_node *x = rf_to_node(cx, u.operands[0]);
    rf_dtype dtype = rf_promote(x->dtype, RF_F16), working = rf_promote(dtype, RF_F32);
    rf_node *half_turn[] = {
        [TO_RADIANS] = rf_float_as(cx, M_PI, working), [TO_DEGREES] = rf_int_as(cx, 180, working)};
    rf_node *factor =
        rf_binary(cx, RF_OP_DIV, half_turn[call->variant], half_turn[1 - call->variant]);
    x = rf_binary(cx, RF_OP_MUL, rf_cast(cx, x, working), factor);
    return rf_ufunc_result(cx, &u, rf_cast(cx, x, dtype));
}

const rf_function rf_math_functions[] = {
    {"rint", RF_OF_ONE, RF_FUNCTION, call_math, RF_OP_RINT},
    {"sqrt", RF_OF_ONE, RF_FUNCTION, call_math, RF_OP_SQRT},
    {"cbrt", RF_OF_ONE, RF_FUNCTION, call_math, RF_OP_CBRT},
    {"exp", RF_OF_ONE, RF_FUNCTION, call_math, RF_OP_EXP},
    {"expm1", RF_OF_ONE, RF_FUNCTION, call_math, RF_OP_EXPM1},
    {"log", RF_OF_ONE, RF_FUNCTION, call_math, RF_OP_LOG},
    {"log2", RF_OF_ONE, RF_FUNCTION, call_math, RF_OP_LOG2},
    {"log10", RF_OF_ONE, RF_FUNCTION, call_math, RF_OP_LOG10},
    {"log1p", RF_OF_ONE, RF_FUNCTION, call_math, RF_OP_LOG1P},
    {"sin", RF_OF_ONE, RF_FUNCTION, call_math, RF_OP_SIN},
    {"cos", RF_OF_ONE, RF_FUNCTION, call_math, RF_OP_COS},
    {"tan", RF_OF_ONE, RF_FUNCTION, call_math, RF_OP_TAN},
    {"sinh", RF_OF_ONE, RF_FUNCTION, call_math, RF_OP_SINH},
    {"cosh", RF_OF_ONE, RF_FUNCTION, call_math, RF_OP_COSH},
    {"tanh", RF_OF_ONE, RF_FUNCTION, call_math, RF_OP_TANH},
    {"arcsin", RF_OF_ONE, RF_FUNCTION, call_math, RF_OP_ARCSIN},
    {"asin", RF_OF_ONE, RF_FUNCTION, call_math, RF_OP_ARCSIN},
    {"arccos", RF_OF_ONE, RF_FUNCTION, call_math, RF_OP_ARCCOS},
    {"acos", RF_OF_ONE, RF_FUNCTION, call_math, RF_OP_ARCCOS},
    {"arctan", RF_OF_ONE, RF_FUNCTION, call_math, RF_OP_ARCTAN},
    {"atan", RF_OF_ONE, RF_FUNCTION, call_math, RF_OP_ARCTAN},
    {"arcsinh", RF_OF_ONE, RF_FUNCTION, call_math, RF_OP_ARCSINH},
    {"asinh", RF_OF_ONE, RF_FUNCTION, call_math, RF_OP_ARCSINH},
    {"arccosh", RF_OF_ONE, RF_FUNCTION, call_math, RF_OP_ARCCOSH},
    {"acosh", RF_OF_ONE, RF_FUNCTION, call_math, RF_OP_ARCCOSH},
    {"arctanh", RF_OF_ONE, RF_FUNCTION, call_math, RF_OP_ARCTANH},
    {"atanh", RF_OF_ONE, RF_FUNCTION, call_math, RF_OP_ARCTANH},
    {"fabs", RF_OF_ONE, RF_FUNCTION, call_math, RF_OP_ABS},
    {"arctan2", RF_OF_TWO, RF_FUNCTION, call_math, RF_OP_ARCTAN2},
    {"atan2", RF_OF_TWO, RF_FUNCTION, call_math, RF_OP_ARCTAN2},
    {"hypot", RF_OF_TWO, RF_FUNCTION, call_math, RF_OP_HYPOT},
    {"logaddexp", RF_OF_TWO, RF_FUNCTION, call_math, RF_OP_LOGADDEXP},
    {"logaddexp2", RF_OF_TWO, RF_FUNCTION, call_math, RF_OP_LOGADDEXP2},
    {"nextafter", RF_OF_TWO, RF_FUNCTION, call_math, RF_OP_NEXTAFTER},
    {"exp2", RF_OF_ONE, RF_FUNCTION, call_exp2, 0},
    {"float_power", RF_OF_TWO, RF_FUNCTION, call_float_power, 0},
    {"copysign", RF_OF_TWO, RF_FUNCTION, call_copysign, 0},
    {"heaviside", RF_OF_TWO, RF_FUNCTION, call_heaviside, 0},
    {"deg2rad", RF_OF_ONE, RF_FUNCTION, call_angle_unit, TO_RADIANS},
    {"radians", RF_OF_ONE, RF_FUNCTION, call_angle_unit, TO_RADIANS},
    {"rad2deg", RF_OF_ONE, RF_FUNCTION, call_angle_unit, TO_DEGREES},
    {"degrees", RF_OF_ONE, RF_FUNCTION, call_angle_unit, TO_DEGREES},
    {0},
};
