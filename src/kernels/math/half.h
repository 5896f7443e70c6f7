/* src/kernels/math/half.h: conversions between float16, held as its bits, and the wider floats.
 * Widening to float32 is in base/float_bits.h. Narrowing rounds once, to nearest with ties to even.
 */
#ifndef RF_KERNELS_MATH_HALF_H
#define RF_KERNELS_MATH_HALF_H
#include "base/dtype.h"
#include "kernels/math/bits.h"

RF_INLINE double rf_cast_f16_f64(rf_f16 x) { return rf_cast_f16_f32(x); }

/* Both narrowings add a power of two whose ulp is the float16 ulp of x. The addition rounds, and
 * leaves the significand in the low bits, from where a carry runs on into the exponent. */
RF_INLINE rf_f16 rf_cast_f32_f16(float x) {
    float magnitude = rf_fabsf(x) < 0x1p16f ? rf_fabsf(x) : 0x1p16f;
    uint32_t exponent = RF_MAX(rf_bits_of_f32(magnitude) >> 23, 127 - 14);
    uint32_t rounder = (exponent + 13) << 23;
    uint32_t significand = rf_bits_of_f32(magnitude + rf_f32_of_bits(rounder)) - rounder;
    uint32_t bits = x != x ? (uint32_t)RF_NAN_F16 : ((exponent - (127 - 14)) << 10) + significand;
    return (rf_f16)(bits | (rf_bits_of_f32(x) >> 31 << 15));
}

RF_INLINE rf_f16 rf_cast_f64_f16(double x) {
    double magnitude = rf_fabs(x) < 0x1p16 ? rf_fabs(x) : 0x1p16;
    uint64_t exponent = rf_bits_of_f64(RF_MAX(magnitude, 0x1p-14)) >> 52;
    uint64_t rounder = (exponent + 42) << 52;
    uint64_t significand = rf_bits_of_f64(magnitude + rf_f64_of_bits(rounder)) - rounder;
    uint64_t bits = x != x ? (uint64_t)RF_NAN_F16 : ((exponent - (1023 - 14)) << 10) + significand;
    return (rf_f16)(bits | (rf_bits_of_f64(x) >> 63 << 15));
}
#endif
