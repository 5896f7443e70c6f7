/* src/kernels/math/exp_log.h: exp, log and pow, within 1 ulp, with C99's special cases.
 * A power that the result type holds exactly comes out exactly. There are no branches and no
 * tables, so loops over these functions vectorise. */
#ifndef RF_KERNELS_MATH_EXP_LOG_H
#define RF_KERNELS_MATH_EXP_LOG_H
#include "kernels/math/coefficients.h"
#include "kernels/math/pair.h"

/* Into [-limit, limit]. NaN stays. */
RF_INLINE double rf_clamp_f64(double x, double limit) {
    double raised = x < -limit ? -limit : x;
    return raised > limit ? limit : raised;
}

/* exp(x) = 2^k exp(r), where r = x - k log(2). The factor 2^k is applied in two halves, so that
 * only the last multiplication can overflow or underflow. The rounder adds both halves' biases. */
RF_INLINE float rf_exp_f32(float x) {
    const float rounder = RF_ROUNDER_F32 + 2 * 127;
    float raised = x < -105 ? -105 : x, clamped = raised > 90 ? 90 : raised;
    float rounded = rf_fmaf(clamped, RF_LOG2_E_PART1_F32, rounder), k = rounded - rounder;
    float r_high = rf_fmaf(k, -RF_LN2_PART1_F32, clamped), r_low = k * -RF_LN2_PART2_F32;
    float r = r_high + r_low, head = 1 + r_high;
    float tail = rf_fmaf(r * r, rf_exp_tail_f32(r), ((1 - head) + r_high) + r_low);
    uint32_t exponents = rf_bits_of_f32(rounded) & 0x1ff, half = exponents >> 1;
    return (head + tail) * rf_f32_of_bits(half << 23) * rf_f32_of_bits((exponents - half) << 23);
}

/* As above. Before its last addition the error is under 1/4 ulp, which keeps exact powers exact. */
RF_INLINE double rf_exp_of_pair(rf_pair x) {
    const double rounder = RF_ROUNDER_F64 + 2 * 1023;
    double clamped = rf_clamp_f64(x.high, 750), low = rf_fabs(x.high) < 750 ? x.low : 0;
    double rounded = rf_fma(clamped, RF_LOG2_E_PART1_F64, rounder), k = rounded - rounder;
    rf_pair r = rf_pair_ordered_sum(rf_fma(k, -RF_LN2_PART1_F64, clamped),
                                    rf_fma(k, -RF_LN2_PART2_F64, low));
    rf_pair head = rf_pair_ordered_sum(1, r.high);
    double tail =
        rf_fma(r.high * r.high, rf_exp_tail_f64(r.high), rf_fma(r.low, head.high, head.low));
    uint64_t exponents = rf_bits_of_f64(rounded) & 0xfff, half = exponents >> 1;
    return (head.high + tail) * rf_f64_of_bits(half << 52) *
           rf_f64_of_bits((exponents - half) << 52);
}

RF_INLINE double rf_exp_f64(double x) { return rf_exp_of_pair(rf_pair_of(x, 0)); }

/* Returns r and sets *power to 2^k, for as much of x as matters to a float32 result. */
RF_INLINE double rf_exp_reduce_short(double x, double *power) {
    const double rounder = RF_ROUNDER_F64 + 1023;
    double clamped = rf_clamp_f64(x, 110), rounded = rf_fma(clamped, RF_LOG2_E_PART1_F64, rounder);
    *power = rf_f64_of_bits(rf_bits_of_f64(rounded) << 52);
    return rf_fma(rounded - rounder, -RF_LN2_F64, clamped);
}

/* For a positive normal x, x / 2^scale is 2^k (1 + f), with 1 + f within a factor of sqrt(2) of 1.
 * Returns f and sets *k. */
RF_INLINE float rf_log_reduce_f32(float x, float scale, float *k) {
    const uint32_t lowest = rf_bits_of_f32(RF_SQRT_HALF_F32);
    uint32_t shifted = rf_bits_of_f32(x) + (rf_bits_of_f32(1) - lowest);
    *k = (float)((int32_t)(shifted >> 23) - 127) - scale;
    return rf_f32_of_bits((shifted & 0x7fffff) + lowest) - 1;
}

/* log(x / 2^scale), for a positive normal x. */
RF_INLINE float rf_log_normal_f32(float x, float scale) {
    float k, f = rf_log_reduce_f32(x, scale, &k);
    float head = rf_fmaf(k, RF_LN2_PART1_F32, f);
    float low = rf_fmaf(k, RF_LN2_PART2_F32, rf_fmaf(k, RF_LN2_PART1_F32, -head) + f);
    return head + rf_fmaf(f * f, rf_log_tail_f32(f), low);
}

/* `result` if x is positive and finite, else log(x). */
RF_INLINE float rf_log_special_cases_f32(float x, float result) {
    float at_edge = x == 0 ? -RF_INF_F32 : RF_NAN_F32;
    result = x < RF_INF_F32 ? result : x;
    return x > 0 ? result : at_edge;
}

RF_INLINE float rf_log_f32(float x) {
    bool tiny = x < 0x1p-126f;
    float result = rf_log_normal_f32(x * (tiny ? 0x1p24f : 1), tiny ? 24.0f : 0.0f);
    return rf_log_special_cases_f32(x, result);
}

/* Returns f and sets *k, as above, for any positive finite x. */
RF_INLINE double rf_log_reduce_f64(double x, double *k) {
    const uint64_t lowest = rf_bits_of_f64(RF_SQRT_HALF_F64);
    bool tiny = x < 0x1p-1022;
    uint64_t shifted = rf_bits_of_f64(x * (tiny ? 0x1p54 : 1)) + (rf_bits_of_f64(1) - lowest);
    *k = rf_f64_of_bits(rf_bits_of_f64(0x1p52) | shifted >> 52) -
         (tiny ? 0x1p52 + 1023 + 54 : 0x1p52 + 1023);
    return rf_f64_of_bits((shifted & 0xfffffffffffff) + lowest) - 1;
}

RF_INLINE double rf_log_special_cases_f64(double x, double result) {
    double at_edge = x == 0 ? -RF_INF_F64 : RF_NAN_F64;
    result = x < RF_INF_F64 ? result : x;
    return x > 0 ? result : at_edge;
}

/* With s = f / (2 + f), log(1 + f) = 2 atanh(s). Its first term is 2 s = f - s f, so the rounding
 * of s touches only a correction to the exact f. */
RF_INLINE double rf_log_positive_f64(double x) {
    double k, f = rf_log_reduce_f64(x, &k);
    double s = f / (2 + f), square = s * s;
    rf_pair head = rf_pair_ordered_sum(k * RF_LN2_PART1_F64, f);
    double tail = rf_fma(s, rf_fma(square, rf_atanh_tail_f64(square), -f),
                         rf_fma(k, RF_LN2_PART2_F64, head.low));
    return head.high + tail;
}

RF_INLINE double rf_log_f64(double x) {
    return rf_log_special_cases_f64(x, rf_log_positive_f64(x));
}

/* log(x) to about 68 bits, since pow magnifies its error up to 745 times. */
RF_INLINE rf_pair rf_log_as_pair(double x) {
    double k, f = rf_log_reduce_f64(x, &k);
    double inverse = 1 / (2 + f), quotient = f * inverse;
    rf_pair s = rf_pair_of(quotient, rf_fma(-quotient, f, rf_fma(-2, quotient, f)) * inverse);
    rf_pair square = rf_pair_mul(s, s);
    rf_pair sum = rf_pair_add(rf_pair_of(RF_TWO_FIFTHS_PART1_F64, RF_TWO_FIFTHS_PART2_F64),
                              rf_pair_scale(square, rf_atanh_far_tail_f64(square.high)));
    sum = rf_pair_add(rf_pair_of(RF_TWO_THIRDS_PART1_F64, RF_TWO_THIRDS_PART2_F64),
                      rf_pair_mul(square, sum));
    sum = rf_pair_mul(s, rf_pair_add(rf_pair_of(2, 0), rf_pair_mul(square, sum)));
    sum = rf_pair_add(rf_pair_of(k * RF_LN2_PART1_F64, k * RF_LN2_PART2_F64), sum);
    sum = rf_pair_ordered_sum(sum.high, sum.low);
    return rf_pair_of(rf_log_special_cases_f64(x, sum.high), sum.low);
}

/* x^y, given exp(y log|x|), which is NaN for 0 times infinity. */
RF_INLINE double rf_pow_special_cases(double x, double y, double magnitude) {
    double whole = RF_IEEE(trunc)(y), parity = rf_fma(RF_IEEE(trunc)(y * 0.5), -2, y);
    double result = rf_fabs(x) == 1 ? 1 : magnitude;
    result = rf_fabs(parity) == 1 ? RF_IEEE(copysign)(result, x) : result;
    double if_negative = whole == y ? result : RF_NAN_F64;
    double if_finite = x < 0 ? if_negative : result;
    result = x == -RF_INF_F64 ? result : if_finite;
    return y == 0 ? 1 : result;
}

RF_INLINE double rf_pow_f64(double x, double y) {
    return rf_pow_special_cases(x, y, rf_exp_of_pair(rf_pair_scale(rf_log_as_pair(rf_fabs(x)), y)));
}

/* The same steps in plain float64, with series cut short at about 30 bits of the result. */
RF_INLINE float rf_pow_f32(float x, float y) {
    double exponent, f = rf_log_reduce_f64(rf_fabs(x), &exponent);
    double s = f / (2 + f), square = s * s;
    double logarithm =
        rf_fma(s, rf_fma(square, rf_atanh_short_tail_f64(square), 2), exponent * RF_LN2_F64);
    double product = y * rf_log_special_cases_f64(rf_fabs(x), logarithm);
    double scale, r = rf_exp_reduce_short(product, &scale);
    double power = rf_fma(r * r, rf_exp_short_tail_f64(r), 1 + r);
    return (float)rf_pow_special_cases(x, y, power * scale);
}
#endif
