/* src/kernels/math/rolling_run.h: the runs of a rolling sum, mean, variance or standard deviation,
 * which take the place of those of scan_run.h. Valid as C11 and under NVRTC.
 *
 * A run goes through its rows on a grid, and divides in pairs of float64. Where an error of either
 * leaves a rounding in doubt, that row is done again with big numbers. So every result is the
 * exact one, rounded once. A run has at most RF_LONGEST_ROLLING_RUN rows. */
#ifndef RF_KERNELS_MATH_ROLLING_RUN_H
#define RF_KERNELS_MATH_ROLLING_RUN_H
#include "kernels/math/pair.h"
#include "kernels/math/rolling_grid.h"

/* Stands for a result that is in doubt. */
#define RF_DOUBT_BITS 0x7ff8000000000001u
enum { RF_PIECE_BITS = 42, RF_SPREAD_PIECES = 5 };

/* A block's windows. Each has its count, and the pieces of a number, from the lowest: the two
 * halves of its sum, or those of count * squares - sum^2, of which two have the grid's width. */
typedef struct {
    int64_t count[RF_ROLLING_BLOCK], piece[RF_SPREAD_PIECES][RF_ROLLING_BLOCK];
    int64_t high[RF_ROLLING_BLOCK]; /* for a variance: the high half of the sum */
} rf_windows;

RF_INLINE void rf_rolling_total(const rf_rolling *r, rf_run_extent run, uint64_t *state) {
    for (int w = 0; w < rf_scan_words(r->kind); w++) state[w] = 0;
    rf_grid grid = rf_grid_for(r, run, 0, RF_NO_TOP);
    rf_grid_sums s = {0, {0, 0}, {0, 0, 0}};
    for (uint32_t from = 0; from < run.count; from += RF_ROLLING_BLOCK) {
        rf_run_extent block = rf_run_block(run, from);
        rf_grid_terms in, out;
        rf_grid_split(r, &grid, false, block, grid.held, &in);
        rf_grid_split(r, &grid, true, block, grid.held, &out);
        if (rf_rolling_has_squares(r))
            for (uint32_t i = 0; i < block.count; i++) rf_grid_advance(&s, &in, &out, i, true);
        else
            for (uint32_t i = 0; i < block.count; i++) rf_grid_advance(&s, &in, &out, i, false);
    }
    rf_grid_add_to_state(r, &grid, &s, state);
    for (uint32_t i = 0; !grid.is_exact && i < 2 * run.count; i++) {
        uint64_t term = rf_scan_term(r->kind.in, i & 1 ? r->leaving : r->entering,
                                     run.first + i / 2 * run.stride);
        if (rf_fabs(rf_f64_of_bits(term)) < grid.held) rf_rolling_add_term(r, state, term, i & 1);
    }
}

RF_INLINE void rf_windows_put_sum(rf_windows *to, uint32_t i, const rf_grid_sums *s) {
    to->count[i] = (int64_t)s->count;
    to->piece[0][i] = (int64_t)s->sum[0];
    to->piece[1][i] = (int64_t)s->sum[1];
}

RF_INLINE void rf_windows_put_spread(rf_windows *to, uint32_t i, const rf_grid_sums *s, int width) {
    const uint64_t half = ((uint64_t)1 << width) - 1, piece = ((uint64_t)1 << RF_PIECE_BITS) - 1;
    const int64_t low = (int64_t)s->sum[0], high = (int64_t)s->sum[1];
    __int128_t part = (__int128_t)(s->count * s->squares[0] - rf_wide_product(low, low));
    to->piece[0][i] = (int64_t)((uint64_t)part & half);
    part =
        (part >> width) + (__int128_t)(s->count * s->squares[1] - rf_wide_product(2 * low, high));
    to->piece[1][i] = (int64_t)((uint64_t)part & half);
    part = (part >> width) + (__int128_t)(s->count * s->squares[2] - rf_wide_product(high, high));
    to->piece[2][i] = (int64_t)((uint64_t)part & piece);
    to->piece[3][i] = (int64_t)((uint64_t)(part >> RF_PIECE_BITS) & piece);
    to->high[i] = high + (low >> width);
    to->piece[4][i] = (int64_t)(part >> 2 * RF_PIECE_BITS);
    to->count[i] = (int64_t)s->count;
}

RF_INLINE int rf_piece_exponent(int piece, int width) {
    return RF_MIN(piece, 2) * width + RF_MAX(piece - 2, 0) * RF_PIECE_BITS;
}

/* The bits of a result that is within `margin` of x * scale * second_scale, or RF_DOUBT_BITS. The
 * scales are powers of two, so only a subnormal would be rounded twice. */
RF_INLINE uint64_t rf_round_within(rf_pair x, double margin, double scale, double second_scale) {
    double above = x.high + (x.low + margin), below = x.high + (x.low - margin);
    double result = above * scale * second_scale;
    bool is_sure = (above == below) & ((above == 0) | (rf_fabs(result) > 0x1p-1022));
    return is_sure ? rf_bits_of_f64(result) : RF_DOUBT_BITS;
}

/* On an exact grid the remainder of a mean is exact, and its quotient so precise that even a tie
 * shows. Otherwise each term, and the start, is off by up to a unit. */
RF_INLINE void rf_round_sums(const rf_rolling *r, const rf_grid *grid, const rf_windows *w,
                             uint32_t count, uint64_t *results) {
    const int width = grid->width & 63;
    const double scale = rf_limb_weight(grid->unit), of_high = rf_limb_weight(width);
    const double error = grid->is_exact ? 0 : 4 << RF_RUN_TERM_BITS;
    const bool is_mean = r->kind.statistic == RF_MEAN;
    for (uint32_t i = 0; i < count; i++) {
        int64_t high = w->piece[1][i] + (w->piece[0][i] >> width);
        int64_t low = w->piece[0][i] & (((int64_t)1 << width) - 1);
        rf_pair sum = rf_pair_ordered_sum(rf_f64_of_i64(high) * of_high, rf_f64_of_i64(low));
        double n = is_mean ? rf_f64_of_i64(w->count[i]) : 1, mean = sum.high / n;
        double rest = rf_fma(-mean, n, sum.high) + sum.low;
        results[i] = rf_round_within(rf_pair_of(mean, rest / n), error / n, scale, 1);
    }
}

/* The pieces do not overlap, so nothing cancels. Each step keeps about 102 bits.
 * Only terms below 2^52 units are off the grid. So in a run the sum is off by less than 2^11, and
 * the sum of squares by less than 2^64. The margin is twice what that can do. */
RF_INLINE rf_pair rf_variance_of(const rf_rolling *r, const rf_grid *grid, const rf_windows *w,
                                 uint32_t i, double *margin) {
    rf_pair x = rf_pair_of(0, 0);
    for (int p = RF_SPREAD_PIECES - 1; p >= 0; p--) {
        double weight = rf_f64_of_bits((uint64_t)(1023 + rf_piece_exponent(p, grid->width)) << 52);
        rf_pair sum = rf_pair_ordered_sum(x.high, rf_f64_of_i64(w->piece[p][i]) * weight);
        x = rf_pair_of(sum.high, sum.low + x.low);
    }
    double n = rf_f64_of_i64(w->count[i]);
    rf_pair divisor = rf_pair_scale(rf_pair_of(n - (double)r->ddof, 0), n);
    x = rf_pair_div(x, divisor);
    double sum = (rf_fabs(rf_f64_of_i64(w->high[i])) + 1) * rf_limb_weight(grid->width & 63);
    double error = grid->is_exact ? 0 : n * 0x1p65 + sum * 0x1p13;
    *margin = 0x1p-96 * rf_fabs(x.high) + error * (1 / divisor.high);
    return x;
}

RF_INLINE void rf_round_spreads(const rf_rolling *r, const rf_grid *grid, const rf_windows *w,
                                uint32_t count, uint64_t *results) {
    const double scale = rf_limb_weight(grid->unit);
    if (r->kind.statistic == RF_VAR) {
        for (uint32_t i = 0; i < count; i++) {
            double margin;
            rf_pair variance = rf_variance_of(r, grid, w, i, &margin);
            results[i] = rf_round_within(variance, margin, scale, scale);
        }
        return;
    }
    for (uint32_t i = 0; i < count; i++) {
        double margin;
        rf_pair variance = rf_variance_of(r, grid, w, i, &margin);
        double root = RF_IEEE(sqrt)(variance.high), slope = margin == 0 ? 0 : 0.5 / root;
        double rest = (rf_fma(-root, root, variance.high) + variance.low) * slope;
        results[i] = rf_round_within(rf_pair_of(root, rest), 4 * margin * slope, scale, 1);
    }
}

/* Window i on an exact grid, where a tie is the usual cause of doubt. */
RF_COLD uint64_t rf_round_spread_exactly(rf_statistic what, int64_t ddof, const rf_grid *grid,
                                         const int64_t *pieces, int64_t count, uint64_t *room) {
    enum { LIMBS = 9 };
    rf_big x = rf_big_in(room, 2 * grid->unit);
    rf_big_cover(&x, 0, LIMBS);
    rf_power_sum sum = {x.limb, LIMBS, 0};
    for (int p = 0; p < RF_SPREAD_PIECES; p++)
        rf_power_sum_add(sum, (uint64_t)pieces[p], rf_piece_exponent(p, grid->width), false);
    rf_big_normalise(&x);
    return rf_round_spread(&x, what, count, ddof, RF_F64);
}

/* Stores a block's results, and returns whether any is still in doubt. */
RF_INLINE bool rf_windows_finish(const rf_rolling *r, const rf_grid *grid, const rf_windows *w,
                                 rf_run_extent block, rf_rolling_room *room) {
    uint64_t results[RF_ROLLING_BLOCK], doubts = 0;
    if (rf_rolling_has_squares(r))
        rf_round_spreads(r, grid, w, block.count, results);
    else
        rf_round_sums(r, grid, w, block.count, results);
    for (uint32_t i = 0; i < block.count; i++) {
        uint64_t result = grid->fits ? results[i] : RF_DOUBT_BITS;
        results[i] = w->count[i] < r->least ? rf_bits_of_f64(RF_NAN_F64) : result;
        doubts |= results[i] == RF_DOUBT_BITS;
    }
    if (doubts && rf_rolling_has_squares(r) && grid->fits && grid->is_exact) {
        for (uint32_t i = 0; i < block.count; i++) {
            if (results[i] != RF_DOUBT_BITS) continue;
            int64_t pieces[RF_SPREAD_PIECES];
            for (int p = 0; p < RF_SPREAD_PIECES; p++) pieces[p] = w->piece[p][i];
            rf_grid copy = *grid;
            results[i] = rf_round_spread_exactly(r->kind.statistic, r->ddof, &copy, pieces,
                                                 w->count[i], room->sum);
        }
        doubts = 0;
    }
    double *out = r->out + block.first;
    for (uint64_t i = 0; i < block.count; i++) out[i * block.stride] = rf_f64_of_bits(results[i]);
    return doubts;
}

/* Does the rows in doubt again. The state is the run's first, and is used up. */
RF_COLD void rf_rolling_settle(rf_rolling r, rf_run_extent run, uint64_t *state,
                               rf_rolling_room *room) {
    for (uint32_t i = 0, done = 0; i < run.count; i++) {
        double *result = r.out + run.first + (uint64_t)i * run.stride;
        if (rf_bits_of_f64(*result) != RF_DOUBT_BITS) continue;
        for (; done <= i; done++) rf_rolling_advance(&r, state, run, done);
        *result = rf_rolling_exactly(&r, state, room);
    }
}

/* `state` holds the total of the batch's earlier runs, and is used up. */
RF_INLINE void rf_rolling_run(const rf_rolling *r, rf_run_extent run, const uint64_t *start,
                              uint64_t *state) {
    for (int w = 0; w < rf_scan_words(r->kind); w++) state[w] += start[w];
    rf_rolling_room room;
    rf_grid_sums s;
    const rf_grid grid = rf_grid_start(r, run, state, &room, &s);
    bool doubts = false;
    for (uint32_t from = 0; from < run.count; from += RF_ROLLING_BLOCK) {
        rf_run_extent block = rf_run_block(run, from);
        rf_grid_terms in, out;
        rf_windows windows;
        rf_grid_split(r, &grid, false, block, 0, &in);
        rf_grid_split(r, &grid, true, block, 0, &out);
        if (rf_rolling_has_squares(r))
            for (uint32_t i = 0; i < block.count; i++) {
                rf_grid_advance(&s, &in, &out, i, true);
                rf_windows_put_spread(&windows, i, &s, grid.width & 63);
            }
        else
            for (uint32_t i = 0; i < block.count; i++) {
                rf_grid_advance(&s, &in, &out, i, false);
                rf_windows_put_sum(&windows, i, &s);
            }
        doubts |= rf_windows_finish(r, &grid, &windows, block, &room);
    }
    if (doubts) rf_rolling_settle(*r, run, state, &room);
}
#endif
