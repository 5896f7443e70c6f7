/* src/runner/source/state.h: the source stage's state, private to this folder. */
#ifndef RF_RUNNER_SOURCE_STATE_H
#define RF_RUNNER_SOURCE_STATE_H
#include "runner/source/origin.h"
#include "runner/source/sections.h"
#include "runner/source/source.h"

/* One of the program's sources. */
typedef struct rf_source_state {
    const rf_source *planned;
    rf_source_origin origin;
    rf_row_range range;                /* for the whole pass */
    int64_t first_row;                 /* of the pass, from which it fills the column */
    struct rf_strided_state *strided;  /* or NULL; its rows are not the origin's */
    struct rf_boxes_state *boxes;      /* or NULL; for a strided read that goes in boxes */
    struct rf_source_state *next_leaf; /* the first leaf of a dataset reads them all */
    bool follows;                      /* it is not that first one */
    int64_t row_bytes, piece_rows;
    rf_sections sections;
    rf_cached_input *cached; /* NULL, or where its batches are copied to */
    /* The sources of one dataset share its reader, and the first of them keeps its state. */
    struct {
        struct rf_source_state *first_user; /* NULL if it reads nothing */
        int64_t first_row, end_row, bytes;
        bool is_released;
    } reader;
} rf_source_state;

/* The reading of one slot of the ring. */
typedef struct {
    rf_sources *sources;
    const rf_slot *slot;
    rf_work first, deferred;
    int64_t *pieces_before[2]; /* of each of those: by source, and then in all */
    int64_t driver_pieces;     /* of the first reading, if it is too small to share out */
    struct rf_upload_queue *uploads;
    char *upload_bytes;
} rf_slot_reading;

struct rf_sources {
    rf_pipeline *pipeline;
    rf_source_state *at, *end;
    rf_source_state **opening, **closing; /* the readers' first users, by first and by end row */
    int reader_count;
    rf_read_target *targets;          /* for each worker, one for every source */
    const rf_source_state *followed;  /* or NULL */
    const rf_source_state *costliest; /* the group of boxes that decodes most, or NULL */
    rf_overlap cursor;                /* the rows given out so far end at at + count */
    int64_t tail_rows;                /* that are left to a last round */
    char *strided_swapping;
    rf_slot_reading slots[RF_RING_SLOTS];
};

/* Whether it fills its column alone, with rows of its origin in their order. */
static inline bool rf_source_is_plain(const rf_source_state *source) {
    return !source->strided && !source->planned->end && source->range.step > 0;
}
static inline int64_t rf_source_sections(const rf_source_state *source) {
    return RF_MAX(source->sections.count, 1);
}
/* Whether batches need rows that other ranks own. */
static inline bool rf_source_needs_swaps(const rf_sources *sources, const rf_source_state *source) {
    return rf_origin_is_distributed(sources->pipeline, &source->origin) &&
           source != sources->followed && source->row_bytes;
}

/* batches.c. Fills in the next round's `starts`. */
void rf_batches_next(rf_sources *sources, int64_t *starts);
/* The source's rows for a rank's batch. */
rf_row_range rf_source_range(const rf_slot *slot, const rf_source_state *source, int rank);
/* The row of this rank's batch at which those start, and its place in the column. */
int64_t rf_source_rows_before(const rf_slot *slot, const rf_source_state *source);
rf_location rf_source_place(const rf_slot *slot, const rf_source_state *source);

/* readers.c. Once the sources are found: what their readers hold at most, at the present capacity.
 * Between rounds, the last call releases those that are done. */
rf_status rf_readers_plan(rf_sources *sources, rf_error *err);
int64_t rf_readers_bytes(rf_sources *sources);
void rf_readers_release(rf_sources *sources);
#endif
