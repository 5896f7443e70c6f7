#include "kernels/cpu/sum_loops.h"

typedef uint64_t __attribute__((may_alias)) bits64;

static bool add_floats(uint64_t *restrict sums, const double *restrict x, double *restrict rest,
                       int n) {
    uint64_t any = 0;
    for (int i = 0; i < n; i++) {
        double old = rf_f64_of_bits(sums[i]), term = x[i], error,
               sum = rf_two_sum(old, term, &error);
        /* As a choice, this would become a masked store, which is slow on some processors. */
        sums[i] ^= (sums[i] ^ rf_bits_of_f64(sum)) & (0 - (uint64_t)(error == error));
        rest[i] = error == error ? error : term;
        any |= rf_bits_of_f64(error);
    }
    return any << 1;
}

static bool split_squares(double *restrict high, double *restrict low, const double *restrict x,
                          int n) {
    int64_t extreme = 0;
    for (int i = 0; i < n; i++) {
        double size = rf_fabs(x[i]);
        double tame = ((size >= 0x1p-480) & (size <= 0x1p500)) ? size : 0;
        high[i] = tame * tame;
        low[i] = rf_fma(tame, tame, -high[i]);
        extreme |= tame != size;
    }
    return extreme;
}

RF_INLINE uint64_t term_at(rf_accumulator kind, const void *terms, int i) {
    return kind == RF_ACC_COUNT ? ((const uint8_t *)terms)[i] : ((const bits64 *)terms)[i];
}

RF_INLINE void add_each_integer(rf_accumulator kind, uint64_t *restrict words, int64_t stride,
                                const void *terms, int n) {
#pragma omp simd
    for (int i = 0; i < n; i++) {
        uint64_t term = term_at(kind, terms, i);
        if (rf_register_sum_words(kind) == 1) {
            words[i] = rf_word_combine(rf_acc_combine(kind), words[i], term);
            continue;
        }
        uint64_t low = kind == RF_ACC_UNSIGNED_SQUARE ? term * term : term;
        words[i] += low & RF_LIMB_MASK;
        words[stride + i] += kind == RF_ACC_SIGNED ? (uint64_t)((int64_t)low >> 32) : low >> 32;
        if (kind != RF_ACC_UNSIGNED_SQUARE) continue;
        words[2 * stride + i] += rf_mul_high(term, term) & RF_LIMB_MASK;
        words[3 * stride + i] += rf_mul_high(term, term) >> 32;
    }
}

/* Each kind gets a loop of its own, in which the compiler knows it. */
#define KNOWN_KIND(known, call, ...)                                                               \
    case known:                                                                                    \
        call(known, __VA_ARGS__);                                                                  \
        break
#define INTEGER_KINDS(...)                                                                         \
    KNOWN_KIND(RF_ACC_COUNT, __VA_ARGS__);                                                         \
    KNOWN_KIND(RF_ACC_MAX, __VA_ARGS__);                                                           \
    KNOWN_KIND(RF_ACC_SIGNED, __VA_ARGS__);                                                        \
    KNOWN_KIND(RF_ACC_UNSIGNED, __VA_ARGS__);                                                      \
    KNOWN_KIND(RF_ACC_UNSIGNED_SQUARE, __VA_ARGS__)

static void add_integers(rf_accumulator kind, uint64_t *words, int64_t stride, const void *terms,
                         int n) {
    switch (kind) {
        INTEGER_KINDS(add_each_integer, words, stride, terms, n);
    default: break;
    }
}

/* Takes the line from the other cores too, or an atomic addition would wait for that. Compilers
 * leave this instruction out at these levels, though every processor of them accepts it. */
RF_INLINE void prefetch_to_write(const uint64_t *word) {
#ifdef __AVX2__
    __asm__("prefetchw (%0)" : : "r"(word));
#else
    __builtin_prefetch(word, 1);
#endif
}

RF_INLINE void prefetch_cell(rf_accumulator kind, const rf_cells *cells, uint64_t *copy,
                             int64_t key, uint64_t term) {
    int limb = rf_acc_is_float(kind) ? rf_term_bit(kind, term) >> 5 : 0;
    limb = RF_MIN(RF_MAX(limb, cells->first_limb), cells->first_limb + cells->limbs - 1);
    uint64_t *word = rf_cell_limb(rf_cells_at(cells, copy, key), limb);
    if (kind == RF_ACC_MAX)
        __builtin_prefetch(word);
    else
        prefetch_to_write(word);
    bool is_long = rf_acc_is_float(kind) || kind == RF_ACC_UNSIGNED_SQUARE || term >> 32;
    if (cells->limbs > 1 && is_long) prefetch_to_write(word + cells->count);
    if (kind == RF_ACC_FLOAT64 && limb + 2 < cells->first_limb + cells->limbs)
        prefetch_to_write(word + 2 * cells->count);
}

enum { AHEAD = 32, CACHED_CELLS = 32 << 10 };

/* Adds x to a sum and its sum of errors, which lie `stride` apart, into `next`. Returns what is
 * lost. */
RF_INLINE double add_to_pair(const uint64_t *pair, int64_t stride, double x, double *next) {
    double error, lost;
    next[0] = rf_two_sum(rf_f64_of_bits(pair[0]), x, &error);
    next[1] = rf_two_sum(rf_f64_of_bits(pair[stride]), error, &lost);
    return lost;
}

/* How many words of a register sum an ordinary term touches. A sum of float32 seldom rounds, while
 * one of float64 does so too often for a branch. */
RF_INLINE int usual_words(rf_accumulator kind) {
    return kind == RF_ACC_FLOAT64 || kind == RF_ACC_FLOAT64_SQUARE ? rf_register_sum_words(kind)
                                                                   : 1;
}

/* Adds a term if it is such a one, and else changes nothing. */
RF_INLINE bool add_usual_term(rf_accumulator kind, uint64_t *words, int64_t stride, uint64_t term) {
    if (kind == RF_ACC_MAX) {
        *words = RF_MAX(*words, term);
        return true;
    }
    if (!rf_acc_is_float(
            kind)) { /* a limb has a sign, so a small negative term stays in the first */
        bool is_square = kind == RF_ACC_UNSIGNED_SQUARE;
        if ((kind == RF_ACC_SIGNED ? term + (1U << 31) : term) >> (is_square ? 16 : 32))
            return false;
        *words += is_square ? term * term : term;
        return true;
    }
    double x = rf_f64_of_bits(term), next[4] = {0}, lost;
    if (usual_words(kind) == 1) {
        next[0] = rf_two_sum(rf_f64_of_bits(*words), x, &lost);
    } else if (kind == RF_ACC_FLOAT64) {
        lost = add_to_pair(words, stride, x, next);
    } else {
        if (!rf_squares_in_two(x)) return false;
        lost = rf_fabs(add_to_pair(words, stride, x * x, next)) +
               rf_fabs(add_to_pair(words + 2 * stride, stride, rf_fma(x, x, -(x * x)), next + 2));
    }
    if (lost != 0) return false;
#pragma GCC unroll 4
    for (int w = 0; w < usual_words(kind); w++) words[w * stride] = rf_bits_of_f64(next[w]);
    return true;
}

RF_INLINE void add_any_term(rf_accumulator kind, const rf_cells *cells, uint64_t *copy,
                            uint64_t *words, int64_t key, uint64_t term) {
    rf_register_sum partial = {{0}};
    for (int w = 0; w < rf_register_sum_words(kind); w++) partial.word[w] = words[w * cells->count];
    rf_register_sum_add(kind, &partial, term, rf_cells_at(cells, copy, key), true);
    for (int w = 0; w < rf_register_sum_words(kind); w++) words[w * cells->count] = partial.word[w];
}

RF_INLINE void prefetch_register_sum(rf_accumulator kind, const rf_cells *cells,
                                     uint64_t *register_sums, int64_t key) {
    if (!rf_cells_hold(cells, key)) return;
    char *first = (char *)register_sums + (key - cells->first) * (kind == RF_ACC_COUNT ? 1 : 8);
#pragma GCC unroll 4
    for (int w = 0; w < usual_words(kind); w++) __builtin_prefetch(first + 8 * cells->count * w, 1);
}

RF_INLINE void add_to_register_sums(rf_accumulator kind, rf_cells cells, uint64_t *copy,
                                    uint64_t *register_sums, const void *terms, const int64_t *keys,
                                    int n, bool prefetches) {
    for (int i = 0; prefetches && i < RF_MIN(n, AHEAD); i++)
        prefetch_register_sum(kind, &cells, register_sums, keys[i]);
    for (int i = 0; i < n; i++) {
        if (prefetches && i + AHEAD < n)
            prefetch_register_sum(kind, &cells, register_sums, keys[i + AHEAD]);
        if (!rf_cells_hold(&cells, keys[i])) continue;
        uint64_t term = term_at(kind, terms, i);
        int64_t place = keys[i] - cells.first;
        if (kind == RF_ACC_COUNT) {
            uint8_t *count = (uint8_t *)register_sums + place;
            if (__builtin_expect(__builtin_add_overflow(*count, (uint8_t)term, count), false))
                rf_cells_add(kind, &cells, copy, keys[i], 1 << 8);
        } else if (__builtin_expect(!add_usual_term(kind, register_sums + place, cells.count, term),
                                    false)) {
            add_any_term(kind, &cells, copy, register_sums + place, keys[i], term);
        }
    }
}

RF_INLINE void add_to_shared_cells(rf_accumulator kind, rf_cells cells, uint64_t *copy,
                                   const void *terms, const int64_t *keys, int n) {
    int fetched = cells.count > CACHED_CELLS ? n - AHEAD : 0;
    rf_keyed_register_sum partial = {0};
    for (int i = 0; i < n; i++) {
        if (i < fetched && rf_cells_hold(&cells, keys[i + AHEAD]))
            prefetch_cell(kind, &cells, copy, keys[i + AHEAD], term_at(kind, terms, i + AHEAD));
        rf_keyed_register_sum_add(kind, &partial, &cells, copy, keys[i], term_at(kind, terms, i));
    }
    rf_keyed_register_sum_empty(kind, &partial, &cells, copy);
}

RF_INLINE void add_each_by_key(rf_accumulator kind, rf_cells cells, uint64_t *copy,
                               uint64_t *register_sums, const void *terms, const int64_t *keys,
                               int n) {
    if (!register_sums)
        add_to_shared_cells(kind, cells, copy, terms, keys, n);
    else if (cells.count > CACHED_CELLS)
        add_to_register_sums(kind, cells, copy, register_sums, terms, keys, n, true);
    else
        add_to_register_sums(kind, cells, copy, register_sums, terms, keys, n, false);
}

static bool are_consecutive(const int64_t *keys, int n) {
    if ((uint64_t)keys[n - 1] - (uint64_t)keys[0] != (uint64_t)n - 1) return false;
    uint64_t differences = 0;
    for (int i = 0; i < n; i++)
        differences |= ((uint64_t)keys[i] - (uint64_t)i) ^ (uint64_t)keys[0];
    return !differences;
}

/* These add terms to consecutive register sums if that is exact for all, and else change nothing.
 */

static bool add_floats_exactly(uint64_t *restrict sums, const double *restrict x, int n) {
    uint64_t any = 0;
    for (int i = 0; i < n; i++) {
        double error;
        rf_two_sum(rf_f64_of_bits(sums[i]), x[i], &error);
        any |= rf_bits_of_f64(error);
    }
    if (any << 1) return false;
    for (int i = 0; i < n; i++) sums[i] = rf_bits_of_f64(rf_f64_of_bits(sums[i]) + x[i]);
    return true;
}

static bool add_counts_exactly(uint8_t *restrict counts, const uint8_t *restrict x, int n) {
    uint8_t most = 0;
    for (int i = 0; i < n; i++) most = counts[i] > most ? counts[i] : most;
    if (most == UINT8_MAX) return false;
    for (int i = 0; i < n; i++) counts[i] += x[i];
    return true;
}

/* A part of a row whose axes are kept goes to cells that lie side by side. */
static bool add_to_neighbours(rf_accumulator kind, const rf_cells *cells, uint64_t *register_sums,
                              const void *terms, const int64_t *keys, int n) {
    if (!n || !register_sums || !are_consecutive(keys, n) || !rf_cells_hold(cells, keys[0]) ||
        !rf_cells_hold(cells, keys[n - 1]) || kind == RF_ACC_FLOAT64_SQUARE)
        return false;
    int64_t first = keys[0] - cells->first;
    if (kind == RF_ACC_COUNT) return add_counts_exactly((uint8_t *)register_sums + first, terms, n);
    if (rf_acc_is_float(kind)) return add_floats_exactly(register_sums + first, terms, n);
    add_integers(kind, register_sums + first, cells->count, terms, n);
    return true;
}

static void add_by_key(rf_accumulator kind, const rf_cells *cells, uint64_t *copy,
                       uint64_t *register_sums, const void *terms, const int64_t *keys, int n) {
    if (add_to_neighbours(kind, cells, register_sums, terms, keys, n)) return;
    switch (kind) {
        INTEGER_KINDS(add_each_by_key, *cells, copy, register_sums, terms, keys, n);
        KNOWN_KIND(RF_ACC_FLOAT32, add_each_by_key, *cells, copy, register_sums, terms, keys, n);
        KNOWN_KIND(RF_ACC_FLOAT32_SQUARED, add_each_by_key, *cells, copy, register_sums, terms,
                   keys, n);
        KNOWN_KIND(RF_ACC_FLOAT64, add_each_by_key, *cells, copy, register_sums, terms, keys, n);
        KNOWN_KIND(RF_ACC_FLOAT64_SQUARE, add_each_by_key, *cells, copy, register_sums, terms, keys,
                   n);
    }
}

const rf_sum_loops RF_PER_ISA(rf_sum_loops_for) = {
    .add_integers = add_integers,
    .add_floats = add_floats,
    .split_squares = split_squares,
    .add_by_key = add_by_key,
};
