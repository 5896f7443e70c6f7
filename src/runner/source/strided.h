/* src/runner/source/strided.h: fills a column with the rows of a strided read (graph/node.h).
 * Rows are counted from the node's first, and `column` is where the first of them goes. */
#ifndef RF_RUNNER_SOURCE_STRIDED_H
#define RF_RUNNER_SOURCE_STRIDED_H
#include "runner/source/state.h"
#include "runner/source/strided_box.h"

typedef struct rf_strided_state {
    rf_strided_box box;
    rf_array table;
    int64_t low, high, edge;
    int64_t size, width, origin_width; /* an element's bytes, and the elements of a row */
    int64_t cache_bytes;               /* for the dataset's read_bytes */
    bool is_padded, takes_kernel;
} rf_strided_state;

/* Gives a source that has its origin its `strided`, and the rows and the layout that follow. */
rf_status rf_strided_open(rf_pipeline *p, rf_source_state *source, rf_error *err);
/* The host memory in which ranks swap a batch's elements. */
int64_t rf_strided_swapping_bytes(const rf_pipeline *p, const rf_source_state *source);

/* Whether the rows, which are not empty, are consecutive bytes of the origin, from *first on. */
bool rf_strided_is_one_run(const rf_source_state *source, rf_row_range rows, int64_t *first);
/* strided_device.c. Whether a kernel reads the rows from device memory. If so, the driver enqueues
 * that, and rf_strided_read is not for them. The first decides it, as the source is opened. */
bool rf_strided_suits_kernel(const rf_pipeline *p, const rf_source_state *source);
static inline bool rf_strided_takes_kernel(const rf_source_state *source) {
    return source->strided && source->strided->takes_kernel;
}
void rf_strided_enqueue(const rf_slot *slot, const rf_source_state *source, rf_error *err);
/* For any thread. Reads what this rank has of the rows, unless the swap is to do that. */
rf_status rf_strided_read(const rf_sources *sources, const rf_source_state *source,
                          rf_row_range rows, rf_location column, rf_transfer *transfer,
                          rf_error *err);
/* Collective. Gets the rest of the slot's rows from their owners. */
void rf_strided_swap(const rf_sources *sources, const rf_slot *slot, const rf_source_state *source,
                     rf_error *err);
#endif
