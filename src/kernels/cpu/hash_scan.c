/* Hashes the segments of a batch (math/hash_scan.h). */
#include "kernels/cpu/hash_scan.h"

#include "kernels/scan_layout.h"

enum { CHUNK_BYTES = 64 << 10 };

typedef struct {
    rf_hash_batch batch;
    const rf_hash_state *before;
    int64_t chunk_rows;
} hashing;

static rf_hash_batch batch_of(const rf_executable *exe, const rf_launch *launch) {
    return rf_hash_batch_of(&exe->program->steps.at[launch->step], launch->columns, launch->rows);
}

void rf_cpu_hash_total(rf_executable *exe, const rf_launch *launch, const rf_scan_state *state) {
    rf_hash_batch batch = batch_of(exe, launch);
    const uint8_t *last = memrchr(batch.is_last, 1, batch.rows);
    rf_hash_total(&batch, last ? (uint32_t)(last - batch.is_last) + 1 : 0,
                  (const rf_hash_state *)state->start, (rf_hash_state *)state->total);
}

static void hash_chunk(void *context, int64_t chunk, int worker) {
    (void)worker;
    const hashing *h = context;
    int64_t first = chunk * h->chunk_rows, end = RF_MIN(first + h->chunk_rows, h->batch.rows);
    rf_hash_segments(&h->batch, h->before, (uint32_t)first, (uint32_t)end);
}

void rf_cpu_hash_apply(rf_executable *exe, const rf_launch *launch, const rf_scan_state *state) {
    hashing h = {batch_of(exe, launch), (const rf_hash_state *)state->start, 0};
    h.chunk_rows = rf_ceil_div(CHUNK_BYTES, (int64_t)h.batch.row_bytes);
    rf_pool_for(exe->pool, rf_ceil_div(launch->rows, h.chunk_rows), hash_chunk, &h);
}
