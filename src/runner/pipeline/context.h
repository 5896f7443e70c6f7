/* src/runner/pipeline/context.h: what a pass is given by the run that it belongs to. */
#ifndef RF_RUNNER_PIPELINE_CONTEXT_H
#define RF_RUNNER_PIPELINE_CONTEXT_H
#include "plan/plan.h"
#include "runner/machine/machine.h"
#include "runner/output/outputs.h"
#include "runner/state/input_cache.h"

typedef struct rf_checkpoint rf_checkpoint;

/* Who runs a program. The parts of a shared pass (engine/shared_pass.h) all run on the host. */
typedef enum {
    RF_WHOLE_PASS,
    RF_PART_FOR_ALL,  /* the ranks share its rows */
    RF_PART_FOR_EACH, /* it is local, and any one thread runs its rounds */
    RF_PART_FOR_ONE,  /* likewise, on only one of the ranks */
} rf_pass_role;

typedef struct {
    const rf_request *request;
    rf_machine *machine;
    rf_results *results;
    rf_outputs *outputs;
    int number, count;           /* among the distributed passes, for progress */
    rf_checkpoint *checkpoint;   /* or NULL */
    rf_input_cache *input_cache; /* or NULL */
    rf_pass_role role;
} rf_pass_context;

/* Whether other programs run beside it, on other threads. */
static inline bool rf_runs_beside_others(const rf_pass_context *context) {
    return context->role >= RF_PART_FOR_EACH;
}
#endif
