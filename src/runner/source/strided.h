/* src/runner/source/strided.h: fills a column with the rows of a strided read (graph/node.h).
 * Rows are counted from the node's first. */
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
    int64_t small_gap; /* the most unwanted elements that are read along with others */
    /* Those of graph/blocks.h. The rows are 0 unless threads share a batch in the origin's order.
     */
    const struct { int64_t base, stride; } * digits;
    int digit_count;
    int64_t batch_rows;
    char *on_host[RF_RING_SLOTS]; /* where a device's batches are put together, or NULL */
    bool is_padded, is_distributed, takes_kernel;
} rf_strided_state;

/* Gives a source that has its origin its `strided`, and the rows and the layout that follow. */
rf_status rf_strided_open(rf_pipeline *p, rf_source_state *source, rf_error *err);

/* Whether the rows, which are not empty, are consecutive bytes of the origin, from *first on. */
bool rf_strided_is_one_run(const rf_source_state *source, rf_row_range rows, int64_t *first);
/* strided_device.c. Whether a kernel reads the rows from device memory. If so, the driver enqueues
 * that, and rf_strided_read is not for them. The first decides it, as the source is opened. */
bool rf_strided_suits_kernel(const rf_pipeline *p, const rf_source_state *source);
static inline bool rf_strided_takes_kernel(const rf_source_state *source) {
    return source->strided && source->strided->takes_kernel;
}
void rf_strided_enqueue(const rf_slot *slot, const rf_source_state *source, rf_error *err);
/* For any thread. Reads what this rank has of one piece of the slot's batch. */
rf_status rf_strided_read(const rf_slot *slot, const rf_source_state *source, int64_t piece,
                          rf_transfer *transfer, rf_error *err);
/* Where the source's rows of that batch are put together, if that is done for all at once. */
char *rf_strided_result(const rf_slot *slot, const rf_source_state *source);

/* strided_swap.c. Takes the host memory that the next two need, for all the sources. */
void rf_strided_carve(rf_sources *sources, rf_slab *host);
/* Collective. Gets the rest of the slot's rows from their owners. */
void rf_strided_swap(const rf_sources *sources, const rf_slot *slot, const rf_source_state *source,
                     rf_error *err);
/* For any source, once its rows are read and swapped. Sends on a batch that was made on the host.
 */
void rf_strided_upload(const rf_slot *slot, const rf_source_state *source, rf_error *err);
#endif
