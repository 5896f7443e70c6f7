#include "plan/memo.h"

/* Scalars are always kept, since the number of nodes bounds them. */
enum { MOST_BYTES_WITH_ARRAYS = 16 << 20 };

static void extend_hashes(void *context) {
    rf_memo *memo = context;
    rf_node_hashes_extend(&memo->found.arena, &memo->hashes, memo->graph);
}

rf_status rf_memo_update(rf_memo *memo, rf_error *err) {
    return rf_arena_guard(&memo->found.arena, extend_hashes, memo, err);
}

/* The others cost no more than their values would. */
static bool takes_work(const rf_node *node) {
    return node->kind != RF_NODE_CONST && node->kind != RF_NODE_LITERAL &&
           node->kind != RF_NODE_SOURCE;
}

const void *rf_memo_find(const rf_memo *memo, const rf_node *node) {
    if (!takes_work(node)) return NULL;
    const rf_node_hash *key = &memo->hashes.at[node->id];
    const void *elements = rf_value_table_find(&memo->found, key->hash);
    if (elements || key->is_private || !memo->cache) return elements;
    return rf_value_cache_find(memo->cache, key->hash);
}

rf_status rf_memo_add(rf_memo *memo, const rf_node *node, const rf_array *value, rf_error *err) {
    int64_t bytes = rf_array_size(value) * rf_dtype_size(value->dtype);
    bool fits = bytes <= RF_MEMO_ARRAY_BYTES && memo->found.bytes <= MOST_BYTES_WITH_ARRAYS;
    if (!takes_work(node) || (value->ndim && !fits)) return err->status;
    const rf_node_hash *key = &memo->hashes.at[node->id];
    if (rf_value_table_add(&memo->found, key->hash, value->data, bytes, err) == RF_OK &&
        memo->cache && !key->is_private)
        rf_value_cache_add(memo->cache, key->hash, value->data, bytes, err);
    return err->status;
}

void rf_memo_clear(rf_memo *memo) {
    rf_value_table_clear(&memo->found);
    memo->hashes = (rf_node_hashes){0};
}
