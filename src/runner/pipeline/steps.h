/* src/runner/pipeline/steps.h: the stage that runs the program's steps on a batch. Its state is the
 * carry of each scan: the total of all the rows of earlier rounds. */
#ifndef RF_RUNNER_PIPELINE_STEPS_H
#define RF_RUNNER_PIPELINE_STEPS_H
#include "runner/pipeline/pipeline.h"

typedef struct rf_steps rf_steps;

rf_status rf_steps_open(rf_pipeline *p, rf_steps **out, rf_error *err);
/* What this takes must start as zero. False if the host is out of memory. */
bool rf_steps_carve(rf_steps *steps, rf_pass_layout *layout);
/* The most words that a step gathers from each rank. */
int64_t rf_steps_gathered_words(const rf_steps *steps);

/* Runs the steps that compute the pushed-down predicates, and waits for them. The slot may be
 * rounds ahead of the current one. */
void rf_steps_run_predicates(const rf_slot *slot, rf_error *err);
/* Collective. Runs any other step on the current round's slot. It may only enqueue. The ranks
 * gather a filter's counts, which places the space that it defines, and a scan's totals. */
void rf_steps_run(rf_steps *steps, const rf_slot *slot, int step, rf_error *err);
/* Between rounds, a scan's carry is the same on all ranks. */
rf_location rf_steps_carry(const rf_steps *steps, int step);
#endif
