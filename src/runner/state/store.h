/* src/runner/state/store.h: arrays kept between passes, in segments that stay on the rank that made
 * them. A segment's bytes go to device memory, or else host memory, while the store holds less than
 * half of that budget, and then to scratch. Every rank knows every segment's rows and owner.
 * Local. Change a store from the driver thread; a finished array may be read from any. */
#ifndef RF_RUNNER_STATE_STORE_H
#define RF_RUNNER_STATE_STORE_H
#include "runner/machine/memory.h"
#include "runner/machine/transfer.h"

/* Rows first, first + step, ...: `count` of them. */
typedef struct {
    int64_t first, step, count;
} rf_row_range;

typedef struct {
    int64_t first, rows;
    int owner;
    rf_location place; /* on the owner; aligned and padded like a column, unless it is borrowed */
} rf_segment;

/* Start as {.row_bytes = n}. */
typedef struct rf_stored {
    int64_t row_bytes, rows;
    rf_segment *segments; /* in order, and none empty */
    int64_t segment_count, segment_capacity;
    struct rf_store_block *blocks;
    int64_t own_bytes;
    bool is_borrowed;   /* its memory is not the store's, and must not be written to */
    bool is_replicated; /* every rank has all the rows, in one segment of its own */
} rf_stored;

typedef struct {
    rf_memory_pool *tiers[2]; /* tried in order; may be NULL */
    int64_t most_in_tier;
    int64_t table_bytes; /* of each budget, which it leaves to the tables of the plan under way */
    const char *scratch_folder;
    int threads; /* that write to it */
    rf_scratch *scratch;
    int64_t scratch_end, scratch_used;
    struct rf_store_block *dropped; /* of scratch, until garbage is collected */
} rf_store;

void rf_store_open(rf_store *store, rf_memory_pool *device, rf_memory_pool *host,
                   const char *scratch_folder, int threads);
void rf_store_close(rf_store *store); /* after its arrays are dropped */

/* Adds counts[r] rows from each rank r in turn. This rank's are to be moved to *mine. */
rf_status rf_store_append(rf_store *store, rf_stored *array, const int64_t *counts, int rank,
                          int ranks, rf_location *mine, rf_error *err);
void rf_store_drop(rf_store *store, rf_stored *array);
/* From now on these pools count the array's memory, and free it. */
void rf_stored_hand_over(rf_stored *array, rf_memory_pool *device, rf_memory_pool *host);
/* Whether this rank has rows of it, and all of those are in device memory. */
bool rf_stored_is_on_device(const rf_stored *array);
/* Gives back the scratch space of the arrays that have been dropped. The pool may be NULL. */
void rf_store_collect_garbage(rf_store *store, rf_pool *pool);

/* These describe memory that is not the store's, in an array that has its row_bytes and space for
 * its segments: one, or one for each rank. `mine` is this rank's first row. Do not drop the array.
 */
void rf_stored_borrow_all(rf_stored *array, int64_t rows, int rank, rf_location mine);
void rf_stored_borrow_parts(rf_stored *array, const int64_t *counts, int rank, int ranks,
                            rf_location mine);

/* Finds `bytes` from byte `first` of the array, which has them. False unless they lie in one of
 * this rank's segments, and `padding` more may be read, which is at most a column's padding. */
bool rf_stored_locate(const rf_stored *array, int rank, int64_t first, int64_t bytes,
                      int64_t padding, rf_location *out);
/* The segment that holds the row. */
const rf_segment *rf_stored_segment(const rf_stored *array, int64_t row);

/* The rows of a range that lie in one segment: `count` of them, from the range's row `at`. */
typedef struct {
    int64_t at, count;
    const rf_segment *segment;
    rf_location place; /* of the first of them */
} rf_overlap;

/* Steps to the next overlap, starting from {0}. False after the last. */
bool rf_stored_next(const rf_stored *array, rf_row_range range, rf_overlap *overlap);
#endif
