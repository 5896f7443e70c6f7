/* src/runner/engine/pass_memory.h: sizes a pass's batches to the budgets, by asking each stage what
 * it needs. Then it allocates that memory, hands it out, and loads the program. */
#ifndef RF_RUNNER_ENGINE_PASS_MEMORY_H
#define RF_RUNNER_ENGINE_PASS_MEMORY_H
#include "runner/checkpoint/pass.h"

/* Start as {0}. */
typedef struct {
    rf_buffer working; /* in the back end's memory */
    rf_buffer host, staging;
    int64_t host_bytes; /* with what the stages allocate for themselves */
} rf_pass_memory;

/* Collective, and agrees. Comes once all the stages are open. Release it even on failure. */
rf_status rf_pass_memory_acquire(rf_pass_memory *memory, const rf_running_pass *pass,
                                 rf_error *err);
void rf_pass_memory_release(rf_pass_memory *memory, rf_pipeline *p);
#endif
