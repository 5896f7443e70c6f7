/* src/kernels/math/rolling_grid.h: a run of a moving window in fixed point. Valid as C11 and under
 * NVRTC.
 *
 * Each run has a grid, as fine as its largest term and its first window allow. On it a term is two
 * integers, high * 2^width + low, which leave room for the run's sums. So those are plain integer
 * additions with no carries. A grid has about 100 bits, and holds ordinary data exactly. */
#ifndef RF_KERNELS_MATH_ROLLING_GRID_H
#define RF_KERNELS_MATH_ROLLING_GRID_H
#include "kernels/math/rolling_state.h"

enum {
    RF_LONGEST_ROLLING_RUN = 1024,
    RF_RUN_TERM_BITS = 11, /* twice that many terms */
    RF_WIDEST_HALF = 50,   /* RF_ROUNDER_F64 converts such an integer */
    RF_FINEST_UNIT = -960, /* so that all factors are normal */
    RF_NO_TOP = -4096,
};

/* Rows go through each stage this many at a time, which lets a CPU vectorise. */
#ifdef __CUDACC_RTC__
enum { RF_ROLLING_BLOCK = 1 };
#else
enum { RF_ROLLING_BLOCK = 128 };
#endif

typedef struct {
    int unit, width; /* its points are the multiples of 2^unit */
    double held;     /* floats of at least this magnitude are all on it */
    bool is_exact;   /* so are the run's terms */
    bool fits;       /* if not, it is of no use */
} rf_grid;

/* On a grid, sum[p] and squares[p] count units of 2^(p * width). All are two's complement. */
typedef struct {
    uint64_t count, sum[2];
    __uint128_t squares[3];
} rf_grid_sums;

/* A block's terms. `present` is their part in the count. */
typedef struct {
    int64_t high[RF_ROLLING_BLOCK], low[RF_ROLLING_BLOCK], present[RF_ROLLING_BLOCK];
} rf_grid_terms;

RF_INLINE int rf_bit_length(uint64_t x) { return x ? 64 - rf_leading_zeros(x) : 0; }

RF_INLINE rf_run_extent rf_run_block(rf_run_extent run, uint32_t from) {
    rf_run_extent block = {run.first + from * run.stride, run.stride,
                           RF_MIN(run.count - from, (uint32_t)RF_ROLLING_BLOCK), 0};
    return block;
}

/* As rf_scan_term gives them. */
RF_INLINE void rf_load_terms(rf_dtype dtype, const void *column, rf_run_extent block,
                             uint64_t *terms) {
    const float *narrow = (const float *)column + block.first;
    const uint64_t *wide = (const uint64_t *)column + block.first;
    if (dtype == RF_F32)
        for (uint64_t i = 0; i < block.count; i++)
            terms[i] = rf_bits_of_f64((double)narrow[i * block.stride]);
    else
        for (uint64_t i = 0; i < block.count; i++) terms[i] = wide[i * block.stride];
}

/* The bits of the largest magnitude, and of the smallest above 0, less one. */
typedef struct {
    uint64_t largest, smallest;
} rf_magnitudes;

RF_INLINE void rf_magnitudes_add(rf_magnitudes *m, rf_dtype dtype, const void *column,
                                 rf_run_extent block) {
    uint64_t terms[RF_ROLLING_BLOCK], largest = m->largest, smallest = m->smallest;
    rf_load_terms(dtype, column, block, terms);
    if (rf_dtype_is_float(dtype)) {
        for (uint32_t i = 0; i < block.count; i++) {
            uint64_t size = terms[i] & ~RF_SIGN_BIT_F64;
            size &= 0 - (uint64_t)(size < rf_bits_of_f64(RF_INF_F64));
            largest = RF_MAX(largest, size);
            smallest = RF_MIN(smallest, size - 1);
        }
    } else {
        for (uint32_t i = 0; i < block.count; i++)
            largest |= dtype == RF_I64 && terms[i] >> 63 ? 0 - terms[i] : terms[i];
    }
    m->largest = largest;
    m->smallest = smallest;
}

/* The first window has `count` terms. The magnitude of their sum, or for a variance that of the
 * root of the sum of their squares, is below 2^start_top. */
RF_INLINE rf_grid rf_grid_for(const rf_rolling *r, rf_run_extent run, uint64_t count,
                              int start_top) {
    rf_magnitudes m = {0, ~(uint64_t)0};
    for (uint32_t from = 0; from < run.count; from += RF_ROLLING_BLOCK) {
        rf_magnitudes_add(&m, r->kind.in, r->entering, rf_run_block(run, from));
        rf_magnitudes_add(&m, r->kind.in, r->leaving, rf_run_block(run, from));
    }
    bool has_floats = rf_rolling_has_floats(r);
    int top = has_floats ? (int)(m.largest >> 52) - 1022 : rf_bit_length(m.largest);
    int count_bits = rf_bit_length(count + run.count);
    rf_grid grid = {0, RF_WIDEST_HALF, 0, true, true};
    if (rf_rolling_has_squares(r)) { /* count * squares[p] stays below 2^125 */
        grid.width = RF_MIN((int)RF_WIDEST_HALF, (124 - count_bits - RF_RUN_TERM_BITS) / 2);
        grid.unit = RF_MAX(top, start_top - RF_RUN_TERM_BITS / 2) - 2 * grid.width;
    } else { /* the high half of a sum stays below 2^52 */
        grid.unit = RF_MAX(top + RF_RUN_TERM_BITS, start_top) + 1 - 52 - grid.width;
    }
    rf_accumulator accumulator = rf_scan_accumulator(r->kind);
    int lowest = rf_acc_lowest_exponent(accumulator);
    grid.unit = RF_MAX(grid.unit, RF_MAX(lowest, (int)RF_FINEST_UNIT));
    grid.fits = count_bits < RF_WIDEST_HALF && (has_floats || !grid.unit);
    if (!has_floats || grid.unit == lowest) return grid;
    grid.held = rf_limb_weight(grid.unit + rf_acc_precision(accumulator) - 1);
    grid.is_exact = m.smallest >= rf_bits_of_f64(grid.held) - 1;
    return grid;
}

/* Floats go to the nearest point, but those of a magnitude below `least` go to 0. */
RF_INLINE void rf_grid_split(const rf_rolling *r, const rf_grid *grid, bool leaves,
                             rf_run_extent block, double least, rf_grid_terms *to) {
    uint64_t terms[RF_ROLLING_BLOCK];
    const int width = grid->width & 63;
    rf_load_terms(r->kind.in, leaves ? r->leaving : r->entering, block, terms);
    if (!rf_rolling_has_floats(r)) {
        const int8_t *changes = r->changes + block.first / block.stride;
        const bool is_signed = r->kind.in == RF_I64;
        for (uint32_t i = 0; i < block.count; i++) {
            to->high[i] = is_signed ? (int64_t)terms[i] >> width : (int64_t)(terms[i] >> width);
            to->low[i] = (int64_t)(terms[i] & (((uint64_t)1 << width) - 1));
            to->present[i] = leaves ? 0 : changes[i];
        }
        return;
    }
    const double to_high = rf_limb_weight(-grid->unit - width), to_low = rf_limb_weight(width);
    const uint64_t zero = rf_bits_of_f64(RF_ROUNDER_F64);
    for (uint32_t i = 0; i < block.count; i++) {
        double x = rf_f64_of_bits(terms[i]);
        bool is_finite = rf_fabs(x) < RF_INF_F64;
        x = (is_finite & (rf_fabs(x) >= least) ? x : 0) * to_high;
        double high = x + RF_ROUNDER_F64;
        double low = (x - (high - RF_ROUNDER_F64)) * to_low + RF_ROUNDER_F64;
        to->high[i] = (int64_t)(rf_bits_of_f64(high) - zero);
        to->low[i] = (int64_t)(rf_bits_of_f64(low) - zero);
        to->present[i] = is_finite;
    }
}

RF_INLINE __uint128_t rf_wide_product(int64_t a, int64_t b) {
    return (__uint128_t)((__int128_t)a * b);
}

/* Row i. The difference of two squares is the product of their roots' difference and sum. */
RF_INLINE void rf_grid_advance(rf_grid_sums *s, const rf_grid_terms *in, const rf_grid_terms *out,
                               uint32_t i, bool has_squares) {
    int64_t high = in->high[i] - out->high[i], low = in->low[i] - out->low[i];
    s->count += (uint64_t)(in->present[i] - out->present[i]);
    s->sum[0] += (uint64_t)low;
    s->sum[1] += (uint64_t)high;
    if (!has_squares) return;
    int64_t highs = in->high[i] + out->high[i], lows = in->low[i] + out->low[i];
    s->squares[0] += rf_wide_product(low, lows);
    s->squares[1] += rf_wide_product(low, highs) + rf_wide_product(high, lows);
    s->squares[2] += rf_wide_product(high, highs);
}

/* The least e such that the magnitude of a normalised number is below 2^e. */
RF_INLINE int rf_big_top(const rf_big *x) {
    if (x->low == x->high) return RF_NO_TOP;
    return x->exponent + 32 * (x->high - 1) + rf_bit_length(x->limb[x->high - 1]);
}

/* The lowest `count` bits, up to 127, of floor(|x| / 2^exponent). */
RF_COLD __uint128_t rf_big_bits(const rf_big *x, int exponent, int count) {
    __uint128_t bits = 0;
    for (int p = x->low; p < x->high; p++) {
        int shift = x->exponent + 32 * p - exponent;
        if (shift > -32 && shift < count)
            bits |= shift < 0 ? x->limb[p] >> -shift : (__uint128_t)x->limb[p] << shift;
    }
    return bits & (((__uint128_t)1 << count) - 1);
}

RF_INLINE bool rf_big_is_multiple(const rf_big *x, int exponent) {
    if (x->low == x->high) return true;
    uint64_t lowest = x->limb[x->low] & (0 - x->limb[x->low]);
    return x->exponent + 32 * x->low + rf_bit_length(lowest) > exponent;
}

/* The grid for a run that starts from `state`, and that state on it. */
RF_INLINE rf_grid rf_grid_start(const rf_rolling *r, rf_run_extent run, uint64_t *state,
                                rf_rolling_room *room, rf_grid_sums *s) {
    rf_big sum = rf_power_sum_value(rf_rolling_sum(r, state, 1), room->sum);
    rf_big squares = rf_rolling_has_squares(r)
                         ? rf_power_sum_value(rf_rolling_sum(r, state, 2), room->squares)
                         : rf_big_in(room->squares, 0);
    int top = rf_rolling_has_squares(r) ? (rf_big_top(&squares) + 1) >> 1 : rf_big_top(&sum);
    s->count = *rf_rolling_count(r, state);
    rf_grid grid = rf_grid_for(r, run, s->count, top);
    grid.is_exact &=
        rf_big_is_multiple(&sum, grid.unit) && rf_big_is_multiple(&squares, 2 * grid.unit);
    for (int p = 0; p < 2; p++) {
        uint64_t part =
            (uint64_t)rf_big_bits(&sum, grid.unit + p * grid.width, p ? 63 : grid.width);
        s->sum[p] = sum.negative ? 0 - part : part;
    }
    for (int p = 0; p < 3; p++)
        s->squares[p] =
            rf_big_bits(&squares, 2 * grid.unit + p * grid.width, p == 2 ? 127 : grid.width);
    return grid;
}

RF_INLINE void rf_power_sum_add_signed(rf_power_sum sum, __int128_t value, int exponent) {
    rf_power_sum_add(sum, (__uint128_t)(value < 0 ? -value : value), exponent, value < 0);
}

RF_INLINE void rf_grid_add_to_state(const rf_rolling *r, const rf_grid *grid, const rf_grid_sums *s,
                                    uint64_t *state) {
    *rf_rolling_count(r, state) += s->count;
    for (int p = 0; p < 2; p++)
        rf_power_sum_add_signed(rf_rolling_sum(r, state, 1), (int64_t)s->sum[p],
                                grid->unit + p * grid->width);
    for (int p = 0; rf_rolling_has_squares(r) && p < 3; p++)
        rf_power_sum_add_signed(rf_rolling_sum(r, state, 2), (__int128_t)s->squares[p],
                                2 * grid->unit + p * grid->width);
}
#endif
