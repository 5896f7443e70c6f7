/* src/runner/script/changes.h: what a script has added to files, change by change.
 *
 * A plan that adds to a file cannot be known as other plans are, since it finds another file when
 * the script runs again. So each change is known by the calls that describe it, by their inputs
 * other than that file, and by how many equal ones came before it in the run. The log has the
 * number and the id of the addition that was to make it, and the file tells whether that came
 * about. Calls are collective and agree, but for the last. */
#ifndef RF_RUNNER_SCRIPT_CHANGES_H
#define RF_RUNNER_SCRIPT_CHANGES_H
#include "runner/script/script_plan.h"

typedef struct {
    rf_hash128 key;
    const char *path;
} rf_new_change;

/* Those of one computation. Start as {0}. */
typedef struct {
    rf_arena arena;
    RF_LIST(rf_new_change) fresh;
    rf_map assigned; /* the objects that those assign */
    RF_LIST(int64_t *)
    counts; /* that it has raised; they and this list are in the script's arena */
} rf_script_changes;

/* The host's recall_change. A change that is new goes into the id of its output. */
rf_status rf_script_change_recall(rf_script_changes *changes, const rf_request *request,
                                  rf_machine *machine, rf_catalog *catalog, rf_output_file *file,
                                  const rf_change *change, rf_change_state *out, rf_error *err);
/* Logs the new ones. It comes before the plan is recorded, which syncs the log. */
rf_status rf_script_changes_record(const rf_script_changes *changes, const rf_request *request,
                                   const rf_effects *effects, rf_error *err);
/* The changes of a computation that has failed count as never asked for. */
void rf_script_changes_close(rf_script_changes *changes, bool has_failed);
#endif
