/* src/runner/machine/memory.h: host or device memory, under a budget. Local, from the driver
 * thread. */
#ifndef RF_RUNNER_MACHINE_MEMORY_H
#define RF_RUNNER_MACHINE_MEMORY_H
#include "kernels/backend.h"

typedef struct {
    rf_processor processor;
    const char *option; /* the one that sets `limit` */
    int64_t limit, used, peak;
    int64_t kept;    /* the part of `used` that the store holds: at most half the limit */
    int64_t planned; /* the part that the graph and its plan take */
    bool ran_short;  /* the limit has been lowered, since the system refused what it allowed */
} rf_memory_pool;

/* Start as {0}. */
typedef struct {
    char *data;
    int64_t bytes;
    rf_memory_pool *memory;
    const rf_processor *staging_for;
} rf_buffer;

static inline int64_t rf_memory_free(const rf_memory_pool *memory) {
    return memory->limit - memory->used;
}
static inline bool rf_memory_is_host(const rf_memory_pool *memory) {
    return memory->processor.backend->is_host;
}

/* Fails unless `bytes` more fit, saying "`what` needs ..." and which budget would do. */
rf_status rf_memory_require(const rf_memory_pool *memory, int64_t bytes, const char *what,
                            rf_pos at, rf_error *err);
/* These do not check the budget. */
rf_status rf_buffer_allocate(rf_memory_pool *memory, int64_t bytes, rf_buffer *out, rf_error *err);
rf_status rf_buffer_allocate_staging(rf_memory_pool *host, const rf_processor *processor,
                                     int64_t bytes, rf_buffer *out, rf_error *err);
/* False if the system refuses what the budget allows, as when another program has taken part of a
 * GPU. Then the budget is lowered to it. What exceeds the budget is not tried, and leaves `out`. */
bool rf_buffer_try(rf_memory_pool *memory, int64_t bytes, rf_buffer *out);
void rf_buffer_free(rf_buffer *buffer);

/* Hands out a buffer from the front, aligned like columns. With no base, it only measures. */
typedef struct {
    char *base;
    int64_t used;
} rf_slab;

static inline void *rf_slab_carve(rf_slab *from, int64_t bytes) {
    void *carved = from->base ? from->base + from->used : NULL;
    from->used += rf_round_up(bytes, RF_COLUMN_ALIGNMENT);
    return carved;
}

/* a * b, or a size that no budget holds if that is too large to add to others. */
static inline int64_t rf_bytes_times(int64_t a, int64_t b) {
    const int64_t absurd = (int64_t)1 << 48;
    int64_t product;
    return __builtin_mul_overflow(a, b, &product) || product > absurd ? absurd : product;
}
#endif
