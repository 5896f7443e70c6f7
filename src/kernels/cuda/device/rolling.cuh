/* src/kernels/cuda/device/rolling.cuh: the statistics of a moving window. */
#ifndef RF_KERNELS_CUDA_DEVICE_ROLLING_CUH
#define RF_KERNELS_CUDA_DEVICE_ROLLING_CUH
#include "kernels/cuda/device/scan.cuh"
#include "kernels/math/rolling_run.h"

/* The first and last of a scan's four kernels, with a thread to each run. */
template <class S, bool APPLY> RF_INLINE void rf_rolling_runs_kernel(const rf_scan_arguments &a) {
    static_assert(S::RUN_ROWS <= RF_LONGEST_ROLLING_RUN, "the grid has no room for more");
    const uint32_t index = blockIdx.x * blockDim.x + threadIdx.x;
    if (index / S::WIDTH >= rf_run_blocks<S>(a)) return;
    const uint32_t row = index / S::WIDTH * S::RUN_ROWS, column = index % S::WIDTH;
    const rf_run_extent run = {row * S::WIDTH + column, S::WIDTH, RF_MIN(S::RUN_ROWS, a.rows - row),
                               nullptr};
    const rf_rolling r = {S::kind(),       a.in,    a.leaving, (const int8_t *)a.resets,
                          (double *)a.out, a.least, a.ddof};
    uint64_t *state = a.states + (uint64_t)index * rf_scan_words(S::kind());
    if (APPLY)
        rf_rolling_run(&r, run, a.start + (uint64_t)column * rf_scan_words(S::kind()), state);
    else
        rf_rolling_total(&r, run, state);
}
#endif
