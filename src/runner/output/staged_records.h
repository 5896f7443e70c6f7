/* src/runner/output/staged_records.h: records with strings of uneven length. After a staged dataset
 * that only counts them comes one for each leaf, or for strings that vary two: their ends, and
 * their bytes. Local, and private to sequences.c. */
#ifndef RF_RUNNER_OUTPUT_STAGED_RECORDS_H
#define RF_RUNNER_OUTPUT_STAGED_RECORDS_H
#include "runner/output/outputs.h"

/* Fills in the element of the dataset's `sequences`. Each such string is packed as a pointer. */
rf_status rf_staged_records_describe(const rf_outputs *outputs, int dataset, const rf_shard *part,
                                     rf_error *err);
/* Writes the part's share of them. */
rf_status rf_staged_records_write(const rf_outputs *outputs, int dataset, const rf_shard *part,
                                  rf_file *staged, rf_error *err);
#endif
