/* src/api/batches/queue.h: cuts the rounds of a pass into an epoch's batches, and holds a few of
 * those until they are taken. One thread fills it, and any may take from it. */
#ifndef RF_API_BATCHES_QUEUE_H
#define RF_API_BATCHES_QUEUE_H
#include "api/batches/memory.h"
#include "base/source.h"
#include "graph/epoch.h"
#include "riffle.h"
#include "runner/machine/devices.h"

#include <pthread.h>
#include <stdatomic.h>

/* A queue holds about the first, or a few batches if that is more, within the second. It has room
 * for one batch, however large. */
typedef struct {
    int64_t usual_bytes, most_bytes;
} rf_queue_size;

/* Start as RF_NEW_BATCH_QUEUE. */
typedef struct {
    /* Set once by rf_batch_queue_open: */
    rf_epoch epoch;
    int gpu, count;
    int64_t depth; /* the most batches that it holds */
    riffle_array
        *arrays; /* `count` for each of those, in a ring; and then for the one last taken */
    rf_batch_memory **memories; /* by array */
    int64_t *row_bytes;
    /* The filler's: */
    int64_t filling, rows_filled;

    pthread_mutex_t lock; /* guards the rest, which `changed` announces */
    pthread_cond_t changed;
    int64_t taken,
        made; /* the numbers of the next batch to take, and of the first that is not done */
    atomic_bool is_open, is_wanted, is_cancelled, has_ended;
} rf_batch_queue;
#define RF_NEW_BATCH_QUEUE                                                                         \
    { .lock = PTHREAD_MUTEX_INITIALIZER, .changed = PTHREAD_COND_INITIALIZER }

/* Sets one of the four flags. Only the filler sets the first and the last. */
void rf_batch_queue_announce(rf_batch_queue *queue, atomic_bool *flag);
/* Once nothing uses it. Frees the batches that were not taken. */
void rf_batch_queue_close(rf_batch_queue *queue);

/* For the filler. Those that wait fail once the queue is cancelled. */

/* `layouts` have the arrays' dtypes and rows. */
rf_status rf_batch_queue_open(rf_batch_queue *queue, const rf_epoch *epoch, int gpu,
                              const riffle_array *layouts, int count, rf_queue_size size,
                              rf_error *err);
rf_status rf_batch_queue_await_demand(rf_batch_queue *queue, rf_error *err);
/* Copies the trainer's next rows, or reads those that are `unread`, on the threads of `devices`,
 * and waits for room as it must. With NULL for all three, it adds only the empty batches that come
 * next. */
rf_status rf_batch_queue_fill(rf_batch_queue *queue, const rf_array *arrays,
                              const rf_listed_spans *unread, const rf_devices *devices,
                              rf_error *err);

/* For the takers. */

/* Whether it is open or has ended; or `for_batch`, whether it has a batch or has ended. */
bool rf_batch_queue_wait(rf_batch_queue *queue, bool for_batch, double seconds);
/* False if it has none. The batch's description lasts until the next call. */
bool rf_batch_queue_take(rf_batch_queue *queue, riffle_batch *batch);
#endif
