#include "lang/lower/quantile_methods.h"

#include "base/text.h"
#include "lang/lower/promotion.h"
#include "lang/lower/ticks.h"

typedef enum { INTERPOLATE, DOWN, UP, NEAREST, MIDPOINT, AVERAGE_AT_JUMPS, NEAREST_EVEN } rounding;

/* The quantile's position is (n - 1) * q if it spans the values, and else Hyndman and Fan's. */
struct rf_quantile_method {
    const char *name;
    rounding rounding;
    bool spans;
    double alpha, beta;
};

static const rf_quantile_method methods[] = {
    {"linear", INTERPOLATE, .spans = true},
    {"lower", DOWN, .spans = true},
    {"higher", UP, .spans = true},
    {"nearest", NEAREST, .spans = true},
    {"midpoint", MIDPOINT, .spans = true},
    {"inverted_cdf", UP, .beta = 1},
    {"averaged_inverted_cdf", AVERAGE_AT_JUMPS, .beta = 1},
    {"closest_observation", NEAREST_EVEN, .beta = 1},
    {"interpolated_inverted_cdf", INTERPOLATE, .beta = 1},
    {"hazen", INTERPOLATE, .alpha = 0.5, .beta = 0.5},
    {"weibull", INTERPOLATE, .beta = 0},
    {"median_unbiased", INTERPOLATE, .alpha = 1 / 3.0, .beta = 1 / 3.0},
    {"normal_unbiased", INTERPOLATE, .alpha = 3 / 8.0, .beta = 3 / 8.0},
};

const rf_quantile_method *rf_quantile_method_named(rf_context *cx, const char *name) {
    rf_nearest nearest = {.wanted = name};
    for (size_t i = 0; i < sizeof methods / sizeof *methods; i++) {
        if (!strcmp(methods[i].name, name)) return &methods[i];
        rf_nearest_offer(&nearest, methods[i].name);
    }
    RF_REFUSE(cx, "there is no method '%s'%s", name,
              nearest.best ? rf_suggestion(cx, nearest.best)
                           : "; NumPy's include linear, lower, higher, nearest and midpoint");
}

static rf_node *with_real(rf_context *cx, rf_op op, rf_node *x, double constant) {
    return rf_binary(cx, op, x, rf_float_as(cx, constant, x->dtype));
}

static rf_node *position_of(rf_context *cx, const rf_quantile_method *method, rf_node *n,
                            rf_node *q) {
    if (method->spans)
        return rf_binary(cx, RF_OP_MUL, rf_cast(cx, rf_with(cx, RF_OP_SUB, n, 1), q->dtype), q);
    rf_node *offset = with_real(cx, RF_OP_MUL, q, 1 - method->alpha - method->beta);
    rf_node *from_one =
        rf_binary(cx, RF_OP_ADD, rf_binary(cx, RF_OP_MUL, rf_cast(cx, n, q->dtype), q),
                  with_real(cx, RF_OP_ADD, offset, method->alpha));
    rf_node *position = rf_with(cx, RF_OP_SUB, from_one, 1);
    return method->rounding == NEAREST_EVEN ? with_real(cx, RF_OP_SUB, position, 0.5) : position;
}

static rf_node *clamped(rf_context *cx, rf_node *rank, rf_node *n) {
    rank = rf_binary(cx, RF_OP_MINIMUM, rf_cast(cx, rank, RF_I64), rf_with(cx, RF_OP_SUB, n, 1));
    return rf_with(cx, RF_OP_MAXIMUM, rank, 0);
}

static rf_quantile_place exactly_at(rf_context *cx, rf_node *rank, rf_node *n) {
    return (rf_quantile_place){.ranks = {clamped(cx, rank, n)}};
}

rf_quantile_place rf_place_quantile(rf_context *cx, const rf_quantile_method *method, rf_node *n,
                                    rf_node *q) {
    bool is_whole = !rf_dtype_is_float(q->dtype);
    rf_node *position = position_of(cx, method, n, is_whole ? rf_cast(cx, q, RF_F64) : q);
    rf_node *down = rf_unary(cx, RF_OP_FLOOR, position), *up = rf_with(cx, RF_OP_ADD, down, 1);
    rf_node *weight = rf_binary(cx, RF_OP_SUB, position, down);
    rf_node *is_exact = rf_with(cx, RF_OP_EQ, weight, 0), *half = rf_float_as(cx, 0.5, down->dtype);
    switch (method->rounding) {
    case DOWN: return exactly_at(cx, down, n);
    case UP: return exactly_at(cx, rf_unary(cx, RF_OP_CEIL, position), n);
    case NEAREST: return exactly_at(cx, rf_unary(cx, RF_OP_RINT, position), n);
    case NEAREST_EVEN: { /* counting from 1 */
        rf_node *is_even = rf_with(cx, RF_OP_EQ, rf_with(cx, RF_OP_MOD, down, 2), 1);
        return exactly_at(cx, rf_choose(cx, rf_binary(cx, RF_OP_AND, is_exact, is_even), down, up),
                          n);
    }
    case MIDPOINT: weight = rf_choose(cx, is_exact, weight, half); break;
    case AVERAGE_AT_JUMPS:
        weight = rf_choose(cx, is_exact, half, rf_int_as(cx, 1, half->dtype));
        break;
    case INTERPOLATE:
        if (is_whole && method->spans) return exactly_at(cx, down, n);
    }
    rf_node *first = rf_binary(cx, RF_OP_MINIMUM, rf_cast(cx, down, RF_I64), n);
    return (rf_quantile_place){
        {clamped(cx, first, n), clamped(cx, rf_with(cx, RF_OP_ADD, first, 1), n)}, weight};
}

rf_quantile_place rf_place_median(rf_context *cx, rf_node *n) {
    rf_node *below = rf_with(cx, RF_OP_SHIFT_RIGHT, rf_with(cx, RF_OP_SUB, n, 1), 1);
    return (rf_quantile_place){
        .ranks = {clamped(cx, below, n), rf_with(cx, RF_OP_SHIFT_RIGHT, n, 1)}};
}

static rf_node *mean_of(rf_context *cx, const rf_quantile_place *place, rf_node *const values[2],
                        rf_dtype dtype) {
    rf_dtype working = RF_MAX(dtype, RF_F32);
    rf_node *low = rf_cast(cx, values[0], working), *high = rf_cast(cx, values[1], working);
    rf_node *mean = rf_with(cx, RF_OP_DIV, rf_binary(cx, RF_OP_ADD, low, high), 2);
    rf_node *is_single = rf_binary(cx, RF_OP_EQ, place->ranks[0], place->ranks[1]);
    return rf_cast(cx, rf_choose(cx, is_single, low, mean), dtype);
}

/* Unlike NumPy's, the difference of two integers does not wrap. */
static rf_node *distance(rf_context *cx, rf_node *const values[2]) {
    rf_dtype type = rf_dtype_is_float(values[0]->dtype) ? values[0]->dtype : RF_U64;
    return rf_binary(cx, RF_OP_SUB, rf_cast(cx, values[1], type), rf_cast(cx, values[0], type));
}

rf_node *rf_quantile_between(rf_context *cx, const rf_quantile_place *place,
                             rf_node *const values[2], bool q_is_weak) {
    if (!place->ranks[1]) return values[0];
    rf_dtype own = values[0]->dtype, dtype = rf_dtype_is_float(own) ? own : RF_F64;
    rf_node *weight = place->weight;
    if (!weight) return mean_of(cx, place, values, dtype);
    if (!q_is_weak) dtype = rf_promote(own, weight->dtype);
    rf_node *apart = rf_cast(cx, distance(cx, values), dtype);
    rf_node *rest = rf_binary(cx, RF_OP_SUB, rf_int_as(cx, 1, weight->dtype), weight);
    rf_node *from_low = rf_binary(cx, RF_OP_ADD, rf_cast(cx, values[0], dtype),
                                  rf_binary(cx, RF_OP_MUL, apart, rf_cast(cx, weight, dtype)));
    rf_node *from_high = rf_binary(cx, RF_OP_SUB, rf_cast(cx, values[1], dtype),
                                   rf_binary(cx, RF_OP_MUL, apart, rf_cast(cx, rest, dtype)));
    return rf_choose(cx, with_real(cx, RF_OP_LT, weight, 0.5), from_low, from_high);
}

/* A median is rounded as a mean is: down for times, and toward zero for durations. */
rf_node *rf_time_between(rf_context *cx, const rf_quantile_place *place, rf_node *const keys[2],
                         bool is_duration) {
    rf_node *low = rf_ticks_of_keys(cx, keys[0]), *weight = place->weight;
    if (!place->ranks[1]) return low;
    rf_node *high = rf_ticks_of_keys(cx, keys[1]), *apart = distance(cx, keys), *step, *from_low;
    if (weight) {
        weight = rf_cast(cx, weight, RF_F64);
        from_low = with_real(cx, RF_OP_LT, weight, 0.5);
        rf_node *rest = rf_binary(cx, RF_OP_SUB, rf_int_as(cx, 1, RF_F64), weight);
        step = rf_binary(cx, RF_OP_MUL, rf_cast(cx, apart, RF_F64),
                         rf_choose(cx, from_low, weight, rest));
    } else {
        step = rf_with(cx, RF_OP_SHIFT_RIGHT, apart, 1);
        from_low = is_duration ? rf_binary(cx, RF_OP_LE, rf_unary(cx, RF_OP_NEG, low), high)
                               : rf_bool(cx, true);
    }
    step = rf_cast(cx, step, RF_I64);
    return rf_choose(cx, from_low, rf_binary(cx, RF_OP_ADD, low, step),
                     rf_binary(cx, RF_OP_SUB, high, step));
}
