/* src/runner/engine/pass.h: runs one pass of a plan. It opens the stages, fits them to the budgets
 * (pass_memory.h), and runs the rounds (rounds.h). All that it holds is freed when it returns. */
#ifndef RF_RUNNER_ENGINE_PASS_H
#define RF_RUNNER_ENGINE_PASS_H
#include "runner/engine/pass_memory.h"

/* Collective, and agrees. What the pass accumulates and keeps is then in the results. */
rf_status rf_pass_run(const rf_pass_context *context, const rf_pass *pass, rf_pass_stats *stats,
                      rf_error *err);

/* Whether it reads an array that the ranks hold between them. */
bool rf_pass_reads_store(const rf_results *results, const rf_program *program);

/* One trip over the rows, in three steps: this opens it, rf_rounds_run runs it, and the next two
 * end it. Close it even on failure, and do not move it. They are collective among the pipeline's
 * ranks. */
typedef struct {
    rf_pipeline pipeline;
    rf_running_pass stages;
    rf_pass_memory memory;
} rf_trip;
rf_status rf_trip_open(rf_trip *trip, const rf_pass_context *context, const rf_pass *planned,
                       rf_error *err);
/* `unfinished` is set if a reduction's cells did not all fit, so that it takes another trip. */
rf_status rf_trip_finish(rf_trip *trip, bool *unfinished, rf_error *err);
void rf_trip_close(rf_trip *trip);

/* The batch that a pass over `rows` would like, whatever the budget, and what its columns take. */
int64_t rf_pass_preferred_rows(const rf_program *program, const rf_options *options, bool on_gpu,
                               int64_t rows);
int64_t rf_pass_column_bytes(const rf_program *program, int64_t batch_rows, bool on_gpu);
#endif
