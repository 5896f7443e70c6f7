/* src/runner/engine/engine.h: a computation from its front end to its plan, and the running of
 * plans. Calls are collective and agree, but for the last and those marked Local. */
#ifndef RF_RUNNER_ENGINE_ENGINE_H
#define RF_RUNNER_ENGINE_ENGINE_H
#include "plan/memo.h"
#include "runner/checkpoint/checkpoint.h"
#include "runner/engine/pass.h"
#include "runner/script/changes.h"

/* Start as {.request = request}, and do not move it. */
typedef struct {
    const rf_request *request;
    bool will_run;      /* and not only be checked or explained */
    rf_options options; /* the request's, with the defaults filled in */
    rf_catalog catalog;
    rf_job_host host;
    rf_graph graph; /* the plain one, which the front end builds */
    bool rewrites;  /* unless the rewrite stage is skipped */
    rf_memo memo;
    rf_plan plan;
    rf_machine machine;
    rf_store store;
    rf_input_cache input_cache;
    rf_results results;
    rf_outputs outputs;
    rf_checkpoint *checkpoint; /* or NULL; in a script, that of the present plan */
    rf_script_plan script_plan;
    rf_script_changes changes;
    bool is_recalled; /* an earlier run has finished that plan, and `results` holds its values */
    rf_pass_stats *passes; /* the distributed ones that have run */
    int pass_count;
} rf_engine;

/* Makes the host and an empty graph, in the request's arena. Nodes may then be added for as long as
 * the engine is open. Call rf_catalog_release before leaving it idle, and close it even on failure.
 */
rf_status rf_engine_open(rf_engine *engine, rf_error *err);
/* Opens the engine, has the request's front end build the graph, and plans it. That runs passes
 * only where the front end cannot go on without a value. If it `is_recalled`, the plan is the plain
 * graph with no passes. */
rf_status rf_engine_plan(rf_engine *engine, rf_error *err);
/* Opens the machine for a plan, unless it is open. */
rf_status rf_engine_start(rf_engine *engine, const rf_plan *plan, rf_error *err);
/* Local. Plans effects that point into the engine's graph. The plan lives in `arena`. */
rf_status rf_engine_make_plan(rf_engine *engine, rf_arena *arena, const rf_effects *effects,
                              rf_plan *plan, rf_error *err);
/* Runs the passes and checks the assertions. The rest of the plan's effects is then in `results`.
 */
rf_status rf_engine_execute(rf_engine *engine, const rf_plan *plan, rf_error *err);
/* After that has succeeded. Keeps the scalars and small arrays that `results` holds, so that no
 * later plan computes them again. */
rf_status rf_engine_remember(rf_engine *engine, const rf_plan *plan, rf_error *err);
/* These three do nothing outside a script (script/script.h). The first comes before a plan is made
 * for effects in the engine's graph. It recalls their results, or else opens a checkpoint for them.
 * The second records the results of the plan. The last takes how it has ended, and closes all that.
 */
rf_status rf_engine_recall(rf_engine *engine, const rf_effects *effects, rf_error *err);
rf_status rf_engine_record(rf_engine *engine, const rf_plan *plan, rf_error *err);
rf_status rf_engine_leave_plan(rf_engine *engine, rf_error *err);
/* The engine whose host has this context. */
static inline rf_engine *rf_engine_of(void *context) { return ((rf_catalog *)context)->owner; }
/* The host's slots of those names. */
rf_status rf_engine_compute(void *context, rf_node *scalar, rf_scalar *out, rf_error *err);
rf_status rf_engine_compute_aside(void *context, rf_node *scalar, rf_scalar *out, rf_error *err);
rf_status rf_engine_compute_array(void *context, rf_node *array, rf_array *out, rf_error *err);
void rf_engine_close(rf_engine *engine);
#endif
