/* src/runner/pipeline/round_status.h: the stage that ends a round. Each rank reports whether it can
 * go on, and the faults that its kernels have found: failed checks, and sums that overflow. All
 * ranks then reach the same status, and the fault of the lowest row is the one that is told. */
#ifndef RF_RUNNER_PIPELINE_ROUND_STATUS_H
#define RF_RUNNER_PIPELINE_ROUND_STATUS_H
#include "runner/pipeline/pipeline.h"

/* The greatest of the ranks' statuses is the round's. */
typedef enum {
    RF_ROUND_GO_ON,
    RF_ROUND_SAVE_DUE,
    RF_ROUND_STOP_WANTED,
    RF_ROUND_FAILED
} rf_round_status;

typedef struct rf_round_reports rf_round_reports;

rf_status rf_round_reports_open(rf_pipeline *p, rf_round_reports **out, rf_error *err);
/* What this takes must start as zero. */
void rf_round_reports_carve(const rf_round_reports *reports, rf_pass_layout *layout);
/* The words that are gathered from each rank. */
int64_t rf_round_reports_words(const rf_round_reports *reports);

/* Collective. Ends the round, and advances the spaces. After RF_ROUND_FAILED, `err` is yet to be
 * agreed. */
rf_round_status rf_round_end(rf_round_reports *reports, rf_round_status wish, rf_error *err);

/* The overflow of an exclusive scan is found a row early, and so may wait for a later round. */
typedef struct {
    uint64_t row_after; /* 1 + its row, or 0 if there is none */
    uint64_t value;
} rf_pending_fault;
/* For checkpoints, between rounds. `site` is an index into the program's faults. */
rf_pending_fault rf_round_pending_fault(const rf_round_reports *reports, int site);
void rf_round_restore_fault(rf_round_reports *reports, int site, rf_pending_fault fault);
#endif
