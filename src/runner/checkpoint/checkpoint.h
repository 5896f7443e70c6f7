/* src/runner/checkpoint/checkpoint.h: saves a run's progress, and takes it up again. See
 * docs/checkpoints.md.
 *
 * A run that resumes evaluates the job as any other does. It is then handed the values of the plans
 * that were finished, the plan that was under way, and what its passes had found up to some row.
 * Every call takes NULL for a run without checkpoints. Those that can fail are collective, and
 * agree. What concerns a pass under way is in pass.h. */
#ifndef RF_RUNNER_CHECKPOINT_CHECKPOINT_H
#define RF_RUNNER_CHECKPOINT_CHECKPOINT_H
#include "plan/memo.h"
#include "runner/pipeline/context.h"
#include "runner/script/script_plan.h"

/* Locks the folder, and refuses a checkpoint of another job. Close *out even on failure. */
rf_status rf_checkpoint_open(const rf_request *request, rf_checkpoint **out, rf_error *err);
/* In place of that and the next, for a repeatable plan of a script, which must outlive it. It has a
 * folder inside the script's, made only when there is something to put there. What another plan has
 * left in that is ignored until then. */
rf_status rf_checkpoint_open_for(rf_script_plan *plan, rf_checkpoint **out, rf_error *err);
/* Before evaluation. Gives the graph the settings that shaped it at first. */
void rf_checkpoint_shape(rf_checkpoint *checkpoint, rf_graph *graph);

/* Comes before each plan is made, with its effects in the plain graph. It agrees before any other
 * collective. Refuses other inputs than were saved. Where a
 * correction has changed the plain graph, it drops the work saved from there on, with a notice. If
 * the saved work needs a certain plan, it makes that in `arena`, and sets *is_planned. Otherwise
 * any plan will do. The arena must last as long as the plan. */
rf_status rf_checkpoint_enter(rf_checkpoint *checkpoint, const rf_catalog *catalog, rf_arena *arena,
                              const rf_effects *effects, rf_plan *plan, bool *is_planned,
                              rf_error *err);
/* These three are local, and for a plan that computes one value. The first is false unless an
 * earlier run has found it. If one has, the second adds to the memo that value and the scalars that
 * were found on the way. The last keeps all of those for later runs. */
bool rf_checkpoint_recall(const rf_checkpoint *checkpoint, uint64_t *bits);
rf_status rf_checkpoint_recall_scalars(rf_checkpoint *checkpoint, rf_memo *memo, rf_error *err);
void rf_checkpoint_remember(rf_checkpoint *checkpoint, uint64_t bits);

/* Once the results of `plan` are open. Restores what the passes before *first have found and laid
 * out. */
rf_status rf_checkpoint_resume(rf_checkpoint *checkpoint, const rf_plan *plan,
                               const rf_pass_context *context, int *first, rf_error *err);
/* Whether the next pass was being run again, for more windows of its reductions. */
bool rf_checkpoint_repeats(const rf_checkpoint *checkpoint);
/* After each pass. Saves if it is time, and fails with RF_ERR_STOPPED after a signal. */
rf_status rf_checkpoint_passed(rf_checkpoint *checkpoint, rf_error *err);

/* After the last pass. Copies what earlier runs wrote into this run's outputs. */
rf_status rf_checkpoint_assemble(rf_checkpoint *checkpoint, rf_error *err);
/* Before finished outputs get their names, so that a run which dies then can be run again. */
rf_status rf_checkpoint_announce(rf_checkpoint *checkpoint, rf_error *err);
/* Local. Whether the file is one of those. */
bool rf_checkpoint_made(const rf_checkpoint *checkpoint, const char *path);

/* Local. Whether a run has added to the file, and died before it could remove the checkpoint. */
bool rf_checkpoint_has_added(const rf_checkpoint *checkpoint, const char *path);

/* Saves the passes that have ended since the last save. Comes before their plan is freed. */
rf_status rf_checkpoint_save_if_stopped(rf_checkpoint *c, rf_error *err);
/* Given how the run has ended: removes the checkpoint, or saves one after a signal. */
rf_status rf_checkpoint_conclude(rf_checkpoint *checkpoint, rf_error *err);
void rf_checkpoint_close(rf_checkpoint *checkpoint); /* local */
#endif
