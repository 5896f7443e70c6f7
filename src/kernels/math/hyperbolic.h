/* src/kernels/math/hyperbolic.h: expm1, sinh, cosh and tanh, with C99's special cases and no
 * branches. All come from exp(x) - 1, held wider than the result: float64 for float32, and a pair
 * for float64. */
#ifndef RF_KERNELS_MATH_HYPERBOLIC_H
#define RF_KERNELS_MATH_HYPERBOLIC_H
#include "kernels/math/exp_log.h"

/* To about 30 bits, wherever a float32 can tell. */
RF_INLINE double rf_expm1_short(double x) {
    double power, r = rf_exp_reduce_short(x, &power);
    return rf_fma(power, rf_fma(r * r, rf_exp_short_tail_f64(r), r), power - 1);
}

RF_INLINE float rf_expm1_f32(float x) { return RF_IEEE(copysignf)((float)rf_expm1_short(x), x); }

RF_INLINE float rf_sinh_f32(float x) {
    double grown = rf_expm1_short(rf_fabsf(x));
    return RF_IEEE(copysignf)((float)(0.5 * (grown + grown / (grown + 1))), x);
}

RF_INLINE float rf_cosh_f32(float x) {
    double power = rf_expm1_short(rf_fabsf(x)) + 1;
    return (float)rf_fma(0.5, power, 0.5 / power);
}

RF_INLINE float rf_tanh_f32(float x) {
    double grown = rf_expm1_short(2 * rf_fabsf(x));
    return RF_IEEE(copysignf)((float)(grown / (grown + 2)), x);
}

/* (exp(x) - 1) / 4, which stays finite until sinh(x) has overflowed. x is clamped there. */
RF_INLINE rf_pair rf_quarter_expm1(double x) {
    const double rounder = RF_ROUNDER_F64 + 1023 - 2;
    double raised = x < -40 ? -40 : x, clamped = raised > 710.5 ? 710.5 : raised;
    double rounded = rf_fma(clamped, RF_LOG2_E_PART1_F64, rounder), k = rounded - rounder;
    double scale = rf_f64_of_bits(rf_bits_of_f64(rounded) << 52);
    rf_pair r = rf_pair_ordered_sum(rf_fma(k, -RF_LN2_PART1_F64, clamped), k * -RF_LN2_PART2_F64);
    double tail = rf_fma(r.high * r.high, rf_exp_tail_f64(r.high), rf_fma(r.low, r.high, r.low));
    rf_pair head = rf_pair_add(rf_pair_sum(scale, -0.25), rf_pair_of(scale * r.high, 0));
    return rf_pair_ordered_sum(head.high, rf_fma(scale, tail, head.low));
}

/* For a function that is x near 0, where a quarter of x may underflow. */
RF_INLINE double rf_unless_tiny(double x, double magnitude) {
    return rf_fabs(x) < 0x1p-60 ? x : RF_IEEE(copysign)(magnitude, x);
}

RF_INLINE double rf_expm1_f64(double x) { return rf_unless_tiny(x, 4 * rf_quarter_expm1(x).high); }

RF_INLINE double rf_sinh_f64(double x) {
    rf_pair grown = rf_quarter_expm1(rf_fabs(x));
    rf_pair shrunk = rf_pair_div(grown, rf_pair_plus(grown, 0.25)); /* 1 - exp(-|x|) */
    rf_pair half = rf_pair_add(grown, rf_pair_of(0.25 * shrunk.high, 0.25 * shrunk.low));
    return rf_unless_tiny(x, 2 * (half.high + half.low));
}

RF_INLINE double rf_cosh_f64(double x) {
    rf_pair power = rf_pair_plus(rf_quarter_expm1(rf_fabs(x)), 0.25);
    rf_pair half = rf_pair_add(power, rf_pair_div(rf_pair_of(0.0625, 0), power));
    return 2 * (half.high + half.low);
}

RF_INLINE double rf_tanh_f64(double x) {
    rf_pair grown = rf_quarter_expm1(2 * rf_clamp_f64(rf_fabs(x), 20));
    rf_pair ratio = rf_pair_div(grown, rf_pair_plus(grown, 0.5));
    return rf_unless_tiny(x, ratio.high + ratio.low);
}
#endif
