/* src/runner/source/sparse_upload.h: where pushed-down predicates keep few rows of a piece, only
 * those cross to the device. The thread that has read the piece packs them behind a list of their
 * places, and uploads that to the slot's queue. The device puts the rows in their columns before
 * the batch is computed. Local. */
#ifndef RF_RUNNER_SOURCE_SPARSE_UPLOAD_H
#define RF_RUNNER_SOURCE_SPARSE_UPLOAD_H
#include "runner/source/state.h"

/* `rows` of a source from row `at` of the batch. Start with the fields up to `bytes`. */
typedef struct {
    const rf_slot_reading *reading;
    const rf_source_state *source;
    int64_t at, rows;
    const char *mask;
    char *bytes;
    int64_t kept, packed;
} rf_sparse_upload;

/* Comes once the capacity is final. */
rf_status rf_sparse_uploads_open(rf_sources *sources, rf_error *err);
/* The most bytes in an upload of so many rows; 0 if they never go in one. */
int64_t rf_sparse_upload_largest_bytes(const rf_pipeline *p, const rf_source_state *source,
                                       int64_t rows);

/* These three are for any thread. The first says whether an upload is worth making. The second
 * takes the kept ones among rows [first, end), in ascending order, with a target for each leaf. */
bool rf_sparse_upload_begin(rf_sparse_upload *upload);
void rf_sparse_upload_add(rf_sparse_upload *upload, int64_t first, int64_t end,
                          const rf_read_target *leaves);
rf_status rf_sparse_upload_send(const rf_sparse_upload *upload, rf_transfer *transfer,
                                rf_error *err);
/* Once the slot's deferred reading is done. It may only enqueue. */
void rf_sparse_uploads_unpack(const rf_slot_reading *reading, rf_error *err);
#endif
