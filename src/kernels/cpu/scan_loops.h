/* src/kernels/cpu/scan_loops.h: the two halves of a scan's run (math/scan_run.h), made fast. */
#ifndef RF_KERNELS_CPU_SCAN_LOOPS_H
#define RF_KERNELS_CPU_SCAN_LOOPS_H
#include "kernels/math/isa.h"
#include "kernels/math/scan_run.h"

typedef struct {
    void (*total)(rf_scan_kind kind, const void *in, rf_run_extent run, uint64_t *state);
    void (*run)(rf_scan_kind kind, const void *in, void *out, rf_run_extent run,
                const uint64_t *start, uint64_t *state, uint64_t *fault);
} rf_scan_loops;

RF_ISA_DECLARE(rf_scan_loops, rf_scan_loops_for);
#endif
