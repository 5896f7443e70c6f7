/* src/runner/exchange/state.h: the exchange stage's state, private to this folder. */
#ifndef RF_RUNNER_EXCHANGE_STATE_H
#define RF_RUNNER_EXCHANGE_STATE_H
#include "runner/exchange/exchange.h"
#include "runner/source/origin.h"

/* In the back end's memory, and then the host's. */
typedef enum {
    RF_MOVE_KEYS,
    RF_MOVE_SORTED_KEYS,
    RF_MOVE_ORDER,
    RF_MOVE_SORTING,
    RF_MOVE_DEVICE_INDEX, /* the rows to pick from an array on the device */
    RF_MOVE_ARRIVAL,      /* where in the pipeline's `arrived` each row is */
    RF_MOVE_HOST_ARRIVAL,
    RF_MOVE_INDEX,
    RF_MOVE_ASKED,    /* the index, by owner */
    RF_MOVE_REQUESTS, /* what another rank has asked */
    RF_MOVE_SIEVES,
    RF_MOVE_BUFFER_COUNT
} rf_move_buffer;

struct rf_exchange {
    rf_pipeline *pipeline;
    char *buffers[RF_MOVE_BUFFER_COUNT];
    RF_LIST(struct rf_merge *) merges;
    struct rf_gathering *gatherings; /* by gather */
    int64_t *offsets;                /* by rank, and one more: rows in the pipeline's `arrived` */
};

/* Sets to[i] = from[order[i]], in the back end's memory. It may only enqueue. */
void rf_exchange_reorder(const rf_pipeline *p, void *to, const void *from, const void *order,
                         int64_t count, int64_t row_bytes, rf_error *err);
/* Has RF_MOVE_HOST_ARRIVAL's first `count` where the back end can use them, and returns that. */
const void *rf_exchange_upload_arrival(const rf_exchange *exchange, int64_t count, rf_error *err);

/* These raise in the pipeline's arena. */
void rf_merges_open(rf_exchange *exchange);
void rf_gathers_open(rf_exchange *exchange);
/* These raise the bytes of each buffer, and the layout's sizes, to what they need. */
void rf_runs_need(const rf_exchange *exchange, int64_t *bytes);
void rf_merges_need(const rf_exchange *exchange, int64_t *bytes, rf_pass_layout *layout);
void rf_gathers_need(const rf_exchange *exchange, int64_t *bytes, rf_pass_layout *layout);

/* Rows of one dataset's leaves, or of one other array. */
typedef struct {
    const rf_source_origin *leaves;
    int leaf_count;
    int span_rows; /* as in rf_gather. The leaves' row_bytes are then those of a span. */
    int64_t sieve_rows, sieve_bytes; /* what a worker reads at a time, and its space for that */
    rf_read_target *targets;         /* for each worker, one for every leaf */
    rf_location *to;                 /* by leaf */
} rf_picking;

/* Local. Copies the listed rows, which never decrease and which this rank has, to `to`. */
void rf_pick_rows(const rf_exchange *exchange, const rf_picking *picking, const int64_t *rows,
                  int64_t count, rf_error *err);
/* The same for the first rows of spans, in any order. For a GPU, each worker's staging must hold a
 * span of every leaf, and this many bytes more for each. */
enum { RF_STAGED_ALIGNMENT = 8 };
void rf_pick_spans(const rf_exchange *exchange, const rf_picking *picking, const int64_t *rows,
                   int64_t count, rf_error *err);
/* The entry in which a caller's sink takes the gather's spans unread, or NULL if the pass must read
 * them. Then this sets all of it but its rows. */
rf_listed_spans *rf_spans_leave_to_sink(const rf_pipeline *p, const rf_gather *gather);
#endif
