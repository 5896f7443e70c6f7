#include "io/hdf5/index/blocks.h"

#include <stdlib.h>

/* A listing gives up after so many searches for each chunk that it has room for. */
enum { MOST_SEARCHES_PER_CHUNK = 64 };

static bool find(rf_index_search *s, const int64_t *place, int64_t position,
                 rf_stored_chunk *chunk) {
    const rf_chunk_index *index = s->index;
    s->next = index->address == RF_NO_ADDRESS ? index->positions : position + 1;
    if (index->address == RF_NO_ADDRESS) return false;
    uint64_t bytes = (uint64_t)index->single.bytes;
    switch (index->kind) {
    case RF_INDEX_TREE_1: return rf_tree_1_find(s, place, chunk);
    case RF_INDEX_TREE_2: return rf_tree_2_find(s, place, chunk);
    case RF_INDEX_FIXED_ARRAY: return rf_fixed_array_find(s, position, chunk);
    case RF_INDEX_EXTENSIBLE_ARRAY: return rf_extensible_array_find(s, position, chunk);
    default:
        return rf_index_chunk_at(s, index->address + (uint64_t)position * bytes, bytes,
                                 index->single.skipped, chunk);
    }
}

bool rf_chunk_index_find(rf_index_search *s, const int64_t *corner, rf_stored_chunk *chunk) {
    int64_t place[RF_MAX_DIMS] = {0}, position = 0;
    for (int axis = 0; axis < s->index->ndim; axis++) {
        place[axis] = corner[axis] / s->index->chunk[axis];
        position += place[axis] * s->index->weight[axis];
    }
    return find(s, place, position, chunk);
}

/* The chunk's number, or -1 if it lies beyond the dataset. */
static int64_t place_at(const rf_chunk_index *index, int64_t position, int64_t *place) {
    bool is_tree = index->kind == RF_INDEX_TREE_1 || index->kind == RF_INDEX_TREE_2;
    int64_t number = 0;
    for (int axis = 0; axis < index->ndim; axis++) {
        int64_t length = is_tree ? index->dim[axis] : RF_MAX(index->limit[axis], index->dim[axis]);
        int64_t along = rf_ceil_div(index->dim[axis], index->chunk[axis]);
        place[axis] = position / index->weight[axis] % rf_ceil_div(length, index->chunk[axis]);
        if (place[axis] >= along) return -1;
        number = number * along + place[axis];
    }
    return number;
}

static int by_number(const void *a, const void *b) {
    const rf_stored_chunk *left = a, *right = b;
    return (left->number > right->number) - (left->number < right->number);
}

int64_t rf_chunk_index_list(rf_index_search *s, rf_stored_chunk *chunks, int64_t most) {
    int64_t count = 0, searches = 0, place[RF_MAX_DIMS] = {0};
    s->looks_ahead = true;
    for (int64_t position = 0; position < s->index->positions; position++) {
        rf_stored_chunk chunk = {.number = place_at(s->index, position, place)};
        if (++searches > most * MOST_SEARCHES_PER_CHUNK) return -1;
        if (chunk.number < 0) continue;
        if (!find(s, place, position, &chunk))
            position = RF_MAX(position, s->next - 1);
        else if (count < most)
            chunks[count++] = chunk;
        else
            return -1;
        if (s->err->status != RF_OK) return -1;
    }
    qsort(chunks, (size_t)count, sizeof *chunks, by_number);
    return count;
}
