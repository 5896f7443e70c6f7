/* src/runner/pipeline/pipeline.h: what the stages of a pass share: the program, the device that
 * runs it, the ring of batches, and each space's rows in the current round.
 *
 * The stages are source/, exchange/, reduce/, sink/ and the two beside this file. Each keeps its
 * own state behind its header, and engine/rounds.c calls them in turn. Calls are local and come
 * from the driver thread, unless they say otherwise. One that is collective is made even by a rank
 * that has failed. */
#ifndef RF_RUNNER_PIPELINE_PIPELINE_H
#define RF_RUNNER_PIPELINE_PIPELINE_H
#include "base/source.h"
#include "runner/machine/collectives.h"
#include "runner/pipeline/context.h"

/* One slot computes, one is written out, and two are read into. */
enum { RF_RING_SLOTS = 4 };

typedef struct rf_pipeline rf_pipeline;

/* A place in the ring. It holds this rank's batch of one round. */
typedef struct {
    rf_pipeline *pipeline;
    int64_t *starts; /* each rank's first root row, and then the end of the round */
    void **own_columns;
    void **columns; /* the same, except where a source's rows are read where they lie */
} rf_slot;

/* A space in the current round. */
typedef struct {
    int64_t *counts; /* by rank */
    int64_t first;   /* this rank's first row */
    int64_t before;  /* the rows of all earlier rounds */
} rf_space_state;

/* The bytes that one of the program's sinks takes from this rank's batch. */
typedef struct {
    rf_location from, to;
    int64_t bytes;
    int64_t first_piece; /* among those of the batch, once it has started */
} rf_delivery;

struct rf_pipeline {
    const rf_pass_context *context;
    const rf_program *program;
    bool local;            /* every rank does all of the pass, on the host */
    const rf_ranks *ranks; /* that share the rows */
    rf_arena arena;        /* for the stages' states; it lasts as long as the pass */
    int64_t rows;          /* of the root */
    rf_array *tables;      /* the program's broadcast tables, on the host */

    rf_memory_pool *memory; /* where it computes */
    rf_medium medium;
    const rf_backend *backend;
    rf_device *device;
    rf_pool *driver_alone; /* if set, `device` is the pass's own, and computes on this */
    rf_bindings bindings;
    rf_executable *executable;

    rf_pool *pool;
    int64_t piece_bytes;    /* what one thread reads or writes at a time */
    rf_transfer *transfers; /* by worker */
    rf_collectives collectives;
    char *arrived; /* in the back end's memory, for rows from other ranks or from runs */

    rf_slot slots[RF_RING_SLOTS];
    int slot_count;
    rf_space_state *spaces;
    struct rf_pinned_source *pinned; /* a list */
};

/* The memory of a pass at the present capacity. Each stage has a function that carves its buffers
 * from the slabs and raises the sizes to what it needs. That is called with empty slabs to measure,
 * any number of times, and at last with the memory. */
typedef struct {
    rf_slab working, host; /* the back end's memory, and the host's */
    /* Buffers that the stages use in turn: */
    int64_t staging; /* each worker's, on a GPU */
    int64_t swapped; /* the most rows' bytes that go to or come from one other rank */
    int64_t arrived;
    int64_t cached; /* what the readers of datasets allocate for themselves */
} rf_pass_layout;

/* Raises a size to that of `count` things. */
static inline void rf_need(int64_t *bytes, int64_t count, int64_t each) {
    *bytes = RF_MAX(*bytes, rf_bytes_times(count, each));
}

static inline rf_location rf_pipeline_place(const rf_pipeline *p, void *memory) {
    return (rf_location){.medium = p->medium, .memory = memory};
}
static inline int rf_slot_index(const rf_slot *slot) { return (int)(slot - slot->pipeline->slots); }
static inline int64_t rf_slot_rows(const rf_slot *slot, int rank) {
    return slot->starts[rank + 1] - slot->starts[rank];
}
static inline int64_t rf_space_capacity(const rf_pipeline *p, int space) {
    return rf_bytes_times(p->bindings.capacity, p->program->spaces.at[space].scale);
}
static inline int64_t rf_column_bytes(const rf_column *column, int64_t rows) {
    return rf_bytes_times(rf_bytes_times(column->elements, rf_dtype_size(column->dtype)), rows);
}

/* Do not move `p` afterwards, and close it even on failure. */
rf_status rf_pipeline_open(rf_pipeline *p, const rf_pass_context *context, const rf_pass *pass,
                           rf_error *err);
/* Works out the program's scalars and tables from the results of earlier passes. */
rf_status rf_pipeline_bind(rf_pipeline *p, rf_error *err);
/* Makes an input safe to read until the pipeline closes. It pins the program's rows, and waits for
 * the program's kernels, which may still be writing them. */
rf_status rf_pipeline_pin(rf_pipeline *p, const rf_dataset_info *input, rf_error *err);
void rf_pipeline_close(rf_pipeline *p);
/* Zeroed memory from the arena. NULL if that fails, or if `err` already holds a failure. */
void *rf_pipeline_allocate(rf_pipeline *p, int64_t count, size_t size, rf_error *err);
#define RF_PASS_NEW(p, type, count, err) ((type *)rf_pipeline_allocate(p, count, sizeof(type), err))

/* The slots that the program's ring has at most, and how many of them need their own column. */
int rf_ring_slots(const rf_program *program);
int rf_ring_copies(const rf_program *program, int column, int slots);
/* Carves the tables, the columns and the shared buffers, after all the stages have asked. */
void rf_pipeline_carve(rf_pipeline *p, rf_pass_layout *layout);

/* Once a space's counts are in, finds this rank's first row in it. Does the same for the spaces
 * that have a fixed number of rows for each of its own. */
void rf_spaces_place(rf_pipeline *p, int space);
/* At the end of a round, adds its rows to those of earlier rounds. */
void rf_spaces_advance(rf_pipeline *p);
#endif
