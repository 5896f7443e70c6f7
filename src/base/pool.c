#include "base/pool.h"

#include "base/clock.h"
#include "base/thread.h"

#include <pthread.h>
#include <sched.h>
#include <stdatomic.h>
#include <stdlib.h>
#include <string.h>

typedef struct {
    rf_pool *pool;
    pthread_t thread;
} worker;

/* The items of rf_pool_for. They take microseconds, so they are claimed without the lock. Whoever
 * has claimed one may read the rest, which lasts until all have ended. */
typedef struct {
    _Atomic int64_t unclaimed, unended;
    int64_t count;
    void (*run)(void *context, int64_t item, int worker);
    void *context;
    rf_stage_totals spent; /* under the lock */
} rush;

struct rf_pool {
    pthread_mutex_t lock;
    pthread_cond_t work_queued, work_ended;
    rf_work *_Atomic queue; /* work with items not yet begun; changed under the lock */
    atomic_bool closing;
    rush rush;
    int threads;
    worker workers[];
};

/* A round's steps follow each other sooner than a sleeping thread wakes. */
#define LINGERING_SECONDS 100e-6

static void wait_until(rf_pool *pool, bool (*holds)(const rf_pool *), pthread_cond_t *news) {
    for (double end = rf_now() + LINGERING_SECONDS; rf_now() < end; sched_yield())
        if (holds(pool)) return;
    pthread_mutex_lock(&pool->lock);
    while (!holds(pool)) pthread_cond_wait(news, &pool->lock);
    pthread_mutex_unlock(&pool->lock);
}

/* For what has changed outside the lock. Taking it keeps a waiter from missing the news. */
static void announce(rf_pool *pool, pthread_cond_t *news) {
    pthread_mutex_lock(&pool->lock);
    pthread_mutex_unlock(&pool->lock);
    pthread_cond_broadcast(news);
}

static void dequeue(rf_pool *pool, const rf_work *work) {
    rf_work *_Atomic *link = &pool->queue;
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

/* Returns how many it ran. */
static int64_t run_rushed_items(rush *items, int index) {
    int64_t ran = 0;
    for (int64_t left; items->unclaimed > 0 && (left = items->unclaimed--) > 0; ran++)
        items->run(items->context, items->count - left, index);
    return ran;
}

/* The driver's stage covers a kernel, so the other threads' part in it is only for the timeline. */
static void join_rush(rf_pool *pool, int index) {
    rf_moment began = rf_stage_begin();
    int64_t ran = run_rushed_items(&pool->rush, index);
    if (!ran) return;
    rf_moment ended = rf_stage_begin();
    if (ended.counted != began.counted) { /* the items had stages of their own */
        pthread_mutex_lock(&pool->lock);
        rf_stages_take(&pool->rush.spent);
        pthread_mutex_unlock(&pool->lock);
    } else {
        rf_timeline_continue(RF_SPAN_WORK, RF_STAGE_COMPUTE, began.time, ended.time);
    }
    if (atomic_fetch_sub(&pool->rush.unended, ran) == ran) announce(pool, &pool->work_ended);
}

static bool needs_workers(const rf_pool *pool) {
    return pool->rush.unclaimed > 0 || pool->queue || pool->closing;
}

static void *serve(void *argument) {
    worker *self = argument;
    rf_pool *pool = self->pool;
    int index = (int)(self - pool->workers);
    rf_timeline_number_thread(index);
    while (!pool->closing) {
        if (pool->rush.unclaimed > 0) {
            join_rush(pool, index);
        } else if (pool->queue) {
            pthread_mutex_lock(&pool->lock);
            while (pool->queue && pool->rush.unclaimed <= 0) run_item(pool, pool->queue, index);
            pthread_mutex_unlock(&pool->lock);
        } else {
            wait_until(pool, needs_workers, &pool->work_queued);
        }
    }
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
        int problem = rf_thread_start(&next->thread, rf_own_group, 0, serve, next);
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
    pool->closing = true;
    announce(pool, &pool->work_queued);
    for (int i = 1; i < pool->threads; i++) pthread_join(pool->workers[i].thread, NULL);
    pthread_cond_destroy(&pool->work_ended);
    pthread_cond_destroy(&pool->work_queued);
    pthread_mutex_destroy(&pool->lock);
    free(pool);
}

int rf_pool_threads(const rf_pool *pool) { return pool->threads; }

void rf_pool_start(rf_pool *pool, rf_work *work) {
    work->begun = work->ended = 0;
    work->failure.status = RF_OK;
    if (!work->count) return;
    pthread_mutex_lock(&pool->lock);
    rf_work *_Atomic *link = &pool->queue;
    while (*link) link = &(*link)->next;
    work->next = NULL;
    *link = work;
    pthread_mutex_unlock(&pool->lock);
    if (work->count > 1)
        pthread_cond_broadcast(&pool->work_queued);
    else
        pthread_cond_signal(&pool->work_queued);
}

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
    work->spent = (rf_stage_totals){0};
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

static bool rush_has_ended(const rf_pool *pool) { return !pool->rush.unended; }

void rf_pool_for(rf_pool *pool, int64_t count, void (*run)(void *context, int64_t item, int worker),
                 void *context) {
    rush *items = &pool->rush;
    if (count < 2 || pool->threads == 1) {
        for (int64_t item = 0; item < count; item++) run(context, item, 0);
        return;
    }
    items->run = run;
    items->context = context;
    items->unended = items->count = count;
    items->unclaimed = count;
    announce(pool, &pool->work_queued);
    items->unended -= run_rushed_items(items, 0);
    wait_until(pool, rush_has_ended, &pool->work_ended);
    rf_stages_adopt(&items->spent);
    items->spent = (rf_stage_totals){0};
}
