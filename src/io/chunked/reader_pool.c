#include "io/chunked/reader_pool.h"

#include "base/fork.h"
#include "io/chunked/reader.h"
#include "io/fs/descriptors.h"

#include <pthread.h>

enum { USUAL_SHARED_CHUNKS = 1024 };

static struct {
    pthread_mutex_t lock;
    pthread_cond_t changed;
    TAILQ_HEAD(, rf_pooled_reader) open;
    TAILQ_HEAD(, rf_pooled_reader) idle; /* the longest unused first */
    int held;                            /* descriptors */
    int spare;                           /* as counted when none was held */
} pool = {.lock = PTHREAD_MUTEX_INITIALIZER,
          .changed = PTHREAD_COND_INITIALIZER,
          .open = TAILQ_HEAD_INITIALIZER(pool.open),
          .idle = TAILQ_HEAD_INITIALIZER(pool.idle)};

static void forget_readers(void) {
    pthread_cond_init(&pool.changed, NULL);
    TAILQ_INIT(&pool.open);
    TAILQ_INIT(&pool.idle);
    pool.held = 0;
}
RF_GUARD_ACROSS_FORK(&pool.lock, forget_readers)

/* What a reader that is not among the open ones adds to their descriptors. */
static int extra_descriptors(const rf_pooled_reader *pooled, int descriptors) {
    for (const rf_pooled_reader *other = TAILQ_FIRST(&pool.open); other;
         other = TAILQ_NEXT(other, among_open))
        if (other->file == pooled->file) return descriptors - 1;
    return descriptors;
}

static void stop_idling(rf_pooled_reader *pooled) {
    TAILQ_REMOVE(&pool.idle, pooled, among_idle);
    pooled->group->idle--;
}

static void close_idle(rf_pooled_reader *pooled) {
    stop_idling(pooled);
    rf_reader_close(pooled->reader);
    pooled->reader = NULL;
    pooled->group->open--;
    TAILQ_REMOVE(&pool.open, pooled, among_open);
    pool.held -= extra_descriptors(pooled, pooled->descriptors);
}

/* Of the group, or with NULL of any. False if none is idle. */
static bool close_longest_idle(const rf_reader_group *group) {
    rf_pooled_reader *pooled = TAILQ_FIRST(&pool.idle);
    while (pooled && group && pooled->group != group) pooled = TAILQ_NEXT(pooled, among_idle);
    if (pooled) close_idle(pooled);
    return pooled != NULL;
}

static bool stay_open(const rf_reader_group *group) {
    return group->is_revisited && !group->keeps_chunks;
}

/* Readers take half of what is spare, which leaves the rest for outputs, scratch and MPI. */
static bool make_room(const rf_pooled_reader *pooled, int descriptors) {
    const rf_reader_group *group = pooled->group;
    if (group->open >= group->most_open && !stay_open(group) && !close_longest_idle(group))
        return false;
    while (pool.held > 0 &&
           pool.held + extra_descriptors(pooled, descriptors) > RF_MAX(pool.spare / 2, 1))
        if (!close_longest_idle(NULL)) return false;
    if (pool.held == 0) pool.spare = rf_spare_descriptors();
    return true;
}

static rf_status open_reader(rf_pooled_reader *pooled, int stretch, int descriptors,
                             rf_error *err) {
    /* libhdf5 would read fill values in place of the sources that it could not open. */
    if (descriptors > 1 && descriptors >= pool.spare - pool.held)
        return rf_fail(
            err, RF_ERR_IO,
            "cannot read %s: this virtual dataset needs %d files open together, and only "
            "%d more may be open; raise the limit with ulimit -n",
            pooled->group->name, descriptors - 1, pool.spare);
    rf_reader_group *group = pooled->group;
    if (group->shares_cache && !group->cache &&
        !(group->cache = rf_chunk_cache_open(USUAL_SHARED_CHUNKS)))
        return rf_fail_memory(err);
    if (rf_reader_open(pooled->format, pooled->descriptor, &pooled->reader, err) != RF_OK)
        return err->status;
    pooled->reader->shared_cache = group->cache;
    pooled->reader->owner = (uintptr_t)pooled;
    pooled->stretch = stretch;
    pooled->descriptors = descriptors;
    group->open++;
    pool.held += extra_descriptors(pooled, descriptors);
    TAILQ_INSERT_HEAD(&pool.open, pooled, among_open);
    return RF_OK;
}

rf_status rf_pooled_borrow(rf_pooled_reader *pooled, int stretch, int descriptors, rf_error *err) {
    rf_status status = RF_OK;
    pthread_mutex_lock(&pool.lock);
    for (;;) {
        if (pooled->reader && pooled->stretch == stretch) {
            if (pooled->users == 0) stop_idling(pooled);
            break;
        }
        if (pooled->reader && pooled->users == 0) close_idle(pooled);
        if (!pooled->reader && make_room(pooled, descriptors)) {
            status = open_reader(pooled, stretch, descriptors, err);
            pthread_cond_broadcast(&pool.changed);
            break;
        }
        pthread_cond_wait(&pool.changed, &pool.lock);
    }
    pooled->users += status == RF_OK;
    pthread_mutex_unlock(&pool.lock);
    return status;
}

void rf_pooled_give_back(rf_pooled_reader *pooled) {
    pthread_mutex_lock(&pool.lock);
    if (--pooled->users == 0) {
        TAILQ_INSERT_TAIL(&pool.idle, pooled, among_idle);
        if (++pooled->group->idle > RF_MOST_IDLE_READERS && !pooled->group->keeps_idle &&
            !stay_open(pooled->group))
            close_longest_idle(pooled->group);
        pthread_cond_broadcast(&pool.changed);
    }
    pthread_mutex_unlock(&pool.lock);
}

void rf_reader_group_release(rf_reader_group *group) {
    pthread_mutex_lock(&pool.lock);
    group->keeps_idle = group->is_revisited = group->keeps_chunks = false;
    while (group->idle > 0) close_longest_idle(group);
    if (!group->open) {
        rf_chunk_cache_close(group->cache);
        group->cache = NULL;
    }
    pthread_cond_broadcast(&pool.changed);
    pthread_mutex_unlock(&pool.lock);
}
