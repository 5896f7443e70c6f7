/* src/kernels/math/inverse_hyperbolic.h: arcsinh, arccosh and arctanh, with C99's special cases and
 * no branches. Each is the logarithm of a number that is held wider than the result: in float64 for
 * float32, and in a pair for float64. */
#ifndef RF_KERNELS_MATH_INVERSE_HYPERBOLIC_H
#define RF_KERNELS_MATH_INVERSE_HYPERBOLIC_H
#include "kernels/math/logarithms.h"

RF_INLINE float rf_arcsinh_f32(float x) {
    double size = rf_fabsf(x), result = rf_log_f64(size + RF_IEEE(sqrt)(rf_fma(size, size, 1)));
    return RF_IEEE(copysignf)((float)(size < 0x1p-14 ? size : result), x);
}

RF_INLINE float rf_arccosh_f32(float x) {
    double wide = x, result = rf_log_f64(wide + RF_IEEE(sqrt)(rf_fma(wide, wide, -1)));
    return x >= 1 ? (float)result : RF_NAN_F32;
}

RF_INLINE float rf_arctanh_f32(float x) {
    double size = rf_fabsf(x), result = 0.5 * rf_log_f64((1 + size) / (1 - size));
    return RF_IEEE(copysignf)((float)(size < 0x1p-14 ? size : result), x);
}

/* log(x + sqrt(x * x + offset)), for an offset of 1 or -1 and an x that is not negative. From 2^32
 * up that is log(x) + log(2), which avoids squaring x. */
RF_INLINE double rf_log_of_root_sum(double x, double offset) {
    bool is_large = x >= 0x1p32;
    rf_pair square = rf_pair_plus(rf_pair_scale(rf_pair_of(x, 0), x), offset);
    rf_pair sum = rf_pair_plus(rf_pair_sqrt(rf_pair_sum(square.high, square.low)), x);
    rf_pair result = rf_log_of_pair(rf_pair_of(is_large ? x : sum.high, is_large ? 0 : sum.low));
    result = rf_pair_plus(result, is_large ? RF_LN2_F64 : 0);
    return x == RF_INF_F64 ? x : result.high + result.low;
}

RF_INLINE double rf_arcsinh_f64(double x) {
    double result = RF_IEEE(copysign)(rf_log_of_root_sum(rf_fabs(x), 1), x);
    return rf_fabs(x) < 0x1p-28 ? x : result;
}

RF_INLINE double rf_arccosh_f64(double x) {
    double result = rf_log_of_root_sum(x, -1);
    return x >= 1 ? result : RF_NAN_F64;
}

RF_INLINE double rf_arctanh_f64(double x) {
    double size = rf_fabs(x);
    rf_pair twice = rf_log_of_pair(rf_pair_div(rf_pair_sum(1, size), rf_pair_sum(1, -size)));
    double result = size == 1 ? RF_INF_F64 : 0.5 * (twice.high + twice.low);
    return size < 0x1p-28 ? x : RF_IEEE(copysign)(result, x);
}
#endif
