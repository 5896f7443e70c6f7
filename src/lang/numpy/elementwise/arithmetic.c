/* The operators as functions, and the other arithmetic that keeps integers as integers. */
#include "lang/lower/sign.h"
#include "lang/numpy/elementwise/ufunc.h"
#include "lang/numpy/operators/number_functions.h"
#include "lang/numpy/operators/operators.h"
#include "lang/object/convert.h"

static rf_object *call_operator(rf_context *cx, const rf_call *call) {
    rf_ufunc u = rf_read_ufunc(cx, call);
    rf_operator op = (rf_operator)call->variant;
    return rf_ufunc_result(cx, &u, rf_array_operate(cx, op, u.operands[0], u.operands[1]));
}

static rf_object *call_divmod(rf_context *cx, const rf_call *call) {
    rf_call quotient = *call, remainder = *call;
    quotient.variant = RF_FLOOR_DIVIDE;
    remainder.variant = RF_MODULO;
    rf_object *first = call_operator(cx, &quotient);
    return rf_new_pair(cx, first, call_operator(cx, &remainder));
}

/* NumPy's arithmetic takes bool for int8 where it has no logical meaning. */
static rf_node *as_number(rf_context *cx, rf_node *x) {
    return x->dtype == RF_BOOL ? rf_cast(cx, x, RF_I8) : x;
}

/* The remainder of the magnitudes is exact, even that of the least integer, taken as unsigned. */
static rf_object *call_fmod(rf_context *cx, const rf_call *call) {
    rf_ufunc u = rf_read_ufunc(cx, call);
    rf_node *x[2];
    rf_ufunc_nodes(cx, &u, x);
    rf_node *a = as_number(cx, x[0]), *b = as_number(cx, x[1]);
    rf_node *size = rf_binary(cx, RF_OP_MOD, rf_magnitude(cx, a), rf_magnitude(cx, b));
    size = rf_cast(cx, size, a->dtype);
    rf_node *negated = rf_unary(cx, RF_OP_NEG, size);
    return rf_ufunc_result(cx, &u, rf_choose(cx, rf_sign_bit(cx, a), negated, size));
}

static rf_object *call_reciprocal(rf_context *cx, const rf_call *call) {
    rf_ufunc u = rf_read_ufunc(cx, call);
    rf_node *x = as_number(cx, rf_to_node(cx, u.operands[0]));
    if (rf_dtype_is_float(x->dtype))
        return rf_ufunc_result(cx, &u, rf_binary(cx, RF_OP_DIV, rf_int_as(cx, 1, x->dtype), x));
    rf_node *is_unit = rf_with(cx, RF_OP_EQ, rf_unary(cx, RF_OP_ABS, x), 1);
    return rf_ufunc_result(cx, &u, rf_choose(cx, is_unit, x, rf_int_as(cx, 0, x->dtype)));
}

static rf_object *call_abs(rf_context *cx, const rf_call *call) {
    rf_ufunc u = rf_read_ufunc(cx, call);
    rf_node *x = rf_to_node(cx, u.operands[0]);
    return rf_ufunc_result(cx, &u, x->dtype == RF_BOOL ? x : rf_unary(cx, RF_OP_ABS, x));
}

static rf_object *call_bare_abs(rf_context *cx, const rf_call *call) {
    bool is_pythons = call->arg[0]->kind == RF_OBJECT_NUMBER && call->argument_count == 1;
    return is_pythons ? rf_number_abs(cx, call->arg[0]) : call_abs(cx, call);
}

static rf_object *call_sign(rf_context *cx, const rf_call *call) {
    rf_ufunc u = rf_read_ufunc(cx, call);
    rf_node *x = rf_to_node(cx, u.operands[0]);
    if (x->dtype == RF_BOOL)
        RF_REFUSE_AS(cx, TYPE, "sign() is not defined on bool; convert with astype");
    return rf_ufunc_result(cx, &u, rf_unary(cx, RF_OP_SIGN, x));
}

static rf_object *call_square(rf_context *cx, const rf_call *call) {
    rf_ufunc u = rf_read_ufunc(cx, call);
    rf_node *x = as_number(cx, rf_to_node(cx, u.operands[0]));
    return rf_ufunc_result(cx, &u, rf_binary(cx, RF_OP_MUL, x, x));
}

/* A variant is RF_OP_MINIMUM or RF_OP_MAXIMUM, and perhaps this. */
enum { SKIPS_NAN = 1 << 8 };

static rf_object *call_extreme(rf_context *cx, const rf_call *call) {
    rf_ufunc u = rf_read_ufunc(cx, call);
    rf_node *x[2];
    rf_ufunc_nodes(cx, &u, x);
    rf_node *result = rf_binary(cx, (rf_op)(call->variant & (SKIPS_NAN - 1)), x[0], x[1]);
    if (call->variant & SKIPS_NAN && rf_dtype_is_float(result->dtype))
        for (int i = 0; i < 2; i++)
            result = rf_choose(cx, rf_unary(cx, RF_OP_ISNAN, x[i]), x[1 - i], result);
    return rf_ufunc_result(cx, &u, result);
}

const rf_function rf_arithmetic_functions[] = {
    {"add", RF_OF_TWO, RF_FUNCTION, call_operator, RF_PLUS},
    {"subtract", RF_OF_TWO, RF_FUNCTION, call_operator, RF_MINUS},
    {"multiply", RF_OF_TWO, RF_FUNCTION, call_operator, RF_TIMES},
    {"divide", RF_OF_TWO, RF_FUNCTION, call_operator, RF_DIVIDE},
    {"true_divide", RF_OF_TWO, RF_FUNCTION, call_operator, RF_DIVIDE},
    {"floor_divide", RF_OF_TWO, RF_FUNCTION, call_operator, RF_FLOOR_DIVIDE},
    {"mod", RF_OF_TWO, RF_FUNCTION, call_operator, RF_MODULO},
    {"remainder", RF_OF_TWO, RF_FUNCTION, call_operator, RF_MODULO},
    {"power", RF_OF_TWO, RF_FUNCTION, call_operator, RF_POWER},
    {"pow", RF_OF_TWO, RF_IN_NUMPY, call_operator, RF_POWER},
    {"negative", RF_OF_ONE, RF_FUNCTION, call_operator, RF_NEGATE},
    {"positive", RF_OF_ONE, RF_FUNCTION, call_operator, RF_POSITIVE},
    {"bitwise_and", RF_OF_TWO, RF_FUNCTION, call_operator, RF_BIT_AND},
    {"bitwise_or", RF_OF_TWO, RF_FUNCTION, call_operator, RF_BIT_OR},
    {"bitwise_xor", RF_OF_TWO, RF_FUNCTION, call_operator, RF_BIT_XOR},
    {"invert", RF_OF_ONE, RF_FUNCTION, call_operator, RF_INVERT},
    {"bitwise_invert", RF_OF_ONE, RF_FUNCTION, call_operator, RF_INVERT},
    {"bitwise_not", RF_OF_ONE, RF_FUNCTION, call_operator, RF_INVERT},
    {"left_shift", RF_OF_TWO, RF_FUNCTION, call_operator, RF_LEFT_SHIFT},
    {"bitwise_left_shift", RF_OF_TWO, RF_FUNCTION, call_operator, RF_LEFT_SHIFT},
    {"right_shift", RF_OF_TWO, RF_FUNCTION, call_operator, RF_RIGHT_SHIFT},
    {"bitwise_right_shift", RF_OF_TWO, RF_FUNCTION, call_operator, RF_RIGHT_SHIFT},
    {"divmod", RF_OF_TWO, RF_IN_NUMPY, call_divmod, 0},
    {"fmod", RF_OF_TWO, RF_FUNCTION, call_fmod, 0},
    {"reciprocal", RF_OF_ONE, RF_FUNCTION, call_reciprocal, 0},
    {"abs", RF_OF_ONE, RF_BARE, call_bare_abs, 0},
    {"abs", RF_OF_ONE, RF_IN_NUMPY, call_abs, 0},
    {"absolute", RF_OF_ONE, RF_FUNCTION, call_abs, 0},
    {"sign", RF_OF_ONE, RF_FUNCTION, call_sign, 0},
    {"square", RF_OF_ONE, RF_FUNCTION, call_square, 0},
    {"minimum", RF_OF_TWO, RF_FUNCTION, call_extreme, RF_OP_MINIMUM},
    {"maximum", RF_OF_TWO, RF_FUNCTION, call_extreme, RF_OP_MAXIMUM},
    {"fmin", RF_OF_TWO, RF_FUNCTION, call_extreme, RF_OP_MINIMUM | SKIPS_NAN},
    {"fmax", RF_OF_TWO, RF_FUNCTION, call_extreme, RF_OP_MAXIMUM | SKIPS_NAN},
    {0},
};
