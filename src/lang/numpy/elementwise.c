/* The functions that work element by element. */
#include "lang/inputs/mixing.h"
#include "lang/lower/shape.h"
#include "lang/numpy/nonzero.h"
#include "lang/numpy/number_functions.h"
#include "lang/numpy/operators.h"
#include "lang/object/call.h"
#include "lang/object/convert.h"
#include "lang/object/dtypes.h"
#include "lang/object/provenance.h"

#include <float.h>
#include <math.h>

static rf_object *call_operator(rf_context *cx, const rf_call *call) {
    rf_operator op = (rf_operator)call->variant;
    return rf_new_array(cx, rf_array_operate(cx, op, call->arg[0], call->arg[1]));
}

static rf_object *call_logical(rf_context *cx, const rf_call *call) {
    rf_node *truths[2] = {0};
    for (int i = 0; i < 2 && call->arg[i]; i++)
        truths[i] = rf_cast(cx, rf_to_node(cx, call->arg[i]), RF_BOOL);
    rf_broadcast(cx, truths, 2);
    return rf_new_array(cx, rf_binary(cx, (rf_op)call->variant, truths[0], truths[1]));
}

/* Integers become the narrowest float that holds them. */
static rf_object *call_math(rf_context *cx, const rf_call *call) {
    rf_node *x = rf_to_node(cx, call->arg[0]);
    x = rf_cast(cx, x, rf_promote(x->dtype, RF_F16));
    return rf_new_array(cx, rf_unary(cx, (rf_op)call->variant, x));
}

enum { TO_RADIANS, TO_DEGREES };

/* With NumPy's factor, which is a quotient in the working type. */
static rf_object *call_angle_unit(rf_context *cx, const rf_call *call) {
    rf_node *x = rf_to_node(cx, call->arg[0]);
    rf_dtype dtype = rf_promote(x->dtype, RF_F16), working = rf_promote(dtype, RF_F32);
    rf_node *half_turn[] = {
        [TO_RADIANS] = rf_float_as(cx, M_PI, working), [TO_DEGREES] = rf_int_as(cx, 180, working)};
    rf_node *factor =
        rf_binary(cx, RF_OP_DIV, half_turn[call->variant], half_turn[1 - call->variant]);
    x = rf_binary(cx, RF_OP_MUL, rf_cast(cx, x, working), factor);
    return rf_new_array(cx, rf_cast(cx, x, dtype));
}

/* As NumPy: scale by a power of ten, round to even and scale back, each step rounding in x's dtype,
 * or in float64 for integers. */
static rf_object *call_round(rf_context *cx, const rf_call *call) {
    rf_node *x = rf_to_node(cx, call->arg[0]);
    int64_t decimals = call->arg[1] ? rf_to_computed_integer(cx, call->arg[1], "decimals") : 0;
    if (rf_dtype_is_integer(x->dtype) && decimals >= 0) return rf_new_array(cx, x);
    if (!decimals)
        return rf_new_array(cx,
                            rf_unary(cx, RF_OP_RINT, rf_cast(cx, x, rf_promote(x->dtype, RF_F16))));
    if (x->dtype == RF_BOOL)
        RF_REFUSE(cx, "round() with decimals is not defined on bool; convert with astype");
    double power = 1;
    for (int64_t left = decimals; left && isfinite(power); left += left < 0 ? 1 : -1) power *= 10;
    rf_node *real = rf_dtype_is_float(x->dtype) ? x : rf_cast(cx, x, RF_F64);
    rf_node *factor = rf_float_as(cx, power, real->dtype);
    real =
        rf_unary(cx, RF_OP_RINT, rf_binary(cx, decimals > 0 ? RF_OP_MUL : RF_OP_DIV, real, factor));
    real = rf_binary(cx, decimals > 0 ? RF_OP_DIV : RF_OP_MUL, real, factor);
    return rf_new_array(cx, rf_cast(cx, real, x->dtype));
}

/* Python's round(), which has its own name for the decimals. */
static rf_object *call_bare_round(rf_context *cx, const rf_call *call) {
    enum { X, DECIMALS, OUT, NDIGITS };
    if (call->arg[DECIMALS] && call->arg[NDIGITS])
        RF_REFUSE(cx, "round() is given the number of digits twice");
    rf_call usual = *call;
    if (call->arg[NDIGITS]) usual.arg[DECIMALS] = call->arg[NDIGITS];
    if (call->arg[X]->kind != RF_OBJECT_NUMBER) return call_round(cx, &usual);
    return rf_number_round(cx, call->arg[X], usual.arg[DECIMALS]);
}

static rf_object *call_rounding(rf_context *cx, const rf_call *call) {
    rf_node *x = rf_to_node(cx, call->arg[0]);
    return rf_new_array(cx,
                        rf_dtype_is_float(x->dtype) ? rf_unary(cx, (rf_op)call->variant, x) : x);
}

static rf_object *call_classify(rf_context *cx, const rf_call *call) {
    rf_node *x = rf_to_node(cx, call->arg[0]);
    rf_op op = (rf_op)call->variant;
    if (rf_dtype_is_float(x->dtype)) return rf_new_array(cx, rf_unary(cx, op, x));
    return rf_new_array(
        cx, rf_graph_full(cx->g, &x->shape, rf_int_as(cx, op == RF_OP_ISFINITE, RF_BOOL)));
}

static rf_object *call_abs(rf_context *cx, const rf_call *call) {
    rf_node *x = rf_to_node(cx, call->arg[0]);
    return rf_new_array(cx, x->dtype == RF_BOOL ? x : rf_unary(cx, RF_OP_ABS, x));
}

static rf_object *call_bare_abs(rf_context *cx, const rf_call *call) {
    rf_object *x = call->arg[0];
    return x->kind == RF_OBJECT_NUMBER ? rf_number_abs(cx, x) : call_abs(cx, call);
}

static rf_object *call_sign(rf_context *cx, const rf_call *call) {
    rf_node *x = rf_to_node(cx, call->arg[0]);
    if (x->dtype == RF_BOOL) RF_REFUSE(cx, "sign() is not defined on bool; convert with astype");
    return rf_new_array(cx, rf_unary(cx, RF_OP_SIGN, x));
}

static rf_object *call_square(rf_context *cx, const rf_call *call) {
    rf_node *x = rf_to_node(cx, call->arg[0]);
    if (x->dtype == RF_BOOL) x = rf_cast(cx, x, RF_I8);
    return rf_new_array(cx, rf_binary(cx, RF_OP_MUL, x, x));
}

/* Replaces objects by operands, skipping NULLs, and returns their common dtype. */
static rf_dtype make_operands(rf_context *cx, rf_object **objects, int count) {
    for (int i = 0; i < count; i++)
        if (objects[i]) objects[i] = rf_to_operand(cx, objects[i]);
    return rf_result_type(cx, objects, count);
}

static void convert_and_broadcast(rf_context *cx, rf_object *const *operands, rf_dtype type,
                                  rf_node **nodes, int count) {
    for (int i = 0; i < count; i++)
        nodes[i] = operands[i] ? rf_to_node_as(cx, operands[i], type) : NULL;
    rf_broadcast(cx, nodes, count);
}

static rf_object *call_extreme(rf_context *cx, const rf_call *call) {
    rf_object *operands[] = {call->arg[0], call->arg[1]};
    rf_node *nodes[2];
    convert_and_broadcast(cx, operands, make_operands(cx, operands, 2), nodes, 2);
    return rf_new_array(cx, rf_binary(cx, (rf_op)call->variant, nodes[0], nodes[1]));
}

/* Each array of integers first becomes the narrowest float that holds it. */
static rf_object *call_math_of_two(rf_context *cx, const rf_call *call) {
    rf_object *operands[] = {call->arg[0], call->arg[1]};
    rf_dtype type = make_operands(cx, operands, 2);
    if (operands[0]->kind == RF_OBJECT_ARRAY && operands[1]->kind == RF_OBJECT_ARRAY)
        type = rf_promote(rf_promote(operands[0]->node->dtype, RF_F16), operands[1]->node->dtype);
    rf_node *nodes[2];
    convert_and_broadcast(cx, operands, rf_promote(type, RF_F16), nodes, 2);
    return rf_new_array(cx, rf_binary(cx, (rf_op)call->variant, nodes[0], nodes[1]));
}

/* NumPy ignores a Python int that bounds nothing in the dtype, even one that the dtype lacks. */
static rf_object *useful_bound(rf_context *cx, rf_object *bound, rf_dtype dtype, bool is_upper) {
    if (!bound || bound->kind != RF_OBJECT_NUMBER || bound->number.type != RF_I64 ||
        !rf_dtype_is_integer(dtype))
        return bound;
    rf_wide limit = is_upper ? rf_dtype_greatest(dtype) : rf_dtype_least(dtype);
    if (!bound->node)
        return (is_upper ? bound->number.integer >= limit : bound->number.integer <= limit) ? NULL
                                                                                            : bound;
    return rf_new_number(cx, rf_with(cx, is_upper ? RF_OP_MINIMUM : RF_OP_MAXIMUM, bound->node,
                                     (int64_t)RF_MIN(limit, INT64_MAX)));
}

static rf_object *call_clip(rf_context *cx, const rf_call *call) {
    enum { X, LOW, HIGH, OUT, OTHER_LOW, OTHER_HIGH };
    if ((call->arg[LOW] && call->arg[OTHER_LOW]) || (call->arg[HIGH] && call->arg[OTHER_HIGH]))
        RF_REFUSE(cx, "clip() is given the same bound twice");
    rf_node *x = rf_to_node(cx, call->arg[X]), *nodes[3];
    rf_object *operands[] = {
        rf_new_array(cx, x),
        useful_bound(cx, call->arg[call->arg[LOW] ? LOW : OTHER_LOW], x->dtype, false),
        useful_bound(cx, call->arg[call->arg[HIGH] ? HIGH : OTHER_HIGH], x->dtype, true)};
    convert_and_broadcast(cx, operands, make_operands(cx, operands, 3), nodes, 3);
    x = nodes[LOW] ? rf_binary(cx, RF_OP_MAXIMUM, nodes[X], nodes[LOW]) : nodes[X];
    return rf_new_array(cx, nodes[HIGH] ? rf_binary(cx, RF_OP_MINIMUM, x, nodes[HIGH]) : x);
}

static rf_object *call_between(rf_context *cx, const rf_call *call) {
    rf_node *sides[2];
    sides[0] = rf_array_operate(cx, RF_AT_LEAST, call->arg[0], call->arg[1]);
    sides[1] = rf_array_operate(cx, RF_AT_MOST, call->arg[0], call->arg[2]);
    rf_broadcast(cx, sides, 2);
    return rf_new_array(cx, rf_binary(cx, RF_OP_AND, sides[0], sides[1]));
}

static rf_object *call_where(rf_context *cx, const rf_call *call) {
    if (!call->given[1] && !call->given[2]) return rf_nonzero(cx, call->arg[0]);
    if (!call->arg[1] || !call->arg[2])
        RF_REFUSE(cx, "where() needs three arguments, as in where(mask, a, b), or the mask alone");
    rf_object *choices[] = {call->arg[1], call->arg[2]};
    rf_dtype type = make_operands(cx, choices, 2);
    rf_node *nodes[3] = {rf_cast(cx, rf_to_node(cx, call->arg[0]), RF_BOOL)};
    /* Unlike the operators, NumPy's where() wraps a Python int that does not fit. */
    for (int i = 0; i < 2; i++)
        nodes[i + 1] = rf_dtype_is_float(type) ? rf_to_node_as(cx, choices[i], type)
                                               : rf_cast(cx, rf_to_node(cx, choices[i]), type);
    rf_broadcast(cx, nodes, 3);
    return rf_new_ndarray(cx, rf_choose(cx, nodes[0], nodes[1], nodes[2]));
}

static rf_object *call_nan_to_num(rf_context *cx, const rf_call *call) {
    static const double largest_of[] = {65504, FLT_MAX, DBL_MAX};
    if (!rf_to_flag(cx, call->arg[1], true))
        RF_REFUSE(cx, "copy=False is not supported, as arrays are values; write x = nan_to_num(x)");
    rf_node *x = rf_to_node(cx, call->arg[0]), *replacements[3];
    if (!rf_dtype_is_float(x->dtype)) return rf_new_array(cx, x);
    double largest = largest_of[x->dtype - RF_F16], defaults[] = {0, largest, -largest};
    for (int i = 0; i < 3; i++) {
        rf_object *given = call->arg[2 + i];
        replacements[i] =
            given ? rf_to_node_as(cx, given, x->dtype) : rf_float_as(cx, defaults[i], x->dtype);
        if (replacements[i]->shape.ndim)
            replacements[i] = rf_broadcast_to(cx, replacements[i], &x->shape);
    }
    rf_node *for_infinity = rf_choose(cx, rf_at_least(cx, x, 0), replacements[1], replacements[2]);
    rf_node *finite = rf_choose(cx, rf_unary(cx, RF_OP_ISINF, x), for_infinity, x);
    return rf_new_array(cx, rf_choose(cx, rf_unary(cx, RF_OP_ISNAN, x), replacements[0], finite));
}

static rf_object *call_astype(rf_context *cx, const rf_call *call) {
    rf_object *array = call->arg[0];
    rf_node *x = rf_to_node(cx, array);
    rf_dtype dtype = rf_to_dtype(cx, call->arg[1], RF_F64);
    rf_node *result =
        array->kind == RF_OBJECT_DATASET ? rf_read_as(cx, array, dtype) : rf_cast(cx, x, dtype);
    bool copies = rf_to_flag(cx, call->arg[5], true) || result != x;
    /* Only d.astype(d.dtype) asks for the bare numbers. A named dtype may be d's by chance. */
    bool is_bare = result == x && call->arg[1] && call->arg[1]->kind == RF_OBJECT_DTYPE &&
                   call->arg[1]->is_of_array;
    if (is_bare) result = rf_bare_numbers(result);
    rf_object *cast = !array->memory ? rf_new_array(cx, result)
                      : copies       ? rf_new_ndarray(cx, result)
                                     : rf_new_view(cx, result, array);
    return is_bare ? cast : rf_converted(cx, cast, array);
}

#define ONE "x out! where! dtype!"
#define TWO "x1 x2 out! where! dtype!"

const rf_function rf_elementwise_functions[] = {
    {"astype", "x dtype order! casting! subok! copy?", RF_FUNCTION_OR_METHOD, call_astype, 0},
    {"where", "condition x? y?", RF_FUNCTION, call_where, 0},
    {"clip", "a a_min? a_max? out! min? max?", RF_FUNCTION_OR_METHOD, call_clip, 0},
    {"between", "x lo hi", RF_FUNCTION, call_between, 0},
    {"nan_to_num", "x copy? nan? posinf? neginf?", RF_FUNCTION, call_nan_to_num, 0},
    {"minimum", TWO, RF_FUNCTION, call_extreme, RF_OP_MINIMUM},
    {"maximum", TWO, RF_FUNCTION, call_extreme, RF_OP_MAXIMUM},
    {"abs", ONE, RF_BARE, call_bare_abs, 0},
    {"abs", ONE, RF_IN_NUMPY, call_abs, 0},
    {"absolute", ONE, RF_FUNCTION, call_abs, 0},
    {"sign", ONE, RF_FUNCTION, call_sign, 0},
    {"square", ONE, RF_FUNCTION, call_square, 0},
    {"floor", ONE, RF_FUNCTION, call_rounding, RF_OP_FLOOR},
    {"ceil", ONE, RF_FUNCTION, call_rounding, RF_OP_CEIL},
    {"trunc", ONE, RF_FUNCTION, call_rounding, RF_OP_TRUNC},
    {"rint", ONE, RF_FUNCTION, call_math, RF_OP_RINT},
    {"sqrt", ONE, RF_FUNCTION, call_math, RF_OP_SQRT},
    {"exp", ONE, RF_FUNCTION, call_math, RF_OP_EXP},
    {"log", ONE, RF_FUNCTION, call_math, RF_OP_LOG},
    {"sin", ONE, RF_FUNCTION, call_math, RF_OP_SIN},
    {"cos", ONE, RF_FUNCTION, call_math, RF_OP_COS},
    {"tan", ONE, RF_FUNCTION, call_math, RF_OP_TAN},
    {"expm1", ONE, RF_FUNCTION, call_math, RF_OP_EXPM1},
    {"log2", ONE, RF_FUNCTION, call_math, RF_OP_LOG2},
    {"log10", ONE, RF_FUNCTION, call_math, RF_OP_LOG10},
    {"log1p", ONE, RF_FUNCTION, call_math, RF_OP_LOG1P},
    {"sinh", ONE, RF_FUNCTION, call_math, RF_OP_SINH},
    {"cosh", ONE, RF_FUNCTION, call_math, RF_OP_COSH},
    {"tanh", ONE, RF_FUNCTION, call_math, RF_OP_TANH},
    {"arcsin", ONE, RF_FUNCTION, call_math, RF_OP_ARCSIN},
    {"arccos", ONE, RF_FUNCTION, call_math, RF_OP_ARCCOS},
    {"arctan", ONE, RF_FUNCTION, call_math, RF_OP_ARCTAN},
    {"asin", ONE, RF_FUNCTION, call_math, RF_OP_ARCSIN},
    {"acos", ONE, RF_FUNCTION, call_math, RF_OP_ARCCOS},
    {"atan", ONE, RF_FUNCTION, call_math, RF_OP_ARCTAN},
    {"arctan2", TWO, RF_FUNCTION, call_math_of_two, RF_OP_ARCTAN2},
    {"atan2", TWO, RF_FUNCTION, call_math_of_two, RF_OP_ARCTAN2},
    {"hypot", TWO, RF_FUNCTION, call_math_of_two, RF_OP_HYPOT},
    {"deg2rad", ONE, RF_FUNCTION, call_angle_unit, TO_RADIANS},
    {"radians", ONE, RF_FUNCTION, call_angle_unit, TO_RADIANS},
    {"rad2deg", ONE, RF_FUNCTION, call_angle_unit, TO_DEGREES},
    {"degrees", ONE, RF_FUNCTION, call_angle_unit, TO_DEGREES},
    {"round", "a decimals? out! ndigits?", RF_BARE, call_bare_round, 0},
    {"round", "a decimals? out!", RF_IN_NUMPY | RF_ON_ARRAY, call_round, 0},
    {"around", "a decimals? out!", RF_FUNCTION, call_round, 0},
    {"isnan", ONE, RF_FUNCTION, call_classify, RF_OP_ISNAN},
    {"isinf", ONE, RF_FUNCTION, call_classify, RF_OP_ISINF},
    {"isfinite", ONE, RF_FUNCTION, call_classify, RF_OP_ISFINITE},
    {"logical_and", TWO, RF_FUNCTION, call_logical, RF_OP_AND},
    {"logical_or", TWO, RF_FUNCTION, call_logical, RF_OP_OR},
    {"logical_xor", TWO, RF_FUNCTION, call_logical, RF_OP_XOR},
    {"logical_not", ONE, RF_FUNCTION, call_logical, RF_OP_NOT},
    {"add", TWO, RF_FUNCTION, call_operator, RF_PLUS},
    {"subtract", TWO, RF_FUNCTION, call_operator, RF_MINUS},
    {"multiply", TWO, RF_FUNCTION, call_operator, RF_TIMES},
    {"divide", TWO, RF_FUNCTION, call_operator, RF_DIVIDE},
    {"floor_divide", TWO, RF_FUNCTION, call_operator, RF_FLOOR_DIVIDE},
    {"mod", TWO, RF_FUNCTION, call_operator, RF_MODULO},
    {"power", TWO, RF_FUNCTION, call_operator, RF_POWER},
    {"negative", ONE, RF_FUNCTION, call_operator, RF_NEGATE},
    {0},
};
