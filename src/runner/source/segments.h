/* src/runner/source/segments.h: fills a column from the segments of a stored or borrowed array.
 * Between them, the three calls bring every row of a batch. */
#ifndef RF_RUNNER_SOURCE_SEGMENTS_H
#define RF_RUNNER_SOURCE_SEGMENTS_H
#include "runner/source/state.h"

/* For any thread. Copies those of the rows that this rank owns, but for the next call's. */
rf_status rf_segments_read(const rf_pipeline *p, const rf_source_state *source, rf_row_range rows,
                           rf_location to, rf_transfer *transfer, rf_error *err);
/* Enqueues the copy of this rank's rows that lie on the device and are not consecutive. That takes
 * a kernel, which only the driver may launch. */
void rf_segments_step_on_device(const rf_slot *slot, const rf_source_state *source, rf_error *err);
/* Collective. Gets the rows that other ranks own. */
void rf_segments_swap(const rf_slot *slot, const rf_source_state *source, rf_error *err);
#endif
