/* src/kernels/math/hash_scan.h: XXH64 of segments of a column, which may span batches and ranks.
 * Valid as C11 and under NVRTC.
 *
 * A flag marks each segment's last row, and only there is the result written. The segments of a
 * batch are hashed side by side. One that goes on past the batch leaves a state, from which the
 * next batch finishes it. */
#ifndef RF_KERNELS_MATH_HASH_SCAN_H
#define RF_KERNELS_MATH_HASH_SCAN_H
#include "kernels/math/xxh64.h"

/* All zero before a segment's first byte. */
typedef struct {
    uint64_t is_known; /* of a batch's total: it does not wait for the state before the batch */
    uint64_t length, seed, lane[RF_XXH_LANES];
    uint64_t rest[RF_XXH_LANES]; /* the bytes after the last whole stripe */
} rf_hash_state;
enum { RF_HASH_STATE_WORDS = sizeof(rf_hash_state) / sizeof(uint64_t) };

typedef struct {
    const uint8_t *bytes, *is_last;
    const uint64_t *seeds; /* one for each row, or NULL for... */
    uint64_t seed;         /* ...this */
    uint64_t *out;
    uint64_t row_bytes;
    uint32_t rows;
} rf_hash_batch;

/* The first row from `row` on that ends a segment, or else `end`. */
RF_INLINE uint32_t rf_hash_next_end(const rf_hash_batch *b, uint32_t row, uint32_t end) {
#ifdef __CUDACC_RTC__
    for (; row < end && !b->is_last[row]; row++)
        while ((uint64_t)(b->is_last + row + 1) % 8 == 0 && row + 8 < end &&
               !*(const uint64_t *)(b->is_last + row + 1))
            row += 8;
    return row;
#else
    const uint8_t *found = __builtin_memchr(b->is_last + row, 1, end - row);
    return found ? (uint32_t)(found - b->is_last) : end;
#endif
}

RF_INLINE uint64_t rf_hash_seed_at(const rf_hash_batch *b, uint32_t row) {
    return b->seeds ? b->seeds[row] : b->seed;
}

/* Adds the rows from `first` to before `end`, which are of one segment. */
RF_INLINE void rf_hash_add(rf_hash_state *s, const rf_hash_batch *b, uint32_t first, uint32_t end) {
    if (first == end) return;
    const uint8_t *bytes = b->bytes + first * b->row_bytes;
    uint64_t left = (end - first) * b->row_bytes, held = s->length % RF_XXH_STRIPE;
    uint8_t *rest = (uint8_t *)s->rest;
    if (!s->length) rf_xxh_start(s->lane, s->seed = rf_hash_seed_at(b, first));
    s->length += left;
    if (held) {
        for (; left && held < RF_XXH_STRIPE; left--) rest[held++] = *bytes++;
        if (held < RF_XXH_STRIPE) return;
        rf_xxh_add_stripes(s->lane, rest, 1);
    }
    rf_xxh_add_stripes(s->lane, bytes, left / RF_XXH_STRIPE);
    bytes += left / RF_XXH_STRIPE * RF_XXH_STRIPE;
    for (uint64_t i = 0; i < left % RF_XXH_STRIPE; i++) rest[i] = bytes[i];
}

/* The state after a batch, whose last segment starts at `tail`. If that is 0, it goes on from the
 * state `before`, which is NULL until it is known. */
RF_INLINE void rf_hash_total(const rf_hash_batch *b, uint32_t tail, const rf_hash_state *before,
                             rf_hash_state *total) {
    rf_hash_state s = {0};
    if (!tail && before) s = *before;
    s.is_known = tail || before;
    if (s.is_known) rf_hash_add(&s, b, tail, b->rows);
    *total = s;
}

/* Hashes the segments that start from row `first` to before `end`, and end in the batch. */
RF_INLINE void rf_hash_segments(const rf_hash_batch *b, const rf_hash_state *before, uint32_t first,
                                uint32_t end) {
    uint32_t start = first ? rf_hash_next_end(b, first - 1, end - 1) + 1 : 0;
    for (uint32_t last; start < end; start = last + 1) {
        last = rf_hash_next_end(b, start, b->rows);
        if (last == b->rows) return;
        if (start || !before->length) {
            b->out[last] = rf_xxh64(b->bytes + start * b->row_bytes,
                                    (last + 1 - start) * b->row_bytes, rf_hash_seed_at(b, start));
            continue;
        }
        rf_hash_state s = *before;
        rf_hash_add(&s, b, 0, last + 1);
        b->out[last] = rf_xxh_finish(s.lane, (const uint8_t *)s.rest, s.length, s.seed);
    }
}
#endif
