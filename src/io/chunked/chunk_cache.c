#include "io/chunked/chunk_cache.h"

#include "base/stages.h"

#include "base/prelude.h"

#include <pthread.h>
#include <stdlib.h>
#include <sys/queue.h>

enum { BYTES_PER_THREAD = 32 << 20, FEWEST_SLABS = 2, MOST_BUCKETS = 1 << 20 };

struct rf_cached_chunk {
    LIST_ENTRY(rf_cached_chunk) in_bucket;
    TAILQ_ENTRY(rf_cached_chunk) in_idle; /* while nobody holds it */
    uint64_t owner;
    int64_t number, size, elements_left;
    void *attachment;
    int holders;
    bool decoded;
    _Alignas(16) char bytes[];
};

LIST_HEAD(bucket, rf_cached_chunk);

struct rf_chunk_cache {
    pthread_mutex_t lock;
    pthread_cond_t changed;
    int64_t across, count, bucket_count;
    int64_t used, capacity;             /* in bytes */
    TAILQ_HEAD(, rf_cached_chunk) idle; /* in the order in which they make room */
    struct bucket buckets[];
};

/* Each read has a slab at either end that it shares with a neighbour. */
int64_t rf_chunk_cache_capacity(int64_t chunk_bytes, int64_t across, int threads,
                                int64_t cache_bytes) {
    if (cache_bytes) return RF_MAX(cache_bytes / chunk_bytes, 1);
    int64_t affordable = (int64_t)threads * BYTES_PER_THREAD / chunk_bytes / across;
    return across * RF_MAX(RF_MIN(2 * threads + 1, affordable), FEWEST_SLABS);
}

rf_chunk_cache *rf_chunk_cache_open(int64_t across) {
    int64_t bucket_count = 2 * RF_MIN(across, MOST_BUCKETS) + 61;
    rf_chunk_cache *cache = calloc(1, sizeof *cache + (size_t)bucket_count * sizeof(struct bucket));
    if (!cache) return NULL;
    pthread_mutex_init(&cache->lock, NULL);
    pthread_cond_init(&cache->changed, NULL);
    TAILQ_INIT(&cache->idle);
    cache->across = across;
    cache->bucket_count = bucket_count;
    return cache;
}

void rf_chunk_cache_close(rf_chunk_cache *cache) {
    if (!cache) return;
    for (rf_cached_chunk *chunk = TAILQ_FIRST(&cache->idle), *next; chunk; chunk = next) {
        next = TAILQ_NEXT(chunk, in_idle);
        free(chunk->attachment);
        free(chunk);
    }
    pthread_cond_destroy(&cache->changed);
    pthread_mutex_destroy(&cache->lock);
    free(cache);
}

static struct bucket *bucket_of(rf_chunk_cache *cache, const rf_chunk_wish *wish) {
    uint64_t hash = (uint64_t)wish->number + (wish->owner * 0x9e3779b97f4a7c15 >> 32);
    return &cache->buckets[hash % (uint64_t)cache->bucket_count];
}

static rf_cached_chunk *find(rf_chunk_cache *cache, const rf_chunk_wish *wish) {
    rf_cached_chunk *chunk = LIST_FIRST(bucket_of(cache, wish));
    while (chunk && (chunk->number != wish->number || chunk->owner != wish->owner))
        chunk = LIST_NEXT(chunk, in_bucket);
    return chunk;
}

static bool may_grow(const rf_chunk_cache *cache, const rf_chunk_wish *wish) {
    return cache->used + wish->bytes <= cache->capacity;
}

static void forget(rf_chunk_cache *cache, rf_cached_chunk *chunk) {
    LIST_REMOVE(chunk, in_bucket);
    free(chunk->attachment);
    cache->count--;
    cache->used -= chunk->size;
}

/* Reuses a spent chunk before growing, as its pages are warm. But a job may read rows twice, so
 * the fewest slabs are kept even when they seem spent. */
static rf_cached_chunk *make_room(rf_chunk_cache *cache, const rf_chunk_wish *wish) {
    int64_t fewest = FEWEST_SLABS * (wish->cache_bytes ? wish->threads : cache->across);
    for (rf_cached_chunk *chunk = TAILQ_FIRST(&cache->idle), *next; chunk; chunk = next) {
        if (may_grow(cache, wish) && (chunk->elements_left > 0 || cache->count < fewest)) break;
        next = TAILQ_NEXT(chunk, in_idle);
        TAILQ_REMOVE(&cache->idle, chunk, in_idle);
        forget(cache, chunk);
        if (chunk->size == wish->bytes) return chunk;
        free(chunk);
    }
    return malloc(sizeof(rf_cached_chunk) + (size_t)wish->bytes);
}

/* Lets go of the lock meanwhile. After a failure, whoever waited tries, and fails in turn. */
static rf_cached_chunk *add(rf_chunk_cache *cache, const rf_chunk_wish *wish, rf_error *err) {
    rf_cached_chunk *chunk = make_room(cache, wish);
    if (!chunk) {
        rf_fail_memory(err);
        return NULL;
    }
    *chunk = (rf_cached_chunk){.owner = wish->owner,
                               .number = wish->number,
                               .size = wish->bytes,
                               .elements_left = wish->elements,
                               .holders = 1};
    LIST_INSERT_HEAD(bucket_of(cache, wish), chunk, in_bucket);
    cache->count++;
    cache->used += chunk->size;
    pthread_mutex_unlock(&cache->lock);
    bool decoded = wish->decode(wish->context, chunk->bytes, &chunk->attachment, err);
    pthread_mutex_lock(&cache->lock);
    pthread_cond_broadcast(&cache->changed);
    if ((chunk->decoded = decoded)) return chunk;
    forget(cache, chunk);
    free(chunk);
    return NULL;
}

/* Another thread's decoding is what keeps this one waiting. */
static void await_change(rf_chunk_cache *cache) {
    rf_moment began = rf_stage_begin();
    pthread_cond_wait(&cache->changed, &cache->lock);
    rf_stage_end(RF_STAGE_DECODE, 0, began);
}

bool rf_chunk_cache_hold(rf_chunk_cache *cache, const rf_chunk_wish *wish, rf_cached_chunk **out,
                         rf_error *err) {
    int64_t capacity = wish->bytes * rf_chunk_cache_capacity(wish->bytes, cache->across,
                                                             wish->threads, wish->cache_bytes);
    pthread_mutex_lock(&cache->lock);
    cache->capacity = RF_MAX(cache->capacity, capacity);
    bool is_served = true;
    for (*out = NULL;; await_change(cache)) {
        rf_cached_chunk *chunk = find(cache, wish);
        if (chunk && chunk->decoded) {
            if (chunk->holders++ == 0) TAILQ_REMOVE(&cache->idle, chunk, in_idle);
            *out = chunk;
            break;
        }
        if (!chunk && (may_grow(cache, wish) || !TAILQ_EMPTY(&cache->idle))) {
            *out = add(cache, wish, err);
            break;
        }
        if (!(is_served = wish->wait)) break;
    }
    pthread_mutex_unlock(&cache->lock);
    return is_served;
}

const char *rf_cached_bytes(const rf_cached_chunk *chunk) { return chunk->bytes; }

void rf_chunk_cache_release(rf_chunk_cache *cache, rf_cached_chunk *chunk, int64_t elements_used) {
    pthread_mutex_lock(&cache->lock);
    chunk->elements_left -= RF_MIN(elements_used, chunk->elements_left);
    if (--chunk->holders == 0) {
        if (chunk->elements_left == 0)
            TAILQ_INSERT_HEAD(&cache->idle, chunk, in_idle);
        else
            TAILQ_INSERT_TAIL(&cache->idle, chunk, in_idle);
        pthread_cond_broadcast(&cache->changed);
    }
    pthread_mutex_unlock(&cache->lock);
}
