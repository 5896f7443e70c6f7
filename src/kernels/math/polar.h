/* src/kernels/math/polar.h: the angle and the distance of a point, as arctan2 and hypot, and the
 * inverse functions that are such angles. With C99's special cases, and no branches.
 *
 * A point in the first quadrant is turned back by 0, 1 or 2 eighths of a turn, to within pi / 8 of
 * the x axis. One division then gives the tangent t of what is left. */
#ifndef RF_KERNELS_MATH_POLAR_H
#define RF_KERNELS_MATH_POLAR_H
#include "kernels/math/coefficients.h"
#include "kernels/math/pair.h"

/* The cosine and sine of the turn, scaled to be 0 or 1. */
typedef struct {
    double cosine, sine;
} rf_turn;

RF_INLINE rf_turn rf_turn_toward(double y, double x) {
    rf_turn turn = {x < y * RF_TAN_PI_EIGHTH_F64 ? 0.0 : 1.0,
                    y > x * RF_TAN_PI_EIGHTH_F64 ? 1.0 : 0.0};
    return turn;
}

/* Eighths of a turn, from the x axis, once the point is mirrored to its `side`. */
RF_INLINE double rf_turn_eighths(rf_turn turn, double side) {
    return rf_fma(side, turn.sine - turn.cosine - 1, 2);
}

/* The angle of (side * x, y), to float32 accuracy. `side` is 1 or -1. Neither x nor y is negative
 * or huge, and they are not both tiny. */
RF_INLINE double rf_angle_short(double y, double x, double side) {
    rf_turn turn = rf_turn_toward(y, x);
    double t =
        side * rf_fma(y, turn.cosine, -x * turn.sine) / rf_fma(x, turn.cosine, y * turn.sine);
    double rest = rf_fma(t * t * t, rf_atan_short_tail_f64(t * t), t);
    return rf_fma(rf_turn_eighths(turn, side), RF_HALF_PI_PART1_F64 / 2, rest);
}

/* a * factor_a + b * factor_b, where the factors are 0, 1 or -1. */
RF_INLINE rf_pair rf_pair_mix(rf_pair a, double factor_a, rf_pair b, double factor_b) {
    rf_pair sum = rf_pair_sum(a.high * factor_a, b.high * factor_b);
    return rf_pair_of(sum.high, rf_fma(a.low, factor_a, rf_fma(b.low, factor_b, sum.low)));
}

/* The same to float64 accuracy. The first part of pi has room for its multiples to be exact. */
RF_INLINE double rf_angle(rf_pair y, rf_pair x, double side) {
    rf_turn turn = rf_turn_toward(y.high, x.high);
    rf_pair t = rf_pair_div(rf_pair_mix(y, side * turn.cosine, x, -side * turn.sine),
                            rf_pair_mix(x, turn.cosine, y, turn.sine));
    double square = t.high * t.high, eighths = rf_turn_eighths(turn, side);
    rf_pair head = rf_pair_ordered_sum(eighths * (RF_HALF_PI_PART1_F64 / 2), t.high);
    double low = rf_fma(eighths, RF_HALF_PI_PART2_F64 / 2, rf_fma(t.low, 1 - square, head.low));
    return head.high + rf_fma(t.high * square, rf_atan_tail_f64(square), low);
}

RF_INLINE double rf_side_of(double x) { return RF_IEEE(copysign)(1.0, x); }
/* |x|, at most `limit`. NaN stays. */
RF_INLINE double rf_size_up_to(double x, double limit) {
    return rf_fabs(x) > limit ? limit : rf_fabs(x);
}

RF_INLINE float rf_arctan_f32(float x) {
    return RF_IEEE(copysignf)((float)rf_angle_short(rf_size_up_to(x, 0x1p100), 1, 1), x);
}
RF_INLINE double rf_arctan_f64(double x) {
    rf_pair height = rf_pair_of(rf_size_up_to(x, 0x1p100), 0);
    return RF_IEEE(copysign)(rf_angle(height, rf_pair_of(1, 0), 1), x);
}

/* To a float32, 2^400 is infinite and 2^-400 is zero. */
RF_INLINE float rf_arctan2_f32(float y, float x) {
    double height = rf_size_up_to(y, 0x1p400), width = rf_size_up_to(x, 0x1p400) + 0x1p-400;
    return RF_IEEE(copysignf)((float)rf_angle_short(height, width, rf_side_of(x)), y);
}

/* Beside an infinity, which counts as 1, anything finite is 0. The origin lies on the x axis. */
RF_INLINE double rf_arctan2_f64(double y, double x) {
    double larger = RF_MAX(rf_fabs(y), rf_fabs(x));
    double scale = larger < 0x1p500 ? 0x1p400 : 0x1p-4;
    scale = larger == RF_INF_F64 ? 0 : scale;
    double height = rf_fabs(y) == RF_INF_F64 ? 1 : rf_fabs(y) * scale;
    double width = rf_fabs(x) == RF_INF_F64 ? 1 : rf_fabs(x) * scale;
    width = larger == 0 ? 1 : width;
    double angle = rf_angle(rf_pair_of(height, 0), rf_pair_of(width, 0), rf_side_of(x));
    return RF_IEEE(copysign)(angle, y);
}

/* sqrt(1 - x^2). */
RF_INLINE double rf_other_leg_short(double x) { return RF_IEEE(sqrt)(rf_fma(-x, x, 1)); }
RF_INLINE rf_pair rf_other_leg(double x) {
    rf_pair square = rf_pair_add(rf_pair_of(1, 0), rf_pair_scale(rf_pair_of(-x, 0), x));
    double root = rf_other_leg_short(x), excess = rf_fma(-root, root, square.high) + square.low;
    return rf_pair_of(root, excess / rf_fma(2, root, 0x1p-400));
}

RF_INLINE float rf_arcsin_f32(float x) {
    return RF_IEEE(copysignf)((float)rf_angle_short(rf_fabs(x), rf_other_leg_short(x), 1), x);
}
RF_INLINE double rf_arcsin_f64(double x) {
    return RF_IEEE(copysign)(rf_angle(rf_pair_of(rf_fabs(x), 0), rf_other_leg(x), 1), x);
}
RF_INLINE float rf_arccos_f32(float x) {
    return (float)rf_angle_short(rf_other_leg_short(x), rf_fabs(x), rf_side_of(x));
}
RF_INLINE double rf_arccos_f64(double x) {
    return rf_angle(rf_other_leg(x), rf_pair_of(rf_fabs(x), 0), rf_side_of(x));
}

/* An infinity wins even over NaN. */
RF_INLINE double rf_hypot_special_cases(double x, double y, double result) {
    result = rf_fabs(x) == RF_INF_F64 ? RF_INF_F64 : result;
    return rf_fabs(y) == RF_INF_F64 ? RF_INF_F64 : result;
}

RF_INLINE float rf_hypot_f32(float x, float y) {
    return (float)rf_hypot_special_cases(x, y, RF_IEEE(sqrt)(rf_fma(x, x, (double)y * y)));
}

/* Scaled so that no square that matters overflows or underflows. Beside a NaN, RF_MAX and
 * RF_MIN both give their second operand, so it reaches the sum. */
RF_INLINE double rf_hypot_f64(double x, double y) {
    double larger = RF_MAX(rf_fabs(x), rf_fabs(y)), smaller = RF_MIN(rf_fabs(y), rf_fabs(x));
    double scale = larger > 0x1p500 ? 0x1p-600 : 1;
    scale = larger < 0x1p-400 ? 0x1p600 : scale;
    double unscale = rf_f64_of_bits(2 * rf_bits_of_f64(1) - rf_bits_of_f64(scale));
    double a = larger * scale, b = smaller * scale;
    return rf_hypot_special_cases(x, y, RF_IEEE(sqrt)(rf_fma(a, a, b * b)) * unscale);
}
#endif
