/* src/kernels/math/big.h: the little big-number arithmetic that means and variances take. */
#ifndef RF_KERNELS_MATH_BIG_H
#define RF_KERNELS_MATH_BIG_H
#include "kernels/math/exact.h"

/* Limbs below number 0: after two divisions by 64 bits, 128 bits are still left. */
enum { RF_BIG_GUARD = 8 };
#define RF_BIG_ROOM(limbs) (RF_BIG_GUARD + (limbs) + 4)

/* The sum of limb[p] * 2^(32 p + exponent) for p in [low, high); a little more in magnitude if
 * `inexact`. Limbs are signed 64-bit words until they are normalised to 32 bits and a sign. */
typedef struct {
    uint64_t *limb;
    int low, high, exponent;
    bool negative, inexact;
} rf_big;

RF_INLINE rf_big rf_big_in(uint64_t *room, int exponent) {
    rf_big zero = {room + RF_BIG_GUARD, 0, 0, exponent, false, false};
    return zero;
}

RF_INLINE void rf_big_trim_top(rf_big *x) {
    while (x->low < x->high && !x->limb[x->high - 1]) x->high--;
}

RF_INLINE void rf_big_trim(rf_big *x) {
    rf_big_trim_top(x);
    while (x->low < x->high && !x->limb[x->low]) x->low++;
    if (x->low == x->high) x->low = x->high = 0;
}

/* Adds zero limbs until it has those in [low, high). */
RF_INLINE void rf_big_cover(rf_big *x, int low, int high) {
    if (x->low == x->high) x->low = x->high = low;
    while (x->low > low) x->limb[--x->low] = 0;
    while (x->high < high) x->limb[x->high++] = 0;
}

/* Adds zero limbs below, until a number other than zero has `count`. */
RF_INLINE void rf_big_pad(rf_big *x, int count) {
    if (x->low < x->high) rf_big_cover(x, x->high - count, x->high);
}

RF_INLINE void rf_big_normalise(rf_big *x) {
    rf_big_cover(x, x->low, x->high + 2);
    x->negative = rf_limbs_magnitude(x->limb + x->low, x->high - x->low, x->limb + x->low);
    rf_big_trim(x);
}

/* From the top, so that it can be done in place. The result is not normalised. */
RF_INLINE void rf_big_multiply(rf_big *x, uint64_t factor) {
    rf_big_cover(x, x->low, x->high + 2);
    for (int p = x->high - 3; p >= x->low; p--) {
        uint64_t low = x->limb[p] * (factor & RF_LIMB_MASK), high = x->limb[p] * (factor >> 32);
        x->limb[p] = low & RF_LIMB_MASK;
        x->limb[p + 1] += (low >> 32) + (high & RF_LIMB_MASK);
        x->limb[p + 2] += high >> 32;
    }
}

/* x's exponent must be twice the root's. */
RF_INLINE void rf_big_subtract_square(rf_big *x, const rf_big *root) {
    if (root->low < root->high) rf_big_cover(x, 2 * root->low, 2 * root->high);
    for (int p = root->low; p < root->high; p++)
        for (int q = root->low; q < root->high; q++) {
            uint64_t product = root->limb[p] * root->limb[q];
            x->limb[p + q] -= product & RF_LIMB_MASK;
            x->limb[p + q + 1] -= product >> 32;
        }
    rf_big_normalise(x);
}

/* A divisor of over 32 bits goes bit by bit, which needs no integer wider than 64. */
RF_INLINE void rf_big_divide(rf_big *x, uint64_t divisor) {
    uint64_t rest = 0;
    for (int p = x->high - 1; p >= x->low; p--) {
        uint64_t limb = x->limb[p], quotient = 0;
        if (divisor >> 32) {
            for (int bit = 31; bit >= 0; bit--) {
                bool goes = rest >> 63;
                rest = rest << 1 | (limb >> bit & 1);
                goes |= rest >= divisor;
                rest -= goes ? divisor : 0;
                quotient = quotient << 1 | (uint64_t)goes;
            }
        } else {
            quotient = (rest << 32 | limb) / divisor;
            rest = (rest << 32 | limb) - quotient * divisor;
        }
        x->limb[p] = quotient;
    }
    x->inexact |= rest != 0;
    rf_big_trim_top(x);
}

/* Needs an even exponent, and five limbs or none. Finds 60 bits, as in long division. */
RF_INLINE void rf_big_take_root(rf_big *x) {
    if (x->low == x->high) return;
    int bit = 32 * x->high - ((rf_leading_zeros(x->limb[x->high - 1]) - 32) & ~1);
    uint64_t root = 0, rest = 0;
    for (int found = 0; found < 60; found++) {
        bit -= 2;
        rest = rest << 2 | (x->limb[bit >> 5] >> (bit & 31) & 3);
        root <<= 1;
        uint64_t goes = (uint64_t)(rest > 2 * root);
        rest -= (2 * root + 1) * goes;
        root |= goes;
    }
    x->inexact |= rest || x->limb[bit >> 5] & (((uint64_t)1 << (bit & 31)) - 1);
    for (int p = x->low; p < bit >> 5; p++) x->inexact |= x->limb[p] != 0;
    x->exponent = (x->exponent + bit) / 2;
    x->low = 0;
    x->high = 2;
    x->limb[0] = root & RF_LIMB_MASK;
    x->limb[1] = root >> 32;
}

/* The bits of the nearest float. */
RF_INLINE uint64_t rf_big_round(const rf_big *x, rf_dtype dtype) {
    return rf_limbs_round(x->limb + x->low, x->high - x->low, x->exponent + 32 * x->low, x->inexact,
                          dtype) |
           (x->negative ? rf_float_sign_bit(dtype) : 0);
}
#endif
