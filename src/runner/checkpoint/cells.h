/* src/runner/checkpoint/cells.h: saves and restores the cells of a pass's reductions. Both calls
 * are collective. */
#ifndef RF_RUNNER_CHECKPOINT_CELLS_H
#define RF_RUNNER_CHECKPOINT_CELLS_H
#include "runner/checkpoint/state.h"

void rf_cells_save(rf_checkpoint *c, const rf_running_pass *pass, FILE *out, rf_error *err);
void rf_cells_restore(rf_checkpoint *c, const rf_running_pass *pass, rf_error *err);
#endif
