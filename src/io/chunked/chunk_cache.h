/* src/io/chunked/chunk_cache.h: decoded chunks that several reads share, so that each is decoded
 * once. Safe on any number of threads, each of which may hold one chunk at a time. Private to
 * src/io. */
#ifndef RF_IO_CHUNKED_CHUNK_CACHE_H
#define RF_IO_CHUNKED_CHUNK_CACHE_H
#include "base/error.h"

#include <stdint.h>

typedef struct rf_chunk_cache rf_chunk_cache;
typedef struct rf_cached_chunk rf_cached_chunk;

/* A slab is the `across` chunks that share their rows. NULL without memory. */
rf_chunk_cache *rf_chunk_cache_open(int64_t across);
void rf_chunk_cache_close(rf_chunk_cache *cache); /* accepts NULL */
/* The most chunks that it keeps once that many threads have used it at the same time. That
 * is some slabs, unless `cache_bytes` is set. */
int64_t rf_chunk_cache_capacity(int64_t chunk_bytes, int64_t across, int threads,
                                int64_t cache_bytes);

typedef struct {
    uint64_t owner; /* with the number, it names the chunk */
    int64_t number, elements, bytes, cache_bytes;
    int threads; /* reading at this moment */
    bool wait;
    /* Called, with no lock held, if the chunk is not there. False if there is none to keep. An
     * attachment is from malloc, and is freed with the chunk. */
    bool (*decode)(void *context, char *bytes, void **attachment, rf_error *err);
    void *context;
} rf_chunk_wish;

/* Without `wait`, returns false if the caller would have to: for a decoding, or for room. *out is
 * NULL then, on failure, and if `decode` gave no chunk. */
bool rf_chunk_cache_hold(rf_chunk_cache *cache, const rf_chunk_wish *wish, rf_cached_chunk **out,
                         rf_error *err);
const char *rf_cached_bytes(const rf_cached_chunk *chunk);
/* A chunk whose elements have all been used is the first to make room. */
void rf_chunk_cache_release(rf_chunk_cache *cache, rf_cached_chunk *chunk, int64_t elements_used);
#endif
