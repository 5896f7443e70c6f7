/* src/kernels/cpu/key_runs.h: adds terms whose keys come in runs, as those of sorted groups and of
 * ragged rows do. Each run meets its cell once. */
#ifndef RF_KERNELS_CPU_KEY_RUNS_H
#define RF_KERNELS_CPU_KEY_RUNS_H
#include "kernels/math/cells.h"
#include "kernels/math/isa.h"

typedef struct {
    /* Does nothing, and returns false, unless the runs have `shortest` terms on average. */
    bool (*add)(rf_accumulator kind, const rf_cells *cells, uint64_t *copy, const void *terms,
                const int64_t *keys, int n, int shortest);
} rf_key_run_loops;
RF_ISA_DECLARE(rf_key_run_loops, rf_key_run_loops_for);
#endif
