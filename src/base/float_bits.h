/* src/base/float_bits.h: floats as their bits, and the value of a float16's bits.
 * Valid as C11 and under NVRTC. */
#ifndef RF_BASE_FLOAT_BITS_H
#define RF_BASE_FLOAT_BITS_H
#include "base/prelude.h"

#ifdef __CUDACC_RTC__
RF_INLINE uint64_t rf_bits_of_f64(double x) { return (uint64_t)__double_as_longlong(x); }
RF_INLINE double rf_f64_of_bits(uint64_t bits) { return __longlong_as_double((int64_t)bits); }
RF_INLINE uint32_t rf_bits_of_f32(float x) { return __float_as_uint(x); }
RF_INLINE float rf_f32_of_bits(uint32_t bits) { return __uint_as_float(bits); }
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
#endif

enum { RF_SIGN_BIT_F16 = 0x8000, RF_INF_F16 = 0x7c00, RF_NAN_F16 = 0x7e00 };

RF_INLINE float rf_cast_f16_f32(uint16_t x) {
    uint32_t bits = x, magnitude = bits & 0x7fff;
    uint32_t rebias = magnitude >= RF_INF_F16 ? 255 - 31 : 127 - 15;
    uint32_t normal = (magnitude << 13) + (rebias << 23);
    uint32_t subnormal = rf_bits_of_f32((float)(int32_t)magnitude * 0x1p-24f);
    return rf_f32_of_bits((magnitude < 0x400 ? subnormal : normal) | (bits >> 15 << 31));
}
#endif
