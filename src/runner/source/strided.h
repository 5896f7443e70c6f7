/* src/runner/source/strided.h: feeds the rows of a PATTERN node (graph/node.h).
 * Rows are counted from the node's first, and `column` is where the first of them goes. */
#ifndef RF_RUNNER_SOURCE_STRIDED_H
#define RF_RUNNER_SOURCE_STRIDED_H
#include "runner/pipeline/pipeline.h"

/* Gives a source that has its origin its `walk`, and the rows and the layout that follow. */
rf_status rf_strided_open(rf_pipeline *p, rf_source_state *source, rf_error *err);
/* The host memory in which ranks swap a batch's elements. */
int64_t rf_strided_swapping_bytes(const rf_pipeline *p, const rf_source_state *source);

/* Reads what this rank has of the rows, unless the exchange is to do that. */
rf_status rf_strided_read(const rf_pipeline *p, const rf_source_state *source, rf_row_range rows,
                          rf_location column, rf_transfer *transfer, rf_error *err);
/* Collective. Gets the rest of the slot's rows from their owners. */
void rf_strided_exchange(const rf_slot *slot, const rf_source_state *source, rf_error *err);
#endif
