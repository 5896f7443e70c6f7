/* src/kernels/math/rolling_state.h: the exact sums of a moving window, and its statistics from
 * those. Valid as C11 and under NVRTC.
 *
 * At each row one term enters the window and one leaves it. So the window's sums are a scan of
 * those changes, whatever its length. A state of that scan is the sum's words (accumulator.h), the
 * number of terms, and for a variance the limbs of the sum of squares. What is here takes any
 * terms, and is slow. rolling_run.h is the usual way. */
#ifndef RF_KERNELS_MATH_ROLLING_STATE_H
#define RF_KERNELS_MATH_ROLLING_STATE_H
#include "kernels/math/finish.h"
#include "kernels/math/scan_run.h"

/* A batch of a rolling sum, mean, variance or standard deviation. Floats that are not finite are
 * missing. Missing integers are 0, and `changes` has the change in the count at each row. */
typedef struct {
    rf_scan_kind kind;
    const void *entering, *leaving;
    const int8_t *changes;
    double *out;
    int64_t least, ddof; /* a window of fewer than `least` terms gives NaN */
} rf_rolling;

RF_INLINE bool rf_rolling_has_floats(const rf_rolling *r) { return rf_dtype_is_float(r->kind.in); }
RF_INLINE bool rf_rolling_has_squares(const rf_rolling *r) {
    return rf_is_spread(r->kind.statistic);
}

/* The limbs of the sum of the terms (power 1) or of their squares (power 2). */
typedef struct {
    uint64_t *limbs;
    int count, exponent;
} rf_power_sum;

RF_INLINE uint64_t *rf_rolling_count(const rf_rolling *r, uint64_t *state) {
    return state + rf_acc_words(rf_scan_accumulator(r->kind));
}

RF_INLINE rf_power_sum rf_rolling_sum(const rf_rolling *r, uint64_t *state, int power) {
    rf_accumulator kind = power == 1 ? rf_scan_accumulator(r->kind) : rf_scan_squares(r->kind);
    rf_power_sum sum = {power == 1 ? state + rf_acc_first_limb(kind)
                                   : rf_rolling_count(r, state) + 1,
                        rf_acc_limbs(kind), rf_acc_lowest_exponent(kind)};
    return sum;
}

/* Adds or subtracts magnitude * 2^exponent, which is a multiple of the sum's lowest bit. */
RF_COLD void rf_power_sum_add(rf_power_sum sum, __uint128_t magnitude, int exponent,
                              bool negative) {
    rf_cell cell = {sum.limbs, 1, 0};
    int bit = exponent - sum.exponent;
    if (!magnitude) return;
    magnitude >>= RF_MAX(-bit, 0);
    rf_limbs_add(cell, RF_MAX(bit, 0), (uint64_t)magnitude, negative, false);
    rf_limbs_add(cell, RF_MAX(bit, 0) + 64, (uint64_t)(magnitude >> 64), negative, false);
}

/* Adds or removes a term, as rf_scan_term gives it. Returns whether it is a finite float. */
RF_INLINE bool rf_rolling_add_term(const rf_rolling *r, uint64_t *state, uint64_t term,
                                   bool leaves) {
    bool negative = r->kind.in != RF_U64 && term >> 63;
    uint64_t magnitude = negative ? 0 - term : term;
    int exponent = 0;
    if (rf_rolling_has_floats(r)) {
        int biased = (int)(term >> 52 & 0x7FF);
        if (biased == 0x7FF) return false;
        magnitude = term << 12 >> 12 | (uint64_t)(biased != 0) << 52;
        exponent = RF_MAX(biased, 1) - 1075;
    }
    rf_power_sum_add(rf_rolling_sum(r, state, 1), magnitude, exponent, negative != leaves);
    if (rf_rolling_has_squares(r))
        rf_power_sum_add(rf_rolling_sum(r, state, 2), (__uint128_t)magnitude * magnitude,
                         2 * exponent, leaves);
    return rf_rolling_has_floats(r);
}

/* Moves the state on by row i of the run. */
RF_INLINE void rf_rolling_advance(const rf_rolling *r, uint64_t *state, rf_run_extent run,
                                  uint32_t i) {
    uint32_t at = run.first + i * run.stride;
    int change = rf_rolling_has_floats(r) ? 0 : r->changes[at / run.stride];
    change += rf_rolling_add_term(r, state, rf_scan_term(r->kind.in, r->entering, at), false);
    change -= rf_rolling_add_term(r, state, rf_scan_term(r->kind.in, r->leaving, at), true);
    *rf_rolling_count(r, state) += (uint64_t)(int64_t)change;
}

/* The sum, normalised, in `room`. */
RF_COLD rf_big rf_power_sum_value(rf_power_sum sum, uint64_t *room) {
    rf_big x = rf_big_in(room, sum.exponent);
    for (x.high = sum.count; x.high && !sum.limbs[x.high - 1];) x.high--;
    while (x.low < x.high && !sum.limbs[x.low]) x.low++;
    for (int p = x.low; p < x.high; p++) x.limb[p] = sum.limbs[p];
    rf_big_normalise(&x);
    return x;
}

/* Room for both sums as rf_big. */
typedef struct {
    uint64_t sum[RF_BIG_ROOM(RF_MOST_SCAN_WORDS)], squares[RF_BIG_ROOM(RF_MOST_LIMBS)];
} rf_rolling_room;

/* The statistic of a window with at least `least` terms. */
RF_INLINE double rf_rolling_exactly(const rf_rolling *r, uint64_t *state, rf_rolling_room *room) {
    int64_t n = (int64_t)*rf_rolling_count(r, state);
    rf_big sum = rf_power_sum_value(rf_rolling_sum(r, state, 1), room->sum);
    if (r->kind.statistic == RF_SUM) return rf_f64_of_bits(rf_big_round(&sum, RF_F64));
    if (r->kind.statistic == RF_MEAN) return rf_f64_of_bits(rf_round_mean(&sum, n, RF_F64));
    rf_big x = rf_power_sum_value(rf_rolling_sum(r, state, 2), room->squares);
    rf_big_multiply(&x, (uint64_t)n);
    rf_big_subtract_square(&x, &sum);
    return rf_f64_of_bits(rf_round_spread(&x, r->kind.statistic, n, r->ddof, RF_F64));
}
#endif
