#include "api/batches/queue.h"

#include "api/context.h"
#include "runner/machine/memory.h"

#include <stdlib.h>

enum {
    FEW_BATCHES = 4,
    DEEPEST = 4096,
    DEEPEST_ON_GPU = 64, /* whose cache of freed blocks is short */
    MOST_PIECES = 1024,
    PIECE_BYTES = 128 << 10,
    SHARED_BYTES = 64 << 10, /* copying less is not worth waking other threads */
};

void rf_batch_queue_announce(rf_batch_queue *queue, atomic_bool *flag) {
    pthread_mutex_lock(&queue->lock);
    *flag = true;
    pthread_cond_broadcast(&queue->changed);
    pthread_mutex_unlock(&queue->lock);
}

static riffle_array *arrays_of(const rf_batch_queue *queue, int64_t batch) {
    return queue->arrays + batch % queue->depth * queue->count;
}

void rf_batch_queue_close(rf_batch_queue *queue) {
    for (int64_t i = 0; queue->arrays && i < queue->depth * queue->count; i++)
        riffle_free_batch(queue->gpu, queue->arrays[i].data);
    for (int i = 0; queue->memories && i < queue->count; i++)
        rf_batch_memory_close(queue->memories[i]);
    free(queue->arrays);
    free(queue->memories);
    free(queue->row_bytes);
}

static rf_status adopt_failure(rf_error *err) {
    *err = *rf_api_error();
    return err->status;
}

rf_status rf_batch_queue_open(rf_batch_queue *queue, const rf_epoch *epoch, int gpu,
                              const riffle_array *layouts, int count, rf_queue_size size,
                              rf_error *err) {
    queue->epoch = *epoch;
    queue->gpu = gpu;
    queue->count = count;
    queue->taken = queue->made = queue->filling = RF_MIN(epoch->start, rf_epoch_batches(epoch));
    queue->row_bytes = calloc((size_t)count, sizeof *queue->row_bytes);
    queue->memories = calloc((size_t)count, sizeof(rf_batch_memory *));
    if (!queue->row_bytes || !queue->memories) return rf_fail_memory(err);
    int64_t most_rows = rf_epoch_rows_in(epoch, 0), batch_bytes = 1;
    for (int i = 0; i < count; i++) {
        queue->row_bytes[i] = rf_dtype_size((rf_dtype)layouts[i].dtype);
        for (int axis = 1; axis < layouts[i].ndim; axis++)
            queue->row_bytes[i] *= layouts[i].shape[axis];
        batch_bytes += rf_bytes_times(most_rows, queue->row_bytes[i]) + 2 * RF_COLUMN_ALIGNMENT;
    }
    queue->depth = RF_MAX(size.usual_bytes / batch_bytes, FEW_BATCHES);
    queue->depth = RF_MIN(queue->depth, size.most_bytes / batch_bytes);
    queue->depth = RF_MIN(queue->depth, gpu == RIFFLE_NO_GPU ? DEEPEST : DEEPEST_ON_GPU);
    queue->depth = RF_MAX(queue->depth, 1);
    queue->arrays = calloc((size_t)((queue->depth + 1) * count), sizeof *queue->arrays);
    if (!queue->arrays) return rf_fail_memory(err);
    for (int64_t i = 0; i < queue->depth * count; i++) queue->arrays[i] = layouts[i % count];
    for (int i = 0; i < count; i++) {
        queue->memories[i] = rf_batch_memory_open(
            gpu, rf_bytes_times(most_rows, queue->row_bytes[i]), queue->depth + 1);
        if (!queue->memories[i]) return adopt_failure(err);
    }
    rf_batch_queue_announce(queue, &queue->is_open);
    return RF_OK;
}

/* Called with the lock. */
static rf_status unlock_unless_cancelled(rf_batch_queue *queue, rf_error *err) {
    if (queue->is_cancelled) rf_fail(err, RF_ERR_STOPPED, "the loader was cancelled");
    pthread_mutex_unlock(&queue->lock);
    return err->status;
}

rf_status rf_batch_queue_await_demand(rf_batch_queue *queue, rf_error *err) {
    pthread_mutex_lock(&queue->lock);
    while (!queue->is_wanted && !queue->is_cancelled)
        pthread_cond_wait(&queue->changed, &queue->lock);
    return unlock_unless_cancelled(queue, err);
}

/* A full queue is refilled once a quarter of it is free, so that small batches wake it seldom. */
static bool has_much_room(const rf_batch_queue *queue) {
    return queue->made - queue->taken < queue->depth - queue->depth / 4;
}

/* Hands over the batches that are done. Sets *end to the first batch for which there is no room. */
static rf_status publish(rf_batch_queue *queue, bool needs_room, int64_t *end, rf_error *err) {
    pthread_mutex_lock(&queue->lock);
    if (queue->made < queue->filling) pthread_cond_broadcast(&queue->changed);
    queue->made = queue->filling;
    if (needs_room && queue->made - queue->taken == queue->depth)
        while (!has_much_room(queue) && !queue->is_cancelled)
            pthread_cond_wait(&queue->changed, &queue->lock);
    *end = queue->taken + queue->depth;
    return unlock_unless_cancelled(queue, err);
}

/* Some rows of one of a round's arrays, and their place in a batch. */
typedef struct {
    int array;
    int64_t first, rows;
    char *to;
} piece;

/* The copies that are yet to be made. */
typedef struct {
    const rf_batch_queue *queue;
    const rf_array *arrays;
    const rf_listed_spans *unread;
    const rf_devices *devices;
    int64_t count, bytes;
    piece pieces[MOST_PIECES];
} copies;

static rf_status copy_piece(void *context, int64_t item, int worker, rf_error *err) {
    const copies *c = context;
    const piece *p = &c->pieces[item];
    if (c->unread[p->array].source)
        return rf_interrupt_check(err) == RF_OK
                   ? rf_source_read_spans(&c->unread[p->array], p->first, p->rows, p->to, err)
                   : err->status;
    int64_t size = c->queue->row_bytes[p->array];
    const rf_processor *mover =
        c->queue->gpu == RIFFLE_NO_GPU ? &c->devices->cpu : &c->devices->gpu;
    return mover->backend->transfer(mover->device, worker, p->to,
                                    (const char *)c->arrays[p->array].data + p->first * size,
                                    p->rows * size, err);
}

static rf_status make_copies(copies *c, rf_error *err) {
    if (c->bytes >= SHARED_BYTES)
        rf_pool_run(c->devices->pool, c->count, copy_piece, c, err);
    else
        for (int64_t i = 0; i < c->count && err->status == RF_OK; i++) copy_piece(c, i, 0, err);
    c->count = c->bytes = 0;
    return err->status;
}

static rf_status add_copy(copies *c, piece whole, rf_error *err) {
    int64_t size = c->queue->row_bytes[whole.array];
    int64_t most = c->queue->gpu == RIFFLE_NO_GPU ? RF_MAX(PIECE_BYTES / size, 1) : whole.rows;
    for (int64_t done = 0, rows; done < whole.rows; done += rows) {
        if (c->count == MOST_PIECES && make_copies(c, err) != RF_OK) break;
        rows = RF_MIN(whole.rows - done, most);
        c->pieces[c->count++] =
            (piece){whole.array, whole.first + done, rows, whole.to + done * size};
        c->bytes += rows * size;
    }
    return err->status;
}

/* Adds `rows` rows of the round, from `first` on, to the batch that is being filled. */
static rf_status add_rows(rf_batch_queue *queue, int64_t first, int64_t rows, copies *c,
                          rf_error *err) {
    riffle_array *batch = arrays_of(queue, queue->filling);
    for (int i = 0; i < queue->count && err->status == RF_OK; i++) {
        if (!batch[i].data && !(batch[i].data = rf_batch_memory_take(queue->memories[i])))
            return adopt_failure(err);
        int64_t size = queue->row_bytes[i];
        batch[i].shape[0] = queue->rows_filled + rows;
        if (rows && size)
            add_copy(c, (piece){i, first, rows, (char *)batch[i].data + queue->rows_filled * size},
                     err);
    }
    queue->rows_filled += rows;
    if (queue->rows_filled == rf_epoch_rows_in(&queue->epoch, queue->filling)) {
        queue->filling++;
        queue->rows_filled = 0;
    }
    return err->status;
}

rf_status rf_batch_queue_fill(rf_batch_queue *queue, const rf_array *arrays,
                              const rf_listed_spans *unread, const rf_devices *devices,
                              rf_error *err) {
    copies c = {queue, arrays, unread, .devices = devices};
    int64_t given = arrays ? arrays->dim[0] : 0, used = 0, end = queue->filling;
    while (queue->filling < rf_epoch_batches(&queue->epoch)) {
        int64_t lacking = rf_epoch_rows_in(&queue->epoch, queue->filling) - queue->rows_filled;
        if (lacking && used == given) break;
        if (queue->filling == end) {
            RF_TRY(make_copies(&c, err));
            RF_TRY(publish(queue, true, &end, err));
        }
        int64_t rows = RF_MIN(lacking, given - used);
        RF_TRY(add_rows(queue, used, rows, &c, err));
        used += rows;
    }
    RF_TRY(make_copies(&c, err));
    RF_TRY(publish(queue, false, &end, err));
    if (used < given) rf_fail(err, RF_ERR_DATA, "the arrays have changed during the epoch");
done:
    return err->status;
}

bool rf_batch_queue_wait(rf_batch_queue *queue, bool for_batch, double seconds) {
    struct timespec deadline;
    clock_gettime(CLOCK_MONOTONIC, &deadline);
    int64_t nanoseconds = deadline.tv_nsec + (int64_t)(RF_MIN(seconds, 1e9) * 1e9);
    deadline =
        (struct timespec){deadline.tv_sec + nanoseconds / 1000000000, nanoseconds % 1000000000};
    pthread_mutex_lock(&queue->lock);
    bool has_news;
    while (!(has_news = queue->has_ended ||
                        (queue->is_open && (!for_batch || queue->taken < queue->made))) &&
           seconds > 0 &&
           !pthread_cond_clockwait(&queue->changed, &queue->lock, CLOCK_MONOTONIC, &deadline)) {
    }
    pthread_mutex_unlock(&queue->lock);
    return has_news;
}

bool rf_batch_queue_take(rf_batch_queue *queue, riffle_batch *batch) {
    pthread_mutex_lock(&queue->lock);
    bool has_one = queue->is_open && queue->taken < queue->made;
    if (has_one) {
        riffle_array *held = arrays_of(queue, queue->taken);
        riffle_array *given = queue->arrays + queue->depth * queue->count;
        for (int i = 0; i < queue->count; i++) {
            given[i] = held[i];
            held[i].data = NULL;
        }
        *batch = (riffle_batch){rf_epoch_first_position(&queue->epoch, queue->taken++),
                                given->shape[0], given};
        if (has_much_room(queue)) pthread_cond_broadcast(&queue->changed);
    }
    pthread_mutex_unlock(&queue->lock);
    return has_one;
}
