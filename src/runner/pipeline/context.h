/* src/runner/pipeline/context.h: what a pass is given by the run that it belongs to. */
#ifndef RF_RUNNER_PIPELINE_CONTEXT_H
#define RF_RUNNER_PIPELINE_CONTEXT_H
#include "plan/plan.h"
#include "runner/machine/machine.h"
#include "runner/output/outputs.h"
#include "runner/state/input_cache.h"

typedef struct rf_checkpoint rf_checkpoint;

typedef struct {
    const rf_request *request;
    rf_machine *machine;
    rf_results *results;
    rf_outputs *outputs;
    int number, count;           /* among the distributed passes, for progress */
    rf_checkpoint *checkpoint;   /* or NULL */
    rf_input_cache *input_cache; /* or NULL */
} rf_pass_context;
#endif
