/* src/runner/tools/kernel_bench.h: the kernels of a job, on data that is already on the device, for
 * timing. The job goes through the language, the planner and the back end as in a run. Its input is
 * a source in memory, which the job knows as `x`, and which is used in place as one batch. Local.
 */
#ifndef RF_RUNNER_TOOLS_KERNEL_BENCH_H
#define RF_RUNNER_TOOLS_KERNEL_BENCH_H
#include "base/source.h"
#include "kernels/backend.h"
#include "plan/plan.h"
#include "runner/state/results.h"

/* A pass, with all that it needs on the device. */
typedef struct {
    const rf_program *program;
    void **columns;
    int64_t *rows;        /* of each space, in the last launch */
    rf_scan_state *scans; /* by step */
    rf_bindings bindings;
    rf_executable *executable;
} rf_kernel_bench_pass;

typedef struct {
    void *memory;
    int64_t bytes;
    bool is_state; /* cleared before each launch */
} rf_kernel_bench_block;

/* Do not move it once it is planned. */
typedef struct {
    rf_arena arena;
    const rf_dataset_info *input;
    rf_graph graph;
    rf_plan plan;
    rf_results results;
    const rf_processor *processor;
    RF_LIST(rf_kernel_bench_block) blocks;
    rf_span *made; /* by node id: what local passes have made, such as a histogram's edges */
    rf_kernel_bench_pass pass; /* the first that is not local */
} rf_kernel_bench;

/* That pass may read `x`, and make one array. The job must not open a file, nor need a value of its
 * data to be planned. `x` is aligned and padded like a column. Close `bench` even on failure. */
rf_status rf_kernel_bench_plan(rf_kernel_bench *bench, const char *job, rf_rows_in_memory x,
                               rf_dtype dtype, int64_t rows, rf_error *err);
/* With the processor's present tuning. Runs the local passes that come first. */
rf_status rf_kernel_bench_load(rf_kernel_bench *bench, const rf_processor *processor, void *output,
                               rf_error *err);
/* These two may only enqueue. The first comes before each launch, of up to the planned rows. */
rf_status rf_kernel_bench_reset(rf_kernel_bench *bench, rf_error *err);
rf_status rf_kernel_bench_launch(rf_kernel_bench *bench, int64_t rows, rf_error *err);
void rf_kernel_bench_close(rf_kernel_bench *bench);

/* Device memory that is padded like a column. */
rf_status rf_kernel_bench_zeros(const rf_processor *processor, int64_t bytes, void **out,
                                rf_error *err);
void rf_kernel_bench_release(const rf_processor *processor, void *memory, int64_t bytes);
#endif
