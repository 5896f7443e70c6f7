/* src/kernels/math/exact.h: adding to the limbs of accumulator.h without error, and rounding them.
 * An addition changes each limb by less than 2^32, so rf_limbs_carry is due before 2^31 of them.
 * With `shared`, other threads may be adding to the same words. */
#ifndef RF_KERNELS_MATH_EXACT_H
#define RF_KERNELS_MATH_EXACT_H
#include "base/dtype.h"
#include "kernels/math/accumulator.h"
#include "kernels/math/bits.h"

#define RF_LIMB_MASK ((uint64_t)0xFFFFFFFFU)

RF_INLINE uint64_t rf_word_combine(rf_combine combine, uint64_t a, uint64_t b) {
    return combine == RF_COMBINE_ADD ? a + b : RF_MAX(a, b);
}

RF_INLINE void rf_word_merge(rf_combine combine, uint64_t *word, uint64_t value, bool shared) {
    if (!value) return;
    if (!shared) {
        *word = rf_word_combine(combine, *word, value);
        return;
    }
#ifdef __CUDACC_RTC__
    if (combine == RF_COMBINE_ADD)
        atomicAdd(word, value);
    else
        atomicMax(word, value);
#else
    if (combine == RF_COMBINE_ADD) {
        __atomic_fetch_add(word, value, __ATOMIC_RELAXED);
        return;
    }
    uint64_t seen = __atomic_load_n(word, __ATOMIC_RELAXED);
    while (seen < value && !__atomic_compare_exchange_n(word, &seen, value, true, __ATOMIC_RELAXED,
                                                        __ATOMIC_RELAXED)) {
    }
#endif
}

/* Where one cell's words lie: word w is at words[w * stride], and limb p is word limb_zero + p.
 */
typedef struct {
    uint64_t *words;
    int64_t stride;
    int limb_zero;
} rf_cell;

/* A cell that has all its words, one after another. */
RF_INLINE rf_cell rf_cell_in(rf_accumulator kind, uint64_t *words) {
    rf_cell cell = {words, 1, rf_acc_first_limb(kind)};
    return cell;
}

RF_INLINE uint64_t *rf_cell_limb(rf_cell cell, int limb) {
    return cell.words + (cell.limb_zero + limb) * cell.stride;
}

/* Adds or subtracts magnitude * 2^bit, where bit 0 is the lowest of limb 0. Limbs that this
 * leaves as they are need not exist. */
RF_INLINE void rf_limbs_add(rf_cell cell, int bit, uint64_t magnitude, bool negative, bool shared) {
    int shift = bit & 31;
    uint64_t low = magnitude << shift;
    uint64_t parts[3] = {low & RF_LIMB_MASK, low >> 32, magnitude >> 1 >> (63 - shift)};
    for (int i = 0; i < 3; i++)
        if (parts[i])
            rf_word_merge(RF_COMBINE_ADD, rf_cell_limb(cell, (bit >> 5) + i),
                          negative ? 0 - parts[i] : parts[i], shared);
}

/* Adds x, or its square, to a float accumulator's cell. Infinities and NaN are counted. */
RF_COLD void rf_exact_add(rf_accumulator kind, rf_cell cell, double x, bool squared, bool shared) {
    uint64_t bits = rf_bits_of_f64(x), mantissa = bits << 12 >> 12;
    int biased = (int)(bits >> 52 & 0x7FF);
    bool negative = bits >> 63 && !squared;
    if (biased == 0x7FF) {
        int flag = mantissa ? RF_WORD_NAN : negative ? RF_WORD_MINUS_INF : RF_WORD_PLUS_INF;
        rf_word_merge(RF_COMBINE_ADD, cell.words + flag * cell.stride, 1, shared);
        return;
    }
    if (biased) mantissa |= (uint64_t)1 << 52;
    if (!mantissa) return;
    int exponent = RF_MAX(biased, 1) - 1075;
    int bit = (squared ? 2 * exponent : exponent) - rf_acc_lowest_exponent(kind);
    if (squared) {
        rf_limbs_add(cell, bit + 64, rf_mul_high(mantissa, mantissa), false, shared);
        mantissa *= mantissa;
    } else if (bit < 0) { /* only zeros lie below the accumulator's lowest bit */
        mantissa >>= -bit & 63;
        bit = 0;
    }
    rf_limbs_add(cell, bit, mantissa, negative, shared);
}

/* Leaves 32 unsigned bits in every limb but the last, which takes the sign. */
RF_INLINE void rf_limbs_carry(uint64_t *words, int count) {
    for (int p = 0; p + 1 < count; p++) {
        words[p + 1] += (uint64_t)((int64_t)words[p] >> 32);
        words[p] &= RF_LIMB_MASK;
    }
}

/* Writes the absolute value as `count` limbs of 32 bits, and returns whether it was negative. */
RF_INLINE bool rf_limbs_magnitude(const uint64_t *words, int count, uint64_t *limbs) {
    int64_t carried = 0;
    for (int p = 0; p < count; p++) carried = (carried + (int64_t)words[p]) >> 32;
    bool negative = carried < 0;
    carried = 0;
    for (int p = 0; p < count; p++) {
        carried += negative ? -(int64_t)words[p] : (int64_t)words[p];
        limbs[p] = (uint64_t)carried & RF_LIMB_MASK;
        carried >>= 32;
    }
    return negative;
}

RF_INLINE int rf_float_fraction_bits(rf_dtype t) {
    return t == RF_F16 ? 10 : t == RF_F32 ? 23 : 52;
}
RF_INLINE uint64_t rf_float_sign_bit(rf_dtype t) {
    return (uint64_t)1 << (8 * rf_dtype_size(t) - 1);
}
RF_INLINE uint64_t rf_float_infinity(rf_dtype t) {
    return rf_float_sign_bit(t) - ((uint64_t)1 << rf_float_fraction_bits(t));
}
RF_INLINE uint64_t rf_float_nan(rf_dtype t) {
    return rf_float_infinity(t) | (uint64_t)1 << (rf_float_fraction_bits(t) - 1);
}

/* The bits of the float nearest limbs * 2^exponent, ties to even. With `inexact`, the true value
 * is a little above that, and the limbs must hold at least 55 significant bits. */
RF_INLINE uint64_t rf_limbs_round(const uint64_t *limbs, int count, int exponent, bool inexact,
                                  rf_dtype dtype) {
    int top = count - 1;
    while (top >= 0 && !limbs[top]) top--;
    if (top < 0) return 0;
    uint64_t leading = limbs[top] << 32 | (top > 0 ? limbs[top - 1] : 0);
    int shift = rf_leading_zeros(leading);
    uint64_t third = (top > 1 ? limbs[top - 2] : 0) << shift;
    for (int p = 0; p < top - 2; p++) inexact |= limbs[p] != 0;
    leading = leading << shift | third >> 32 | (uint64_t)(inexact || (third & RF_LIMB_MASK));

    int fraction_bits = rf_float_fraction_bits(dtype);
    int all_ones = (int)(rf_float_infinity(dtype) >> fraction_bits);
    int biased = exponent + 32 * top + 31 - shift + all_ones / 2;
    if (biased >= all_ones) return rf_float_infinity(dtype);
    int dropped = 63 - fraction_bits + RF_MAX(1 - biased, 0);
    if (dropped > 64) return 0;
    uint64_t kept = leading >> 1 >> (dropped - 1), rest = leading << (64 - dropped);
    uint64_t half = (uint64_t)1 << 63;
    kept += (uint64_t)(rest > half || (rest == half && (kept & 1)));
    /* The leading bit of `kept` completes the exponent, and so does a carry out of the fraction. */
    return ((uint64_t)RF_MAX(biased - 1, 0) << fraction_bits) + kept;
}

/* The bits of a float sum that has met NaN or an infinity, or else 0. */
RF_INLINE uint64_t rf_exact_special(const uint64_t *words, rf_dtype dtype) {
    if (words[RF_WORD_NAN] || (words[RF_WORD_PLUS_INF] && words[RF_WORD_MINUS_INF]))
        return rf_float_nan(dtype);
    if (words[RF_WORD_MINUS_INF]) return rf_float_sign_bit(dtype) | rf_float_infinity(dtype);
    return words[RF_WORD_PLUS_INF] ? rf_float_infinity(dtype) : 0;
}

/* 2 to that power, or infinity. */
RF_INLINE double rf_limb_weight(int exponent) {
    if (exponent < -1022) return rf_f64_of_bits((uint64_t)1 << (exponent + 1074));
    return rf_f64_of_bits((uint64_t)RF_MIN(exponent + 1023, 2047) << 52);
}
#endif
