/* src/runner/tools/kernel_bench.h: the kernels of a job, on data that is already on the device, for
 * timing. The job goes through the language, the planner and the back end as in a run. Only its
 * input is made up: any file holds one dataset, under any name, and that is one batch. Local. */
#ifndef RF_RUNNER_TOOLS_KERNEL_BENCH_H
#define RF_RUNNER_TOOLS_KERNEL_BENCH_H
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
} rf_resident_pass;

typedef struct {
    void *memory;
    int64_t bytes;
    bool is_state; /* cleared before each launch */
} rf_resident_block;

/* Do not move it once it is planned. */
typedef struct {
    rf_arena arena;
    rf_dataset_info dataset;
    rf_type type;
    rf_graph graph;
    rf_plan plan;
    rf_results results;
    const rf_processor *processor;
    RF_LIST(rf_resident_block) blocks;
    rf_span *made; /* by node id: what minor passes have made, such as a histogram's edges */
    rf_resident_pass pass; /* the first that is not minor */
} rf_resident;

/* That pass may read the dataset, and make one array. Close `r` even on failure. */
rf_status rf_resident_plan(rf_resident *r, const char *job, rf_dtype dtype, int64_t rows,
                           rf_error *err);
/* With the processor's present tuning. Runs the minor passes that come first. */
rf_status rf_resident_load(rf_resident *r, const rf_processor *processor, void *input, void *output,
                           rf_error *err);
/* These two may only enqueue. The first comes before each launch, of up to the planned rows. */
rf_status rf_resident_reset(rf_resident *r, rf_error *err);
rf_status rf_resident_launch(rf_resident *r, int64_t rows, rf_error *err);
void rf_resident_close(rf_resident *r);

/* Device memory that is padded like a column. */
rf_status rf_resident_zeros(const rf_processor *processor, int64_t bytes, void **out,
                            rf_error *err);
void rf_resident_release(const rf_processor *processor, void *memory, int64_t bytes);
#endif
