/* Gathers and scatters. Their time goes to cache misses, so rows are fetched well ahead. */
#include "kernels/cpu/cpu.h"
#include "kernels/cpu/executable.h"
#include "kernels/cpu/reorder.h"
#include "kernels/cpu/row_copy.h"

enum { CHUNK_BYTES = 256 << 10, LINE_BYTES = 64, ROWS_AHEAD = 24, MOST_FETCHED_BYTES = 256 };

static int64_t chunk_rows(const rf_row_move *move) {
    return rf_ceil_div(CHUNK_BYTES, RF_MAX(move->row_bytes, 16));
}

RF_INLINE void move_range(rf_row_move move, int64_t first, int64_t end, int64_t bytes) {
    const char *from = move.from, *scattered = move.scatters ? move.to : move.from;
    char *to = move.to;
    int64_t fetched = RF_MIN(bytes, MOST_FETCHED_BYTES);
    for (int64_t i = first; i < end; i++) {
        const char *later =
            scattered + rf_moved_row(&move, RF_MIN(i + ROWS_AHEAD, end - 1)) * bytes;
        for (int64_t at = 0; at < fetched; at += LINE_BYTES) __builtin_prefetch(later + at);
        if (bytes > 8 || bytes & (bytes - 1)) __builtin_prefetch(later + fetched - 1);
        int64_t j = rf_moved_row(&move, i);
        rf_copy_row(to + (move.scatters ? j : i) * bytes, from + (move.scatters ? i : j) * bytes,
                    bytes);
    }
}

RF_INLINE void gather_cached(rf_row_move move, int64_t bytes) {
    const uint32_t *order = move.order;
    for (int64_t i = 0; i < move.count; i++)
        rf_copy_row((char *)move.to + i * bytes,
                    (const char *)move.from + (order[i] - move.base) * bytes, bytes);
}

/* A constant width makes the copy a few instructions. */
#define WITH_KNOWN_WIDTH(bytes, call, ...)                                                         \
    switch (bytes) {                                                                               \
    case 1: call(__VA_ARGS__, 1); break;                                                           \
    case 2: call(__VA_ARGS__, 2); break;                                                           \
    case 4: call(__VA_ARGS__, 4); break;                                                           \
    case 8: call(__VA_ARGS__, 8); break;                                                           \
    case 12: call(__VA_ARGS__, 12); break;                                                         \
    case 16: call(__VA_ARGS__, 16); break;                                                         \
    case 24: call(__VA_ARGS__, 24); break;                                                         \
    default: call(__VA_ARGS__, bytes);                                                             \
    }

void rf_cpu_gather_cached_rows(const rf_row_move *move) {
    WITH_KNOWN_WIDTH(move->row_bytes, gather_cached, *move);
}

/* The commonest move: from a table, at an index that a kernel has computed. */
RF_INLINE void pick_range(rf_row_move move, int64_t first, int64_t end, int64_t bytes) {
    move.index_bytes = 8;
    move.scatters = false;
    move_range(move, first, end, bytes);
}

static void move_chunk(void *context, int64_t chunk, int worker) {
    (void)worker;
    const rf_row_move *move = context;
    int64_t first = chunk * chunk_rows(move), end = RF_MIN(first + chunk_rows(move), move->count);
    if (!move->index_bytes) { /* apart, so that the loops below need not ask */
        move_range(*move, first, end, move->row_bytes);
        return;
    }
    if (move->index_bytes == 8 && !move->scatters) {
        WITH_KNOWN_WIDTH(move->row_bytes, pick_range, *move, first, end)
        return;
    }
    WITH_KNOWN_WIDTH(move->row_bytes, move_range, *move, first, end)
}

rf_status rf_cpu_move_rows(rf_device *dev, const rf_row_move *move, rf_error *err) {
    rf_row_move shared = *move;
    if (move->row_bytes)
        rf_pool_for(dev->pool, rf_ceil_div(move->count, chunk_rows(move)), move_chunk, &shared);
    return err->status;
}
