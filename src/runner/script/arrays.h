/* src/runner/script/arrays.h: the part of a finished plan's entry that holds the arrays which it
 * gave to the caller or persisted. The latter get their keys here. Private to this folder. */
#ifndef RF_RUNNER_SCRIPT_ARRAYS_H
#define RF_RUNNER_SCRIPT_ARRAYS_H
#include "runner/script/script_plan.h"

/* Both are collective, and the second agrees. Its results are open on the plain graph. */
void rf_script_arrays_save(const rf_script_plan *plan, const rf_outputs *outputs, rf_error *err);
rf_status rf_script_arrays_restore(rf_script_plan *plan, rf_results *results, rf_error *err);
#endif
