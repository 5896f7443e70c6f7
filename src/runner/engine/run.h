/* src/runner/engine/run.h: runs or explains a job. Calls are collective and agree on their result.
 * They print nothing: what there is to say goes to the observer, or comes back in the outcome. */
#ifndef RF_RUNNER_ENGINE_RUN_H
#define RF_RUNNER_ENGINE_RUN_H
#include "runner/comm/ranks.h"
#include "runner/request.h"

#include <stdio.h>

/* Evaluates the text of a job, which must outlive the run. */
rf_front_end rf_job_front_end(rf_job *job);

rf_status rf_run(const rf_request *request, rf_outcome *outcome, rf_error *err);
/* Fails where a run would before its first pass, but for what depends on the hosts that run it. */
rf_status rf_rehearse(const rf_request *request, rf_error *err);
/* Rank 0 writes the plan to `out`, or with `emit_cuda` the source of its kernels. */
rf_status rf_explain(const rf_request *request, bool emit_cuda, FILE *out, rf_error *err);
#endif
