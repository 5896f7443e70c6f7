/* src/runner/engine/pass.h: runs one pass of a plan. It opens the stages, fits them to the budgets
 * (pass_memory.h), and runs the rounds (rounds.h). All that it holds is freed when it returns. */
#ifndef RF_RUNNER_ENGINE_PASS_H
#define RF_RUNNER_ENGINE_PASS_H
#include "runner/pipeline/context.h"

/* Collective, and agrees. What the pass accumulates and keeps is then in the results. */
rf_status rf_pass_run(const rf_pass_context *context, const rf_pass *pass, rf_pass_stats *stats,
                      rf_error *err);

/* The batch that a pass over `rows` would like, whatever the budget, and what its columns take. */
int64_t rf_pass_preferred_rows(const rf_program *program, const rf_options *options, bool on_gpu,
                               int64_t rows);
int64_t rf_pass_column_bytes(const rf_program *program, int64_t batch_rows, bool on_gpu);
#endif
