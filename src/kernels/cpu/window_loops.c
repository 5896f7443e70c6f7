#include "kernels/cpu/window_loops.h"

#include "kernels/math/correlate.h"

/* So many sums stay in registers while the weights go by. */
enum { SUMS_AT_ONCE = 32 };

/* A column whose rows are adjacent gets loops of its own. */
static void rolling_total(const rf_rolling *shared, rf_run_extent run, uint64_t *state) {
    const rf_rolling r = *shared;
    if (run.stride == 1)
        rf_rolling_total(&r, (rf_run_extent){run.first, 1, run.count, 0}, state);
    else
        rf_rolling_total(&r, run, state);
}

static void rolling_run(const rf_rolling *shared, rf_run_extent run, const uint64_t *start,
                        uint64_t *state) {
    const rf_rolling r = *shared;
    if (run.stride == 1)
        rf_rolling_run(&r, (rf_run_extent){run.first, 1, run.count, 0}, start, state);
    else
        rf_rolling_run(&r, run, start, state);
}

/* Neighbouring sums go together through the weights that are in bounds for them all. */
#define DEFINE_CORRELATION(t)                                                                      \
    static void correlate_##t(void *results, const void *line, const void *all_weights,            \
                              int64_t taps, const int64_t *bounds, int64_t first, int64_t count) { \
        const rf_##t *values = line, *weights = all_weights;                                       \
        rf_##t *out = results;                                                                     \
        int64_t i = first;                                                                         \
        for (; i + SUMS_AT_ONCE <= first + count; i += SUMS_AT_ONCE) {                             \
            int64_t from = RF_MIN(RF_MAX(bounds[0] - i, 0), taps);                                 \
            int64_t to = RF_MAX(RF_MIN(bounds[1] - i - (SUMS_AT_ONCE - 1), taps), from);           \
            rf_##t sums[SUMS_AT_ONCE] = {0};                                                       \
            for (int k = 0; from && k < SUMS_AT_ONCE; k++)                                         \
                out[i + k] = rf_correlate_##t(0, values, weights, 0, from, bounds, i + k);         \
            if (from) __builtin_memcpy(sums, out + i, sizeof sums);                                \
            for (int64_t j = from; j < to; j++)                                                    \
                _Pragma("omp simd") for (int k = 0; k < SUMS_AT_ONCE; k++) sums[k] =               \
                    rf_add_product_##t(sums[k], values[i + j + k], weights[j]);                    \
            __builtin_memcpy(out + i, sums, sizeof sums);                                          \
            for (int64_t k = i; to < taps && k < i + SUMS_AT_ONCE; k++)                            \
                out[k] = rf_correlate_##t(out[k], values, weights, to, taps, bounds, k);           \
        }                                                                                          \
        for (; i < first + count; i++)                                                             \
            out[i] = rf_correlate_##t(0, values, weights, 0, taps, bounds, i);                     \
    }
DEFINE_CORRELATION(f64)
DEFINE_CORRELATION(u64)

const rf_window_loops RF_PER_ISA(rf_window_loops_for) = {rolling_total, rolling_run, correlate_f64,
                                                         correlate_u64};
