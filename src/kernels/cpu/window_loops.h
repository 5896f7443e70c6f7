/* src/kernels/cpu/window_loops.h: the runs of a rolling statistic (math/rolling_run.h), and the
 * step that correlates lines. Private to this folder. */
#ifndef RF_KERNELS_CPU_WINDOW_LOOPS_H
#define RF_KERNELS_CPU_WINDOW_LOOPS_H
#include "kernels/math/isa.h"
#include "kernels/math/rolling_run.h"

/* `count` results from number `first` on, of one line. */
typedef void rf_correlation_loop(void *out, const void *values, const void *weights, int64_t taps,
                                 const int64_t *bounds, int64_t first, int64_t count);

typedef struct {
    void (*total)(const rf_rolling *r, rf_run_extent run, uint64_t *state);
    void (*run)(const rf_rolling *r, rf_run_extent run, const uint64_t *start, uint64_t *state);
    rf_correlation_loop *correlate_floats, *correlate_integers;
} rf_window_loops;

RF_ISA_DECLARE(rf_window_loops, rf_window_loops_for);
#endif
