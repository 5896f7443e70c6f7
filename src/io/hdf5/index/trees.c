/* B-trees whose keys are the chunks' places, in C order. Version 1 indexes all chunked datasets of
 * the older format, and version 2 those that can grow along several axes. */
#include "io/hdf5/index/blocks.h"

enum {
    NODE_1_START_BYTES = 24,
    KEY_1_START_BYTES = 8, /* a size and a mask */
    HEADER_2_BYTES = 38,
    NODE_2_OVERHEAD_BYTES = RF_BLOCK_START_BYTES + RF_CHECKSUM_BYTES,
    DEEPEST_TREE = 32,
};

/* The keys of a node. Those of version 1 count in elements. */
typedef struct {
    const uint8_t *first;
    int64_t count, stride;
    bool in_elements;
} keys;

static uint64_t key_on(const rf_chunk_index *index, keys k, int64_t which, int axis) {
    uint64_t key = rf_index_number(k.first + which * k.stride + (int64_t)axis * 8, 8);
    return k.in_elements ? key / (uint64_t)index->chunk[axis] : key;
}

static int compare(const rf_chunk_index *index, keys k, int64_t which, const int64_t *place) {
    for (int axis = 0; axis < index->ndim; axis++) {
        uint64_t key = key_on(index, k, which, axis);
        if (key != (uint64_t)place[axis]) return key < (uint64_t)place[axis] ? -1 : 1;
    }
    return 0;
}

/* The first position that is not before the key, which may lie beyond the dataset. */
static int64_t position_from(const rf_chunk_index *index, keys k, int64_t which) {
    int64_t position = 0;
    for (int axis = 0; axis < index->ndim; axis++) {
        uint64_t key = key_on(index, k, which, axis);
        int64_t along = rf_ceil_div(index->dim[axis], index->chunk[axis]);
        if (key >= (uint64_t)along) return position + along * index->weight[axis];
        position += (int64_t)key * index->weight[axis];
    }
    return position;
}

/* How many of the keys are not after the place. The one after those bounds what comes next. */
static int64_t keys_up_to(rf_index_search *s, keys k, const int64_t *place) {
    int64_t low = 0;
    for (int64_t high = k.count; low < high;) {
        int64_t middle = low + (high - low) / 2;
        if (compare(s->index, k, middle, place) <= 0)
            low = middle + 1;
        else
            high = middle;
    }
    if (low < k.count) s->next = position_from(s->index, k, low);
    return low;
}

/* Each is followed by a child's address. */
static keys keys_of_node_1(const rf_chunk_index *index, const uint8_t *node) {
    return (keys){node + NODE_1_START_BYTES + KEY_1_START_BYTES,
                  (int64_t)rf_index_number(node + 6, 2),
                  KEY_1_START_BYTES + 8 * (int64_t)(index->ndim + 1) + RF_ADDRESS_BYTES, true};
}

static void place_of(const rf_chunk_index *index, keys k, int64_t which, int64_t *place) {
    for (int axis = 0; axis < index->ndim; axis++)
        place[axis] = (int64_t)key_on(index, k, which, axis);
}

/* Version 1 has no checksums, and a wrong key would make a chunk seem unwritten. */
static bool has_sound_keys(const rf_chunk_index *index, const uint8_t *node, int64_t bytes) {
    keys k = keys_of_node_1(index, node), in_elements = k;
    in_elements.in_elements = false;
    if (bytes != NODE_1_START_BYTES + k.count * k.stride) return false; /* it has changed */
    int64_t before[RF_MAX_DIMS] = {0};
    for (int64_t i = 0; i < k.count; place_of(index, k, i++, before)) {
        for (int axis = 0; axis < index->ndim; axis++)
            if (key_on(index, in_elements, i, axis) % (uint64_t)index->chunk[axis]) return false;
        if (i && compare(index, k, i, before) <= 0) return false;
    }
    return true;
}

bool rf_tree_1_find(rf_index_search *s, const int64_t *place, rf_stored_chunk *chunk) {
    const rf_chunk_index *index = s->index;
    uint64_t address = index->address;
    int64_t low[RF_MAX_DIMS] = {0}, high[RF_MAX_DIMS] = {-1}; /* of the keys below the parent */
    s->next = index->positions;
    for (int above = -1;;) {
        const uint8_t *at = rf_index_block(s, address, NODE_1_START_BYTES, "TREE\1", NULL);
        if (!at) return false;
        int level = at[5];
        keys k = keys_of_node_1(index, at);
        if (above >= 0 && (level != above - 1 || !k.count)) return rf_index_fail(s);
        at = rf_index_block(s, address, NODE_1_START_BYTES + k.count * k.stride, NULL,
                            has_sound_keys);
        if (!at) return false;
        k = keys_of_node_1(index, at);
        if (k.count && (compare(index, k, 0, low) < 0 || compare(index, k, k.count - 1, high) >= 0))
            return rf_index_fail(s);
        int64_t child = keys_up_to(s, k, place) - 1;
        if (child < 0) return false;
        at += NODE_1_START_BYTES + child * k.stride;
        address = rf_index_number(at + k.stride - RF_ADDRESS_BYTES, RF_ADDRESS_BYTES);
        if (!(above = level))
            return !compare(index, k, child, place) &&
                   rf_index_chunk_at(s, address, rf_index_number(at, 4),
                                     (uint32_t)rf_index_number(at + 4, 4), chunk);
        place_of(index, k, child, low);
        if (child + 1 < k.count) place_of(index, k, child + 1, high);
    }
}

static int64_t bytes_for(uint64_t most) { return (63 - __builtin_clzll(most | 1)) / 8 + 1; }

/* A pointer is a child's address, the number of its records, and above the lowest two levels the
 * number of all records under it. Each number has the bytes that its largest value needs. */
static bool size_pointers(int64_t node_bytes, int64_t record_bytes, int depth, int64_t *count_bytes,
                          int64_t *pointer_bytes) {
    int64_t room = node_bytes - NODE_2_OVERHEAD_BYTES;
    if (room < record_bytes) return false;
    uint64_t all = (uint64_t)(room / record_bytes);
    *count_bytes = bytes_for(all);
    pointer_bytes[0] = 0;
    for (int level = 1; level <= depth; level++) {
        int64_t each = RF_ADDRESS_BYTES + *count_bytes + (level > 1 ? bytes_for(all) : 0);
        uint64_t most = (uint64_t)(RF_MAX(room - each, 0) / (record_bytes + each));
        all = (most + 1) * all + most;
        pointer_bytes[level] = each;
    }
    return true;
}

bool rf_tree_2_find(rf_index_search *s, const int64_t *place, rf_stored_chunk *chunk) {
    const rf_chunk_index *index = s->index;
    const uint8_t *at =
        rf_index_block(s, index->address, HEADER_2_BYTES, "BTHD", rf_ends_with_checksum);
    if (!at) return false;
    int64_t record_bytes = (int64_t)rf_index_number(at + 10, 2);
    int64_t entry_bytes = record_bytes - 8 * (int64_t)index->ndim;
    int64_t count_bytes, pointer_bytes[DEEPEST_TREE + 1];
    int level = (int)rf_index_number(at + 12, 2);
    uint64_t address = rf_index_number(at + 16, RF_ADDRESS_BYTES);
    int64_t count = (int64_t)rf_index_number(at + 24, 2);
    if (level > DEEPEST_TREE || entry_bytes < RF_ADDRESS_BYTES ||
        !size_pointers((int64_t)rf_index_number(at + 6, 4), record_bytes, level, &count_bytes,
                       pointer_bytes))
        return rf_index_fail(s);
    s->next = index->positions;
    if (address == RF_NO_ADDRESS) return false;
    for (;; level--) {
        int64_t bytes =
            NODE_2_OVERHEAD_BYTES + count * record_bytes + (count + 1) * pointer_bytes[level];
        if (!(at = rf_index_block(s, address, bytes, level ? "BTIN" : "BTLF",
                                  rf_ends_with_checksum)))
            return false;
        at += RF_BLOCK_START_BYTES;
        keys k = {at + entry_bytes, count, record_bytes, false};
        int64_t before = keys_up_to(s, k, place);
        if (before && !compare(index, k, before - 1, place))
            return rf_index_entry(s, at + (before - 1) * record_bytes, entry_bytes, chunk);
        if (!level) return false;
        at += count * record_bytes + before * pointer_bytes[level];
        address = rf_index_number(at, RF_ADDRESS_BYTES);
        count = (int64_t)rf_index_number(at + RF_ADDRESS_BYTES, count_bytes);
    }
}
