/* src/kernels/math/bits.h: the primitives that C and CUDA spell differently. */
#ifndef RF_KERNELS_MATH_BITS_H
#define RF_KERNELS_MATH_BITS_H
#include "base/prelude.h"

#ifdef __CUDACC_RTC__
RF_INLINE uint64_t rf_bits_of_f64(double x) { return (uint64_t)__double_as_longlong(x); }
RF_INLINE double rf_f64_of_bits(uint64_t bits) { return __longlong_as_double((int64_t)bits); }
RF_INLINE uint32_t rf_bits_of_f32(float x) { return __float_as_uint(x); }
RF_INLINE float rf_f32_of_bits(uint32_t bits) { return __uint_as_float(bits); }
RF_INLINE double rf_fma(double a, double b, double c) { return fma(a, b, c); }
RF_INLINE double rf_fabs(double x) { return fabs(x); }
RF_INLINE int rf_leading_zeros(uint64_t nonzero) { return __clzll((int64_t)nonzero); }
RF_INLINE uint64_t rf_mul_high(uint64_t a, uint64_t b) { return __umul64hi(a, b); }
#else
typedef union {
    double number;
    uint64_t bits;
} rf_pun64;
typedef union {
    float number;
    uint32_t bits;
} rf_pun32;
RF_INLINE uint64_t rf_bits_of_f64(double x) { return (rf_pun64){.number = x}.bits; }
RF_INLINE double rf_f64_of_bits(uint64_t bits) { return (rf_pun64){.bits = bits}.number; }
RF_INLINE uint32_t rf_bits_of_f32(float x) { return (rf_pun32){.number = x}.bits; }
RF_INLINE float rf_f32_of_bits(uint32_t bits) { return (rf_pun32){.bits = bits}.number; }
RF_INLINE double rf_fma(double a, double b, double c) { return __builtin_fma(a, b, c); }
RF_INLINE double rf_fabs(double x) { return __builtin_fabs(x); }
RF_INLINE int rf_leading_zeros(uint64_t nonzero) { return __builtin_clzll(nonzero); }
RF_INLINE uint64_t rf_mul_high(uint64_t a, uint64_t b) {
    return (uint64_t)((__uint128_t)a * b >> 64);
}
#endif

/* a + b is exactly the result plus *error, unless the sum overflows. */
RF_INLINE double rf_two_sum(double a, double b, double *error) {
    double sum = a + b, from_b = sum - a;
    *error = (a - (sum - from_b)) + (b - from_b);
    return sum;
}
#endif
