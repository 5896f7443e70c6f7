/* src/runner/output/structure.h: tells a file's format what the job's effects put in the file.
 * Local, and private to outputs.c. */
#ifndef RF_RUNNER_OUTPUT_STRUCTURE_H
#define RF_RUNNER_OUTPUT_STRUCTURE_H
#include "runner/output/outputs.h"

/* Works out a dataset's form, which needs its length. */
rf_status rf_structure_form(rf_outputs *outputs, rf_results *results, int dataset, rf_error *err);
/* These are for a part's owner. The first adds what datasets depend on, such as groups. The last
 * adds all else that no pass writes, with the record of the job. */
rf_status rf_structure_begin(rf_outputs *outputs, const rf_shard *part, rf_error *err);
rf_status rf_structure_add_dataset(rf_outputs *outputs, const rf_shard *part, int dataset,
                                   rf_error *err);
rf_status rf_structure_complete(rf_outputs *outputs, rf_results *results, const rf_shard *part,
                                rf_error *err);
#endif
