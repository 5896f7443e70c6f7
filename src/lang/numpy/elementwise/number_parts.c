/* The element-wise functions of what a number is made of: its factors, its bits, its exponent and
 * its fraction. All but sinc() are exact. */
#include "lang/lower/sign.h"
#include "lang/numpy/elementwise/ufunc.h"
#include "lang/object/convert.h"
#include "lang/object/dtypes.h"

#include <float.h>
#include <math.h>

static void require_integers(rf_context *cx, const rf_call *call, rf_dtype dtype) {
    if (!rf_dtype_is_integer(dtype))
        RF_REFUSE_AS(cx, TYPE, "%s() needs integers, not %s; convert with astype", call->name,
                     rf_dtype_name(dtype));
}

/* The variant is true for lcm(), which wraps. */
static rf_object *call_gcd(rf_context *cx, const rf_call *call) {
    rf_ufunc u = rf_read_ufunc(cx, call);
    rf_node *x[2];
    rf_ufunc_nodes(cx, &u, x);
    require_integers(cx, call, x[0]->dtype);
    rf_node *a = rf_magnitude(cx, x[0]), *b = rf_magnitude(cx, x[1]);
    rf_node *result = rf_binary(cx, RF_OP_GCD, a, b);
    if (call->variant)
        result = rf_binary(cx, RF_OP_MUL, rf_binary(cx, RF_OP_FLOOR_DIV, a, result), b);
    return rf_ufunc_result(cx, &u, rf_cast(cx, result, x[0]->dtype));
}

/* Adds neighbouring fields of 1, 2 and 4 bits, and then all the bytes. */
static rf_object *call_bitwise_count(rf_context *cx, const rf_call *call) {
    static const int64_t fields[] = {0x5555555555555555, 0x3333333333333333, 0x0f0f0f0f0f0f0f0f};
    rf_node *x = rf_to_node(cx, call->arg[0]);
    if (x->dtype != RF_BOOL) require_integers(cx, call, x->dtype);
    x = rf_magnitude(cx, x);
    for (int i = 0; i < 3; i++)
        x = rf_binary(cx, RF_OP_ADD, rf_with(cx, RF_OP_AND, x, fields[i]),
                      rf_with(cx, RF_OP_AND, rf_with(cx, RF_OP_SHIFT_RIGHT, x, 1 << i), fields[i]));
    x = rf_with(cx, RF_OP_SHIFT_RIGHT, rf_with(cx, RF_OP_MUL, x, 0x0101010101010101), 56);
    return rf_new_array(cx, rf_cast(cx, x, RF_U8));
}

enum { FRACTION_BITS = DBL_MANT_DIG - 1, BIAS = DBL_MAX_EXP - 1 };

static rf_node *power_of_two(rf_context *cx, rf_node *exponent) {
    rf_node *top = rf_cast(cx, rf_with(cx, RF_OP_ADD, exponent, BIAS), RF_U64);
    return rf_graph_map_to(cx->g, RF_OP_FROM_BITS, RF_F64,
                           rf_with(cx, RF_OP_SHIFT_LEFT, top, FRACTION_BITS), NULL, NULL);
}

static rf_node *within(rf_context *cx, rf_node *x, int64_t limit) {
    return rf_with(cx, RF_OP_MINIMUM, rf_with(cx, RF_OP_MAXIMUM, x, -limit), limit);
}

/* A float64 times 2 ** exponent, in three steps. The last is the longest, so that if an earlier one
 * rounds, the result is 0 anyway. */
static rf_node *scaled(rf_context *cx, rf_node *x, rf_node *exponent) {
    rf_node *steps[3];
    for (int i = 2; i >= 0; i--) {
        steps[i] = within(cx, exponent, BIAS - 1);
        exponent = rf_binary(cx, RF_OP_SUB, exponent, steps[i]);
    }
    for (int i = 0; i < 3; i++) x = rf_binary(cx, RF_OP_MUL, x, power_of_two(cx, steps[i]));
    return x;
}

static rf_object *call_ldexp(rf_context *cx, const rf_call *call) {
    rf_object *given = rf_to_operand(cx, call->arg[0]);
    rf_node *exponent = rf_to_node(cx, call->arg[1]);
    if (exponent->dtype != RF_BOOL) require_integers(cx, call, exponent->dtype);
    /* As in NumPy, a Python int takes the narrowest float. */
    bool is_weak = given->kind == RF_OBJECT_NUMBER && given->number.type != RF_F64;
    rf_dtype own = is_weak ? RF_F16 : rf_promote(rf_own_dtype(cx, given), RF_F16);
    rf_dtype dtype = rf_to_dtype(cx, call->arg[4], own);
    if (!rf_dtype_is_float(dtype))
        RF_REFUSE_AS(cx, TYPE, "ldexp() cannot compute in dtype=%s", rf_dtype_name(dtype));
    rf_node *pair[] = {rf_cast(cx, rf_to_node_as(cx, given, dtype), RF_F64),
                       rf_cast_saturating(cx, exponent, RF_I64)};
    rf_broadcast(cx, pair, 2);
    return rf_new_array(cx, rf_cast(cx, scaled(cx, pair[0], pair[1]), dtype));
}

static rf_node *read_float(rf_context *cx, const rf_call *call) {
    rf_ufunc u = rf_read_ufunc(cx, call);
    rf_node *x[2];
    rf_ufunc_floats(cx, &u, x);
    return x[0];
}

/* A subnormal number is first made normal. */
static rf_object *call_frexp(rf_context *cx, const rf_call *call) {
    enum { LIFT = 64 };
    rf_node *given = read_float(cx, call), *x = rf_cast(cx, given, RF_F64),
            *size = rf_unary(cx, RF_OP_ABS, x);
    rf_node *is_small = rf_with(cx, RF_OP_LT, size, 1);
    rf_node *lift = rf_choose(cx, is_small, rf_int(cx, LIFT), rf_int(cx, 0));
    rf_node *bits =
        rf_unary(cx, RF_OP_TO_BITS, rf_binary(cx, RF_OP_MUL, size, power_of_two(cx, lift)));
    rf_node *exponent = rf_cast(cx, rf_with(cx, RF_OP_SHIFT_RIGHT, bits, FRACTION_BITS), RF_I64);
    exponent = rf_binary(cx, RF_OP_SUB, rf_with(cx, RF_OP_SUB, exponent, BIAS - 1), lift);
    rf_node *has_one =
        rf_binary(cx, RF_OP_AND, rf_unary(cx, RF_OP_ISFINITE, x), rf_with(cx, RF_OP_NE, x, 0));
    exponent = rf_choose(cx, has_one, exponent, rf_int(cx, 0));
    rf_node *mantissa = scaled(cx, x, rf_unary(cx, RF_OP_NEG, exponent));
    return rf_new_pair(cx, rf_new_array(cx, rf_cast(cx, mantissa, given->dtype)),
                       rf_new_array(cx, rf_cast(cx, exponent, RF_I32)));
}

static rf_object *call_modf(rf_context *cx, const rf_call *call) {
    rf_node *x = read_float(cx, call), *whole = rf_unary(cx, RF_OP_TRUNC, x);
    rf_node *rest = rf_choose(cx, rf_unary(cx, RF_OP_ISINF, x), rf_int_as(cx, 0, x->dtype),
                              rf_binary(cx, RF_OP_SUB, x, whole));
    rest = rf_choose(cx, rf_unary(cx, RF_OP_ISNAN, x), x, rf_binary(cx, RF_OP_COPYSIGN, rest, x));
    return rf_new_pair(cx, rf_new_array(cx, rest), rf_new_array(cx, whole));
}

/* The step away from zero. As in NumPy, that of a float16 is upward. */
static rf_object *call_spacing(rf_context *cx, const rf_call *call) {
    rf_node *x = read_float(cx, call), *up = rf_float_as(cx, INFINITY, x->dtype);
    rf_node *away = x->dtype == RF_F16 ? up
                                       : rf_choose(cx, rf_with(cx, RF_OP_LT, x, 0),
                                                   rf_unary(cx, RF_OP_NEG, up), up);
    rf_node *step = rf_binary(cx, RF_OP_SUB, rf_binary(cx, RF_OP_NEXTAFTER, x, away), x);
    return rf_new_array(
        cx, rf_choose(cx, rf_unary(cx, RF_OP_ISFINITE, x), step, rf_float_as(cx, NAN, x->dtype)));
}

static rf_object *call_sinc(rf_context *cx, const rf_call *call) {
    rf_node *x = rf_to_node(cx, call->arg[0]);
    if (!rf_dtype_is_float(x->dtype)) x = rf_cast(cx, x, RF_F64);
    x = rf_binary(cx, RF_OP_MUL, x, rf_float_as(cx, M_PI, x->dtype));
    return rf_new_array(cx, rf_choose(cx, rf_with(cx, RF_OP_EQ, x, 0), rf_int_as(cx, 1, x->dtype),
                                      rf_binary(cx, RF_OP_DIV, rf_unary(cx, RF_OP_SIN, x), x)));
}

const rf_function rf_number_part_functions[] = {
    {"gcd", RF_OF_TWO, RF_FUNCTION, call_gcd, false},
    {"lcm", RF_OF_TWO, RF_FUNCTION, call_gcd, true},
    {"bitwise_count", "x out! where! dtype! casting!", RF_FUNCTION, call_bitwise_count, 0},
    {"ldexp", RF_OF_TWO, RF_FUNCTION, call_ldexp, 0},
    {"frexp", RF_OF_ONE, RF_FUNCTION, call_frexp, 0},
    {"modf", RF_OF_ONE, RF_FUNCTION, call_modf, 0},
    {"spacing", RF_OF_ONE, RF_FUNCTION, call_spacing, 0},
    {"sinc", "x", RF_FUNCTION, call_sinc, 0},
    {0},
};
