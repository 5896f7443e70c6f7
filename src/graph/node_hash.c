#include "graph/node_hash.h"

#include "base/source.h"

typedef struct {
    const rf_node_hashes *earlier;
    rf_node_hash result;
} hasher;

static void add_bytes(hasher *h, const void *bytes, size_t size) {
    h->result.hash = rf_hash128_of(h->result.hash, bytes, size);
}
#define ADD_NUMBERS(h, ...)                                                                        \
    add_bytes(h, (const int64_t[]){__VA_ARGS__}, sizeof(const int64_t[]){__VA_ARGS__})

static void add_node(hasher *h, const rf_node *node) {
    const rf_node_hash *operand = &h->earlier->at[node->id];
    add_bytes(h, &operand->hash, sizeof operand->hash);
    h->result.is_private |= operand->is_private;
}

static void add_source(hasher *h, const rf_node *node) {
    const rf_array_source *source = node->dataset->handle;
    rf_hash128 identity;
    if (source->ops->identity(source, &identity)) {
        ADD_NUMBERS(h, (int64_t)identity.low, (int64_t)identity.high, node->dataset->leaf);
    } else {
        ADD_NUMBERS(h, node->id);
        h->result.is_private = true;
    }
}

static void add_contents(hasher *h, const rf_node *node) {
    switch (node->kind) {
    case RF_NODE_CONST: add_bytes(h, &node->value.bits, sizeof node->value.bits); break;
    case RF_NODE_LITERAL:
        add_bytes(h, node->data, (size_t)(node->shape.dim[0] * rf_node_row_bytes(node)));
        break;
    case RF_NODE_SOURCE: add_source(h, node); break;
    case RF_NODE_VIEW: add_bytes(h, node->view, sizeof *node->view); break;
    case RF_NODE_MAP: {
        const char *name = rf_op_describe(node->op)->name;
        add_bytes(h, name, strlen(name));
        break;
    }
    default: break;
    }
}

/* Of a row set, only the length bears on values: what fills the rows is among the operands. The
 * axis of a MAP holds an id. An AGGREGATE is read only by its FINISH, which has the result's shape.
 */
rf_node_hash rf_node_hash_of(const rf_node_hashes *earlier, const rf_node *node) {
    hasher h = {.earlier = earlier};
    ADD_NUMBERS(&h, node->kind, node->dtype, node->shape.ndim, node->arg_count,
                node->kind == RF_NODE_MAP ? 0 : node->axis, node->op_type, node->combine,
                node->exclusive, node->kind_of, node->cell_rule, node->statistic);
    if (node->shape.ndim) {
        add_bytes(&h, node->shape.dim, (size_t)node->shape.ndim * sizeof *node->shape.dim);
        add_node(&h, node->shape.rows->length);
    }
    for (int i = 0; i < node->arg_count; i++) add_node(&h, node->args[i]);
    add_contents(&h, node);
    return h.result;
}

void rf_node_hashes_extend(rf_arena *arena, rf_node_hashes *hashes, const rf_graph *graph) {
    while (hashes->count < graph->nodes.count) {
        rf_node_hash next = rf_node_hash_of(hashes, graph->nodes.at[hashes->count]);
        RF_PUSH(arena, *hashes, next);
    }
}
