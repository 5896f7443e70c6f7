/* The functions that give truths: comparisons, tests of values, and logical operations. */
#include "lang/lower/shape.h"
#include "lang/lower/sign.h"
#include "lang/numpy/operators/number_functions.h"
#include "lang/numpy/operators/operators.h"
#include "lang/object/call.h"
#include "lang/object/composite.h"
#include "lang/object/convert.h"
#include "lang/object/dataset.h"

#include <math.h>

/* As the operator, except that lists and Python's numbers are taken as arrays. */
static rf_object *compare(rf_context *cx, rf_operator op, rf_object *a, rf_object *b) {
    if (rf_as_composite(cx, a) || rf_as_composite(cx, b)) return rf_operate(cx, op, a, b);
    return rf_new_array(cx, rf_array_operate(cx, op, a, b));
}

static rf_object *call_comparison(rf_context *cx, const rf_call *call) {
    return compare(cx, (rf_operator)call->variant, call->arg[0], call->arg[1]);
}

static rf_object *call_between(rf_context *cx, const rf_call *call) {
    rf_node *sides[2];
    sides[0] = rf_array_operate(cx, RF_AT_LEAST, call->arg[0], call->arg[1]);
    sides[1] = rf_array_operate(cx, RF_AT_MOST, call->arg[0], call->arg[2]);
    rf_broadcast(cx, sides, 2);
    return rf_new_array(cx, rf_binary(cx, RF_OP_AND, sides[0], sides[1]));
}

static rf_object *call_logical(rf_context *cx, const rf_call *call) {
    rf_node *truths[2] = {0};
    for (int i = 0; i < 2 && call->arg[i]; i++)
        truths[i] = rf_cast(cx, rf_to_node(cx, call->arg[i]), RF_BOOL);
    rf_broadcast(cx, truths, 2);
    return rf_new_array(cx, rf_binary(cx, (rf_op)call->variant, truths[0], truths[1]));
}

static rf_object *call_classify(rf_context *cx, const rf_call *call) {
    rf_node *x = rf_to_node(cx, call->arg[0]);
    rf_op op = (rf_op)call->variant;
    if (rf_dtype_is_float(x->dtype)) return rf_new_array(cx, rf_unary(cx, op, x));
    return rf_new_array(
        cx, rf_graph_full(cx->g, &x->shape, rf_int_as(cx, op == RF_OP_ISFINITE, RF_BOOL)));
}

/* The variant is the sign. */
static rf_object *call_is_infinity(rf_context *cx, const rf_call *call) {
    rf_node *x = rf_to_node(cx, call->arg[0]);
    x = rf_cast(cx, x, rf_promote(x->dtype, RF_F16));
    rf_node *infinity = rf_float_as(cx, call->variant > 0 ? INFINITY : -INFINITY, x->dtype);
    return rf_new_array(cx, rf_binary(cx, RF_OP_EQ, x, infinity));
}

static rf_object *call_signbit(rf_context *cx, const rf_call *call) {
    return rf_new_array(cx, rf_sign_bit(cx, rf_to_node(cx, call->arg[0])));
}

static rf_node *all_of(rf_context *cx, rf_node *mask) {
    if (!mask->shape.ndim) return mask;
    return rf_with(cx, RF_OP_EQ, rf_graph_count(cx->g, rf_unary(cx, RF_OP_NOT, mask)), 0);
}

/* `mask`, which has the shape that a and b broadcast to, or else both are NaN. */
static rf_node *or_both_nan(rf_context *cx, rf_node *mask, rf_object *a, rf_object *b) {
    rf_node *nodes[] = {mask, rf_to_node(cx, compare(cx, RF_UNEQUAL, a, a)),
                        rf_to_node(cx, compare(cx, RF_UNEQUAL, b, b))};
    rf_broadcast(cx, nodes, 3);
    return rf_binary(cx, RF_OP_OR, nodes[0], rf_binary(cx, RF_OP_AND, nodes[1], nodes[2]));
}

/* NumPy's operators, in which a Python number stays one for as long as it can. */
static rf_object *operate(rf_context *cx, rf_operator op, rf_object *a, rf_object *b) {
    return rf_operate(cx, op, rf_to_operand(cx, a), rf_to_operand(cx, b));
}

static rf_object *size_of(rf_context *cx, rf_object *x) {
    if (x->kind == RF_OBJECT_NUMBER) return rf_number_abs(cx, x);
    return rf_new_array(cx, rf_unary(cx, RF_OP_ABS, x->node));
}

/* With NumPy's steps and dtypes. The variant is true for allclose(). */
static rf_object *call_isclose(rf_context *cx, const rf_call *call) {
    enum { A, B, RTOL, ATOL, EQUAL_NAN };
    rf_object *a = call->arg[A], *b = operate(cx, RF_TIMES, call->arg[B], rf_new_float(cx, 1));
    rf_object *relative = call->arg[RTOL] ? call->arg[RTOL] : rf_new_float(cx, 1e-5);
    rf_object *absolute = call->arg[ATOL] ? call->arg[ATOL] : rf_new_float(cx, 1e-8);
    rf_object *limit =
        operate(cx, RF_PLUS, absolute, operate(cx, RF_TIMES, relative, size_of(cx, b)));
    rf_object *near = compare(cx, RF_AT_MOST, size_of(cx, operate(cx, RF_MINUS, a, b)), limit);
    rf_object *finite = rf_new_array(cx, rf_unary(cx, RF_OP_ISFINITE, rf_to_node(cx, b)));
    rf_node *close = rf_array_operate(cx, RF_BIT_OR, operate(cx, RF_BIT_AND, near, finite),
                                      compare(cx, RF_EQUAL, a, b));
    if (rf_to_flag(cx, call->arg[EQUAL_NAN], false)) close = or_both_nan(cx, close, a, b);
    return call->variant ? rf_new_number(cx, all_of(cx, close)) : rf_new_array(cx, close);
}

/* Lengths that the data decide are computed first, unless they are known to be the same. */
static bool have_one_shape(rf_context *cx, const rf_shape *a, const rf_shape *b) {
    if (a->ndim != b->ndim) return false;
    for (int axis = 1; axis < a->ndim; axis++)
        if (a->dim[axis] != b->dim[axis]) return false;
    return !a->ndim || a->rows == b->rows ||
           rf_compute_now(cx, rf_binary(cx, RF_OP_EQ, a->rows->length, b->rows->length)).b8;
}

static rf_object *call_array_equal(rf_context *cx, const rf_call *call) {
    rf_object *arrays[2];
    rf_shape shapes[2];
    for (int i = 0; i < 2; i++) {
        arrays[i] = rf_is_array(call->arg[i]) ? call->arg[i] : rf_to_operand(cx, call->arg[i]);
        shapes[i] = rf_is_array(arrays[i]) ? rf_array_shape(cx, arrays[i]) : (rf_shape){0};
    }
    if (!have_one_shape(cx, &shapes[0], &shapes[1])) return rf_new_bool(cx, false);
    rf_node *equal = rf_to_node(cx, compare(cx, RF_EQUAL, arrays[0], arrays[1]));
    if (rf_to_flag(cx, call->arg[2], false)) equal = or_both_nan(cx, equal, arrays[0], arrays[1]);
    return rf_new_number(cx, all_of(cx, equal));
}

#define ONE "x out! where! dtype! casting!"
#define TWO "x1 x2 out! where! dtype! casting!"
#define CLOSE "a b rtol? atol? equal_nan?"

const rf_function rf_logic_functions[] = {
    {"equal", TWO, RF_FUNCTION, call_comparison, RF_EQUAL},
    {"not_equal", TWO, RF_FUNCTION, call_comparison, RF_UNEQUAL},
    {"less", TWO, RF_FUNCTION, call_comparison, RF_LESS},
    {"less_equal", TWO, RF_FUNCTION, call_comparison, RF_AT_MOST},
    {"greater", TWO, RF_FUNCTION, call_comparison, RF_GREATER},
    {"greater_equal", TWO, RF_FUNCTION, call_comparison, RF_AT_LEAST},
    {"between", "x lo hi", RF_FUNCTION, call_between, 0},
    {"isclose", CLOSE, RF_FUNCTION, call_isclose, false},
    {"allclose", CLOSE, RF_FUNCTION, call_isclose, true},
    {"array_equal", "a1 a2 equal_nan?", RF_FUNCTION, call_array_equal, 0},
    {"isnan", ONE, RF_FUNCTION, call_classify, RF_OP_ISNAN},
    {"isinf", ONE, RF_FUNCTION, call_classify, RF_OP_ISINF},
    {"isfinite", ONE, RF_FUNCTION, call_classify, RF_OP_ISFINITE},
    {"isposinf", "x out!", RF_FUNCTION, call_is_infinity, 1},
    {"isneginf", "x out!", RF_FUNCTION, call_is_infinity, -1},
    {"signbit", ONE, RF_FUNCTION, call_signbit, 0},
    {"logical_and", TWO, RF_FUNCTION, call_logical, RF_OP_AND},
    {"logical_or", TWO, RF_FUNCTION, call_logical, RF_OP_OR},
    {"logical_xor", TWO, RF_FUNCTION, call_logical, RF_OP_XOR},
    {"logical_not", ONE, RF_FUNCTION, call_logical, RF_OP_NOT},
    {0},
};
