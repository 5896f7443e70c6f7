/* src/runner/script/files.h: which files on the disk a script has made. Private to this folder.
 * These take the plan's files in their order. They are collective, and agree. */
#ifndef RF_RUNNER_SCRIPT_FILES_H
#define RF_RUNNER_SCRIPT_FILES_H
#include "runner/script/script_plan.h"

/* Sets each file's `may_replace`, and gives a hash of the files that are there now. */
rf_status rf_script_files_examine(rf_script_plan *plan, rf_hash128 *state, rf_error *err);
/* Once that hash has shown them to be the plan's. No other plan of this run may replace them. */
rf_status rf_script_files_accept(const rf_script_plan *plan, rf_error *err);
/* The same for finished files that are about to get their names. It logs them as the script's, and
 * gives the hash that they will have. */
rf_status rf_script_files_announce(const rf_script_plan *plan, const rf_outputs *outputs,
                                   rf_hash128 *state, rf_error *err);
#endif
