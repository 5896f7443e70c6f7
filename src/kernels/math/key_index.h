/* src/kernels/math/key_index.h: an index that finds the first row of a table with a given key.
 *
 * A key is some bytes, and keys are equal if those are. The index is a hash table with linear
 * probing, and at most half full. A slot holds 0, or else a row, counted down from the table's
 * length, with a tag from the key's hash in the bits that are left. So the first of several equal
 * rows has the greatest entry, and no answer depends on the order in which threads insert them.
 * Short keys that lie close together, as integers, are not hashed: each has a slot of its own. */
#ifndef RF_KERNELS_MATH_KEY_INDEX_H
#define RF_KERNELS_MATH_KEY_INDEX_H
#include "base/prelude.h"

enum { RF_MOST_INDEXED_ROWS = 0x7fffffff };

/* How far keys reach below and above that of row 0. */
typedef struct {
    uint64_t below, above;
} rf_key_reach;

/* The slots follow it. */
typedef struct {
    rf_key_reach reach;
    uint32_t has_repeats;
} rf_index_header;

/* All pointers are to the back end's memory. Keys need no alignment. */
typedef struct rf_key_search {
    const uint8_t *table;
    int64_t rows, key_bytes; /* both at least 1 */
    rf_index_header *index;  /* rf_index_bytes(rows) of memory */
    /* What is sought. found[i] becomes the first row with key i, or `rows`. */
    const uint8_t *keys;
    int64_t count;
    int64_t *found;
    int64_t own_row; /* if the keys are the table's own, the first one's row; otherwise -1 */
} rf_key_search;

/* Where the cache has room, an emptier index spares most second probes. */
RF_INLINE int64_t rf_index_slots(int64_t rows) {
    return RF_MAX(2 * rows, RF_MIN(8 * rows, (int64_t)1 << 18));
}
RF_INLINE int64_t rf_index_bytes(int64_t rows) {
    return (int64_t)sizeof(rf_index_header) + 4 * rf_index_slots(rows);
}

/* The little-endian number in 1 to 8 bytes. */
RF_INLINE uint64_t rf_key_word(const uint8_t *at, int64_t bytes) {
#ifdef __CUDACC_RTC__
    if (bytes == 8 && !((uint64_t)at & 7)) return *(const uint64_t *)at;
    if (bytes == 4 && !((uint64_t)at & 3)) return *(const uint32_t *)at;
    uint64_t word = 0;
#pragma unroll
    for (int i = 0; i < 8; i++)
        if (i < bytes) word |= (uint64_t)at[i] << 8 * i;
    return word;
#else
    uint64_t word = 0, last = 0;
    if (bytes == 8) {
        __builtin_memcpy(&word, at, 8);
        return word;
    }
    if (bytes < 4)
        return at[0] | (uint64_t)at[bytes / 2] << 8 * (bytes / 2) |
               (uint64_t)at[bytes - 1] << 8 * (bytes - 1);
    __builtin_memcpy(&word, at, 4);
    __builtin_memcpy(&last, at + bytes - 4, 4);
    return word | last << 8 * (bytes - 4);
#endif
}

/* The last word of a longer key may overlap the one before it. */
RF_INLINE uint64_t rf_last_key_word(const uint8_t *key, int64_t bytes) {
    return bytes <= 8 ? rf_key_word(key, bytes) : rf_key_word(key + bytes - 8, 8);
}

RF_INLINE bool rf_keys_are_equal(const uint8_t *a, const uint8_t *b, int64_t bytes) {
    uint64_t differs = rf_last_key_word(a, bytes) ^ rf_last_key_word(b, bytes);
    for (int64_t at = 0; at + 8 < bytes; at += 8)
        differs |= rf_key_word(a + at, 8) ^ rf_key_word(b + at, 8);
    return !differs;
}

RF_INLINE uint64_t rf_mix_key_word(uint64_t word) {
    word = (word ^ word >> 32) * 0x9e3779b97f4a7c15U;
    return (word ^ word >> 29) * 0xd6e8feb86659fd93U;
}

/* The upper half chooses a slot, and the lower gives the tag. */
RF_INLINE uint64_t rf_hash_key(const uint8_t *key, int64_t bytes) {
    uint64_t hash = 0;
    for (int64_t at = 0; at + 8 < bytes; at += 8)
        hash = rf_mix_key_word(hash ^ rf_key_word(key + at, 8));
    return rf_mix_key_word(hash ^ rf_last_key_word(key, bytes));
}

/* Widens `reach` to a key of up to 8 bytes. Differences wrap, so signs do not matter. */
RF_INLINE void rf_reach_key(rf_key_reach *reach, uint64_t first, uint64_t key, int64_t bytes) {
    const int spare = 64 - 8 * (int)bytes;
    const int64_t ahead = (int64_t)((key - first) << spare) >> spare;
    reach->below = RF_MAX(reach->below, ahead < 0 ? 0 - (uint64_t)ahead : 0);
    reach->above = RF_MAX(reach->above, ahead < 0 ? 0 : (uint64_t)ahead);
}

/* An index whose reach is complete, as a thread keeps it in registers. */
typedef struct {
    const uint8_t *table;
    uint32_t *slots;
    uint32_t rows, slot_count, row_mask;
    bool is_direct;
    uint64_t least, key_mask; /* if it is: the key of slot 0, and the bits that keys have */
} rf_key_index;

RF_INLINE rf_key_index rf_open_index(const rf_key_search *search) {
    const rf_key_reach reach = search->index->reach;
    rf_key_index x = {search->table,
                      (uint32_t *)(search->index + 1),
                      (uint32_t)search->rows,
                      (uint32_t)rf_index_slots(search->rows),
                      (uint32_t)search->rows,
                      false,
                      0,
                      0};
    for (int shift = 1; shift < 32; shift *= 2) x.row_mask |= x.row_mask >> shift;
    x.is_direct = search->key_bytes <= 8 && reach.below < x.slot_count &&
                  reach.above < x.slot_count - reach.below;
    if (!x.is_direct) return x;
    x.slot_count = (uint32_t)(reach.below + reach.above + 1);
    x.least = rf_key_word(search->table, search->key_bytes) - reach.below;
    x.key_mask = ~(uint64_t)0 >> (64 - 8 * search->key_bytes);
    return x;
}

/* In a direct index. It is out of range if the table cannot have the key. */
RF_INLINE uint64_t rf_direct_slot(const rf_key_index *x, const uint8_t *key, int64_t bytes) {
    return (rf_key_word(key, bytes) - x->least) & x->key_mask;
}
RF_INLINE int64_t rf_find_directly(const rf_key_index *x, const uint8_t *key, int64_t bytes) {
    const uint64_t slot = rf_direct_slot(x, key, bytes);
    return x->rows - (slot < x->slot_count ? x->slots[slot] : 0);
}

RF_INLINE uint32_t rf_first_slot(const rf_key_index *x, uint64_t hash) {
    return (uint32_t)((hash >> 32) * x->slot_count >> 32);
}
RF_INLINE uint32_t rf_next_slot(const rf_key_index *x, uint32_t slot) {
    return slot + 1 == x->slot_count ? 0 : slot + 1;
}
RF_INLINE bool rf_has_tag(const rf_key_index *x, uint32_t entry, uint64_t hash) {
    return (entry ^ (uint32_t)hash) <= x->row_mask;
}
/* An empty slot gives the table's length. */
RF_INLINE int64_t rf_row_of_entry(const rf_key_index *x, uint32_t entry) {
    return x->rows - (entry & x->row_mask);
}

RF_INLINE bool rf_entry_has_key(const rf_key_index *x, uint32_t entry, uint64_t hash,
                                const uint8_t *key, int64_t bytes) {
    return rf_has_tag(x, entry, hash) &&
           rf_keys_are_equal(x->table + rf_row_of_entry(x, entry) * bytes, key, bytes);
}

RF_INLINE int64_t rf_find_hashed(const rf_key_index *x, uint64_t hash, const uint8_t *key,
                                 int64_t bytes) {
    for (uint32_t slot = rf_first_slot(x, hash);; slot = rf_next_slot(x, slot)) {
        const uint32_t entry = x->slots[slot];
        if (!entry || rf_entry_has_key(x, entry, hash, key, bytes))
            return rf_row_of_entry(x, entry);
    }
}

/* Among distinct keys, each of the table's own finds itself. */
RF_INLINE bool rf_keys_find_themselves(const rf_key_search *search) {
    return search->own_row >= 0 && !search->index->has_repeats;
}

/* Inserting. Any number of threads may do so at once. */

#ifdef __CUDACC_RTC__
RF_INLINE uint32_t rf_read_slot(const uint32_t *slot) { return *(const volatile uint32_t *)slot; }
RF_INLINE uint32_t rf_replace_slot(uint32_t *slot, uint32_t seen, uint32_t entry) {
    return atomicCAS(slot, seen, entry);
}
RF_INLINE uint32_t rf_raise_slot(uint32_t *slot, uint32_t seen, uint32_t entry) {
    return seen < entry ? atomicMax(slot, entry) : seen;
}
#else
RF_INLINE uint32_t rf_read_slot(const uint32_t *slot) {
    return __atomic_load_n(slot, __ATOMIC_RELAXED);
}
/* These two are given what the slot was seen to hold, and return what it held in the end before
 * their change. */
RF_INLINE uint32_t rf_replace_slot(uint32_t *slot, uint32_t seen, uint32_t entry) {
    __atomic_compare_exchange_n(slot, &seen, entry, false, __ATOMIC_RELAXED, __ATOMIC_RELAXED);
    return seen;
}
RF_INLINE uint32_t rf_raise_slot(uint32_t *slot, uint32_t seen, uint32_t entry) {
    for (uint32_t held; seen < entry && (held = rf_replace_slot(slot, seen, entry)) != seen;)
        seen = held;
    return seen;
}
#endif

/* These two return whether the key was there already. */

RF_INLINE bool rf_insert_directly(const rf_key_index *x, int64_t row, int64_t bytes) {
    uint32_t *slot = x->slots + rf_direct_slot(x, x->table + row * bytes, bytes);
    return rf_raise_slot(slot, rf_read_slot(slot), x->rows - (uint32_t)row);
}

/* A slot that is taken keeps its key for good, though its row may change. */
RF_INLINE bool rf_insert_hashed(const rf_key_index *x, uint64_t hash, int64_t row, int64_t bytes) {
    const uint32_t entry = ((uint32_t)hash & ~x->row_mask) | (x->rows - (uint32_t)row);
    for (uint32_t slot = rf_first_slot(x, hash);; slot = rf_next_slot(x, slot)) {
        uint32_t seen = rf_read_slot(x->slots + slot);
        if (!seen) seen = rf_replace_slot(x->slots + slot, 0, entry);
        if (!seen) return false;
        if (rf_entry_has_key(x, seen, hash, x->table + row * bytes, bytes))
            return rf_raise_slot(x->slots + slot, seen, entry);
    }
}

RF_INLINE void rf_note_repeats(rf_index_header *index) {
    rf_raise_slot(&index->has_repeats, rf_read_slot(&index->has_repeats), 1);
}
#endif
