/* src/kernels/math/finish.h: the cells of a reduction as its results, each rounded once. */
#ifndef RF_KERNELS_MATH_FINISH_H
#define RF_KERNELS_MATH_FINISH_H
#include "kernels/math/big.h"
#include "kernels/math/cells.h"

/* Result i comes from cell `first` + i of the windows, whose copies are merged. */
typedef struct {
    rf_statistic statistic;
    rf_dtype dtype;
    rf_accumulator sums_kind, squares_kind;
    rf_cells sums, squares;
    const uint64_t *counts; /* of terms, by cell; if NULL, each has `terms` */
    int64_t terms, ddof;
    /* A sum's further term, of a 64-bit dtype or float32: initials[i], or else `initial`'s bits. */
    rf_dtype initial_dtype;
    const void *initials;
    uint64_t initial;
    int64_t first, count;
    void *results;
    uint64_t *overflowed; /* set if an integer sum does not fit its dtype */
} rf_finishing;

RF_INLINE void rf_finish_store(const rf_finishing *f, int64_t i, uint64_t bits) {
    switch (rf_dtype_size(f->dtype)) {
    case 1: ((uint8_t *)f->results)[i] = (uint8_t)bits; break;
    case 2: ((uint16_t *)f->results)[i] = (uint16_t)bits; break;
    case 4: ((uint32_t *)f->results)[i] = (uint32_t)bits; break;
    default: ((uint64_t *)f->results)[i] = bits;
    }
}

/* The room below x's limbs holds the flags. */
RF_INLINE void rf_finish_add(rf_accumulator kind, uint64_t term, uint64_t *flags, rf_big *x) {
    if (!term) return;
    rf_cell cell = {flags, 1, (int)(x->limb - flags)};
    if (rf_acc_is_float(kind)) {
        int limb = RF_MAX((int)(term >> 52 & 0x7FF) - 1075 - rf_acc_lowest_exponent(kind), 0) >> 5;
        rf_big_cover(x, limb, limb + 3);
        rf_exact_add(kind, cell, rf_f64_of_bits(term), false, false);
        return;
    }
    rf_register_sum partial = {{0}};
    rf_big_cover(x, 0, 2);
    rf_register_sum_add(kind, &partial, term, cell, false);
    rf_register_sum_empty(kind, &partial, cell, false);
}

/* Leaves the cell's flags in `flags`, and its limbs, not yet normalised, in `x`. */
RF_INLINE void rf_finish_load(rf_accumulator kind, const rf_cells *cells, int64_t index,
                              uint64_t *flags, rf_big *x) {
    const uint64_t *word = cells->words + index;
    for (int w = 0; w < RF_FLAG_WORDS; w++) flags[w] = cells->flags ? word[w * cells->count] : 0;
    word += cells->flags * cells->count;
    x->low = cells->first_limb;
    x->high = x->low + cells->limbs;
    for (int p = x->low; p < x->high; p++, word += cells->count) x->limb[p] = *word;
    rf_big_trim(x);
    if (cells->register_words) rf_finish_add(kind, rf_cells_register_sums(cells)[index], flags, x);
}

/* As a term of the sums' kind. */
RF_INLINE uint64_t rf_finish_initial(const rf_finishing *f, int64_t i) {
    if (f->initial_dtype != RF_F32)
        return f->initials ? ((const uint64_t *)f->initials)[i] : f->initial;
    return rf_bits_of_f64(
        rf_f32_of_bits(f->initials ? ((const uint32_t *)f->initials)[i] : (uint32_t)f->initial));
}

RF_INLINE uint64_t rf_finish_integer(const rf_finishing *f, rf_big *x) {
    bool beyond = x->high > 2;
    rf_big_cover(x, 0, 2);
    uint64_t magnitude = x->limb[1] << 32 | x->limb[0];
    uint64_t most = ~(uint64_t)0 >> (64 - 8 * rf_dtype_size(f->dtype));
    if (rf_dtype_is_signed(f->dtype))
        most = most / 2 + x->negative;
    else if (x->negative)
        most = 0;
    if (beyond || magnitude > most) rf_word_merge(RF_COMBINE_MAX, f->overflowed, 1, true);
    return x->negative ? 0 - magnitude : magnitude;
}

RF_INLINE int64_t rf_finish_terms(const rf_finishing *f, int64_t i) {
    return f->counts ? (int64_t)f->counts[f->first + i] : f->terms;
}

/* A cell's sum as *high + *low, unless two float64 cannot hold it. */
RF_INLINE bool rf_finish_load_pair(const rf_finishing *f, int64_t i, double *high, double *low) {
    const rf_cells *cells = &f->sums;
    const uint64_t *word = cells->words + f->first + i;
    uint64_t held = cells->register_words ? rf_cells_register_sums(cells)[f->first + i] : 0;
    *high = rf_two_sum(rf_f64_of_bits(held), rf_f64_of_bits(rf_finish_initial(f, i)), low);
    for (int w = 0; w < cells->flags + cells->limbs; w++, word += cells->count) {
        if (!*word) continue;
        if (w < cells->flags || (*word + ((uint64_t)1 << 53)) >> 54) return false;
        int limb = w - cells->flags + cells->first_limb;
        double weight = rf_limb_weight(32 * limb + rf_acc_lowest_exponent(f->sums_kind)), error,
               lost;
        *high = rf_two_sum(*high, (double)(int64_t)*word * weight, &error);
        *low = rf_two_sum(*low, error, &lost);
        if (lost != 0) return false;
    }
    *high = rf_two_sum(*high, *low, low);
    return true;
}

/* Most of many cells have a short sum, which needs no big integer. Returns whether this one does.
 */
RF_INLINE bool rf_finish_short_sum(const rf_finishing *f, int64_t i, uint64_t *result) {
    double error, value;
    if (!rf_acc_is_float(f->sums_kind) || f->dtype == RF_F16 ||
        !rf_finish_load_pair(f, i, &value, &error) || (f->statistic == RF_MEAN && error != 0))
        return false;
    if (f->statistic == RF_MEAN) {
        double sum = value, terms = (double)rf_finish_terms(f, i);
        value = sum / terms;
        error = terms < 0x1p53 ? rf_fma(-value, terms, sum) : RF_NAN_F64;
    }
    if (error != error) return false;
    *result = rf_bits_of_f64(value);
    if (f->dtype == RF_F64) return true;
    if (error != 0 && !(*result & 1)) /* rounds to odd, so that narrowing rounds once */
        *result += (*result ^ rf_bits_of_f64(error)) >> 63 ? ~(uint64_t)0 : 1;
    *result = rf_bits_of_f32((float)rf_f64_of_bits(*result));
    return true;
}

/* Likewise, most integer sums are far from any limit, and float64 holds them exactly. */
RF_INLINE bool rf_finish_small_integer(const rf_finishing *f, int64_t i, uint64_t *result) {
    const rf_cells *cells = &f->sums;
    if (rf_acc_is_float(f->sums_kind) || rf_dtype_size(f->dtype) < 8 || rf_finish_initial(f, i))
        return false;
    const uint64_t *limbs = cells->words + f->first + i;
    uint64_t high = cells->limbs > 1 ? limbs[cells->count] : 0;
    uint64_t beyond = (limbs[0] + ((uint64_t)1 << 51)) >> 52 | (high + (1 << 19)) >> 20;
    for (int p = 2; p < cells->limbs; p++) beyond |= limbs[p * cells->count];
    int64_t sum = (int64_t)(limbs[0] + (high << 32));
    int64_t terms = f->statistic == RF_MEAN ? rf_finish_terms(f, i) : 1;
    if (beyond || !terms || terms >> 53 || (sum < 0 && f->dtype == RF_U64)) return false;
    *result = f->dtype == RF_F64 ? rf_bits_of_f64((double)sum / (double)terms) : (uint64_t)sum;
    return true;
}

/* These two use up x, which is normalised: the sum of n terms, or n * sum(x^2) - sum(x)^2 with n
 * above ddof. */
RF_INLINE uint64_t rf_round_mean(rf_big *x, int64_t n, rf_dtype dtype) {
    rf_big_pad(x, 5);
    rf_big_divide(x, (uint64_t)n);
    return rf_big_round(x, dtype);
}
RF_INLINE uint64_t rf_round_spread(rf_big *x, rf_statistic what, int64_t n, int64_t ddof,
                                   rf_dtype dtype) {
    rf_big_pad(x, RF_BIG_GUARD + 1);
    rf_big_divide(x, (uint64_t)n);
    rf_big_divide(x, (uint64_t)n - (uint64_t)ddof);
    if (what == RF_STD) rf_big_take_root(x);
    return rf_big_round(x, dtype);
}

/* Any statistic but RF_VAR and RF_STD. An extreme is its key. */
RF_INLINE uint64_t rf_finish_total(const rf_finishing *f, int64_t i) {
    if (f->sums_kind == RF_ACC_MAX) return f->sums.words[f->first + i];
    uint64_t result, room[RF_BIG_ROOM(RF_MOST_SCAN_WORDS)];
    if (rf_finish_short_sum(f, i, &result) || rf_finish_small_integer(f, i, &result)) return result;
#ifdef __clang_analyzer__ /* which does not follow rf_big_cover as it clears limbs */
    __builtin_memset(room, 0, sizeof room);
#endif
    rf_big x = rf_big_in(room, rf_acc_lowest_exponent(f->sums_kind));
    rf_finish_load(f->sums_kind, &f->sums, f->first + i, room, &x);
    rf_finish_add(f->sums_kind, rf_finish_initial(f, i), room, &x);
    bool is_mean = f->statistic == RF_MEAN;
    if (is_mean && !rf_finish_terms(f, i)) return rf_float_nan(f->dtype);
    if (room[RF_WORD_NAN] | room[RF_WORD_PLUS_INF] | room[RF_WORD_MINUS_INF])
        return rf_exact_special(room, f->dtype);
    rf_big_normalise(&x);
    if (!rf_dtype_is_float(f->dtype)) return rf_finish_integer(f, &x);
    return is_mean ? rf_round_mean(&x, rf_finish_terms(f, i), f->dtype)
                   : rf_big_round(&x, f->dtype);
}

/* (n * sum(x^2) - sum(x)^2) / (n * (n - ddof)), or its root. */
RF_INLINE uint64_t rf_finish_spread(const rf_finishing *f, int64_t i) {
    uint64_t sum_room[RF_BIG_ROOM(RF_MOST_SCAN_WORDS)], room[RF_BIG_ROOM(RF_MOST_LIMBS)];
    rf_big sum = rf_big_in(sum_room, 0),
           x = rf_big_in(room, rf_acc_lowest_exponent(f->squares_kind));
    int64_t n = rf_finish_terms(f, i);
    rf_finish_load(f->sums_kind, &f->sums, f->first + i, sum_room, &sum);
    if (!n || rf_exact_special(sum_room, f->dtype)) return rf_float_nan(f->dtype);
    rf_finish_load(f->squares_kind, &f->squares, f->first + i, room, &x);
    rf_big_normalise(&sum);
    rf_big_normalise(&x);
    rf_big_multiply(&x, (uint64_t)n);
    rf_big_subtract_square(&x, &sum);
    if (f->ddof >= n) /* NumPy divides by zero here */
        return x.low < x.high ? rf_float_infinity(f->dtype) : rf_float_nan(f->dtype);
    return rf_round_spread(&x, f->statistic, n, f->ddof, f->dtype);
}
#endif
