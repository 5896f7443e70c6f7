/* src/runner/source/sparse_upload.h: where gates keep few rows of a piece, only those cross to the
 * device. The thread that has read the piece packs them behind a list of their places, and sends
 * that parcel to the slot's inbox. The device puts the rows in their columns before the batch is
 * computed. Local.
 */
#ifndef RF_RUNNER_SOURCE_SPARSE_UPLOAD_H
#define RF_RUNNER_SOURCE_SPARSE_UPLOAD_H
#include "runner/pipeline/pipeline.h"

/* `rows` of a source from row `at` of the batch. */
typedef struct {
    const rf_slot *slot;
    const rf_source_state *source;
    int64_t at, rows;
    const char *mask;
    char *bytes;
    /* Its own: */
    int64_t kept, packed;
} rf_sparse_upload;

/* The device memory that each slot needs for them. */
int64_t rf_inbox_bytes(const rf_program *program, int64_t batch_rows);
/* Comes once the capacity is settled. */
rf_status rf_sparse_uploads_open(rf_pipeline *p, rf_error *err);
/* The most bytes in a parcel of so many rows; 0 if they never go in one. */
int64_t rf_sparse_upload_largest_bytes(const rf_pipeline *p, const rf_source_state *source,
                                       int64_t rows);

/* These three are for any thread. The first says whether a parcel is worth making. The second takes
 * the kept ones among rows [first, end), in ascending order, with a target for each leaf. */
bool rf_sparse_upload_begin(rf_sparse_upload *parcel);
void rf_sparse_upload_add(rf_sparse_upload *parcel, int64_t first, int64_t end,
                          const rf_read_target *leaves);
rf_status rf_sparse_upload_send(const rf_sparse_upload *parcel, rf_transfer *transfer,
                                rf_error *err);
/* Once the slot's gated reading is done. */
void rf_sparse_uploads_unpack(const rf_slot *slot, rf_error *err);
#endif
