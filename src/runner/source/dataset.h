/* src/runner/source/dataset.h: fills columns from a source's table (base/source.h). The leaves of
 * one dataset are read together, by the source of the first. For any thread. */
#ifndef RF_RUNNER_SOURCE_DATASET_H
#define RF_RUNNER_SOURCE_DATASET_H
#include "runner/source/state.h"

enum { RF_LEAF_ALIGNMENT = 64 };

/* On their way to a device, the rows of one leaf come after those of another. */
static inline int64_t rf_leaf_staged_bytes(const rf_source_state *leaf, int64_t rows) {
    return rf_round_up(rows * leaf->row_bytes, RF_LEAF_ALIGNMENT);
}
/* These two add up the source and the leaves that follow it. */
int64_t rf_leaves_row_bytes(const rf_source_state *source);
int64_t rf_leaves_staged_bytes(const rf_source_state *source, int64_t rows);

/* All the staging that a piece needs. */
int64_t rf_dataset_staging_bytes(const rf_pipeline *p, const rf_source_state *source);
/* Reads one piece, which starts at row `at` of the batch. */
rf_status rf_dataset_read(const rf_slot_reading *reading, const rf_source_state *source, int64_t at,
                          rf_row_range range, rf_transfer *transfer, rf_error *err);
#endif
