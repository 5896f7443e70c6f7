/* src/kernels/math/logarithms.h: log2, log10 and log1p, with C99's special cases and no branches.
 * The logarithm of a power of the base is exact. Each splits its argument into 2^k (1 + f), as
 * exp_log.h does. */
#ifndef RF_KERNELS_MATH_LOGARITHMS_H
#define RF_KERNELS_MATH_LOGARITHMS_H
#include "kernels/math/exp_log.h"

RF_INLINE rf_pair rf_pair_ln2(void) {
    return rf_pair_ordered_sum(RF_LN2_PART1_F64, RF_LN2_PART2_F64);
}
RF_INLINE rf_pair rf_pair_log2_e(void) {
    return rf_pair_of(RF_LOG2_E_PART1_F64, RF_LOG2_E_PART2_F64);
}

/* For a positive finite x. Its low part counts to second order, since near 1 it may be all of the
 * result. */
RF_INLINE rf_pair rf_log_of_pair(rf_pair x) {
    double share = x.low / x.high;
    rf_pair sum = rf_pair_plus(rf_log_as_pair(x.high), share);
    return rf_pair_of(sum.high, rf_fma(-0.5 * share, share, sum.low));
}

/* log(1 + f) - f. */
RF_INLINE float rf_log_excess_f32(float f) { return f * f * rf_log_tail_f32(f); }
RF_INLINE double rf_log_excess_f64(double f) {
    double s = f / (2 + f), square = s * s;
    return s * rf_fma(square, rf_atanh_tail_f64(square), -f);
}

/* The base is given by its logarithms of 2 and of e, each in two parts. k * of_two is exact. */
RF_INLINE float rf_log_in_base_f32(float x, float of_two, float of_two_low, float of_e,
                                   float of_e_low) {
    bool tiny = x < 0x1p-126f;
    float k, f = rf_log_reduce_f32(x * (tiny ? 0x1p24f : 1), tiny ? 24.0f : 0.0f, &k);
    float head = rf_fmaf(f, of_e, k * of_two), head_error = rf_fmaf(f, of_e, k * of_two - head);
    float low = rf_fmaf(k, of_two_low, rf_fmaf(f, of_e_low, head_error));
    return rf_log_special_cases_f32(x, head + rf_fmaf(rf_log_excess_f32(f), of_e, low));
}

RF_INLINE double rf_log_in_base_f64(double x, rf_pair of_two, rf_pair of_e) {
    double k, f = rf_log_reduce_f64(x, &k);
    rf_pair head = rf_pair_add(rf_pair_of(k * of_two.high, k * of_two.low), rf_pair_scale(of_e, f));
    return rf_log_special_cases_f64(x,
                                    head.high + rf_fma(rf_log_excess_f64(f), of_e.high, head.low));
}

RF_INLINE float rf_log2_f32(float x) {
    return rf_log_in_base_f32(x, 1, 0, RF_LOG2_E_PART1_F32, RF_LOG2_E_PART2_F32);
}
RF_INLINE double rf_log2_f64(double x) {
    return rf_log_in_base_f64(x, rf_pair_of(1, 0), rf_pair_log2_e());
}
RF_INLINE float rf_log10_f32(float x) {
    return rf_log_in_base_f32(x, RF_LOG10_2_PART1_F32, RF_LOG10_2_PART2_F32, RF_LOG10_E_PART1_F32,
                              RF_LOG10_E_PART2_F32);
}
RF_INLINE double rf_log10_f64(double x) {
    return rf_log_in_base_f64(x, rf_pair_of(RF_LOG10_2_PART1_F64, RF_LOG10_2_PART2_F64),
                              rf_pair_of(RF_LOG10_E_PART1_F64, RF_LOG10_E_PART2_F64));
}

/* Where k is 0, f is x itself. Elsewhere, what rounding took from 1 + x is put back to first
 * order. */
RF_INLINE float rf_log1p_f32(float x) {
    float sum = 1 + x, k, f = rf_log_reduce_f32(sum, 0, &k);
    float lost = (x - (sum - 1)) / sum;
    lost = k == 0 ? 0 : lost;
    f = k == 0 ? x : f;
    float head = rf_fmaf(k, RF_LN2_PART1_F32, f);
    float low = rf_fmaf(k, RF_LN2_PART2_F32, rf_fmaf(k, RF_LN2_PART1_F32, -head) + f) + lost;
    float result = RF_IEEE(copysignf)(head + rf_fmaf(f * f, rf_log_tail_f32(f), low), x);
    return rf_log_special_cases_f32(sum, result);
}

RF_INLINE double rf_log1p_f64(double x) {
    double sum = 1 + x, k, f = rf_log_reduce_f64(sum, &k);
    double lost = (x - (sum - 1)) / sum;
    lost = k == 0 ? 0 : lost;
    f = k == 0 ? x : f;
    rf_pair head = rf_pair_ordered_sum(k * RF_LN2_PART1_F64, f);
    double tail = rf_log_excess_f64(f) + rf_fma(k, RF_LN2_PART2_F64, head.low + lost);
    return rf_log_special_cases_f64(sum, RF_IEEE(copysign)(head.high + tail, x));
}
#endif
