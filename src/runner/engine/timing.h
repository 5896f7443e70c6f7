/* src/runner/engine/timing.h: how a run's time is told: the names of its passes, the ranks' clocks,
 * and the stage that limited it. */
#ifndef RF_RUNNER_ENGINE_TIMING_H
#define RF_RUNNER_ENGINE_TIMING_H
#include "plan/program.h"
#include "runner/comm/ranks.h"
#include "runner/request.h"

/* Local. Puts a pass that has just ended on the timeline, with the datasets that it read and wrote.
 */
void rf_timing_name_pass(int number, const rf_program *program, const rf_effects *effects,
                         double began);

/* Collective. What to add to this rank's rf_now to get rank 0's. */
double rf_timing_clock_offset(const rf_ranks *ranks);

typedef struct {
    rf_stage stage;
    double seconds; /* for which it kept the run waiting */
} rf_bottleneck;

/* Pure. Each pass is judged on the rank that spent longest outside collectives, since the others
 * were waiting for that one. The whole run's also counts finishing the outputs as writing. */
rf_bottleneck rf_bottleneck_of_pass(const rf_outcome *outcome, int pass);
rf_bottleneck rf_bottleneck_of_run(const rf_outcome *outcome);
#endif
