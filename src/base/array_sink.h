/* src/base/array_sink.h: the kinds of sink, and the table through which a caller receives arrays.
 * Slots are called on the thread that drives the passes, and may take any time. If one fails on any
 * rank, the computation fails on all ranks with that error. */
#ifndef RF_BASE_ARRAY_SINK_H
#define RF_BASE_ARRAY_SINK_H
#include "base/error.h"
#include "base/value.h"

/* Where a pass puts an array: in the store for later passes, in a file, with the caller, or in a
 * store for later computations. */
typedef enum {
    RF_TO_STORE,
    RF_TO_FILE,
    RF_TO_MEMORY,
    RF_TO_CALLBACK,
    RF_TO_PERSISTED
} rf_sink_kind;

/* The consecutive rows of an array that one rank receives. */
typedef struct {
    rf_array rows; /* their dtype and shape, without data */
    int64_t first_row, total_rows;
    int gpu; /* the ordinal of the one that computes, for an array that goes to its memory */
} rf_array_share;

/* All ranks give the same kind and flags. */
typedef struct {
    rf_sink_kind kind; /* RF_TO_MEMORY or a later one */
    void *context;     /* for RF_TO_PERSISTED, an rf_persisted, which takes one array */
    bool on_device;    /* the arrays go to the memory of the GPU that computes them */

    /* RF_TO_MEMORY. Every rank gets all the rows, or with `is_split` a nearly equal share. */
    bool is_split;
    bool allocates; /* `reserve` gives new memory, so it is not called for more than is free */
    /* Called once for each array, to set *data to memory that holds the share, which may be empty.
     * That is before the plan's first pass if the length is a constant, and otherwise after the
     * pass that finds it. After a failure the memory's contents are undefined. */
    rf_status (*reserve)(void *context, int array, const rf_array_share *share, void **data,
                         rf_error *err);

    /* RF_TO_CALLBACK. Called in each round with the batch that this rank has computed, which may be
     * empty. So all ranks are called equally often, and each row goes to one of them. The arrays
     * have the same rows, and their data are read-only and last for the call. */
    rf_status (*take)(void *context, int64_t first_row, const rf_array *arrays, int count,
                      rf_error *err);
    /* NULL, or one entry for each array, all zeros. Where the runner sets one (base/source.h), the
     * array has no data, and `take` reads its rows straight to where it wants them. */
    struct rf_listed_spans *unread;

    int gpu_number; /* 1 + the ordinal of the GPU to take if nothing else decides, or 0 */
} rf_array_sink;
#endif
