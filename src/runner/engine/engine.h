/* src/runner/engine/engine.h: a job from its text to its plan, and the running of plans.
 * Every call but the last is collective, and agrees. */
#ifndef RF_RUNNER_ENGINE_ENGINE_H
#define RF_RUNNER_ENGINE_ENGINE_H
#include "runner/checkpoint/checkpoint.h"
#include "runner/engine/pass.h"

/* Start as {.request = request}, and do not move it. */
typedef struct {
    rf_catalog catalog; /* first, so that the job's host can get from it to the engine */
    const rf_request *request;
    bool will_run;      /* and not only be checked or explained */
    rf_options options; /* the request's, settled by rf_engine_plan */
    rf_graph graph;
    rf_plan plan;
    rf_machine machine;
    rf_store store;
    rf_results results;
    rf_outputs outputs;
    rf_checkpoint *checkpoint; /* or NULL */
    rf_pass_stats *passes;     /* the major ones that have run */
    int pass_count;
} rf_engine;

/* Evaluates and plans the job. That runs passes only where the job cannot go on without a value. */
rf_status rf_engine_plan(rf_engine *engine, rf_error *err);
/* Opens the machine, unless it is open. */
rf_status rf_engine_start(rf_engine *engine, rf_error *err);
/* Runs the passes and checks the assertions. The rest of `effects` is then in `known`. */
rf_status rf_engine_execute(rf_engine *engine, const rf_plan *plan, const rf_effects *effects,
                            rf_error *err);
/* The host's slots of those names. Their context is the engine. */
rf_status rf_engine_compute(void *context, rf_node *scalar, rf_scalar *out, rf_error *err);
rf_status rf_engine_compute_aside(void *context, rf_node *scalar, rf_scalar *out, rf_error *err);
void rf_engine_close(rf_engine *engine);
#endif
