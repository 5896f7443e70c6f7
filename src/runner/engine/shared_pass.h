/* src/runner/engine/shared_pass.h: runs a shared pass (plan/sharing.h), on the host.
 *
 * Its outputs are laid out at once. Most parts are then dealt out: one thread of one rank does all
 * of one, with no collectives, and the ranks trade what those have found at the end. Each rank does
 * the parts whose results it must write or hand over itself. The ranks do together, one after
 * another, those that need the store. */
#ifndef RF_RUNNER_ENGINE_SHARED_PASS_H
#define RF_RUNNER_ENGINE_SHARED_PASS_H
#include "runner/pipeline/context.h"

/* Collective, and agrees. As rf_pass_run, for one of the plan's passes that has parts. */
rf_status rf_shared_pass_run(const rf_pass_context *context, const rf_plan *plan,
                             const rf_pass *pass, rf_pass_stats *stats, rf_error *err);
#endif
