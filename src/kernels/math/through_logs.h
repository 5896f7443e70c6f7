/* src/kernels/math/through_logs.h: cbrt, logaddexp and logaddexp2, which take both an exponential
 * and a logarithm. They have no branches, and a cube root that the type holds comes out exactly. */
#ifndef RF_KERNELS_MATH_THROUGH_LOGS_H
#define RF_KERNELS_MATH_THROUGH_LOGS_H
#include "kernels/math/logarithms.h"

RF_INLINE float rf_cbrt_f32(float x) {
    return RF_IEEE(copysignf)((float)rf_exp_f64(rf_log_f64(rf_fabsf(x)) * (1.0 / 3)), x);
}

RF_INLINE double rf_cbrt_f64(double x) {
    rf_pair third = rf_pair_of(0.5 * RF_TWO_THIRDS_PART1_F64, 0.5 * RF_TWO_THIRDS_PART2_F64);
    return RF_IEEE(copysign)(rf_exp_of_pair(rf_pair_mul(rf_log_as_pair(rf_fabs(x)), third)), x);
}

/* The larger operand plus log(1 + base^-distance). The base is given by its natural logarithm, and
 * by the inverse of that. */
RF_INLINE double rf_log_of_power_sum(double a, double b, rf_pair of_base, rf_pair of_e) {
    double larger = a < b ? b : a, smaller = a < b ? a : b;
    double share = rf_exp_of_pair(rf_pair_mul(rf_pair_sum(smaller, -larger), of_base));
    rf_pair gain = rf_pair_mul(rf_log_of_pair(rf_pair_ordered_sum(1, share)), of_e);
    rf_pair sum = rf_pair_plus(gain, larger);
    double if_infinite = smaller == smaller ? larger : smaller;
    return rf_fabs(larger) == RF_INF_F64 ? if_infinite : sum.high + sum.low;
}

RF_INLINE double rf_logaddexp_f64(double a, double b) {
    return rf_log_of_power_sum(a, b, rf_pair_of(1, 0), rf_pair_of(1, 0));
}
RF_INLINE double rf_logaddexp2_f64(double a, double b) {
    double result = rf_log_of_power_sum(a, b, rf_pair_ln2(), rf_pair_log2_e());
    return a == b ? a + 1 : result;
}
RF_INLINE float rf_logaddexp_f32(float a, float b) { return (float)rf_logaddexp_f64(a, b); }
RF_INLINE float rf_logaddexp2_f32(float a, float b) { return (float)rf_logaddexp2_f64(a, b); }
#endif
