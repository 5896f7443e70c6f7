/* src/runner/checkpoint/pass.h: the stage that saves a pass between two rounds, and takes it up
 * again. Its state is the run's rf_checkpoint. It reaches the other stages through their headers.
 */
#ifndef RF_RUNNER_CHECKPOINT_PASS_H
#define RF_RUNNER_CHECKPOINT_PASS_H
#include "runner/exchange/exchange.h"
#include "runner/pipeline/round_status.h"
#include "runner/pipeline/steps.h"
#include "runner/reduce/reductions.h"
#include "runner/sink/sink.h"
#include "runner/source/source.h"

/* A pass under way, and its stages. */
typedef struct {
    rf_pipeline *pipeline;
    rf_sources *sources;
    rf_exchange *exchange;
    rf_steps *steps;
    rf_reductions *reductions;
    rf_round_reports *reports;
    rf_sinks *sinks;
} rf_running_pass;

/* These two do nothing unless the pass is the one that a checkpoint resumes. The first keeps its
 * windows within those that were saved. The second comes just before the rounds and restores the
 * stages. It is collective, and agrees. */
void rf_checkpoint_limit_windows(const rf_running_pass *pass);
rf_status rf_checkpoint_begin_pass(const rf_running_pass *pass, rf_error *err);
/* Copies what the pass writes to the journals. It is all zero without a checkpoint. */
rf_write_observer rf_checkpoint_write_observer(rf_pipeline *p);
/* Asked once in each round. Ranks may differ. */
bool rf_checkpoint_is_due(rf_checkpoint *checkpoint);
/* Collective, and agrees. Between two rounds, with no delivery under way. */
rf_status rf_checkpoint_save_pass(const rf_running_pass *pass, rf_error *err);
#endif
