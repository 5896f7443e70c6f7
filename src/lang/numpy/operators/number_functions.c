#include "lang/numpy/operators/number_functions.h"

#include "lang/numpy/operators/operators.h"
#include "lang/object/convert.h"

#include <math.h>
#include <stdlib.h>

/* The exponents of the greatest powers of ten that these hold exactly. */
enum { FLOAT_POWER = 22, INT64_POWER = 18, WIDE_POWER = 38 };
/* A float64 has no digit that matters this far from the point. */
enum { FARTHEST_DIGIT = 400 };

rf_object *rf_number_to_int(rf_context *cx, rf_object *x) {
    if (x->number.type != RF_F64)
        return x->node ? rf_new_number(cx, rf_cast(cx, x->node, RF_I64))
                       : rf_new_int(cx, x->number.integer);
    if (!x->node && fabs(x->number.real) < 0x1p127) return rf_new_int(cx, (rf_wide)x->number.real);
    rf_node *real = rf_to_node(cx, x);
    rf_node *ok = rf_with(cx, RF_OP_LT, rf_unary(cx, RF_OP_ABS, real), INT64_MAX);
    real = rf_graph_check(cx->g, real, ok, "cannot convert {0} to an integer", real, NULL);
    return rf_new_number(cx, rf_cast(cx, real, RF_I64));
}

rf_object *rf_number_abs(rf_context *cx, rf_object *x) {
    if (x->number.type == RF_BOOL) return rf_number_to_int(cx, x);
    if (rf_is_const_int(x)) return x->number.integer < 0 ? rf_new_int(cx, -x->number.integer) : x;
    if (!x->node) return rf_new_float(cx, fabs(x->number.real));
    rf_node *size = rf_unary(cx, RF_OP_ABS, x->node);
    if (x->number.type == RF_I64)
        size = rf_graph_check(cx->g, size, rf_at_least(cx, size, 0),
                              "an int that depends on the data is limited to 64 bits, but this is "
                              "abs({0})",
                              x->node, NULL);
    return rf_new_number(cx, size);
}

static rf_wide power_of_ten(int exponent) {
    rf_wide power = 1;
    while (exponent--) power *= 10;
    return power;
}

/* The nearest multiple of 10 ** zeros, with ties to an even one. */
static rf_object *round_int(rf_context *cx, rf_object *x, int zeros) {
    if (zeros > WIDE_POWER) return rf_new_int(cx, 0);
    rf_object *unit = rf_new_int(cx, power_of_ten(zeros));
    rf_object *units = rf_number_operate(cx, RF_FLOOR_DIVIDE, x, unit);
    rf_object *is_odd = rf_number_operate(cx, RF_BIT_AND, units, rf_new_int(cx, 1));
    rf_object *rest =
        rf_number_operate(cx, RF_PLUS, rf_number_operate(cx, RF_MODULO, x, unit), is_odd);
    rf_object *goes_up =
        rf_number_operate(cx, RF_GREATER, rest, rf_new_int(cx, unit->number.integer / 2));
    return rf_number_operate(cx, RF_TIMES, rf_number_operate(cx, RF_PLUS, units, goes_up), unit);
}

/* printf rounds the exact value with ties to even, as Python does. */
static double round_const_float(rf_context *cx, double x, int digits) {
    if (!isfinite(x)) return x;
    if (digits >= 0) return strtod(rf_arena_printf(cx->arena, "%.*f", digits, x), NULL);
    const char *whole = rf_arena_printf(cx->arena, "%.0f", floor(fabs(x)));
    int kept = (int)strlen(whole) + digits;
    if (kept > 0) return strtod(rf_arena_printf(cx->arena, "%.*e", kept - 1, x), NULL);
    bool is_tie = *whole == '5' && !whole[1 + strspn(whole + 1, "0")] && x == floor(x);
    if (kept < 0 || *whole < '5' || is_tie) return copysign(0, x);
    return copysign(strtod(rf_arena_printf(cx->arena, "1e%d", -digits), NULL), x);
}

/* x as a sum of two floats of 26 bits, whose products are exact (Veltkamp's splitting). */
static void split(rf_context *cx, rf_node *x, rf_node *halves[2]) {
    rf_node *scaled = rf_with(cx, RF_OP_MUL, x, (1 << 27) + 1);
    halves[0] = rf_binary(cx, RF_OP_SUB, scaled, rf_binary(cx, RF_OP_SUB, scaled, x));
    halves[1] = rf_binary(cx, RF_OP_SUB, x, halves[0]);
}

/* A float with the sign of the exact a * b - c, where c is close to a * b (Dekker's product). */
static rf_node *product_minus(rf_context *cx, rf_node *a, rf_node *b, rf_node *c) {
    rf_node *of_a[2], *of_b[2], *product = rf_binary(cx, RF_OP_MUL, a, b);
    split(cx, a, of_a);
    split(cx, b, of_b);
    rf_node *error = rf_unary(cx, RF_OP_NEG, product);
    for (int i = 0; i < 4; i++)
        error = rf_binary(cx, RF_OP_ADD, error, rf_binary(cx, RF_OP_MUL, of_a[i / 2], of_b[i % 2]));
    return rf_binary(cx, RF_OP_ADD, rf_binary(cx, RF_OP_SUB, product, c), error);
}

/* Scaling by an exact power of ten can mislead rint() only by landing on a tie, and then what the
 * scaling lost decides. From 2^53 on, the digit is finer than x's own last place. */
static rf_node *round_computed_float(rf_context *cx, rf_node *x, int digits) {
    rf_node *power = rf_float_as(cx, (double)power_of_ten(abs(digits)), RF_F64);
    rf_node *scaled = rf_binary(cx, digits > 0 ? RF_OP_MUL : RF_OP_DIV, x, power);
    rf_node *lost = digits > 0 ? product_minus(cx, x, power, scaled)
                               : rf_unary(cx, RF_OP_NEG, product_minus(cx, scaled, power, x));
    rf_node *off = rf_binary(cx, RF_OP_SUB, scaled, rf_unary(cx, RF_OP_RINT, scaled));
    rf_node *is_tie =
        rf_with(cx, RF_OP_EQ, rf_with(cx, RF_OP_MUL, rf_unary(cx, RF_OP_ABS, off), 2), 1);
    rf_node *exact = rf_choose(cx, rf_with(cx, RF_OP_LT, lost, 0),
                               rf_unary(cx, RF_OP_FLOOR, scaled), rf_unary(cx, RF_OP_CEIL, scaled));
    rf_node *misleads = rf_binary(cx, RF_OP_AND, is_tie, rf_with(cx, RF_OP_NE, lost, 0));
    rf_node *units = rf_choose(cx, misleads, exact, rf_unary(cx, RF_OP_RINT, scaled));
    rf_node *matters = rf_with(cx, RF_OP_LT, rf_unary(cx, RF_OP_ABS, scaled), (int64_t)1 << 53);
    return rf_choose(cx, matters, rf_binary(cx, digits > 0 ? RF_OP_DIV : RF_OP_MUL, units, power),
                     x);
}

static rf_object *round_float(rf_context *cx, rf_object *x, int digits) {
    if (x->node)
        return rf_new_number(cx, digits ? round_computed_float(cx, x->node, digits)
                                        : rf_unary(cx, RF_OP_RINT, x->node));
    double rounded = round_const_float(cx, x->number.real, digits);
    if (isinf(rounded) && isfinite(x->number.real))
        RF_REFUSE_AS(cx, OVERFLOW, "the rounded value is too large for a float");
    return rf_new_float(cx, rounded);
}

rf_object *rf_number_round(rf_context *cx, rf_object *x, rf_object *digits) {
    bool is_float = x->number.type == RF_F64;
    if (!digits) return rf_number_to_int(cx, is_float ? round_float(cx, x, 0) : x);
    int64_t asked = rf_to_computed_integer(cx, digits, "decimals");
    int count = (int)RF_MAX(RF_MIN(asked, FARTHEST_DIGIT), -FARTHEST_DIGIT);
    if (!is_float && count >= 0) return rf_number_to_int(cx, x);
    if (x->node && abs(count) > (is_float ? FLOAT_POWER : INT64_POWER))
        x = rf_new_number(cx, rf_graph_const(cx->g, rf_compute_now(cx, x->node)));
    return is_float ? round_float(cx, x, count) : round_int(cx, x, -count);
}
