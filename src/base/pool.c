#include "base/pool.h"

#include "base/clock.h"
#include "base/timeline.h"

#include <pthread.h>
#include <stdlib.h>
#include <string.h>

typedef struct {
    rf_pool *pool;
    pthread_t thread;
} worker;

struct rf_pool {
    pthread_mutex_t lock;
    pthread_cond_t work_queued, work_ended;
    rf_work *queue; /* work with items not yet begun */
    bool closing;
    int threads;
    worker workers[];
};

static void dequeue(rf_pool *pool, const rf_work *work) {
    rf_work **link = &pool->queue;
    while (*link != work) link = &(*link)->next;
    *link = work->next;
}

/* Called with the lock held, which it lets go while the item runs. */
static void run_item(rf_pool *pool, rf_work *work, int index) {
    int64_t item = work->begun++;
    if (work->begun == work->count) dequeue(pool, work);
    if (work->failure.status == RF_OK) {
        rf_error err;
        err.status = RF_OK;
        err.located = err.agreed = false;
        pthread_mutex_unlock(&pool->lock);
        double began = index ? rf_now() : 0;
        work->run(work->context, item, index, &err);
        double seconds = index ? rf_now() - began : 0;
        pthread_mutex_lock(&pool->lock);
        if (index) {
            rf_stages_take(&work->spent);
            work->busy += seconds;
        }
        if (err.status != RF_OK && work->failure.status == RF_OK) work->failure = err;
    }
    if (++work->ended == work->count) pthread_cond_signal(&pool->work_ended);
}

static void *serve(void *argument) {
    worker *self = argument;
    rf_pool *pool = self->pool;
    rf_timeline_number_thread((int)(self - pool->workers));
    pthread_mutex_lock(&pool->lock);
    while (!pool->closing) {
        if (pool->queue)
            run_item(pool, pool->queue, (int)(self - pool->workers));
        else
            pthread_cond_wait(&pool->work_queued, &pool->lock);
    }
    pthread_mutex_unlock(&pool->lock);
    return NULL;
}

rf_status rf_pool_open(int threads, rf_pool **out, rf_error *err) {
    rf_pool *pool = calloc(1, sizeof *pool + (size_t)threads * sizeof(worker));
    *out = NULL;
    if (!pool) return rf_fail_memory(err);
    pthread_mutex_init(&pool->lock, NULL);
    pthread_cond_init(&pool->work_queued, NULL);
    pthread_cond_init(&pool->work_ended, NULL);
    for (pool->threads = 1; pool->threads < threads; pool->threads++) {
        worker *next = &pool->workers[pool->threads];
        next->pool = pool;
        int problem = pthread_create(&next->thread, NULL, serve, next);
        if (!problem) continue;
        rf_pool_close(pool);
        return rf_fail(err, RF_ERR_MEMORY, "cannot start %d threads (%s); lower --threads", threads,
                       strerror(problem));
    }
    *out = pool;
    return RF_OK;
}

void rf_pool_close(rf_pool *pool) {
    if (!pool) return;
    pthread_mutex_lock(&pool->lock);
    pool->closing = true;
    pthread_cond_broadcast(&pool->work_queued);
    pthread_mutex_unlock(&pool->lock);
    for (int i = 1; i < pool->threads; i++) pthread_join(pool->workers[i].thread, NULL);
    pthread_cond_destroy(&pool->work_ended);
    pthread_cond_destroy(&pool->work_queued);
    pthread_mutex_destroy(&pool->lock);
    free(pool);
}

int rf_pool_threads(const rf_pool *pool) { return pool->threads; }

static void enqueue(rf_pool *pool, rf_work *work, bool first) {
    work->begun = work->ended = 0;
    work->failure.status = RF_OK;
    if (!work->count) return;
    pthread_mutex_lock(&pool->lock);
    rf_work **link = &pool->queue;
    while (*link && !first) link = &(*link)->next;
    work->next = *link;
    *link = work;
    pthread_mutex_unlock(&pool->lock);
    if (work->count > 1)
        pthread_cond_broadcast(&pool->work_queued);
    else
        pthread_cond_signal(&pool->work_queued);
}

void rf_pool_start(rf_pool *pool, rf_work *work) { enqueue(pool, work, false); }

/* Only the driver queues work, so once it has had to sleep it sleeps to the end. */
static void help_until_done(rf_pool *pool, rf_work *work) {
    if (!work->count) return;
    pthread_mutex_lock(&pool->lock);
    while (work->ended < work->count && pool->queue)
        run_item(pool, work->begun < work->count ? work : pool->queue, 0);
    double idle_since = work->ended < work->count ? rf_now() : 0;
    while (work->ended < work->count) pthread_cond_wait(&pool->work_ended, &pool->lock);
    pthread_mutex_unlock(&pool->lock);
    if (idle_since > 0) rf_stages_idled(&work->spent, work->busy, idle_since);
    rf_stages_adopt(&work->spent);
    work->spent = (rf_stage_tally){0};
    work->busy = 0;
}

rf_status rf_pool_await(rf_pool *pool, rf_work *work, rf_error *err) {
    help_until_done(pool, work);
    if (work->failure.status != RF_OK && err->status == RF_OK) *err = work->failure;
    return err->status;
}

rf_status rf_pool_run(rf_pool *pool, int64_t count,
                      rf_status (*run)(void *context, int64_t item, int worker, rf_error *err),
                      void *context, rf_error *err) {
    if (err->status != RF_OK || !count) return err->status;
    if (count == 1) return run(context, 0, 0, err);
    rf_work work = {.run = run, .context = context, .count = count};
    rf_pool_start(pool, &work);
    return rf_pool_await(pool, &work, err);
}

typedef struct {
    void (*run)(void *context, int64_t item, int worker);
    void *context;
} sure_items;

/* The driver's stage covers a kernel, so the other threads' part in it is only for the timeline. */
static rf_status run_sure_item(void *context, int64_t item, int index, rf_error *err) {
    const sure_items *items = context;
    bool is_traced = index && rf_timeline_is_on;
    rf_moment began = is_traced ? rf_stage_begin() : (rf_moment){0};
    items->run(items->context, item, index);
    if (!is_traced) return err->status;
    rf_moment ended = rf_stage_begin();
    if (ended.claimed == began.claimed) /* and it was in no other stage */
        rf_timeline_continue(RF_SPAN_WORK, RF_STAGE_COMPUTE, began.time, ended.time);
    return err->status;
}

void rf_pool_for(rf_pool *pool, int64_t count, void (*run)(void *context, int64_t item, int worker),
                 void *context) {
    if (count == 1) {
        run(context, 0, 0);
        return;
    }
    sure_items items = {run, context};
    rf_work work = {.run = run_sure_item, .context = &items, .count = count};
    enqueue(pool, &work, true);
    help_until_done(pool, &work);
}
