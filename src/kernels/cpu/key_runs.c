#include "kernels/cpu/key_runs.h"

#include "kernels/cpu/cpu.h"
#include "kernels/cpu/tile_loops.h"

typedef uint64_t __attribute__((may_alias)) bits64;

enum { LANES = 16, SAMPLED = 64 };

RF_INLINE uint64_t term_at(rf_accumulator kind, const void *terms, int i) {
    return kind == RF_ACC_COUNT ? ((const uint8_t *)terms)[i] : ((const bits64 *)terms)[i];
}

/* Adds whole rounds of lanes, unless a pair of float64 would lose something. Returns how many. */
RF_INLINE int add_floats_in_lanes(rf_accumulator kind, rf_register_sum *partial, rf_cell cell,
                                  const bits64 *terms, int n) {
    double sums[LANES] = {0}, errors[LANES] = {0};
    uint64_t any = 0;
    n = n / LANES * LANES;
    for (int first = 0; first < n; first += LANES)
#pragma omp simd reduction(| : any)
        for (int i = 0; i < LANES; i++) {
            double error, lost;
            sums[i] = rf_two_sum(sums[i], rf_f64_of_bits(terms[first + i]), &error);
            errors[i] = rf_two_sum(errors[i], error, &lost);
            any |= rf_bits_of_f64(lost);
        }
    if (any << 1) return 0;
    for (int i = 0; i < LANES; i++) {
        rf_register_sum_pair_add(kind, partial->word, sums[i], cell, true);
        if (errors[i] != 0) rf_register_sum_pair_add(kind, partial->word, errors[i], cell, true);
    }
    return n;
}

RF_INLINE void add_run(rf_accumulator kind, rf_cell cell, const void *terms, int first, int end) {
    rf_register_sum partial = {{0}};
    if (rf_acc_is_float(kind) && end - first >= 4 * LANES)
        first +=
            add_floats_in_lanes(kind, &partial, cell, (const bits64 *)terms + first, end - first);
    for (int i = first; i < end; i++)
        rf_register_sum_add(kind, &partial, term_at(kind, terms, i), cell, true);
    rf_register_sum_empty(kind, &partial, cell, true);
}

RF_INLINE void add_runs(rf_accumulator kind, rf_cells cells, uint64_t *copy, const void *terms,
                        const int64_t *keys, const int32_t *lasts, int count) {
    for (int run = 0, first = 0; run < count; first = lasts[run++] + 1)
        if (rf_cells_hold(&cells, keys[first]))
            add_run(kind, rf_cells_at(&cells, copy, keys[first]), terms, first, lasts[run] + 1);
}

static int mark_changes(uint8_t *restrict is_last, const int64_t *keys, int first, int end) {
    int count = 0;
    for (int i = first; i < end; i++) count += is_last[i] = keys[i] != keys[i + 1];
    return count;
}

/* Each kind gets a loop of its own, in which the compiler knows it. */
#define KNOWN_KIND(known)                                                                          \
    case known: add_runs(known, *cells, copy, terms, keys, lasts, count); return true

static bool add(rf_accumulator kind, const rf_cells *cells, uint64_t *copy, const void *terms,
                const int64_t *keys, int n, int shortest) {
    uint8_t is_last[RF_TILE];
    int32_t lasts[RF_TILE + RF_SPARE_PLACES];
    if (n <= SAMPLED || kind == RF_ACC_FLOAT64_SQUARE) return false;
    int count = mark_changes(is_last, keys, 0, SAMPLED);
    if (count > SAMPLED * 3 / 4) return false;
    if ((count + mark_changes(is_last, keys, SAMPLED, n - 1)) * shortest > n) return false;
    is_last[n - 1] = true;
    count = RF_PER_ISA(rf_tile_loops_for).true_places(lasts, is_last, n);
    switch (kind) {
        KNOWN_KIND(RF_ACC_COUNT);
        KNOWN_KIND(RF_ACC_MAX);
        KNOWN_KIND(RF_ACC_SIGNED);
        KNOWN_KIND(RF_ACC_UNSIGNED);
        KNOWN_KIND(RF_ACC_UNSIGNED_SQUARE);
        KNOWN_KIND(RF_ACC_FLOAT32);
        KNOWN_KIND(RF_ACC_FLOAT32_SQUARED);
        KNOWN_KIND(RF_ACC_FLOAT64);
    default: return false;
    }
}

const rf_key_run_loops RF_PER_ISA(rf_key_run_loops_for) = {add};
