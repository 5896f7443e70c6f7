/* src/kernels/math/cells.h: the cells of a reduction across rows, and adding to them by key.
 * A cell is the state of one element of the result, as accumulator.h describes it. */
#ifndef RF_KERNELS_MATH_CELLS_H
#define RF_KERNELS_MATH_CELLS_H
#include "kernels/math/register_sum.h"

/* A window on the cells: `count` of them, from number `first`. Terms for any other are skipped.
 *
 * Word w of them all lies together, at words + w * count, so that only the few limbs that ordinary
 * data touch take up cache. A cell has `flags` words (RF_FLAG_WORDS or none) and then `limbs`
 * limbs from `first_limb`, which must be all that its terms reach and one more.
 * To keep out of each other's way, threads spread over `copies` of all that.
 * After those come `register_words` more words for each cell, where threads keep register sums. For
 * a float sum, the first is a float64 that may still hold a part of the sum when the rest has been
 * flushed. */
typedef struct {
    uint64_t *words;
    int64_t first, count;
    int flags, first_limb, limbs, copies, register_words;
} rf_cells;

RF_INLINE int64_t rf_cells_copy_words(const rf_cells *cells) {
    return (cells->flags + cells->limbs) * cells->count;
}

RF_INLINE uint64_t *rf_cells_register_sums(const rf_cells *cells) {
    return cells->words + cells->copies * rf_cells_copy_words(cells);
}

RF_INLINE bool rf_cells_hold(const rf_cells *cells, int64_t key) {
    return (uint64_t)key - (uint64_t)cells->first < (uint64_t)cells->count;
}

/* `copy` is where one of the copies starts. */
RF_INLINE rf_cell rf_cells_at(const rf_cells *cells, uint64_t *copy, int64_t key) {
    rf_cell cell = {copy + (key - cells->first), cells->count, cells->flags - cells->first_limb};
    return cell;
}

/* Where a float term's lowest bit lies among the limbs. */
RF_INLINE int rf_term_bit(rf_accumulator kind, uint64_t term) {
    return (int)(term >> 52 & 0x7FF) - 1022 - rf_acc_precision(kind) - rf_acc_lowest_exponent(kind);
}

/* Adds one term to shared cells, with no register sum. The window must hold `key`. */
RF_INLINE void rf_cells_add(rf_accumulator kind, const rf_cells *cells, uint64_t *copy, int64_t key,
                            uint64_t term) {
    rf_cell cell = rf_cells_at(cells, copy, key);
    if (!rf_acc_is_float(kind)) {
        rf_register_sum partial = {{0}};
        rf_register_sum_add(kind, &partial, term, cell, true);
        rf_register_sum_empty(kind, &partial, cell, true);
        return;
    }
    int bit = rf_term_bit(kind, term), precision = rf_acc_precision(kind);
    bool squared = kind == RF_ACC_FLOAT64_SQUARE;
    if (squared || bit < 0 || (term >> 52 & 0x7FF) == 0x7FF) {
        if (term << 1) rf_exact_add(kind, cell, rf_f64_of_bits(term), squared, true);
        return;
    }
#ifdef __CUDACC_RTC__
    /* One atomic on one word, not two on two. What it rounds away follows from the old value and
     * goes to the limbs, so the total is exact in whatever order the threads come. */
    if (kind == RF_ACC_FLOAT32 && cells->register_words) {
        double x = rf_f64_of_bits(term), error;
        rf_two_sum(atomicAdd((double *)rf_cells_register_sums(cells) + (key - cells->first), x), x,
                   &error);
        if (error != 0) rf_exact_add(kind, cell, error, false, true);
        return;
    }
#endif
    rf_limbs_add(cell, bit, (term << 11 | RF_SIGN_BIT_F64) >> (64 - precision), term >> 63, true);
}

/* A thread's way into shared cells. Under skew its atomics would queue up on one cell, so a key
 * that comes twice in a row is given the register sum. Start as zero. */
typedef struct {
    rf_register_sum partial;
    int64_t held, last;
} rf_keyed_register_sum;

RF_INLINE void rf_keyed_register_sum_empty(rf_accumulator kind, rf_keyed_register_sum *f,
                                           const rf_cells *cells, uint64_t *copy) {
    if (rf_cells_hold(cells, f->held))
        rf_register_sum_empty(kind, &f->partial, rf_cells_at(cells, copy, f->held), true);
}

RF_INLINE void rf_keyed_register_sum_add(rf_accumulator kind, rf_keyed_register_sum *f,
                                         const rf_cells *cells, uint64_t *copy, int64_t key,
                                         uint64_t term) {
    if (!rf_cells_hold(cells, key)) return;
    if (key != f->held) {
        if (key != f->last) {
            f->last = key;
            rf_cells_add(kind, cells, copy, key, term);
            return;
        }
        rf_keyed_register_sum_empty(kind, f, cells, copy);
        f->held = key;
    }
    rf_register_sum_add(kind, &f->partial, term, rf_cells_at(cells, copy, key), true);
}

/* Moves word number `index` of every other copy into the first. */
RF_INLINE void rf_cells_merge_copies(rf_combine combine, const rf_cells *cells, int64_t index) {
    uint64_t merged = 0, *word = cells->words + index;
    for (int copy = 1; copy < cells->copies; copy++) {
        word += rf_cells_copy_words(cells);
        uint64_t value = *word;
        if (value) *word = 0; /* so that untouched pages stay so */
        merged = rf_word_combine(combine, merged, value);
    }
    rf_word_merge(combine, cells->words + index, merged, false);
}

/* rf_limbs_carry, for the window's cell number `index`. Limbs keep their own signs, so that a
 * negative sum does not touch all those above it. */
RF_INLINE void rf_cells_carry(const rf_cells *cells, int64_t index) {
    uint64_t *limb = cells->words + cells->flags * cells->count + index;
    for (int p = 1; p < cells->limbs; p++, limb += cells->count) {
        uint64_t carried = (uint64_t)((int64_t)*limb / ((int64_t)1 << 32));
        if (!carried) continue;
        *limb -= carried << 32;
        limb[cells->count] += carried;
    }
}
#endif
