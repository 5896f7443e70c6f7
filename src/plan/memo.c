#include "plan/memo.h"

/* Scalars are always kept, since the number of nodes bounds them. */
enum { MOST_ARRAY_BYTES = 64 << 10, MOST_BYTES_WITH_ARRAYS = 16 << 20 };

static void extend_hashes(void *context) {
    rf_memo *memo = context;
    rf_node_hashes_extend(&memo->found.arena, &memo->hashes, memo->graph);
}

rf_status rf_memo_update(rf_memo *memo, rf_error *err) {
    return rf_arena_guard(&memo->found.arena, extend_hashes, memo, err);
}

/* Whether a constant or a literal can take its place, and would spare something. A literal lies on
 * a row set of known length that has no parent. */
static bool can_be_kept(const rf_node *node) {
    const rf_shape *shape = &node->shape;
    if (node->kind == RF_NODE_CONST || node->kind == RF_NODE_LITERAL ||
        node->kind == RF_NODE_SOURCE)
        return false;
    return !shape->ndim || (!shape->rows->parent && shape->dim[0] != RF_UNKNOWN &&
                            shape->dim[0] <= MOST_ARRAY_BYTES / RF_MAX(rf_node_row_bytes(node), 1));
}

static int64_t bytes_of(const rf_node *node) {
    return (node->shape.ndim ? node->shape.dim[0] : 1) * rf_node_row_bytes(node);
}

const void *rf_memo_find(const rf_memo *memo, const rf_node *node) {
    if (!can_be_kept(node)) return NULL;
    const rf_node_hash *key = &memo->hashes.at[node->id];
    const void *elements = rf_value_table_find(&memo->found, key->hash);
    if (elements || key->is_private || !memo->cache) return elements;
    return rf_value_cache_find(memo->cache, key->hash);
}

rf_status rf_memo_add(rf_memo *memo, const rf_node *node, const void *elements, rf_error *err) {
    if (!can_be_kept(node) || (node->shape.ndim && memo->found.bytes > MOST_BYTES_WITH_ARRAYS))
        return err->status;
    const rf_node_hash *key = &memo->hashes.at[node->id];
    if (rf_value_table_add(&memo->found, key->hash, elements, bytes_of(node), err) == RF_OK &&
        memo->cache && !key->is_private)
        rf_value_cache_add(memo->cache, key->hash, elements, bytes_of(node), err);
    return err->status;
}

void rf_memo_clear(rf_memo *memo) {
    rf_value_table_clear(&memo->found);
    memo->hashes = (rf_node_hashes){0};
}
