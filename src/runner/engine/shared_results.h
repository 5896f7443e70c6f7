/* src/runner/engine/shared_results.h: gives every rank what single ranks have found. */
#ifndef RF_RUNNER_ENGINE_SHARED_RESULTS_H
#define RF_RUNNER_ENGINE_SHARED_RESULTS_H
#include "plan/plan.h"
#include "runner/comm/ranks.h"
#include "runner/state/results.h"

/* Collective, and agrees. `takers` has, for each part of the pass, the one rank that holds what it
 * accumulates and keeps, or else a negative number. */
rf_status rf_results_share(const rf_ranks *ranks, rf_results *results, const rf_draft *pass,
                           const int *takers, rf_error *err);
#endif
