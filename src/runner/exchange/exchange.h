/* src/runner/exchange/exchange.h: the stages of a pass that take rows to other places, and their
 * buffers.
 *
 * To sort or place an array, one pass sorts each of its batches and stores them as runs
 * (run_formation.c). A later one collects each batch from all runs and finishes it in memory
 * (merge.c). A gather fetches the rows that a column lists (gather.c). They take turns on the
 * driver and share their buffers. A collective call is made even by a rank that has failed, and
 * does not agree. */
#ifndef RF_RUNNER_EXCHANGE_EXCHANGE_H
#define RF_RUNNER_EXCHANGE_EXCHANGE_H
#include "runner/pipeline/pipeline.h"

/* In the back end's memory, and then the host's. */
typedef enum {
    RF_MOVE_ARRIVED, /* rows as they come from runs or other ranks */
    RF_MOVE_KEYS,
    RF_MOVE_SORTED_KEYS,
    RF_MOVE_ORDER,
    RF_MOVE_SORTING,
    RF_MOVE_ARRIVAL, /* where in RF_MOVE_ARRIVED each row is */
    RF_MOVE_HOST_ARRIVAL,
    RF_MOVE_INDEX,
    RF_MOVE_ASKED,    /* the index, by owner */
    RF_MOVE_REQUESTS, /* what another rank has asked */
    RF_MOVE_SIEVES,
    RF_MOVE_BUFFER_COUNT
} rf_move_buffer;

/* What the stages ask for, at the pipeline's capacity. */
typedef struct {
    int64_t bytes[RF_MOVE_BUFFER_COUNT];
    int64_t swapped, staged; /* the most for one other rank, and the least staging */
} rf_move_needs;

typedef struct rf_exchange {
    char *buffers[RF_MOVE_BUFFER_COUNT];
    RF_LIST(struct rf_merge *) merges;
    struct rf_gathering *gatherings; /* by gather */
    int64_t *offsets;                /* by rank, and one more: rows in RF_MOVE_ARRIVED */
} rf_exchange;

static inline void rf_need(int64_t *bytes, int64_t count, int64_t each) {
    *bytes = RF_MAX(*bytes, rf_bytes_times(count, each));
}
static inline int64_t rf_space_capacity(const rf_pipeline *p, int space) {
    return rf_bytes_times(p->bindings.capacity, p->program->spaces.at[space].scale);
}
/* Sets to[i] = from[order[i]], in the back end's memory. It may only enqueue. */
void rf_exchange_gather(const rf_pipeline *p, void *to, const void *from, const void *order,
                        int64_t count, int64_t row_bytes, rf_error *err);
/* Has RF_MOVE_HOST_ARRIVAL's first `count` where the back end can use them, and returns that. */
const void *rf_exchange_upload_arrival(const rf_pipeline *p, int64_t count, rf_error *err);

void rf_runs_need(const rf_pipeline *p, rf_move_needs *needs);

/* These raise in the pipeline's arena. */
void rf_merges_open(rf_pipeline *p);
void rf_gathers_open(rf_pipeline *p);
void rf_merges_need(const rf_pipeline *p, rf_move_needs *needs);
void rf_gathers_need(const rf_pipeline *p, rf_move_needs *needs);

/* Rows of one dataset's leaves, or of one other array. */
typedef struct {
    const rf_source_state *leaves;
    int leaf_count;
    int64_t sieve_rows, sieve_bytes; /* what a worker reads at a time, and its room for that */
    rf_read_target *targets;         /* for each worker, room for every leaf */
    rf_location *to;                 /* by leaf */
} rf_picking;

/* Local. Copies the listed rows, which never decrease and which this rank has, to `to`. */
void rf_pick_rows(rf_pipeline *p, const rf_picking *picking, const int64_t *rows, int64_t count,
                  rf_error *err);
#endif
