/* src/runner/output/sequences.h: datasets whose elements vary in length. Passes write their ends
 * and values to the output's staging file, as any flat datasets. At the end, the owner of each part
 * takes its share from there. Local, and private to outputs.c. */
#ifndef RF_RUNNER_OUTPUT_SEQUENCES_H
#define RF_RUNNER_OUTPUT_SEQUENCES_H
#include "runner/output/outputs.h"

/* For a part's owner, or for every rank if it is a folder, once all ranks have closed the staging
 * file. Adds all such datasets. */
rf_status rf_sequences_write(rf_outputs *outputs, const rf_shard *part, rf_error *err);
#endif
