/* src/kernels/math/bits.h: the primitives that C and CUDA spell differently. */
#ifndef RF_KERNELS_MATH_BITS_H
#define RF_KERNELS_MATH_BITS_H
#include "base/float_bits.h"

#ifdef __CUDACC_RTC__
RF_INLINE double rf_fma(double a, double b, double c) { return fma(a, b, c); }
RF_INLINE double rf_fabs(double x) { return fabs(x); }
RF_INLINE float rf_fmaf(float a, float b, float c) { return fmaf(a, b, c); }
RF_INLINE float rf_fabsf(float x) { return fabsf(x); }
#define RF_IEEE(function) function
RF_INLINE int rf_leading_zeros(uint64_t nonzero) { return __clzll((int64_t)nonzero); }
RF_INLINE uint64_t rf_mul_high(uint64_t a, uint64_t b) { return __umul64hi(a, b); }
#else
RF_INLINE double rf_fma(double a, double b, double c) { return __builtin_fma(a, b, c); }
RF_INLINE double rf_fabs(double x) { return __builtin_fabs(x); }
RF_INLINE float rf_fmaf(float a, float b, float c) { return __builtin_fmaf(a, b, c); }
RF_INLINE float rf_fabsf(float x) { return __builtin_fabsf(x); }
/* Only for functions whose result IEEE 754 fixes to the bit: sqrt, floor, copysign and the like. */
#define RF_IEEE(function) __builtin_##function
RF_INLINE int rf_leading_zeros(uint64_t nonzero) { return __builtin_clzll(nonzero); }
RF_INLINE uint64_t rf_mul_high(uint64_t a, uint64_t b) {
    return (uint64_t)((__uint128_t)a * b >> 64);
}
#endif

#define RF_INF_F32 rf_f32_of_bits(0x7f800000)
#define RF_NAN_F32 rf_f32_of_bits(0x7fc00000)
#define RF_INF_F64 rf_f64_of_bits(0x7ff0000000000000)
#define RF_NAN_F64 rf_f64_of_bits(0x7ff8000000000000)
#define RF_SIGN_BIT_F32 0x80000000u
#define RF_SIGN_BIT_F64 0x8000000000000000u
/* Adding this rounds a small number to an integer, which is then the low bits of the sum. */
#define RF_ROUNDER_F32 0x1.8p23f
#define RF_ROUNDER_F64 0x1.8p52

/* Conversions of 64-bit integers, to nearest; and of floats that are in range, toward zero.
 * AVX2 has no such instructions, so there they go by 32-bit halves, which vectorises. */
#if defined(__AVX2__) && !defined(__AVX512DQ__)
RF_INLINE double rf_f64_of_halves(uint64_t x, double bias) {
    double high = rf_f64_of_bits(rf_bits_of_f64(0x1p84) | x >> 32);
    double low = rf_f64_of_bits(rf_bits_of_f64(0x1p52) | (x & 0xffffffff));
    return (high - (0x1p84 + 0x1p52 + bias)) + low;
}
RF_INLINE double rf_f64_of_u64(uint64_t x) { return rf_f64_of_halves(x, 0); }
RF_INLINE double rf_f64_of_i64(int64_t x) {
    return rf_f64_of_halves((uint64_t)x ^ RF_SIGN_BIT_F64, 0x1p63);
}
RF_INLINE uint64_t rf_u64_of_f64(double x) {
    double whole = __builtin_trunc(x), high = rf_fma(whole, 0x1p-32, RF_ROUNDER_F64);
    double low = rf_fma(high - RF_ROUNDER_F64, -0x1p32, whole) + RF_ROUNDER_F64;
    return (rf_bits_of_f64(high) << 32) + (rf_bits_of_f64(low) - rf_bits_of_f64(RF_ROUNDER_F64));
}
RF_INLINE int64_t rf_i64_of_f64(double x) { return (int64_t)rf_u64_of_f64(x); }
#else
RF_INLINE double rf_f64_of_u64(uint64_t x) { return (double)x; }
RF_INLINE double rf_f64_of_i64(int64_t x) { return (double)x; }
RF_INLINE uint64_t rf_u64_of_f64(double x) { return (uint64_t)x; }
RF_INLINE int64_t rf_i64_of_f64(double x) { return (int64_t)x; }
#endif

/* a + b is exactly the result plus *error, unless the sum overflows. */
RF_INLINE double rf_two_sum(double a, double b, double *error) {
    double sum = a + b, from_b = sum - a;
    *error = (a - (sum - from_b)) + (b - from_b);
    return sum;
}
#endif
