/* A loader is a computation that takes an epoch's rows (graph/epoch.h) and delivers them to a
 * queue. It only reads the records of its values, so their own contexts are free meanwhile. */
#include "api/batches/options.h"
#include "api/batches/queue.h"
#include "api/computation.h"
#include "api/values.h"
#include "base/source.h"
#include "lang/lower/deliver.h"
#include "lang/lower/shape.h"
#include "lang/object/convert.h"
#include "runner/engine/engine.h"

#include <inttypes.h>
#include <math.h>
#include <stdlib.h>

struct riffle_loader {
    riffle_batching batching;
    bool is_of_several_ranks; /* the context of some value is */
    rf_queue_size queue_size;
    rf_batch_queue queue;
    rf_listed_spans *unread; /* of the sink */
    rf_error failure;        /* once the queue has ended */
    riffle_context *context; /* while it runs. The queue's lock guards it. */
    atomic_bool has_run;
    int count;
    rf_expression *expressions[];
};

static rf_status check_batching(const riffle_batching *b, rf_error *err) {
    if (b->size < 1) rf_fail(err, RF_ERR_JOB, "size must be at least 1, not %" PRId64, b->size);
    if (b->start < 0)
        rf_fail(err, RF_ERR_JOB, "start cannot be negative; it is %" PRId64, b->start);
    if (b->world < 1) rf_fail(err, RF_ERR_JOB, "world must be at least 1, not %d", b->world);
    if (b->rank < 0 || b->rank >= b->world)
        rf_fail(err, RF_ERR_JOB, "rank must be from 0 to %d for a world of %d, not %d",
                b->world - 1, b->world, b->rank);
    if ((unsigned)b->memory > RIFFLE_DEVICE)
        rf_fail(err, RF_ERR_JOB, "the loader's kind of memory is not Riffle's");
    return err->status;
}

riffle_loader *riffle_loader_new(const riffle_batching *batching, int count,
                                 riffle_value *const *values) {
    rf_error err = {0};
    if (!batching || count < 1 || !values) {
        rf_api_refuse("a loader needs its settings, and at least one value");
        return NULL;
    }
    for (int i = 0; i < count; i++) {
        if (!values[i]) {
            rf_api_refuse_null("value");
            return NULL;
        }
        rf_value_check(values[i]->context, values[i], &err);
    }
    check_batching(batching, &err);
    if (rf_api_report(&err) != RIFFLE_OK) return NULL;
    riffle_loader *loader = malloc(sizeof *loader + (size_t)count * sizeof(rf_expression *));
    if (!loader) {
        rf_fail_memory(&err);
        rf_api_report(&err);
        return NULL;
    }
    *loader = (riffle_loader){*batching, .queue = RF_NEW_BATCH_QUEUE, .count = count};
    for (int i = 0; i < count; i++) {
        loader->expressions[i] = rf_expression_retain(values[i]->expression);
        loader->is_of_several_ranks |= riffle_rank_count(values[i]->context) > 1;
    }
    return loader;
}

/* The program waits for the first batch, and has no use for progress after that. */
static rf_status take_round(void *argument, int64_t first_row, const rf_array *arrays, int count,
                            rf_error *err) {
    (void)first_row, (void)count;
    riffle_loader *loader = argument;
    loader->context->observer.progress = NULL;
    return rf_batch_queue_fill(&loader->queue, arrays, loader->unread,
                               loader->context->runtime.devices, err);
}

/* Returns 1 + the ordinal of a GPU that has some of the inputs, or 0. */
static int check_inputs(const riffle_loader *loader, rf_replay *replay) {
    int gpu_number = 0;
    for (int i = 0; i < replay->sources.count; i++) {
        const rf_array_source *source = replay->sources.at[i]->info->handle;
        if (loader->is_of_several_ranks &&
            (source->stored || (source->in_memory && source->in_memory->rank_rows)))
            RF_REFUSE(
                &replay->cx,
                "each process makes its batches alone, but this one has only a part of an "
                "array that the ranks share; write that to a file, and take batches of the file");
        if (!gpu_number) gpu_number = source->gpu_number;
    }
    return gpu_number;
}

static rf_epoch epoch_of(const riffle_batching *b, rf_context *cx, rf_node *const *arrays,
                         int count) {
    int64_t rows = rf_computed_dim(cx, arrays[0], 0);
    for (int i = 1; i < count; i++)
        if (rf_computed_dim(cx, arrays[i], 0) != rows)
            RF_REFUSE(cx,
                      "the arrays must be equally long, but have %" PRId64 " and %" PRId64 " rows",
                      rows, rf_computed_dim(cx, arrays[i], 0));
    return (rf_epoch){.rows = rows,
                      .size = b->size,
                      .start = b->start,
                      .rank = b->rank,
                      .world = b->world,
                      .drops_last = b->drop_last,
                      .shuffles = b->shuffles,
                      .key = rf_random_key((uint64_t[]){b->seed, b->epoch}, 2, 0)};
}

static int ask(rf_replay *replay, void *data) {
    riffle_loader *loader = data;
    rf_context *cx = &replay->cx;
    int count = loader->count;
    rf_node **arrays = RF_NEW(cx->arena, rf_node *, count);
    riffle_array *layouts = RF_NEW(cx->arena, riffle_array, count);
    for (int i = 0; i < count; i++) {
        arrays[i] = rf_to_node(cx, rf_replay_object(replay, loader->expressions[i]));
        rf_array layout = {arrays[i]->dtype, .ndim = arrays[i]->shape.ndim};
        if (!layout.ndim) RF_REFUSE(cx, "a scalar has no rows to make batches of");
        memcpy(layout.dim, arrays[i]->shape.dim, sizeof layout.dim);
        layouts[i] = rf_public_array(&layout, loader->batching.memory);
    }
    rf_error err = {0};
    int gpu = rf_loader_choose_device(&loader->batching, check_inputs(loader, replay),
                                      rf_engine_of(cx->host->context), &err);
    if (err.status != RF_OK) rf_reraise(cx->arena, &err, (rf_pos){0});
    rf_epoch epoch = epoch_of(&loader->batching, cx, arrays, count);
    if (rf_batch_queue_open(&loader->queue, &epoch, gpu, layouts, count, loader->queue_size,
                            &err) != RF_OK ||
        rf_batch_queue_await_demand(&loader->queue, &err) != RF_OK)
        rf_reraise(cx->arena, &err, (rf_pos){0});
    if (!rf_epoch_own_rows(&epoch)) { /* a computation must ask for something */
        rf_ask_for_result(cx, rf_new_int(cx, 0));
        return 0;
    }
    if (!epoch.shuffles) rf_align_all(cx, arrays, count);
    rf_graph_take_epoch(cx->g, &epoch, arrays, count);
    loader->unread = RF_NEW(cx->arena, rf_listed_spans, count);
    rf_array_sink sink = {RF_TO_CALLBACK, loader, gpu != RIFFLE_NO_GPU, .take = take_round,
                          .unread = loader->unread};
    rf_deliver(cx, &sink, arrays, count);
    return 0;
}

static rf_status load(riffle_context *context, void *argument, rf_error *err) {
    riffle_loader *loader = argument;
    rf_batch_queue *queue = &loader->queue;
    rf_computation computation = {ask, loader, .is_guest = true};
    rf_options given = context->options;
    void (*progress)(void *, const riffle_progress *) = context->observer.progress;
    if (riffle_rank_count(context) > 1)
        return rf_fail(err, RF_ERR_JOB, "a loader needs a context that is alone");
    RF_TRY(rf_loader_options(&loader->batching, context, &loader->queue_size, err));
    RF_TRY(rf_computation_run(context, &computation, err));
    RF_TRY(rf_batch_queue_fill(queue, NULL, NULL, NULL, err));
    if (queue->filling < rf_epoch_batches(&queue->epoch))
        rf_fail(err, RF_ERR_DATA, "the arrays have changed during the epoch");
done:
    context->options = given;
    context->observer.progress = progress;
    rf_arena_free(&computation.arena);
    return err->status;
}

/* While it has the context, riffle_loader_cancel cancels that too, and must hit no other call. */
static riffle_status run_with_lock(riffle_loader *loader, riffle_context *context) {
    rf_batch_queue *queue = &loader->queue;
    pthread_mutex_lock(&queue->lock);
    loader->context = context;
    if (queue->is_cancelled) riffle_cancel(context);
    pthread_mutex_unlock(&queue->lock);
    riffle_status status = rf_api_run(context, load, loader);
    pthread_mutex_lock(&queue->lock);
    loader->context = NULL;
    if (queue->is_cancelled) rf_interrupt_clear(&context->group.interrupt);
    pthread_mutex_unlock(&queue->lock);
    rf_api_unlock(context);
    return status;
}

riffle_status riffle_loader_run(riffle_loader *loader, riffle_context *context) {
    if (!loader) return rf_api_refuse_null("loader");
    if (atomic_exchange(&loader->has_run, true)) return rf_api_refuse("a loader runs only once");
    riffle_status status = rf_api_lock(context);
    if (status == RIFFLE_OK) status = run_with_lock(loader, context);
    if (status != RIFFLE_OK) loader->failure = *rf_api_error();
    rf_batch_queue_announce(&loader->queue, &loader->queue.has_ended);
    return status;
}

void riffle_loader_start(riffle_loader *loader) {
    if (loader && !loader->queue.is_wanted)
        rf_batch_queue_announce(&loader->queue, &loader->queue.is_wanted);
}

bool riffle_loader_wait(riffle_loader *loader, bool for_batch, double seconds) {
    if (for_batch) riffle_loader_start(loader);
    return !loader || rf_batch_queue_wait(&loader->queue, for_batch, seconds);
}

riffle_status riffle_loader_describe(riffle_loader *loader, riffle_epoch *epoch) {
    if (!loader) return rf_api_refuse_null("loader");
    if (!epoch) return rf_api_refuse("the pointer for the result is NULL");
    const rf_batch_queue *queue = &loader->queue;
    riffle_loader_wait(loader, false, INFINITY);
    if (!queue->is_open) return rf_api_report(&loader->failure);
    *epoch = (riffle_epoch){queue->epoch.rows, rf_epoch_batches(&queue->epoch), queue->gpu};
    return RIFFLE_OK;
}

riffle_status riffle_loader_next(riffle_loader *loader, riffle_batch *batch) {
    if (!batch) return rf_api_refuse("the batch is NULL");
    *batch = (riffle_batch){0};
    if (!loader) return rf_api_refuse_null("loader");
    riffle_loader_wait(loader, true, INFINITY);
    return rf_batch_queue_take(&loader->queue, batch) ? RIFFLE_OK : rf_api_report(&loader->failure);
}

void riffle_loader_cancel(riffle_loader *loader) {
    if (!loader) return;
    pthread_mutex_lock(&loader->queue.lock);
    loader->queue.is_cancelled = true;
    riffle_cancel(loader->context);
    pthread_cond_broadcast(&loader->queue.changed);
    pthread_mutex_unlock(&loader->queue.lock);
}

void riffle_loader_free(riffle_loader *loader) {
    if (!loader) return;
    rf_batch_queue_close(&loader->queue);
    for (int i = 0; i < loader->count; i++) rf_expression_release(loader->expressions[i]);
    free(loader);
}
