/* src/runner/source/boxes.h: fills columns from strided reads of datasets that go in boxes
 * (box_loops.h). Batches and pieces end at cuts where they can, so that a chunk is decoded by one
 * thread of one rank and kept by none. Otherwise the threads share the chunks in a cache.
 *
 * Reads of one dataset that have the same cuts form a group, whose first source reads them all. */
#ifndef RF_RUNNER_SOURCE_BOXES_H
#define RF_RUNNER_SOURCE_BOXES_H
#include "runner/source/box_loops.h"

typedef struct rf_boxes_state {
    rf_box_loops loops;
    bool repeats_last;   /* it takes the same cells as the source before it in its group */
    bool ends_at_cuts;   /* the batches do */
    bool has_dataset;    /* to itself, in the pass */
    int64_t chunk_bytes; /* decoded; 0 if none are */
    int64_t in_use;      /* of the whole group */
    int64_t cache_bytes; /* for read_box */
} rf_boxes_state;

/* Once the sources are open, gives `boxes` to those that can have it, and forms the groups. */
rf_status rf_boxes_open(rf_sources *sources, rf_error *err);
/* The source at whose cuts the batches end, or NULL. */
const rf_source_state *rf_boxes_leader(const rf_sources *sources);
/* For the first of a group, at the present capacity. Sets its piece_rows and its layout. */
void rf_boxes_size(const rf_sources *sources, rf_source_state *source);

/* box_pieces.c. For any thread. Reads one piece of the slot's batch, for the whole group. */
rf_status rf_boxes_read(const rf_slot_reading *reading, const rf_source_state *source,
                        int64_t number, rf_transfer *transfer, rf_error *err);
/* box_read.c. The node's rows [row, end), for a source and those after it that take the same cells.
 * The targets are changed during the call. */
rf_status rf_boxes_read_rows(const rf_source_state *first, rf_read_target *targets,
                             int target_count, int64_t cache_bytes, int64_t row, int64_t end,
                             rf_error *err);
#endif
