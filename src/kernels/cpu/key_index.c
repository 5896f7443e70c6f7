/* Builds and searches an index of keys. A probe misses the cache twice, at its slot and at the
 * table's key, so each of those is fetched well ahead. */
#include "kernels/cpu/key_index.h"

#include "kernels/cpu/executable.h"
#include "kernels/math/exact.h"
#include "kernels/math/key_index.h"

#ifdef __SSE2__
#include <emmintrin.h>
#endif

enum {
    CHUNK_KEYS = 4 << 10,
    AHEAD = 24,
    BLOCK_KEYS = 1024,        /* whose hashes are held at a time */
    CACHED_BYTES = 512 << 10, /* fetching ahead in less than this only costs time */
};

/* A constant width makes each key a few instructions. */
#define WITH_KNOWN_WIDTH(bytes, call, ...)                                                         \
    switch (bytes) {                                                                               \
    case 4: call(__VA_ARGS__, 4); break;                                                           \
    case 8: call(__VA_ARGS__, 8); break;                                                           \
    case 16: call(__VA_ARGS__, 16); break;                                                         \
    default: call(__VA_ARGS__, bytes);                                                             \
    }

static int64_t chunk_end(int64_t chunk, int64_t count) {
    return RF_MIN((chunk + 1) * CHUNK_KEYS, count);
}

RF_INLINE void measure_keys(const rf_key_search *search, int64_t chunk, int64_t bytes) {
    rf_key_reach reach = {0};
    uint64_t first = rf_key_word(search->table, bytes);
    for (int64_t row = chunk * CHUNK_KEYS, end = chunk_end(chunk, search->rows); row < end; row++)
        rf_reach_key(&reach, first, rf_key_word(search->table + row * bytes, bytes), bytes);
    rf_word_merge(RF_COMBINE_MAX, &search->index->reach.below, reach.below, true);
    rf_word_merge(RF_COMBINE_MAX, &search->index->reach.above, reach.above, true);
}

/* Each chunk of rows also clears its share of the slots. */
static void prepare_chunk(void *context, int64_t chunk, int worker) {
    (void)worker;
    const rf_key_search *search = context;
    int64_t slots = rf_index_slots(search->rows), chunks = rf_ceil_div(search->rows, CHUNK_KEYS);
    int64_t first = slots * chunk / chunks, end = slots * (chunk + 1) / chunks;
    memset((uint32_t *)(search->index + 1) + first, 0, (size_t)(end - first) * 4);
    uint64_t above = __atomic_load_n(&search->index->reach.above, __ATOMIC_RELAXED);
    if (search->key_bytes > 8 || above >= (uint64_t)slots) return;
    WITH_KNOWN_WIDTH(RF_MIN(search->key_bytes, 8), measure_keys, search, chunk)
}

/* The hashes go on past the keys, so that loops can look ahead without asking. */
RF_INLINE void hash_block(uint64_t *hashes, const uint8_t *keys, int count, int64_t bytes) {
    for (int i = 0; i < count; i++) hashes[i] = rf_hash_key(keys + i * bytes, bytes);
    memset(hashes + count, 0, sizeof *hashes * 2 * AHEAD);
}

RF_INLINE void insert_keys(const rf_key_index *x, int64_t first, int64_t end, bool *repeats,
                           int64_t bytes) {
    for (int64_t row = first; x->is_direct && row < end; row++) {
        const uint8_t *later = x->table + RF_MIN(row + AHEAD, end - 1) * bytes;
        __builtin_prefetch(x->slots + rf_direct_slot(x, later, bytes), 1);
        *repeats |= rf_insert_directly(x, row, bytes);
    }
    uint64_t hashes[BLOCK_KEYS + 2 * AHEAD];
    for (; !x->is_direct && first < end; first += BLOCK_KEYS) {
        int count = (int)RF_MIN(end - first, BLOCK_KEYS);
        hash_block(hashes, x->table + first * bytes, count, bytes);
        for (int i = -AHEAD; i < count; i++) {
            __builtin_prefetch(x->slots + rf_first_slot(x, hashes[i + AHEAD]), 1);
            if (i >= 0) *repeats |= rf_insert_hashed(x, hashes[i], first + i, bytes);
        }
    }
}

static void insert_chunk(void *context, int64_t chunk, int worker) {
    (void)worker;
    const rf_key_search *search = context;
    const rf_key_index x = rf_open_index(search);
    bool repeats = false;
    WITH_KNOWN_WIDTH(search->key_bytes, insert_keys, &x, chunk * CHUNK_KEYS,
                     chunk_end(chunk, search->rows), &repeats)
    if (repeats) rf_note_repeats(search->index);
}

rf_status rf_cpu_index_keys(rf_device *dev, const rf_key_search *search, rf_error *err) {
    rf_key_search shared = *search;
    int64_t chunks = rf_ceil_div(search->rows, CHUNK_KEYS);
    *search->index = (rf_index_header){0};
    rf_pool_for(dev->pool, chunks, prepare_chunk, &shared);
    rf_pool_for(dev->pool, chunks, insert_chunk, &shared);
    return err->status;
}

RF_INLINE void find_directly(const rf_key_index *x, const uint8_t *keys, int count,
                             int64_t *restrict found, int64_t bytes) {
    int i = 0;
    for (; (int64_t)x->slot_count * 4 > CACHED_BYTES && i + 2 * AHEAD < count; i++) {
        uint64_t later = rf_direct_slot(x, keys + (i + 2 * AHEAD) * bytes, bytes);
        __builtin_prefetch(x->slots + RF_MIN(later, x->slot_count - 1), 0, 2);
        found[i] = rf_find_directly(x, keys + i * bytes, bytes);
    }
    for (; i < count; i++) found[i] = rf_find_directly(x, keys + i * bytes, bytes);
}

/* The first entry that is empty or has the hash's tag. How far on that lies cannot be predicted, so
 * the first few are tested with no branch. */
RF_INLINE uint32_t likely_entry(const rf_key_index *x, uint64_t hash) {
    uint32_t slot = rf_first_slot(x, hash);
#ifdef __SSE2__
    if (slot + 4 <= x->slot_count) {
        __m128i four = _mm_loadu_si128((const __m128i *)(x->slots + slot));
        __m128i tags = _mm_andnot_si128(_mm_set1_epi32((int)x->row_mask), four);
        __m128i ends = _mm_cmpeq_epi32(tags, _mm_set1_epi32((int)(hash & ~x->row_mask))) |
                       _mm_cmpeq_epi32(four, _mm_setzero_si128());
        int lanes = _mm_movemask_ps(_mm_castsi128_ps(ends));
        if (lanes) return x->slots[slot + (uint32_t)__builtin_ctz((unsigned)lanes)];
    }
#endif
    for (;; slot = rf_next_slot(x, slot))
        if (!x->slots[slot] | rf_has_tag(x, x->slots[slot], hash)) return x->slots[slot];
}

/* In a large index each key takes three steps: its slot is fetched, then its likely row, and then
 * that is compared. */
RF_INLINE void find_hashed(const rf_key_index *x, const uint8_t *keys, int count,
                           int64_t *restrict found, int64_t bytes) {
    uint64_t hashes[BLOCK_KEYS + 2 * AHEAD];
    hash_block(hashes, keys, count, bytes);
    if ((int64_t)x->slot_count * 4 + x->rows * bytes <= CACHED_BYTES) {
        for (int i = 0; i < count; i++)
            found[i] = rf_find_hashed(x, hashes[i], keys + i * bytes, bytes);
        return;
    }
    for (int i = -2 * AHEAD; i < count; i++) {
        const uint32_t *four = x->slots + rf_first_slot(x, hashes[i + 2 * AHEAD]);
        __builtin_prefetch(four);
        __builtin_prefetch(four + 3);
        if (i + AHEAD >= 0 && i + AHEAD < count) {
            found[i + AHEAD] = rf_row_of_entry(x, likely_entry(x, hashes[i + AHEAD]));
            const uint8_t *likely = x->table + found[i + AHEAD] * bytes;
            __builtin_prefetch(likely);
            if (bytes > 8) __builtin_prefetch(likely + bytes - 1);
        }
        if (i < 0) continue;
        const uint8_t *row = x->table + RF_MIN(found[i], x->rows - 1) * bytes;
        if ((found[i] < x->rows) > rf_keys_are_equal(row, keys + i * bytes, bytes))
            found[i] = rf_find_hashed(x, hashes[i], keys + i * bytes, bytes);
    }
}

RF_INLINE void find_keys(const rf_key_search *search, int64_t first, int64_t end, int64_t bytes) {
    const rf_key_index x = rf_open_index(search);
    if (bytes <= 8 && x.is_direct)
        find_directly(&x, search->keys + first * bytes, (int)(end - first), search->found + first,
                      bytes);
    for (; !x.is_direct && first < end; first += BLOCK_KEYS)
        find_hashed(&x, search->keys + first * bytes, (int)RF_MIN(end - first, BLOCK_KEYS),
                    search->found + first, bytes);
}

static void find_chunk(void *context, int64_t chunk, int worker) {
    (void)worker;
    const rf_key_search *search = context;
    int64_t first = chunk * CHUNK_KEYS, end = chunk_end(chunk, search->count);
    if (rf_keys_find_themselves(search)) {
        for (int64_t i = first, own = search->own_row; i < end; i++) search->found[i] = own + i;
        return;
    }
    WITH_KNOWN_WIDTH(search->key_bytes, find_keys, search, first, end)
}

rf_status rf_cpu_find_keys(rf_device *dev, const rf_key_search *search, rf_error *err) {
    rf_key_search shared = *search;
    rf_pool_for(dev->pool, rf_ceil_div(search->count, CHUNK_KEYS), find_chunk, &shared);
    return err->status;
}
