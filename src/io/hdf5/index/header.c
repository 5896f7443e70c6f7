/* Finds the index in the layout message of a dataset's object header. libhdf5 has opened the
 * dataset, so it has verified any checksums. */
#include "io/hdf5/index/blocks.h"

enum {
    LAYOUT_MESSAGE = 8,
    CONTINUATION_MESSAGE = 16,
    CHUNKED_LAYOUT = 2,
    SINGLE_IS_FILTERED = 2,
    START_BYTES = 40,
    MOST_BLOCKS = 4096,
};

/* Takes numbers from the front of some bytes. Beyond their end, `left` is negative. */
typedef struct {
    const uint8_t *at;
    int64_t left;
} cursor;

static void skip(cursor *c, int64_t bytes) {
    if ((c->left -= bytes) >= 0) c->at += bytes;
}

static uint64_t take(cursor *c, int64_t bytes) {
    uint64_t number = c->left >= bytes ? rf_index_number(c->at, bytes) : 0;
    skip(c, bytes);
    return number;
}

static bool read_layout(rf_chunk_index *index, cursor c) {
    static const int parameter_bytes[RF_INDEX_TREE_2 + 1] = {
        [RF_INDEX_FIXED_ARRAY] = 1, [RF_INDEX_EXTENSIBLE_ARRAY] = 5, [RF_INDEX_TREE_2] = 6};
    uint64_t version = take(&c, 1), axes = version < 3 ? take(&c, 1) : 0, flags = 0;
    if (!version || version > 5 || take(&c, 1) != CHUNKED_LAYOUT) return false;
    if (version > 3) flags = take(&c, 1);
    if (version < 3)
        skip(&c, 5);
    else
        axes = take(&c, 1);
    index->kind = RF_INDEX_TREE_1;
    if (version > 3) {
        skip(&c, (int64_t)(axes * take(&c, 1)));
        uint64_t kind = take(&c, 1);
        if (!kind || kind > RF_INDEX_TREE_2) return false;
        index->kind = (rf_chunk_index_kind)kind;
    }
    index->single.bytes = index->chunk_bytes;
    if (index->kind == RF_INDEX_SINGLE && flags & SINGLE_IS_FILTERED) {
        index->single.bytes = (int64_t)take(&c, 8);
        index->single.skipped = (uint32_t)take(&c, 4);
    }
    skip(&c, parameter_bytes[index->kind]);
    index->address = take(&c, RF_ADDRESS_BYTES);
    return c.left >= 0 && axes == (uint64_t)index->ndim + 1;
}

/* Messages lie in blocks, the later of which are named by continuations in earlier ones. */
typedef struct {
    bool is_new, has_order; /* the header is of version 2; its messages are numbered */
    int count;
    struct {
        uint64_t address, bytes;
    } at[MOST_BLOCKS];
} header_blocks;

static bool read_start(rf_index_search *s, uint64_t header, header_blocks *blocks) {
    enum { HAS_ORDER = 4, HAS_LIMITS = 16, HAS_TIMES = 32 };
    cursor c = {rf_index_block(s, header, START_BYTES, NULL, NULL), START_BYTES};
    if (!c.at) return false;
    blocks->is_new = !memcmp(c.at, "OHDR\2", 5);
    if (!blocks->is_new && *c.at != 1) return false;
    int flags = blocks->is_new ? c.at[5] : 0;
    blocks->has_order = flags & HAS_ORDER;
    skip(&c, !blocks->is_new ? 8 : 6 + (flags & HAS_TIMES ? 16 : 0) + (flags & HAS_LIMITS ? 4 : 0));
    blocks->at[0].bytes = take(&c, blocks->is_new ? 1 << (flags & 3) : 4);
    if (!blocks->is_new) skip(&c, 4);
    blocks->at[0].address = header + (uint64_t)(START_BYTES - c.left);
    blocks->count = 1;
    return true;
}

static bool find_layout(rf_index_search *s, uint64_t header, rf_chunk_index *index) {
    header_blocks blocks;
    if (!read_start(s, header, &blocks)) return false;
    int64_t rest_bytes = !blocks.is_new ? 4 : blocks.has_order ? 3 : 1;
    for (int i = 0; i < blocks.count; i++) {
        int64_t bytes = (int64_t)RF_MIN(blocks.at[i].bytes, INT32_MAX);
        cursor c = {rf_index_block(s, blocks.at[i].address, bytes, NULL, NULL), bytes};
        if (!c.at) return false;
        if (i && blocks.is_new) { /* it has a signature and a checksum */
            skip(&c, 4);
            c.left -= RF_CHECKSUM_BYTES;
        }
        while (c.left > 0) {
            uint64_t type = take(&c, blocks.is_new ? 1 : 2);
            int64_t size = (int64_t)take(&c, 2);
            skip(&c, rest_bytes);
            cursor message = {c.at, RF_MIN(size, c.left)};
            if (type == LAYOUT_MESSAGE && c.left > 0) return read_layout(index, message);
            if (type == CONTINUATION_MESSAGE && c.left > 0 && blocks.count < MOST_BLOCKS) {
                blocks.at[blocks.count].address = take(&message, RF_ADDRESS_BYTES);
                blocks.at[blocks.count++].bytes = take(&message, 8);
            }
            skip(&c, size);
        }
    }
    return false;
}

/* The arrays have room for all that the dataset may grow to, and an unlimited axis comes first. */
static bool find_weights(rf_chunk_index *index) {
    bool is_tree = index->kind == RF_INDEX_TREE_1 || index->kind == RF_INDEX_TREE_2;
    int unlimited = -1;
    index->positions = 1;
    for (int k = index->ndim - 1; k >= -1; k--) {
        int axis = k < 0 ? unlimited : k;
        if (axis < 0) continue;
        if (k >= 0 && !is_tree && index->limit[axis] < 0) {
            if (unlimited >= 0 || index->kind != RF_INDEX_EXTENSIBLE_ARRAY) return false;
            unlimited = axis;
            continue;
        }
        int64_t length = is_tree ? index->dim[axis] : RF_MAX(index->limit[axis], index->dim[axis]);
        index->weight[axis] = index->positions;
        if (__builtin_mul_overflow(index->positions, rf_ceil_div(length, index->chunk[axis]),
                                   &index->positions))
            return false;
    }
    return index->positions < INT64_MAX / 2;
}

bool rf_chunk_index_open(rf_chunk_index *index, rf_file *file, uint64_t header) {
    rf_kept_blocks kept = {0};
    rf_index_search s = {index, file, &kept, .err = &(rf_error){0}};
    bool is_understood = find_layout(&s, header, index) && find_weights(index);
    rf_kept_blocks_free(&kept);
    return is_understood;
}
