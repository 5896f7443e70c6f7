#include "graph/intern.h"

#include "base/interrupt.h"

#include <assert.h>

/* Nodes of one job come from shapes that were each checked, but products of them were not. */
#define MOST_ROW_ELEMENTS ((int64_t)1 << 40)

enum { NODES_PER_INPUT = 1000, REQUESTS_PER_INPUT = 10000, BYTES_PER_INPUT = 512 << 10 };
enum { MOST_PACKED_BYTES = 10, NODES_PER_POLL = 1 << 12 };
/* Graphs are walked recursively: see api/driver.c. */
enum { MOST_DEPTH = 400000 };

size_t rf_graph_more_memory(const rf_graph *g) {
    int64_t bytes = RF_MIN((int64_t)g->input_count * BYTES_PER_INPUT, g->memory_budget);
    return (size_t)RF_MAX(bytes - (1 << 30), 0);
}

void rf_graph_count_input(rf_graph *g) {
    size_t before = rf_graph_more_memory(g);
    g->input_count++;
    if (g->arena->most_bytes) g->arena->most_bytes += rf_graph_more_memory(g) - before;
}

/* Seven bits to a byte, since most fields are small and a key lasts as long as its node. */
static uint8_t *pack(uint8_t *end, uint64_t field) {
    for (; field >= 0x80; field >>= 7) *end++ = (uint8_t)(field | 0x80);
    *end = (uint8_t)field;
    return end + 1;
}

static void **slot_of(rf_graph *g, const rf_node *node) {
    enum { FEW_OPERANDS = 32 };
    const uint64_t fields[] = {node->kind,
                               node->dtype,
                               node->shape.rows ? (uint64_t)node->shape.rows->id + 1 : 0,
                               (uint64_t)node->shape.ndim,
                               (uint64_t)node->axis,
                               node->op,
                               node->op_type,
                               node->combine,
                               node->exclusive,
                               node->kind_of,
                               node->cell_rule,
                               node->statistic,
                               node->value.bits,
                               (uintptr_t)node->data,
                               (uintptr_t)node->check_message.message,
                               (uintptr_t)node->view,
                               (uintptr_t)node->dataset};
    enum { FIELDS = sizeof fields / sizeof *fields, FIXED = FIELDS + RF_MAX_DIMS };
    uint8_t few[(FIXED + FEW_OPERANDS) * MOST_PACKED_BYTES];
    uint8_t *key =
        node->arg_count <= FEW_OPERANDS
            ? few
            : rf_arena_alloc(g->arena, FIXED + (size_t)node->arg_count, MOST_PACKED_BYTES);
    uint8_t *end = key;
    for (int i = 0; i < FIELDS; i++) end = pack(end, fields[i]);
    for (int axis = 0; axis < node->shape.ndim; axis++)
        end = pack(end, (uint64_t)node->shape.dim[axis] + 1);
    for (int i = 0; i < node->arg_count; i++) end = pack(end, (uint64_t)node->args[i]->id);
    return rf_map_slot(g->arena, &g->shared_nodes, key, (size_t)(end - key));
}

static void find_roots(rf_node *node) {
    int depth = node->shape.rows->depth;
    node->shallowest_root = rf_node_is_fetched(node) ? depth : 0;
    node->deepest_root = depth;
    for (int i = 0; i < node->arg_count; i++) {
        if (!rf_node_streams(node, i)) continue;
        node->shallowest_root = RF_MAX(node->shallowest_root, node->args[i]->shallowest_root);
        node->deepest_root = RF_MIN(node->deepest_root, node->args[i]->deepest_root);
    }
}

/* When no one pass can stream all the operands, as in x[mask] + a_dataset, they meet in the store.
 */
static void resolve_roots(rf_graph *g, rf_node *node) {
    find_roots(node);
    if (node->shallowest_root <= node->deepest_root) return;
    for (int i = 0; i < node->arg_count; i++) {
        rf_node *arg = node->args[i];
        if (rf_node_streams(node, i) && arg->deepest_root < arg->shape.rows->depth)
            node->args[i] = rf_graph_stored(g, arg);
    }
    find_roots(node);
    assert(node->shallowest_root <= node->deepest_root);
}

static bool may_hold_raw_nan(const rf_node *node) {
    if (!rf_dtype_is_float(node->dtype)) return false;
    switch (node->kind) {
    case RF_NODE_SOURCE:
    case RF_NODE_SCAN:
    case RF_NODE_ROLLING:
    case RF_NODE_PRODUCT:
    case RF_NODE_FINISH: return false;
    case RF_NODE_MAP:
        if (node->op == RF_OP_CAST) return rf_dtype_is_float(node->op_type);
        if (node->op == RF_OP_COPYSIGN) return node->args[0]->raw_nan;
        if (node->op == RF_OP_WHERE) return node->args[1]->raw_nan || node->args[2]->raw_nan;
        return node->op != RF_OP_CANONICAL && node->op != RF_OP_FROM_BITS &&
               !rf_op_is_random(node->op);
    case RF_NODE_CONCAT_ROWS:
    case RF_NODE_CONCAT:
        for (int i = 0; i < node->arg_count; i++)
            if (node->args[i]->raw_nan) return true;
        return false;
    case RF_NODE_ROW_SELECT: return node->line_op == RF_LINE_CORRELATE || node->args[0]->raw_nan;
    case RF_NODE_CONST:
    case RF_NODE_LITERAL:
    case RF_NODE_ROW_SCAN:
    case RF_NODE_ROW_REDUCE: return true;
    default: return node->args[0]->raw_nan;
    }
}

static void derive_flags(rf_node *node) {
    const rf_rows *rows = node->shape.rows;
    node->raw_nan = may_hold_raw_nan(node);
    node->from_data = node->kind == RF_NODE_SOURCE || (rows && rows->length->from_data);
    /* A check must see every row, even those that a later slice drops. */
    node->addressable =
        !rf_node_scans(node) && node->kind != RF_NODE_CHECK && !rf_node_is_runs(node);
    for (int i = 0; i < node->arg_count; i++) {
        const rf_node *arg = node->args[i];
        node->from_data |= arg->from_data;
        if (rf_node_streams(node, i))
            node->addressable &= arg->addressable && arg->shape.rows == rows;
    }
}

void rf_graph_check_width(rf_graph *g, const rf_shape *shape) {
    int64_t width = 1;
    for (int axis = 1; axis < shape->ndim; axis++)
        if (__builtin_mul_overflow(width, RF_MAX(shape->dim[axis], 1), &width) ||
            width > MOST_ROW_ELEMENTS)
            rf_raise(g->arena, RF_ERR_JOB, g->at, "this array has over 2^40 elements in one row");
}

static rf_node *copy_draft(rf_graph *g, const rf_node *draft) {
    rf_node *node = rf_arena_copy(g->arena, draft, sizeof *draft);
    node->args = rf_arena_copy(g->arena, draft->args, (size_t)draft->arg_count * sizeof(rf_node *));
    node->check_message.at = g->at;
    return node;
}

static bool has_most_nodes(const rf_graph *g) {
    return g->nodes.count >= RF_MIN(rf_graph_limit(g, RF_MAX_NODES, NODES_PER_INPUT), 1 << 29);
}

static bool has_too_many_requests(const rf_graph *g) {
    return g->requests > rf_graph_limit(g, RF_MOST_REQUESTS, REQUESTS_PER_INPUT);
}

bool rf_graph_is_full(const rf_graph *g) { return has_most_nodes(g) || has_too_many_requests(g); }

static rf_node *add_node(rf_graph *g, rf_node *node) {
    derive_flags(node);
    node->depth = 1 + (node->shape.rows ? node->shape.rows->length->depth : 0);
    for (int i = 0; i < node->arg_count; i++)
        node->depth = RF_MAX(node->depth, 1 + node->args[i]->depth);
    if (node->depth > MOST_DEPTH)
        rf_raise(g->arena, RF_ERR_JOB, g->at,
                 "this ends a chain of more than 400,000 operations, which is the limit; gather "
                 "values in a list, and stack them after the loop");
    if (node->kind == RF_NODE_SOURCE) rf_graph_count_input(g);
    if (has_most_nodes(g))
        rf_raise(g->arena, RF_ERR_JOB, g->at,
                 "the job has more than 100,000 graph nodes, which is the limit (or 1,000 for each "
                 "dataset); split it into several jobs");
    if (g->nodes.count % NODES_PER_POLL == NODES_PER_POLL - 1) rf_interrupt_raise(g->arena);
    node->id = g->nodes.count;
    RF_PUSH(g->arena, g->nodes, node);
    return node;
}

rf_node *rf_graph_append(rf_graph *g, const rf_node *draft) {
    rf_node *node = copy_draft(g, draft);
    if (node->shape.ndim) find_roots(node);
    return add_node(g, node);
}

rf_node *rf_graph_intern(rf_graph *g, rf_node draft) {
    g->requests++;
    if (has_too_many_requests(g))
        rf_raise(g->arena, RF_ERR_JOB, g->at,
                 "building the graph takes more than 10,000,000 operations, which is the limit "
                 "(or 10,000 for each dataset); gather arrays in a list, and join them once after "
                 "the loop");
    void **slot = slot_of(g, &draft);
    if (*slot) return *slot;
    rf_graph_check_width(g, &draft.shape);
    rf_node *node = copy_draft(g, &draft);
    if (node->shape.ndim) resolve_roots(g, node);
    return *slot = add_node(g, node);
}
