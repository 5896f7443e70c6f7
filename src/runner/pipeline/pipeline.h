/* src/runner/pipeline/pipeline.h: the state of a pass under way, and its stages. Private to the
 * files that run one: pass.c (rounds), pass_memory.c, batches.c, feed*.c, drain*.c and those of
 * exchange/exchange.h. */
#ifndef RF_RUNNER_PIPELINE_PIPELINE_H
#define RF_RUNNER_PIPELINE_PIPELINE_H
#include "base/source.h"
#include "runner/engine/pass.h"
#include "runner/machine/collectives.h"

/* One slot computes, one is written out, and two are read into. */
enum { RF_RING_SLOTS = 4, RF_LEAF_ALIGNMENT = 64 };

typedef struct rf_walk rf_walk;

/* A feed as it turned out: rows of a dataset, of an array held whole, or of a stored one. */
typedef struct rf_source_state {
    const rf_source *planned;
    rf_row_range range; /* for the whole pass */
    int64_t first_row;  /* of the pass, from which it fills the column */
    rf_walk *walk;      /* a pattern's */
    int64_t row_bytes, piece_rows;
    rf_array_source *dataset;
    rf_source_layout layout;
    const void *whole;
    const rf_stored *stored;
    const rf_stored *runs; /* in place of `stored`, if they need merging */
    /* Feeds of one dataset share its reader, and the first of them has the rest for all. */
    struct {
        struct rf_source_state *first_user; /* NULL if it reads nothing */
        int64_t first_row, end_row, bytes;
        bool rests;
    } reader;
} rf_source_state;

typedef struct {
    rf_location from, to;
    int64_t bytes;
} rf_delivery;

typedef struct rf_pipeline rf_pipeline;

typedef struct {
    rf_pipeline *pipeline;
    int64_t *starts; /* each rank's first root row, and then the end of the round */
    void **own_columns;
    void **columns;         /* the same, unless a stored segment serves as a column where it lies */
    struct rf_inbox *inbox; /* see source/sparse_upload.h */
    char *inbox_bytes;
    rf_work reading, deferred_reading;
} rf_slot;

/* A space in the current round. */
typedef struct {
    int64_t *counts; /* by rank */
    int64_t first;   /* this rank's first row */
    int64_t before;  /* the rows of all earlier rounds */
} rf_space_state;

struct rf_pipeline {
    const rf_pass_context *context;
    const rf_program *program;
    bool local;
    const rf_ranks *ranks;
    rf_memory_pool *memory; /* where it computes */
    rf_medium medium;
    const rf_backend *backend;
    rf_device *device;
    rf_pool *pool;
    rf_arena arena;
    rf_pass_stats *stats;

    int64_t rows;             /* of the root */
    int64_t piece_bytes;      /* what one thread reads or writes at a time */
    rf_source_state *sources; /* by feed */
    rf_read_target *targets;  /* for each worker, room for every feed */
    rf_array *tables;

    rf_bindings bindings;
    rf_executable *executable;
    rf_buffer working, staging, swapping;
    rf_transfer *transfers; /* by worker */
    struct rf_sinks *sinks;
    struct rf_exchange *exchange;
    rf_collectives collectives;
    rf_scan_state *scans; /* by step */
    rf_slot slots[RF_RING_SLOTS];
    int slot_count;

    const rf_source_state *followed; /* if set, batches are its segments, on their owners */
    rf_overlap cursor;               /* the rows given out so far end at at + count */
    rf_space_state *spaces;
    uint64_t *round_statuses;  /* what each rank reports at the end of a round */
    struct rf_window *windows; /* by family of reductions */
    uint64_t *reached;         /* for them: a word for each rank */
    int64_t unsettled;         /* elements accumulated since planes were last carried */
};

static inline rf_location rf_pipeline_place(const rf_pipeline *p, void *memory) {
    return (rf_location){.medium = p->medium, .memory = memory};
}
static inline int64_t rf_slot_rows(const rf_slot *slot, int rank) {
    return slot->starts[rank + 1] - slot->starts[rank];
}
/* Whether it fills its column alone, with rows of its origin in their order. */
static inline bool rf_source_is_plain(const rf_source_state *source) {
    return !source->walk && !source->planned->end && source->range.step > 0;
}
/* A status, and then a row and a value for each fault. */
static inline int64_t rf_round_status_words(const rf_program *program) {
    return 1 + 2 * (int64_t)program->faults.count;
}

rf_status rf_source_find(rf_pipeline *p, const rf_source *planned, rf_source_state *source,
                         rf_error *err);
/* Collective, and agrees. Chooses the batch size, and gets the memory and the executable. */
rf_status rf_pipeline_equip(rf_pipeline *p, rf_error *err);

/* Decides whether to follow a stored array, given the capacity. May lower the capacity. */
void rf_batches_choose(rf_pipeline *p);
/* Fills in the next round's `starts`. */
void rf_batches_next(rf_pipeline *p, int64_t *starts);

/* Once the sources are found: what their readers hold at most, at the present capacity. Between
 * rounds, the last call rests those that are done. */
void rf_readers_plan(rf_pipeline *p);
int64_t rf_readers_bytes(rf_pipeline *p);
void rf_readers_release(rf_pipeline *p);

/* The origin's rows for a rank's batch, and where this rank's go. */
rf_row_range rf_source_range(const rf_slot *slot, const rf_source_state *source, int rank);
rf_location rf_source_place(const rf_slot *slot, const rf_source_state *source);
/* Starts reading what this rank can get for the slot on its own, and needs in every row. */
void rf_source_start(rf_slot *slot);
/* Once the slot's gates are computed, starts reading what they let through. */
void rf_source_start_deferred(rf_slot *slot);
/* A dataset's leaves are read together, by the source of the first. */
static inline const rf_source_state *rf_source_next_leaf(const rf_pipeline *p,
                                                         const rf_source_state *leaf) {
    return leaf->planned->next_leaf < 0 ? NULL : &p->sources[leaf->planned->next_leaf];
}
int64_t rf_source_joint_row_bytes(const rf_pipeline *p, const rf_source_state *source);
/* On their way to a device, the rows of one leaf come after those of another. */
static inline int64_t rf_leaf_staged_bytes(const rf_source_state *leaf, int64_t rows) {
    return rf_round_up(rows * leaf->row_bytes, RF_LEAF_ALIGNMENT);
}
int64_t rf_source_staged_bytes(const rf_pipeline *p, const rf_source_state *source, int64_t rows);
/* All the staging that a piece needs. */
int64_t rf_source_staging_bytes(const rf_pipeline *p, const rf_source_state *source);
/* One piece, which starts at row `at` of the batch. */
rf_status rf_source_read_dataset(const rf_slot *slot, const rf_source_state *source, int64_t at,
                                 rf_row_range range, rf_transfer *transfer, rf_error *err);
/* Whether batches need stored rows that other ranks own. */
bool rf_source_needs_exchange(const rf_pipeline *p, const rf_source_state *source);
/* Collective. Gets the rest. */
void rf_source_exchange(rf_slot *slot, rf_error *err);

/* See exchange/exchange.h. They are opened after the sources are found. */
rf_status rf_exchange_open(rf_pipeline *p, rf_error *err);
/* Takes their buffers for the present capacity, and returns the least staging that they can use. */
int64_t rf_exchange_carve(rf_pipeline *p, rf_slab *working, rf_slab *host);
/* Collective. Fills the columns of the sources that are in runs. */
void rf_merges_run(rf_slot *slot, rf_error *err);
/* Collective. Does the gathers that come just before that step, or after the last. */
void rf_gathers_run(rf_slot *slot, int before_step, rf_error *err);
/* What the readers of gathered datasets hold until they rest. */
int64_t rf_gathers_cache_bytes(const rf_pipeline *p);
void rf_gathers_release(const rf_pipeline *p);
/* Sorts the batch for the sinks of runs, once their deliveries are addressed. The slots share the
 * columns of sorted rows, so no earlier delivery may be under way. */
rf_status rf_runs_sort(rf_slot *slot, rf_delivery *deliveries, rf_error *err);

/* See checkpoint.h. These two do nothing without a checkpoint. For the pass that is resumed, the
 * first bounds a family's window. The second is collective, and agrees; it comes before the rounds,
 * and restores that pass's state. */
int64_t rf_checkpoint_widest_window(const rf_pipeline *p, int family);
rf_status rf_checkpoint_begin_pass(rf_pipeline *p, rf_error *err);
/* Asked once in each round. Ranks may differ. */
bool rf_checkpoint_is_due(rf_checkpoint *checkpoint);
/* Collective, and agrees. Between two rounds. */
rf_status rf_checkpoint_save_pass(rf_pipeline *p, rf_error *err);
#endif
