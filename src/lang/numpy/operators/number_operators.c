/* The operators between Python's numbers. Where Python would raise, or outgrow the integers here,
 * these fail: nothing wraps. */
#include "lang/numpy/operators/compare.h"
#include "lang/numpy/operators/operators.h"
#include "lang/object/convert.h"

#include <math.h>

static int bit_length(rf_unsigned_wide value) {
    int length = 0;
    for (; value; value >>= 1) length++;
    return length;
}

static rf_unsigned_wide magnitude(rf_wide value) {
    return value < 0 ? -(rf_unsigned_wide)value : (rf_unsigned_wide)value;
}

/* a / b rounded once, by long division to 64 bits and a sticky one. */
static double true_quotient(rf_wide a, rf_wide b) {
    rf_unsigned_wide divisor = magnitude(b);
    rf_unsigned_wide quotient = magnitude(a) / divisor, rest = magnitude(a) % divisor;
    int exponent = 0;
    for (; rest && !(quotient >> 64); exponent--) {
        rest *= 2;
        quotient = 2 * quotient + (rest >= divisor);
        if (rest >= divisor) rest -= divisor;
    }
    double result = ldexp((double)(quotient | (rest != 0)), exponent);
    return (a < 0) != (b < 0) ? -result : result;
}

static bool power_overflows(rf_wide base, rf_wide exponent, rf_wide *result) {
    for (*result = 1; exponent; exponent /= 2) {
        if (exponent % 2 && __builtin_mul_overflow(*result, base, result)) return true;
        if (exponent > 1 && __builtin_mul_overflow(base, base, &base)) return true;
    }
    return false;
}

/* Divisors are not zero, and exponents and shifts not negative. */
static bool overflows(rf_operator op, rf_wide a, rf_wide b, rf_wide *result) {
    switch (op) {
    case RF_PLUS: return __builtin_add_overflow(a, b, result);
    case RF_MINUS: return __builtin_sub_overflow(a, b, result);
    case RF_TIMES: return __builtin_mul_overflow(a, b, result);
    case RF_POWER: return power_overflows(a, b, result);
    case RF_LEFT_SHIFT:
        if (a && b > 127 - bit_length(magnitude(a))) return true;
        *result = a ? a * ((rf_wide)1 << b) : 0;
        break;
    case RF_RIGHT_SHIFT: *result = a >> RF_MIN(b, 127); break;
    case RF_FLOOR_DIVIDE: *result = a / b - (a % b && (a < 0) != (b < 0)); break;
    case RF_MODULO: *result = a % b + (a % b && (a < 0) != (b < 0) ? b : 0); break;
    case RF_BIT_AND: *result = a & b; break;
    case RF_BIT_OR: *result = a | b; break;
    default: *result = a ^ b; break;
    }
    return false;
}

static rf_object *on_const_ints(rf_context *cx, rf_operator op, rf_wide a, rf_wide b) {
    if (op == RF_DIVIDE) return rf_new_float(cx, true_quotient(a, b));
    rf_wide result;
    /* The least value is left out too, so that every integer can be negated. */
    if (overflows(op, a, b, &result) || magnitude(result) >> 127)
        RF_REFUSE_AS(cx, OVERFLOW,
                     "this integer is too large, at over 127 bits; use floats, as in 2.0 ** n");
    return rf_new_int(cx, result);
}

static rf_object *as_scalar(rf_context *cx, rf_object *x, rf_dtype dtype) {
    return rf_new_array(cx, rf_to_node_as(cx, x, dtype));
}

static rf_node *operate_as(rf_context *cx, rf_operator op, rf_object *a, rf_object *b,
                           rf_dtype dtype) {
    a = as_scalar(cx, a, dtype);
    return rf_array_operate(cx, op, a, as_scalar(cx, b, dtype));
}

/* Wrapping moves a result by at least 2^64, which the same operation on floats shows. */
static rf_node *on_computed_ints(rf_context *cx, rf_operator op, rf_object *a, rf_object *b) {
    rf_node *result = operate_as(cx, op, a, b, RF_I64);
    if (op == RF_LEFT_SHIFT) {
        rf_node *shift = rf_with(cx, RF_OP_MINIMUM, rf_to_node_as(cx, b, RF_F64), 65);
        b = rf_new_number(cx, rf_binary(cx, RF_OP_POW, rf_int_as(cx, 2, RF_F64), shift));
        op = RF_TIMES;
    }
    if (op != RF_PLUS && op != RF_MINUS && op != RF_TIMES && op != RF_POWER) return result;
    rf_node *estimate = operate_as(cx, op, a, b, RF_F64);
    rf_node *error = rf_binary(cx, RF_OP_SUB, estimate, rf_cast(cx, result, RF_F64));
    rf_node *ok = rf_with(cx, RF_OP_LT, rf_unary(cx, RF_OP_ABS, error), INT64_MAX);
    return rf_graph_check(
        cx->g, result, ok,
        "an int that depends on the data is limited to 64 bits, but this is about {0}", estimate,
        NULL);
}

static bool is_float(const rf_object *x) { return x->number.type == RF_F64; }

static double const_float(const rf_object *x) {
    return is_float(x) ? x->number.real : (double)x->number.integer;
}

static rf_node *on_floats(rf_context *cx, rf_operator op, rf_object *a, rf_object *b) {
    rf_node *result = operate_as(cx, op, a, b, RF_F64);
    if (op != RF_POWER) return result;
    rf_node *base = rf_to_node_as(cx, a, RF_F64), *exponent = rf_to_node_as(cx, b, RF_F64);
    /* Python's is the C library's. The kernels' can be a last place off, even for 10.0 ** -5. */
    if (!a->node && !b->node) result = rf_float_as(cx, pow(const_float(a), const_float(b)), RF_F64);
    rf_node *from_finite = rf_binary(cx, RF_OP_AND, rf_unary(cx, RF_OP_ISFINITE, base),
                                     rf_unary(cx, RF_OP_ISFINITE, exponent));
    rf_node *ok = rf_binary(cx, RF_OP_LE, from_finite, rf_unary(cx, RF_OP_ISFINITE, result));
    return rf_graph_check(cx->g, result, ok, "{0} to the power {1} is not a finite real number",
                          base, exponent);
}

static rf_object *compare(rf_context *cx, rf_operator op, rf_object *a, rf_object *b) {
    if (a->node || b->node) return rf_new_number(cx, rf_array_operate(cx, op, a, b));
    double x = const_float(a), y = const_float(b);
    if (isnan(x) || isnan(y)) return rf_new_bool(cx, op == RF_UNEQUAL);
    int order = (x > y) - (x < y);
    if (!order && (!is_float(a) || !is_float(b)) && fabs(x) < 0x1p127) { /* rounding may hide it */
        rf_wide i = is_float(a) ? (rf_wide)x : a->number.integer;
        rf_wide j = is_float(b) ? (rf_wide)y : b->number.integer;
        order = (i > j) - (i < j);
    }
    return rf_new_bool(cx, rf_order_satisfies(op, order));
}

/* x, failing unless `x op 0` holds. */
static rf_object *checked(rf_context *cx, rf_object *x, rf_operator op, const char *message) {
    rf_node *ok = rf_to_truth(cx, compare(cx, op, x, rf_new_int(cx, 0)));
    rf_node *value = rf_graph_check(cx->g, x->node ? x->node : ok, ok, message, NULL, NULL);
    return x->node ? rf_new_number(cx, value) : x;
}

static rf_object *unary(rf_context *cx, rf_operator op, rf_object *x) {
    if (op == RF_INVERT && is_float(x)) RF_REFUSE_AS(cx, TYPE, "cannot apply ~ to a float");
    if (op == RF_INVERT) return rf_number_operate(cx, RF_MINUS, rf_new_int(cx, -1), x);
    if (op == RF_POSITIVE && x->number.type != RF_BOOL) return x;
    if (!is_float(x))
        return rf_number_operate(cx, op == RF_NEGATE ? RF_MINUS : RF_PLUS, rf_new_int(cx, 0), x);
    return x->node ? rf_new_number(cx, rf_unary(cx, RF_OP_NEG, x->node))
                   : rf_new_float(cx, -x->number.real);
}

rf_object *rf_number_operate(rf_context *cx, rf_operator op, rf_object *a, rf_object *b) {
    if (!b) return unary(cx, op, a);
    if (rf_operator_compares(op)) return compare(cx, op, a, b);
    if (op >= RF_DIVIDE && op <= RF_MODULO) b = checked(cx, b, RF_UNEQUAL, "division by zero");
    bool are_const = !a->node && !b->node;
    /* A long sum() needs no nodes. */
    if (are_const && op == RF_PLUS && (is_float(a) || is_float(b)))
        return rf_new_float(cx, const_float(a) + const_float(b));
    if (is_float(a) || is_float(b) || (op == RF_DIVIDE && !are_const) ||
        (op == RF_POWER && !b->node && b->number.integer < 0))
        return rf_new_number(cx, on_floats(cx, op, a, b));
    if (op >= RF_BIT_AND && op <= RF_BIT_XOR && a->number.type == RF_BOOL &&
        b->number.type == RF_BOOL)
        return rf_new_number(cx, rf_array_operate(cx, op, a, b));
    if (op == RF_LEFT_SHIFT || op == RF_RIGHT_SHIFT)
        b = checked(cx, b, RF_AT_LEAST, "a shift cannot be negative");
    if (are_const) return on_const_ints(cx, op, a->number.integer, b->number.integer);
    return rf_new_number(cx, on_computed_ints(cx, op, a, b));
}
