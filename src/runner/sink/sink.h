/* src/runner/sink/sink.h: the last stage of a pass. It moves each batch's result columns to the
 * store, to files, to the caller's memory and to the caller's callbacks. It never changes a column.
 * Calls are local unless they say otherwise. */
#ifndef RF_RUNNER_SINK_SINK_H
#define RF_RUNNER_SINK_SINK_H
#include "runner/pipeline/pipeline.h"

typedef struct rf_sinks rf_sinks;

/* It is told of all that is written to files. Any thread may call `flat`. */
typedef struct {
    void *context;
    rf_status (*flat)(void *context, int dataset, int64_t at, const char *bytes, int64_t size,
                      rf_error *err);
    void (*band)(void *context, const rf_band_bytes *band, rf_error *err);
} rf_write_observer;

/* Collective, and agrees. It comes after the outputs are laid out, and before the batches are
 * sized. The observer is all zero if there is none. Close *out even on failure. */
rf_status rf_sinks_open(rf_pipeline *p, rf_write_observer observer, rf_sinks **out, rf_error *err);
/* The host memory that the sinks take at the present capacity, and the least staging they need. */
int64_t rf_sinks_bytes(rf_sinks *sinks);
int64_t rf_sinks_least_staging(rf_sinks *sinks);
rf_status rf_sinks_allocate(rf_sinks *sinks, rf_error *err);

/* Finds where the round's rows go, for each sink of the program. A caller that puts some there
 * itself sets that delivery's bytes to 0. */
rf_delivery *rf_sinks_address(rf_sinks *sinks, const rf_slot *slot, rf_error *err);
/* Collective, even for a rank that has failed. Starts those deliveries, and calls the callbacks. */
rf_status rf_sinks_start(rf_sinks *sinks, const rf_slot *slot, rf_error *err);
/* Waits until the slot's columns may be used again. With NULL, it waits for all slots. */
rf_status rf_sinks_await(rf_sinks *sinks, const rf_slot *slot, rf_error *err);

/* These two are collective, agree, and come after the last round. The first writes what is still
 * under way. The second gives every rank the kept arrays that are replicated. */
rf_status rf_sinks_finish(rf_sinks *sinks, rf_error *err);
rf_status rf_sinks_replicate(rf_sinks *sinks, rf_error *err);
void rf_sinks_close(rf_sinks *sinks); /* accepts NULL */

/* A chunked dataset is written in bands, which are one chunk high. Between two rounds, each such
 * dataset may have one that is not yet full. Only the rank that will encode it has `rows`. */
typedef struct {
    int dataset;
    int64_t bytes;
    char *rows;
} rf_open_band;
int rf_sinks_open_band_count(const rf_sinks *sinks);
/* These two are collective, even for a rank that has failed. The first writes all the dataset's
 * full bands. The second goes on after the rows that the pass has done, and its caller fills in
 * `rows`. */
rf_open_band rf_sinks_flush_bands(rf_sinks *sinks, int index, rf_error *err);
rf_open_band rf_sinks_resume_bands(rf_sinks *sinks, int index, rf_error *err);
#endif
