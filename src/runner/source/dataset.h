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

/* The rows of a piece that some of a source's pushed-down predicates keep. */
typedef struct {
    int64_t count; /* of the piece's rows; start with this */
    const char *masks[RF_MOST_PREDICATES];
    int mask_count;
} rf_wanted_rows;
/* For a piece that starts at row `at` of the batch. The masks of a device are downloaded, and
 * merged into one at the start of the staging, which keeps so many bytes for it. */
rf_status rf_wanted_rows_find(rf_wanted_rows *wanted, const rf_slot *slot,
                              const rf_source_state *source, int64_t at, rf_transfer *transfer,
                              rf_error *err);
int64_t rf_staged_mask_bytes(const rf_source_state *source);
/* The first from `row` on, or `count`. */
int64_t rf_wanted_rows_next(const rf_wanted_rows *wanted, int64_t row);

/* All the staging that a piece needs. */
int64_t rf_dataset_staging_bytes(const rf_pipeline *p, const rf_source_state *source);
/* Reads one section of a piece, which starts at row `at` of the batch. */
rf_status rf_dataset_read(const rf_slot_reading *reading, const rf_source_state *source, int64_t at,
                          rf_row_range range, int64_t section, rf_transfer *transfer,
                          rf_error *err);
#endif
