/* src/runner/output/structure.h: the datasets and all else that a job's effects put in a file.
 * Local, and private to outputs.c. */
#ifndef RF_RUNNER_OUTPUT_STRUCTURE_H
#define RF_RUNNER_OUTPUT_STRUCTURE_H
#include "runner/output/outputs.h"

/* Gives a failure of the file layer its place in the job. */
static inline rf_status rf_placed(const rf_error *cause, rf_pos at, rf_error *err) {
    return cause->status == RF_OK ? err->status
                                  : rf_fail_at(err, cause->status, at, "%s", cause->text);
}

/* Works out a dataset's form, which needs its length. */
rf_status rf_structure_form(rf_outputs *outputs, rf_results *results, int dataset, rf_error *err);
/* These are for a part's owner. The first adds what datasets depend on: groups and named types. The
 * last adds all else that no pass writes. */
rf_status rf_structure_begin(rf_outputs *outputs, const rf_shard *part, rf_error *err);
rf_status rf_structure_add_dataset(rf_outputs *outputs, const rf_shard *part, int dataset,
                                   rf_error *err);
rf_status rf_structure_complete(rf_outputs *outputs, rf_results *results, const rf_shard *part,
                                rf_error *err);
#endif
