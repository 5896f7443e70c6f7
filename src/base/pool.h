/* src/base/pool.h: the threads of one rank, shared by reading, computing and writing.
 * One pool for all three keeps exactly that many threads busy, and none spinning at a barrier while
 * another stage has work. One thread, the driver, starts and awaits work; it is worker 0. */
#ifndef RF_BASE_POOL_H
#define RF_BASE_POOL_H
#include "base/error.h"
#include "base/stages.h"

typedef struct rf_pool rf_pool;

/* Calls run(context, item, worker, err) for each item below `count`, in any order and on any
 * thread. After a failure the items not yet begun are skipped. Start as {0}. */
typedef struct rf_work {
    rf_status (*run)(void *context, int64_t item, int worker, rf_error *err);
    void *context;
    int64_t count;
    /* The pool's: */
    int64_t begun, ended;
    struct rf_work *_Atomic next;
    rf_error failure;
    rf_stage_totals spent; /* by the workers other than the driver */
    double busy;           /* the seconds that those gave it */
} rf_work;

/* `threads` includes the driver. *out is NULL on failure. */
rf_status rf_pool_open(int threads, rf_pool **out, rf_error *err);
void rf_pool_close(rf_pool *pool); /* all work must have been awaited; accepts NULL */
int rf_pool_threads(const rf_pool *pool);

/* Queues the work behind what is there. It must stay in place until it has been awaited. */
void rf_pool_start(rf_pool *pool, rf_work *work);
/* Helps until the work is done, and reports its failure. Work that is not started is done. */
rf_status rf_pool_await(rf_pool *pool, rf_work *work, rf_error *err);
/* Queues such work and awaits it, unless `err` already holds a failure. */
rf_status rf_pool_run(rf_pool *pool, int64_t count,
                      rf_status (*run)(void *context, int64_t item, int worker, rf_error *err),
                      void *context, rf_error *err);
/* Runs items that cannot fail, ahead of all queued work, and awaits them. */
void rf_pool_for(rf_pool *pool, int64_t count, void (*run)(void *context, int64_t item, int worker),
                 void *context);
#endif
