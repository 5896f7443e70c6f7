/* src/kernels/math/register_sum.h: a thread's own partial sum for one cell of an accumulator.
 * A thread adds to its register sum, a few words that hold nearly everything without error, and
 * only what does not fit goes on to the cell. A register sum starts as zero and takes up to 2^31
 * terms. */
#ifndef RF_KERNELS_MATH_REGISTER_SUM_H
#define RF_KERNELS_MATH_REGISTER_SUM_H
#include "kernels/math/exact.h"

/* Integers: word i sums the i-th 32 bits of the terms. Floats: each two words are a sum and the
 * sum of its rounding errors; squares have a second pair for the low halves of the products. */
typedef struct {
    uint64_t word[4];
} rf_register_sum;

RF_INLINE int rf_register_sum_words(rf_accumulator kind) {
    if (kind == RF_ACC_COUNT || kind == RF_ACC_MAX) return 1;
    return kind == RF_ACC_UNSIGNED_SQUARE || kind == RF_ACC_FLOAT64_SQUARE ? 4 : 2;
}

/* Whether x * x is exactly the sum of two finite float64. */
RF_INLINE bool rf_squares_in_two(double x) {
    return (rf_fabs(x) >= 0x1p-480 && rf_fabs(x) <= 0x1p500) || x == 0;
}

RF_INLINE void rf_register_sum_pair_add(rf_accumulator kind, uint64_t *pair, double x, rf_cell cell,
                                        bool shared) {
    double error, sum = rf_two_sum(rf_f64_of_bits(pair[0]), x, &error);
    if (error != 0) {
        double lost, errors = rf_two_sum(rf_f64_of_bits(pair[1]), error, &lost);
        if (lost != 0) {
            bool finite = lost == lost;
            rf_exact_add(kind, cell, finite ? lost : x, false, shared);
            if (!finite) return;
        }
        pair[1] = rf_bits_of_f64(errors);
    }
    pair[0] = rf_bits_of_f64(sum);
}

/* `term` is the bits of the dtype that `kind` adds. */
RF_INLINE void rf_register_sum_add(rf_accumulator kind, rf_register_sum *partial, uint64_t term,
                                   rf_cell cell, bool shared) {
    uint64_t *word = partial->word;
    double x = rf_f64_of_bits(term);
    switch (kind) {
    case RF_ACC_COUNT:
    case RF_ACC_MAX: word[0] = rf_word_combine(rf_acc_combine(kind), word[0], term); break;
    case RF_ACC_SIGNED:
    case RF_ACC_UNSIGNED:
        word[0] += term & RF_LIMB_MASK;
        word[1] += kind == RF_ACC_SIGNED ? (uint64_t)((int64_t)term >> 32) : term >> 32;
        break;
    case RF_ACC_UNSIGNED_SQUARE:
        word[0] += term * term & RF_LIMB_MASK;
        word[1] += term * term >> 32;
        word[2] += rf_mul_high(term, term) & RF_LIMB_MASK;
        word[3] += rf_mul_high(term, term) >> 32;
        break;
    case RF_ACC_FLOAT64_SQUARE:
        if (rf_squares_in_two(x)) {
            rf_register_sum_pair_add(kind, word, x * x, cell, shared);
            rf_register_sum_pair_add(kind, word + 2, rf_fma(x, x, -(x * x)), cell, shared);
        } else {
            rf_exact_add(kind, cell, x, true, shared);
        }
        break;
    default: rf_register_sum_pair_add(kind, word, x, cell, shared);
    }
}

RF_INLINE void rf_register_sum_merge(rf_accumulator kind, rf_register_sum *partial,
                                     const rf_register_sum *other, rf_cell cell, bool shared) {
    for (int i = 0; i < rf_register_sum_words(kind); i++) {
        if (rf_acc_is_float(kind))
            rf_register_sum_pair_add(kind, partial->word + (i & 2), rf_f64_of_bits(other->word[i]),
                                     cell, shared);
        else
            partial->word[i] =
                rf_word_combine(rf_acc_combine(kind), partial->word[i], other->word[i]);
    }
}

/* Moves the register sum into the cell, and leaves it zero. */
RF_INLINE void rf_register_sum_empty(rf_accumulator kind, rf_register_sum *partial, rf_cell cell,
                                     bool shared) {
    for (int i = 0; i < rf_register_sum_words(kind); i++) {
        uint64_t word = partial->word[i];
        partial->word[i] = 0;
        if (!rf_acc_is_float(kind))
            rf_word_merge(rf_acc_combine(kind), rf_cell_limb(cell, i), word, shared);
        else if (word)
            rf_exact_add(kind, cell, rf_f64_of_bits(word), false, shared);
    }
}
#endif
