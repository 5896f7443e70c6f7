/* src/kernels/cpu/prefetch.h: fetches a kernel's next tile from memory while it computes this one.
 * Private to this folder.
 *
 * Each instruction takes a whole tile, so a load would wait for memory with nothing else to do, and
 * the other instructions would leave memory idle. Asking for all the next tile at once stalls just
 * as long. So a share of it is asked for before each instruction. */
#ifndef RF_KERNELS_CPU_PREFETCH_H
#define RF_KERNELS_CPU_PREFETCH_H
#include "kernels/backend.h"

enum { RF_MOST_PREFETCHED = 4, RF_PREFETCHED_BYTES = 64 };

/* Start as {0}. */
typedef struct {
    int count;
    struct {
        const char *column;
        int64_t row_bytes;
        int64_t next, end, share; /* in bytes */
    } inputs[RF_MOST_PREFETCHED];
} rf_prefetcher;

/* A kernel may want only a few elements of a longer row than these. */
static inline void rf_prefetch_add(rf_prefetcher *p, const void *column, int64_t row_bytes) {
    for (int i = 0; i < p->count; i++)
        if (p->inputs[i].column == column) return;
    if (p->count == RF_MOST_PREFETCHED || row_bytes > RF_PREFETCHED_BYTES) return;
    p->inputs[p->count].column = column;
    p->inputs[p->count++].row_bytes = row_bytes;
}

/* The next `calls` calls of rf_prefetch_share fetch those rows, which may be none. */
static inline void rf_prefetch_plan(rf_prefetcher *p, int64_t first_row, int64_t rows, int calls) {
    for (int i = 0; i < p->count; i++) {
        int64_t row_bytes = p->inputs[i].row_bytes;
        p->inputs[i].next = first_row * row_bytes;
        p->inputs[i].end = (first_row + rows) * row_bytes;
        p->inputs[i].share = rf_ceil_div(rows * row_bytes, calls);
    }
}

/* Into the second-level cache, which can wait for more lines at once than the first. */
static inline void rf_prefetch_share(rf_prefetcher *p) {
    for (int i = 0; i < p->count; i++) {
        int64_t at = p->inputs[i].next, end = RF_MIN(at + p->inputs[i].share, p->inputs[i].end);
        for (; at < end; at += RF_PREFETCHED_BYTES)
            __builtin_prefetch(p->inputs[i].column + at, 0, 2);
        p->inputs[i].next = at;
    }
}
#endif
