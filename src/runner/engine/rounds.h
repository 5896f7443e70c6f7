/* src/runner/engine/rounds.h: takes a pass's batches through its stages. In each round the ranks
 * take consecutive batches, and gather their counts, scan totals and status. Reading runs some
 * rounds ahead of computing, and writing behind it. */
#ifndef RF_RUNNER_ENGINE_ROUNDS_H
#define RF_RUNNER_ENGINE_ROUNDS_H
#include "runner/checkpoint/pass.h"

/* Collective, and agrees. Adds to the rows and rounds of `stats`. However it ends, no reading and
 * no delivery is then under way. */
rf_status rf_rounds_run(const rf_running_pass *pass, rf_pass_stats *stats, rf_error *err);
/* The rounds end with this, unless they run beside others, which may be reading the same inputs. */
void rf_rounds_stop_reading(const rf_running_pass *pass, rf_error *err);
#endif
