/* The fixed array indexes a dataset that cannot grow without limit, and the extensible array one
 * that can along a single axis. Both keep their entries in data blocks, and a long data block has
 * them in pages, which follow it. */
#include "io/hdf5/index/blocks.h"

enum {
    /* A data or index block starts with these, the last of which are its header's address. */
    OWNED_START_BYTES = RF_BLOCK_START_BYTES + RF_ADDRESS_BYTES,
    FIXED_HEADER_BYTES = 28,
    EXTENSIBLE_HEADER_BYTES = 72,
    MOST_PAGE_BITS = 20,
    MOST_POSITION_BITS = 48,
};

/* Consecutive entries, and the wanted one among them. */
typedef struct {
    int64_t entry_bytes, count, wanted;
    int64_t position; /* of that one */
} entries;

static uint64_t address_in(const uint8_t *addresses, int64_t which) {
    return rf_index_number(addresses + which * RF_ADDRESS_BYTES, RF_ADDRESS_BYTES);
}

static bool skip(rf_index_search *s, entries e) {
    s->next = e.position + (e.count - e.wanted);
    return false;
}

static bool find_in(rf_index_search *s, const uint8_t *at, entries e, rf_stored_chunk *chunk) {
    if (!at) return false;
    if (rf_index_entry(s, at + e.wanted * e.entry_bytes, e.entry_bytes, chunk)) return true;
    int64_t empty = 1;
    while (s->looks_ahead && s->err->status == RF_OK && e.wanted + empty < e.count &&
           address_in(at + (e.wanted + empty) * e.entry_bytes, 0) == RF_NO_ADDRESS)
        empty++;
    s->next = e.position + empty;
    return false;
}

static entries page_of(entries all, int64_t page_entries) {
    int64_t first = all.wanted - all.wanted % page_entries;
    return (entries){all.entry_bytes, RF_MIN(page_entries, all.count - first), all.wanted - first,
                     all.position};
}

static bool find_in_pages(rf_index_search *s, uint64_t first_page, int64_t page_entries,
                          entries all, rf_stored_chunk *chunk) {
    entries e = page_of(all, page_entries);
    int64_t before = all.wanted / page_entries * (page_entries * e.entry_bytes + RF_CHECKSUM_BYTES);
    return find_in(s,
                   rf_index_block(s, first_page + (uint64_t)before,
                                  e.count * e.entry_bytes + RF_CHECKSUM_BYTES, NULL,
                                  rf_ends_with_checksum),
                   e, chunk);
}

static bool has_bit(const uint8_t *bitmap, int64_t bit) {
    return bitmap[bit / 8] & 0x80 >> bit % 8;
}

bool rf_fixed_array_find(rf_index_search *s, int64_t position, rf_stored_chunk *chunk) {
    const uint8_t *at =
        rf_index_block(s, s->index->address, FIXED_HEADER_BYTES, "FAHD", rf_ends_with_checksum);
    if (!at) return false;
    uint64_t count = rf_index_number(at + 8, 8),
             address = rf_index_number(at + 16, RF_ADDRESS_BYTES);
    if (at[7] > MOST_PAGE_BITS || count >> MOST_POSITION_BITS || (uint64_t)position >= count)
        return rf_index_fail(s);
    entries e = {at[6], (int64_t)count, position, position};
    int64_t page_entries = INT64_C(1) << at[7], pages = rf_ceil_div(e.count, page_entries);
    if (address == RF_NO_ADDRESS) return skip(s, e);
    int64_t bytes = OWNED_START_BYTES + RF_CHECKSUM_BYTES +
                    (pages > 1 ? rf_ceil_div(pages, 8) : e.count * e.entry_bytes);
    if (!(at = rf_index_block(s, address, bytes, "FADB", rf_ends_with_checksum))) return false;
    at += OWNED_START_BYTES;
    if (pages == 1) return find_in(s, at, e, chunk);
    if (!has_bit(at, position / page_entries)) return skip(s, page_of(e, page_entries));
    return find_in_pages(s, address + (uint64_t)bytes, page_entries, e, chunk);
}

typedef struct {
    int64_t entry_bytes, page_entries;
    int64_t own_entries;   /* of the index block */
    int64_t least_entries; /* of a data block */
    int64_t start_bytes;   /* of a super block or data block, which has its first position too */
    /* The index block stands in for the first super blocks, and lists their data blocks itself. */
    int own_supers, supers;
    int64_t own_blocks;
    uint64_t index_block;
} extensible_array;

static int log2_of(uint64_t number) { return 63 - __builtin_clzll(number); }

static bool read_header(rf_index_search *s, extensible_array *a) {
    const uint8_t *at = rf_index_block(s, s->index->address, EXTENSIBLE_HEADER_BYTES, "EAHD",
                                       rf_ends_with_checksum);
    if (!at) return false;
    int bits = at[7], least_blocks = at[10];
    if (bits > MOST_POSITION_BITS || at[11] > MOST_PAGE_BITS || __builtin_popcount(at[9]) != 1 ||
        __builtin_popcount(at[10]) != 1)
        return rf_index_fail(s);
    *a = (extensible_array){.entry_bytes = at[6],
                            .page_entries = INT64_C(1) << at[11],
                            .own_entries = at[8],
                            .least_entries = at[9],
                            .start_bytes = OWNED_START_BYTES + rf_ceil_div(bits, 8),
                            .own_supers = 2 * log2_of((uint64_t)least_blocks),
                            .supers = 1 + bits - log2_of(at[9]),
                            .own_blocks = 2 * (int64_t)(least_blocks - 1),
                            .index_block = rf_index_number(at + 60, RF_ADDRESS_BYTES)};
    return a->supers >= a->own_supers || rf_index_fail(s);
}

static int64_t blocks_in_super(int super) { return INT64_C(1) << super / 2; }

bool rf_extensible_array_find(rf_index_search *s, int64_t position, rf_stored_chunk *chunk) {
    extensible_array a = {0};
    if (!read_header(s, &a)) return false;
    const entries rest = {.count = s->index->positions - position, .position = position};
    if (a.index_block == RF_NO_ADDRESS) return skip(s, rest);
    int64_t own_bytes = a.own_entries * a.entry_bytes;
    int64_t bytes = OWNED_START_BYTES + own_bytes + RF_CHECKSUM_BYTES +
                    (a.own_blocks + a.supers - a.own_supers) * RF_ADDRESS_BYTES;
    const uint8_t *at = rf_index_block(s, a.index_block, bytes, "EAIB", rf_ends_with_checksum);
    if (!at) return false;
    at += OWNED_START_BYTES;
    if (position < a.own_entries)
        return find_in(s, at, (entries){a.entry_bytes, a.own_entries, position, position}, chunk);

    /* Each super block has twice the entries of the one before. */
    int super = log2_of((uint64_t)((position - a.own_entries) / a.least_entries + 1));
    if (super >= a.supers) return skip(s, rest);
    int64_t within = position - a.own_entries - ((INT64_C(1) << super) - 1) * a.least_entries;
    int64_t each = a.least_entries << (super + 1) / 2, block = within / each;
    int64_t blocks = blocks_in_super(super),
            pages = each > a.page_entries ? each / a.page_entries : 0;
    entries e = {a.entry_bytes, each, within % each, position};
    at += own_bytes;
    if (super < a.own_supers) {
        for (int before = 0; before < super; before++) block += blocks_in_super(before);
    } else {
        uint64_t address = address_in(at, a.own_blocks + super - a.own_supers);
        if (address == RF_NO_ADDRESS) return skip(s, (entries){0, blocks * each, within, position});
        int64_t bitmap_bytes = blocks * rf_ceil_div(pages, 8);
        bytes = a.start_bytes + bitmap_bytes + blocks * RF_ADDRESS_BYTES + RF_CHECKSUM_BYTES;
        if (!(at = rf_index_block(s, address, bytes, "EASB", rf_ends_with_checksum))) return false;
        at += a.start_bytes;
        if (pages && address_in(at + bitmap_bytes, block) != RF_NO_ADDRESS &&
            !has_bit(at, block * pages + e.wanted / a.page_entries))
            return skip(s, page_of(e, a.page_entries));
        at += bitmap_bytes;
    }
    uint64_t address = address_in(at, block);
    if (address == RF_NO_ADDRESS) return skip(s, e);
    bytes = a.start_bytes + RF_CHECKSUM_BYTES;
    if (pages) return find_in_pages(s, address + (uint64_t)bytes, a.page_entries, e, chunk);
    at = rf_index_block(s, address, bytes + each * a.entry_bytes, "EADB", rf_ends_with_checksum);
    return at && find_in(s, at + a.start_bytes, e, chunk);
}
