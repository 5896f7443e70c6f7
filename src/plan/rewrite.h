/* src/plan/rewrite.h: the stage between a job's plain graph and the planner.
 *
 * A job always evaluates to the same plain graph. This stage copies the part of it that some
 * effects reach into a compact graph, and on the way each rewrite may put a better node in the
 * place of a plain one. A rewrite changes the work, and never a result or a message. So the stage
 * may be skipped, by calling rf_plan_make. To add a rewrite, add a row to the table in rewrite.c.
 */
#ifndef RF_PLAN_REWRITE_H
#define RF_PLAN_REWRITE_H
#include "plan/memo.h"
#include "plan/plan.h"

/* Rewrites and plans `effects`, which point into the memo's graph. The cost follows what they
 * reach, and not the size of that graph. The plan lives in `arena`, and borrows from the plain
 * graph. */
rf_status rf_plan_rewrite(rf_arena *arena, rf_memo *memo, const rf_effects *effects, rf_plan *plan,
                          rf_error *err);
#endif
