/* src/kernels/math/divisor.h: dividing many integers by one, with a multiplication in the place of
 * each division (Granlund and Montgomery, 1994). For the CPU's loops. */
#ifndef RF_KERNELS_MATH_DIVISOR_H
#define RF_KERNELS_MATH_DIVISOR_H
#include "kernels/math/bits.h"

/* The reciprocal is (2^64 + factor) / 2^(65 + shift), rounded up. */
typedef struct {
    uint64_t factor;
    int shift;
} rf_divisor;

/* For 2 or more. */
RF_INLINE rf_divisor rf_divisor_of(uint64_t d) {
    int shift = 63 - __builtin_clzll(d - 1);
    uint64_t excess = ((uint64_t)2 << shift) - d;
    return (rf_divisor){(uint64_t)(((unsigned __int128)excess << 64) / d) + 1, shift};
}

/* Rounds down. `sign` is all ones if x is negative, whose complement is divided. */
RF_INLINE uint64_t rf_quotient_64(uint64_t x, uint64_t sign, rf_divisor by) {
    uint64_t high = rf_mul_high(x ^ sign, by.factor);
    return ((high + (((x ^ sign) - high) >> 1)) >> by.shift) ^ sign;
}

/* The same where both are below 2^32, in steps that vectorise. */
RF_INLINE uint32_t rf_quotient_32(uint32_t x, uint32_t sign, rf_divisor by) {
    uint32_t factor = (uint32_t)((by.factor - 1) >> 32) + 1;
    uint32_t high = (uint32_t)((uint64_t)(x ^ sign) * factor >> 32);
    return ((high + (((x ^ sign) - high) >> 1)) >> by.shift) ^ sign;
}
#endif
