/* A back end's sort, gather and scatter: the CPU's, or with the argument "cuda" the first GPU's. */
#include "check.h"
#include "kernels/cpu/cpu.h"
#include "kernels/cuda/gpu.h"

#include <stdlib.h>
#include <string.h>

enum { MOST_BYTES = 4 << 20, GUARD = 0xA5 };

static rf_processor on;
static rf_error err;

static void *upload(const void *data, int64_t bytes) {
    void *memory = NULL;
    if (on.backend->allocate(on.device, bytes, &memory, &err) == RF_OK && data)
        on.backend->transfer(on.device, 0, memory, data, bytes, &err);
    return memory;
}

static void download_and_release(void *data, void *memory, int64_t bytes) {
    if (data) on.backend->transfer(on.device, 0, data, memory, bytes, &err);
    on.backend->release(on.device, memory, bytes);
}

typedef enum {
    UNIFORM,
    FEW,
    EQUAL,
    DESCENDING,
    ANY_LENGTH,
    ONE_OUTLIER,
    GAPPED,
    SHORT_ROWS,
    JITTERED,
    ONE_EARLY,
    PATTERNS
} pattern;

static uint64_t key_of(pattern p, int64_t i, int64_t count) {
    uint64_t bits = seeded_bits();
    switch (p) {
    case FEW: return bits % 5 * 0x3333333333333333U;
    case EQUAL: return UINT64_MAX;
    case DESCENDING: return (uint64_t)(count - i);
    case ANY_LENGTH: return bits >> seeded_bits() % 64;
    case ONE_OUTLIER: return i == count / 2 ? UINT64_MAX : bits % 5000;
    case GAPPED: return bits & 0xFF0000FF00FF00FFU;
    case SHORT_ROWS: return (uint64_t)(i / 7 * 3) + bits % 3;
    case JITTERED: return (uint64_t)i + bits % (uint64_t)(1 + 30 * i / count);
    case ONE_EARLY: return (uint64_t)(i == count / 3 - 1 ? i + count / 200 : i);
    default: return bits;
    }
}

static uint64_t key_at(const char *keys, int64_t i, int size) {
    uint64_t key = 0;
    memcpy(&key, keys + i * size, (size_t)size);
    return key;
}

/* Pairs of a key and its place that strictly ascend can only be the stable order. */
static void check_sort(pattern p, int64_t count, int size, int bits) {
    static char keys[MOST_BYTES], sorted[MOST_BYTES];
    static uint32_t order[MOST_BYTES / 4];
    uint64_t varying = bits ? UINT64_MAX >> (64 - bits) : 0;
    for (int64_t i = 0; i < count; i++) {
        uint64_t key = (key_of(p, i, count) & varying) | (0x5555555555555555U & ~varying);
        memcpy(keys + i * size, &key, (size_t)size);
    }
    int64_t room = on.backend->sort_bytes(on.device, count, size);
    void *input = upload(keys, count * size);
    rf_sorting s = {count,
                    size,
                    bits,
                    input,
                    upload(NULL, count * size),
                    upload(NULL, count * 4),
                    upload(NULL, room)};
    if (err.status == RF_OK) on.backend->sort(on.device, &s, &err);
    download_and_release(sorted, s.sorted, count * size);
    download_and_release(order, s.order, count * 4);
    download_and_release(NULL, input, count * size);
    download_and_release(NULL, s.workspace, room);
    int64_t i = 0;
    for (; i < count && order[i] < count; i++) {
        uint64_t key = key_at(sorted, i, size), before = i ? key_at(sorted, i - 1, size) : 0;
        if (key != key_at(keys, order[i], size) || key < before) break;
        if (i && key == before && order[i] <= order[i - 1]) break;
    }
    CHECK_THAT(i == count, "pattern %d, %ld keys of %d bytes and %d bits: wrong at %ld", p,
               (long)count, size, bits, (long)i);
}

static void check_move(int64_t row_bytes, int offset, int index_bytes, bool scatters) {
    enum { STEP = 7919 }; /* a prime, so its multiples meet each row once */
    static char from[MOST_BYTES], to[MOST_BYTES], expected[MOST_BYTES], order[MOST_BYTES];
    int64_t rows = 300000 / (row_bytes + 20) + 3, count = rows - 1;
    int64_t bytes = rows * row_bytes + offset, base = index_bytes == 4 ? 3000000000 : 1LL << 40;
    for (int64_t i = 0; i < bytes; i++) from[i] = (char)seeded_bits();
    memset(expected, GUARD, (size_t)bytes);
    char *source = upload(from, bytes), *target = upload(expected, bytes);
    for (int64_t i = 0; i < count; i++) {
        int64_t j = i * STEP % rows, index = base + j;
        memcpy(order + i * index_bytes, &index, (size_t)index_bytes);
        memcpy(expected + offset + (scatters ? j : i) * row_bytes,
               from + offset + (scatters ? i : j) * row_bytes, (size_t)row_bytes);
    }
    void *indices = upload(order, count * index_bytes);
    rf_row_move move = {count,   row_bytes,   source + offset, target + offset,
                        indices, index_bytes, scatters,        .base = base};
    if (err.status == RF_OK) on.backend->move_rows(on.device, &move, &err);
    download_and_release(to, target, bytes);
    download_and_release(NULL, source, bytes);
    download_and_release(NULL, indices, count * index_bytes);
    CHECK_THAT(memcmp(to, expected, (size_t)bytes) == 0, "%s of %ld-byte rows at offset %d",
               scatters ? "scatter" : "gather", (long)row_bytes, offset);
}

static void check_stepped_gather(int64_t row_bytes, int64_t step) {
    static char from[MOST_BYTES], to[MOST_BYTES], expected[MOST_BYTES];
    int64_t rows = 300000 / (row_bytes + 20) + 3, bytes = rows * row_bytes;
    int64_t count = rf_ceil_div(rows, RF_MAX(step, -step)), lowest = RF_MIN((count - 1) * step, 0);
    for (int64_t i = 0; i < bytes; i++) from[i] = (char)seeded_bits();
    memset(expected, GUARD, (size_t)bytes);
    char *source = upload(from, bytes), *target = upload(expected, bytes);
    for (int64_t i = 0; i < count; i++)
        memcpy(expected + i * row_bytes, from + (i * step - lowest) * row_bytes, (size_t)row_bytes);
    rf_row_move move = {count, row_bytes, source, target, .base = lowest, .step = step};
    if (err.status == RF_OK) on.backend->move_rows(on.device, &move, &err);
    download_and_release(to, target, bytes);
    download_and_release(NULL, source, bytes);
    CHECK_THAT(memcmp(to, expected, (size_t)bytes) == 0, "%ld-byte rows, %ld apart",
               (long)row_bytes, (long)step);
}

static void check_all(void) {
    static const int64_t counts[] = {0, 1, 25, 1000, 8192, 30011};
    static const int64_t widths[] = {0, 1, 2, 3, 4, 8, 12, 16, 24, 50, 512, 4112, 70001};
    for (int size = 4; size <= 8; size += 4) {
        for (pattern p = 0; p < PATTERNS; p++)
            for (int i = 0; i < COUNT(counts); i++) check_sort(p, counts[i], size, 8 * size);
        for (int bits = 0; bits < 8 * size; bits += 9) check_sort(UNIFORM, 20000, size, bits);
        check_sort(ANY_LENGTH, 400009, size, 8 * size);
        check_sort(ONE_OUTLIER, 400009, size, 8 * size);
        for (pattern p = SHORT_ROWS; p <= ONE_EARLY; p++) check_sort(p, 150000, size, 8 * size);
    }
    for (int i = 0; i < COUNT(widths); i++)
        for (int form = 0; form < 8; form++)
            check_move(widths[i], form & 4 ? i % 4 + 1 : 0, form & 2 ? 8 : 4, form & 1);
    for (int i = 0; i < COUNT(widths); i++)
        for (int64_t step = -3; step <= 3; step += 2) check_stepped_gather(widths[i], step);
}

int main(int argc, char **argv) {
    rf_pool *pool = NULL;
    rf_gpu_list gpus;
    int64_t free_bytes;
    RF_TRY(rf_pool_open(3, &pool, &err));
    if (argc > 1 && strcmp(argv[1], "cuda") == 0) {
        RF_TRY(rf_cuda_list(&gpus, &err));
        RF_TRY(rf_cuda_open(0, pool, &on, &free_bytes, &err));
    } else {
        RF_TRY(rf_cpu_open(pool, &on, &err));
    }
    check_all();
done:
    CHECK_THAT(err.status == RF_OK, "%s", err.text);
    if (on.backend) on.backend->close(on.device);
    rf_pool_close(pool);
    return verdict();
}
