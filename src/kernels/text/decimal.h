/* src/kernels/text/decimal.h: exact scaling by powers of two and five, which takes numbers between
 * binary and decimal. It takes a few limbs for ordinary exponents, and needs no tables. */
#ifndef RF_KERNELS_TEXT_DECIMAL_H
#define RF_KERNELS_TEXT_DECIMAL_H
#include "kernels/math/bits.h"

enum {
    /* No number that lies halfway between two float64 has as many. */
    RF_MOST_DECIMAL_DIGITS = 780,
    RF_DECIMAL_LIMBS = 92, /* for those digits, or a float64's least, and 64 bits more */
    RF_FIVES_IN_LIMB = 13,
    RF_LIMB_OF_FIVES = 1220703125,
};

/* A whole number, and whether a fraction was dropped from it. */
typedef struct {
    int count; /* the last limb is not 0 */
    bool is_inexact;
    uint32_t limbs[RF_DECIMAL_LIMBS];
} rf_decimal;

RF_INLINE void rf_decimal_set(rf_decimal *x, uint64_t value) {
    x->limbs[0] = (uint32_t)value;
    x->limbs[1] = (uint32_t)(value >> 32);
    x->count = value >> 32 ? 2 : value > 0;
    x->is_inexact = false;
}

RF_INLINE int rf_decimal_bits(const rf_decimal *x) {
    return x->count ? 32 * x->count + 32 - rf_leading_zeros(x->limbs[x->count - 1]) : 0;
}

RF_INLINE void rf_decimal_multiply_add(rf_decimal *x, uint32_t factor, uint32_t term) {
    uint64_t carry = term;
    for (int i = 0; i < x->count; i++, carry >>= 32)
        x->limbs[i] = (uint32_t)(carry += (uint64_t)x->limbs[i] * factor);
    if (carry) x->limbs[x->count++] = (uint32_t)carry;
}

RF_INLINE uint32_t rf_power_of_five(int exponent) {
    uint32_t power = 1;
    while (exponent-- > 0) power *= 5;
    return power;
}

RF_INLINE uint64_t rf_decimal_limb(const rf_decimal *x, int i) {
    return i < x->count ? x->limbs[i] : 0;
}

/* floor(x * 2^twos * 5^fives), which must be below 2^64. It spoils x, but for `is_inexact`. */
RF_COLD uint64_t rf_decimal_scale(rf_decimal *x, int twos, int fives) {
    /* So that every division is by the same constant. */
    int divisions = (int)rf_ceil_div(RF_MAX(-fives, 0), RF_FIVES_IN_LIMB);
    for (fives += divisions * RF_FIVES_IN_LIMB; fives > 0; fives -= RF_FIVES_IN_LIMB)
        rf_decimal_multiply_add(
            x, fives < RF_FIVES_IN_LIMB ? rf_power_of_five(fives) : (uint32_t)RF_LIMB_OF_FIVES, 0);
    if (twos > 0 && x->count) {
        rf_decimal_multiply_add(x, 1U << twos % 32, 0);
        x->count += twos / 32;
        for (int i = x->count - 1; i >= 0; i--)
            x->limbs[i] = i < twos / 32 ? 0 : x->limbs[i - twos / 32];
    }
    while (divisions--) {
        uint64_t rest = 0;
        for (int i = x->count - 1; i >= 0; i--) {
            rest = rest << 32 | x->limbs[i];
            x->limbs[i] = (uint32_t)(rest / RF_LIMB_OF_FIVES);
            rest %= RF_LIMB_OF_FIVES;
        }
        x->count -= x->count && !x->limbs[x->count - 1];
        x->is_inexact |= rest != 0;
    }
    int first = RF_MAX(-twos, 0) / 32, shift = RF_MAX(-twos, 0) % 32;
    for (int i = 0; i < RF_MIN(first, x->count); i++) x->is_inexact |= x->limbs[i] != 0;
    uint64_t low = rf_decimal_limb(x, first);
    x->is_inexact |= (low & ((1U << shift) - 1)) != 0;
    return low >> shift | (rf_decimal_limb(x, first + 1) | rf_decimal_limb(x, first + 2) << 32)
                              << (32 - shift);
}
#endif
