/* src/kernels/math/scan_run.h: scans along axis 0, cut into runs that one thread does alone.
 *
 * A run is some consecutive rows of one column. A scan takes each run's exact total, scans those
 * states, and then goes through each run again from the state before it. Floats go through with a
 * two-term estimate and a bound on its error; where the bound leaves a rounding in doubt, the run
 * is redone in limbs. Either way every element is the exact sum, rounded once.
 *
 * With resets, a state is the total since the last one, and a further word says if there was any.
 * Such a state hides all that came before it. */
#ifndef RF_KERNELS_MATH_SCAN_RUN_H
#define RF_KERNELS_MATH_SCAN_RUN_H
#include "kernels/math/elementwise.h"
#include "kernels/math/fault.h"
#include "kernels/math/register_sum.h"

/* Floats are read as float32 or float64. Integers are summed modulo 2^64, which is right up to the
 * first sum that leaves `out`; that one is a fault. */
typedef struct {
    rf_dtype in, out;
    rf_combine combine;
    bool exclusive, resets;
    bool rolls;             /* it is of a moving window: see rolling_state.h */
    rf_statistic statistic; /* of that window */
} rf_scan_kind;

/* Elements first, first + stride, ...: `count` of them. */
typedef struct {
    uint32_t first, stride, count;
    const uint8_t *resets; /* a flag for each, if the scan has them */
} rf_run_extent;

/* An exclusive sum that overflows is a fault only if the next row shows it, which a reset prevents.
 * That row may be in another run, so these states hold integer sums in full. */
RF_INLINE bool rf_scan_faults_late(rf_scan_kind kind) { return kind.exclusive && kind.resets; }

RF_INLINE rf_accumulator rf_scan_accumulator(rf_scan_kind kind) {
    if (rf_dtype_is_float(kind.in)) return kind.in == RF_F32 ? RF_ACC_FLOAT32 : RF_ACC_FLOAT64;
    if (kind.rolls) return RF_ACC_SIGNED;
    if (rf_scan_faults_late(kind))
        return rf_dtype_is_signed(kind.out) ? RF_ACC_SIGNED : RF_ACC_UNSIGNED;
    return kind.combine == RF_COMBINE_MAX ? RF_ACC_MAX : RF_ACC_COUNT;
}
RF_INLINE rf_accumulator rf_scan_squares(rf_scan_kind kind) {
    if (!rf_dtype_is_float(kind.in)) return RF_ACC_UNSIGNED_SQUARE;
    return kind.in == RF_F32 ? RF_ACC_FLOAT32_SQUARED : RF_ACC_FLOAT64_SQUARE;
}
/* These come last in a state. */
RF_INLINE int rf_scan_square_limbs(rf_scan_kind kind) {
    return rf_is_spread(kind.statistic) ? rf_acc_limbs(rf_scan_squares(kind)) : 0;
}
RF_INLINE int rf_scan_words(rf_scan_kind kind) {
    return rf_acc_words(rf_scan_accumulator(kind)) + kind.resets + kind.rolls +
           rf_scan_square_limbs(kind);
}

RF_INLINE bool rf_state_has_reset(rf_scan_kind kind, const uint64_t *state) {
    return kind.resets && state[rf_scan_words(kind) - 1];
}
RF_INLINE bool rf_run_resets_at(rf_scan_kind kind, rf_run_extent run, uint32_t i) {
    return kind.resets && run.resets[i];
}
/* One word of two consecutive states, taken together. */
RF_INLINE uint64_t rf_scan_combine(rf_combine combine, uint64_t earlier, uint64_t later,
                                   bool later_has_reset) {
    return later_has_reset ? later : rf_word_combine(combine, earlier, later);
}

/* An integer widened to 64 bits, or the bits of a float widened to float64. */
RF_INLINE uint64_t rf_scan_term(rf_dtype dtype, const void *column, uint32_t at) {
    switch (dtype) {
    case RF_BOOL:
    case RF_U8: return ((const uint8_t *)column)[at];
    case RF_U16: return ((const uint16_t *)column)[at];
    case RF_U32: return ((const uint32_t *)column)[at];
    case RF_I8: return (uint64_t)(int64_t)((const int8_t *)column)[at];
    case RF_I16: return (uint64_t)(int64_t)((const int16_t *)column)[at];
    case RF_I32: return (uint64_t)(int64_t)((const int32_t *)column)[at];
    case RF_F32: return rf_bits_of_f64((double)((const float *)column)[at]);
    case RF_F64: return rf_bits_of_f64(((const double *)column)[at]);
    default: return ((const uint64_t *)column)[at];
    }
}

RF_INLINE void rf_scan_put(rf_dtype dtype, void *column, uint32_t at, uint64_t bits) {
    switch (rf_dtype_size(dtype)) {
    case 1: ((uint8_t *)column)[at] = (uint8_t)bits; break;
    case 2: ((uint16_t *)column)[at] = (uint16_t)bits; break;
    case 4: ((uint32_t *)column)[at] = (uint32_t)bits; break;
    default: ((uint64_t *)column)[at] = bits;
    }
}

RF_INLINE void rf_scan_run_total(rf_scan_kind kind, const void *in, rf_run_extent run,
                                 uint64_t *state) {
    rf_accumulator accumulator = rf_scan_accumulator(kind);
    for (int w = 0; w < rf_acc_words(accumulator); w++) state[w] = 0;
    uint32_t from = 0;
    if (kind.resets) {
        for (from = run.count - 1; from && !run.resets[from];) from--;
        state[rf_scan_words(kind) - 1] = run.resets[from] != 0;
    }
    rf_register_sum partial = {{0}};
    for (uint32_t i = from; i < run.count; i++)
        rf_register_sum_add(accumulator, &partial,
                            rf_scan_term(kind.in, in, run.first + i * run.stride),
                            rf_cell_in(accumulator, state), false);
    rf_register_sum_empty(accumulator, &partial, rf_cell_in(accumulator, state), false);
}

/* One round, for one column: `start` becomes the state before this rank's batch, and `carry` the
 * state after the last rank's. Rank r's total is at totals + r * stride. */
RF_INLINE void rf_scan_advance(rf_scan_kind kind, uint64_t *carry, uint64_t *start,
                               const uint64_t *totals, int64_t stride, int rank, int ranks) {
    rf_accumulator accumulator = rf_scan_accumulator(kind);
    for (int r = 0; r < ranks; r++, totals += stride) {
        bool has_reset = rf_state_has_reset(kind, totals);
        for (int w = 0; w < rf_scan_words(kind); w++) {
            if (r == rank) start[w] = carry[w];
            carry[w] = rf_scan_combine(kind.combine, carry[w], totals[w], has_reset);
        }
        rf_limbs_carry(carry + rf_acc_first_limb(accumulator), rf_acc_limbs(accumulator));
        rf_limbs_carry(carry + rf_scan_words(kind) - rf_scan_square_limbs(kind),
                       rf_scan_square_limbs(kind));
    }
}

/* Whether after = before + term left `dtype`, given that `before` was inside it. */
RF_INLINE bool rf_sum_overflows(rf_dtype dtype, uint64_t before, uint64_t term, uint64_t after) {
    if (dtype == RF_I64) return (int64_t)((before ^ after) & (term ^ after)) < 0;
    if (dtype == RF_U64) return after < before;
    int bits = 8 * rf_dtype_size(dtype);
    return (after + (rf_dtype_is_signed(dtype) ? (uint64_t)1 << (bits - 1) : 0)) >> (bits & 63) !=
           0;
}

/* Leaves the low 64 bits of a sum in the first of its four limbs. */
RF_INLINE bool rf_limbs_overflow(rf_dtype dtype, uint64_t *limbs) {
    rf_limbs_carry(limbs, 4);
    uint64_t low = limbs[0] |= limbs[1] << 32, high = limbs[2] | limbs[3] << 32;
    return high != (rf_dtype_is_signed(dtype) ? 0 - (low >> 63) : 0) ||
           rf_sum_overflows(dtype, 0, low, low);
}

RF_INLINE void rf_scan_integers(rf_scan_kind kind, const void *in, void *out, rf_run_extent run,
                                uint64_t *state, uint64_t *fault) {
    bool overflowed = rf_scan_faults_late(kind) && rf_limbs_overflow(kind.out, state);
    uint64_t before = state[0];
    for (uint32_t i = 0, at = run.first; i < run.count; i++, at += run.stride) {
        bool resets = rf_run_resets_at(kind, run, i);
        before = resets ? 0 : before;
        uint64_t term = rf_scan_term(kind.in, in, at);
        uint64_t after = rf_word_combine(kind.combine, before, term);
        bool overflows =
            kind.combine == RF_COMBINE_ADD && rf_sum_overflows(kind.out, before, term, after);
        if (rf_scan_faults_late(kind) ? overflowed && !resets : overflows)
            rf_fault_note(fault, at, 0);
        rf_scan_put(kind.out, out, at, kind.exclusive ? before : after);
        before = after;
        overflowed = overflows;
    }
}

/* The sum is within about `error` of high + low, and equal to it while `error` is 0. */
typedef struct {
    double high, low, error;
} rf_estimate;

RF_INLINE void rf_estimate_add(rf_estimate *sum, double x) {
    double spilled, lost;
    sum->high = rf_two_sum(sum->high, x, &spilled);
    sum->low = rf_two_sum(sum->low, spilled, &lost);
    sum->error += rf_fabs(lost);
}

RF_INLINE void rf_estimate_merge(rf_estimate *sum, const rf_estimate *other) {
    double lost;
    rf_estimate_add(sum, other->high);
    sum->low = rf_two_sum(sum->low, other->low, &lost);
    sum->error += rf_fabs(lost) + other->error;
}

/* The bits of a + b rounded once. Rounding to odd first makes the second rounding harmless. */
RF_INLINE uint64_t rf_round_sum_of_two(double a, double b, rf_dtype dtype) {
    double rest, sum = rf_two_sum(a, b, &rest);
    uint64_t bits = rf_bits_of_f64(sum);
    if (dtype == RF_F64) return bits;
    if (rest != 0) bits = (bits - ((bits ^ rf_bits_of_f64(rest)) >> 63)) | 1;
    return dtype == RF_F32 ? rf_bits_of_f32((float)rf_f64_of_bits(bits))
                           : rf_cast_f64_f16(rf_f64_of_bits(bits));
}

/* False where the error could change the rounding. */
RF_INLINE bool rf_estimate_round(const rf_estimate *sum, rf_dtype dtype, uint64_t *bits) {
    if (!(rf_fabs(sum->high) + rf_fabs(sum->low) + sum->error < 0x1p1022)) return false;
    if (sum->error == 0) {
        *bits = rf_round_sum_of_two(sum->high, sum->low, dtype);
        return true;
    }
    /* The margin also covers the roundings in `error` itself and in rest +- margin. */
    double rest, nearest = rf_two_sum(sum->high, sum->low, &rest);
    double margin = 2 * sum->error + 0x1p-51 * rf_fabs(rest);
    *bits = rf_round_sum_of_two(nearest, rest - margin, dtype);
    return *bits == rf_round_sum_of_two(nearest, rest + margin, dtype);
}

RF_INLINE rf_estimate rf_estimate_of(rf_accumulator accumulator, const uint64_t *state) {
    uint64_t limbs[RF_MOST_SCAN_WORDS];
    bool negative = rf_limbs_magnitude(state + RF_FLAG_WORDS, rf_acc_limbs(accumulator), limbs);
    rf_estimate sum = {0, 0, 0};
    for (int p = rf_acc_limbs(accumulator) - 1; p >= 0; p--) {
        if (!limbs[p]) continue;
        double part =
            (double)limbs[p] * rf_limb_weight(32 * p + rf_acc_lowest_exponent(accumulator));
        rf_estimate_add(&sum, negative ? -part : part);
    }
    return sum;
}

/* From element `i`, the run's first or a reset, up to the next reset. Returns where it stopped. */
RF_COLD uint32_t rf_scan_floats_in_limbs(rf_scan_kind kind, const void *in, void *out,
                                         rf_run_extent run, uint32_t i, uint64_t *state) {
    rf_accumulator accumulator = rf_scan_accumulator(kind);
    int limb_count = rf_acc_limbs(accumulator);
    for (int w = 0; rf_run_resets_at(kind, run, i) && w < rf_acc_words(accumulator); w++)
        state[w] = 0;
    do {
        uint32_t at = run.first + i * run.stride;
        double x = rf_f64_of_bits(rf_scan_term(kind.in, in, at));
        if (!kind.exclusive)
            rf_exact_add(accumulator, rf_cell_in(accumulator, state), x, false, false);
        uint64_t bits = rf_exact_special(state, kind.out);
        if (!bits) {
            uint64_t limbs[RF_MOST_SCAN_WORDS];
            if (rf_limbs_magnitude(state + RF_FLAG_WORDS, limb_count, limbs))
                bits = rf_float_sign_bit(kind.out);
            bits |= rf_limbs_round(limbs, limb_count, rf_acc_lowest_exponent(accumulator), false,
                                   kind.out);
        }
        rf_scan_put(kind.out, out, at, bits);
        if (kind.exclusive)
            rf_exact_add(accumulator, rf_cell_in(accumulator, state), x, false, false);
    } while (++i < run.count && !rf_run_resets_at(kind, run, i));
    return i;
}

RF_INLINE void rf_scan_floats(rf_scan_kind kind, const void *in, void *out, rf_run_extent run,
                              uint64_t *state) {
    rf_estimate sum = rf_estimate_of(rf_scan_accumulator(kind), state);
    bool certain = rf_run_resets_at(kind, run, 0) || !rf_exact_special(state, kind.out);
    for (uint32_t i = 0, segment = 0;; certain = true) {
        for (uint32_t at = run.first + i * run.stride; certain && i < run.count;
             i++, at += run.stride) {
            if (rf_run_resets_at(kind, run, i)) {
                sum.high = sum.low = sum.error = 0;
                segment = i;
            }
            double x = rf_f64_of_bits(rf_scan_term(kind.in, in, at));
            uint64_t bits = 0;
            if (!kind.exclusive) rf_estimate_add(&sum, x);
            certain = rf_estimate_round(&sum, kind.out, &bits);
            rf_scan_put(kind.out, out, at, bits);
            if (kind.exclusive) rf_estimate_add(&sum, x);
        }
        if (certain) return;
        i = rf_scan_floats_in_limbs(kind, in, out, run, segment, state);
        if (!kind.resets) return;
    }
}

/* `state` holds the total of the batch's earlier runs, and is used up. */
RF_INLINE void rf_scan_run(rf_scan_kind kind, const void *in, void *out, rf_run_extent run,
                           const uint64_t *start, uint64_t *state, uint64_t *fault) {
    bool has_reset = rf_state_has_reset(kind, state);
    for (int w = 0; w < rf_scan_words(kind); w++)
        state[w] = rf_scan_combine(kind.combine, start[w], state[w], has_reset);
    if (rf_dtype_is_float(kind.in))
        rf_scan_floats(kind, in, out, run, state);
    else
        rf_scan_integers(kind, in, out, run, state, fault);
}
#endif
