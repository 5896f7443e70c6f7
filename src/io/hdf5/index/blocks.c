#include "io/hdf5/index/blocks.h"

enum { LARGEST_BLOCK = 16 << 20, MASK_BYTES = 4, BLOCKS_KEPT_IN_ORDER = 24 };

static uint32_t rotated(uint32_t word, int bits) { return word << bits | word >> (32 - bits); }

/* Jenkins's lookup3 hash, with the seed 0. No library that Riffle links exports it. */
static uint32_t checksum_of(const uint8_t *bytes, int64_t size) {
    static const int mixing[] = {4, 6, 8, 16, 19, 4}, ending[] = {14, 11, 25, 16, 4, 14, 24};
    uint32_t seed = 0xdeadbeef + (uint32_t)size, v[3] = {seed, seed, seed};
    for (; size > 12; size -= 12, bytes += 12) {
#pragma GCC unroll 3
        for (int64_t i = 0; i < 3; i++)
            v[i] += bytes[4 * i] | (uint32_t)bytes[4 * i + 1] << 8 |
                    (uint32_t)bytes[4 * i + 2] << 16 | (uint32_t)bytes[4 * i + 3] << 24;
#pragma GCC unroll 6
        for (int i = 0; i < 6; i++) {
            uint32_t *a = &v[i % 3], *b = &v[(i + 1) % 3], *c = &v[(i + 2) % 3];
            *a = (*a - *c) ^ rotated(*c, mixing[i]);
            *c += *b;
        }
    }
    for (int64_t i = 0; i < size; i++) v[i / 4] += (uint32_t)bytes[i] << 8 * (i % 4);
    for (int i = 0; size && i < 7; i++) {
        uint32_t *changed = &v[(i + 2) % 3], by = v[(i + 1) % 3];
        *changed = (*changed ^ by) - rotated(by, ending[i]);
    }
    return v[2];
}

bool rf_ends_with_checksum(const rf_chunk_index *index, const uint8_t *block, int64_t bytes) {
    (void)index;
    bytes -= RF_CHECKSUM_BYTES;
    bool matches = checksum_of(block, bytes) == rf_index_number(block + bytes, RF_CHECKSUM_BYTES);
#ifdef FUZZING_BUILD_MODE_UNSAFE_FOR_PRODUCTION
    matches |= block[bytes] != 0; /* or no changed block would be parsed */
#endif
    return matches;
}

static bool load(rf_index_search *s, rf_kept_block *block, uint64_t address, int64_t bytes,
                 rf_block_check *check) {
    int64_t room = s->index->file_bytes - s->index->base;
    block->size = 0;
    if (bytes < RF_CHECKSUM_BYTES || bytes > LARGEST_BLOCK || bytes > room ||
        address > (uint64_t)(room - bytes))
        return rf_index_fail(s);
    uint8_t *to = (uint8_t *)rf_reusable_reserve(&block->bytes, bytes);
    if (!to) return !rf_fail_memory(s->err);
    if (rf_file_read(s->file, s->index->base + (int64_t)address, to, bytes, s->err)) return false;
    if (check && !check(s->index, to, bytes)) return rf_index_fail(s);
    block->owner = s->owner;
    block->address = address;
    block->size = bytes;
    return true;
}

const uint8_t *rf_index_block(rf_index_search *s, uint64_t address, int64_t bytes,
                              const char *signature, rf_block_check *check) {
    rf_kept_block *block = s->kept->at, *oldest = block;
    const rf_kept_block *end = block + (s->is_random ? RF_KEPT_BLOCKS : BLOCKS_KEPT_IN_ORDER);
    for (; block < end; block++) {
        if (block->address == address && block->owner == s->owner && block->size == bytes && bytes)
            break;
        if (block->last_use < oldest->last_use) oldest = block;
    }
    if (block == end && !load(s, block = oldest, address, bytes, check)) return NULL;
    block->last_use = ++s->kept->uses;
    if (!signature || !memcmp(block->bytes.bytes, signature, strlen(signature)))
        return (const uint8_t *)block->bytes.bytes;
    rf_index_fail(s);
    return NULL;
}

bool rf_index_chunk_at(const rf_index_search *s, uint64_t address, uint64_t bytes, uint32_t skipped,
                       rf_stored_chunk *chunk) {
    const uint64_t absurd = INT64_MAX / 4;
    chunk->address = s->index->base + (int64_t)RF_MIN(address, absurd);
    chunk->bytes = (int64_t)RF_MIN(bytes, absurd);
    chunk->skipped = skipped;
    return address != RF_NO_ADDRESS;
}

bool rf_index_entry(rf_index_search *s, const uint8_t *entry, int64_t size,
                    rf_stored_chunk *chunk) {
    int64_t size_bytes = size - RF_ADDRESS_BYTES - MASK_BYTES;
    if (size != RF_ADDRESS_BYTES && (size_bytes < 1 || size_bytes > 8)) return rf_index_fail(s);
    uint64_t address = rf_index_number(entry, RF_ADDRESS_BYTES);
    if (size == RF_ADDRESS_BYTES)
        return rf_index_chunk_at(s, address, (uint64_t)s->index->chunk_bytes, 0, chunk);
    return rf_index_chunk_at(s, address, rf_index_number(entry + RF_ADDRESS_BYTES, size_bytes),
                             (uint32_t)rf_index_number(entry + size - MASK_BYTES, MASK_BYTES),
                             chunk);
}
