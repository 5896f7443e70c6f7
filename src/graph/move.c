/* Sorts, places and permutations, and the gathers that come down to one of them. */
#include "graph/move.h"

#include "graph/intern.h"
#include "graph/reordering.h"

#include <assert.h>

/* A smaller share of a reordering is gathered, and the other rows are left where they are. */
enum { WORTH_MOVING_ALL_ONE_IN = 16 };

int64_t rf_rows_at_most(const rf_rows *rows) {
    if (rows->length->kind == RF_NODE_CONST) return rows->length->value.i64;
    int64_t above = rows->parent ? rf_rows_at_most(rows->parent) : RF_UNKNOWN, finer;
    if (above == RF_UNKNOWN || rows->mask) return above;
    return __builtin_mul_overflow(above, rows->factor, &finer) ? RF_UNKNOWN : finer;
}

bool rf_graph_fits(const rf_graph *g, const rf_node *x) {
    if (!x->shape.ndim || !g->broadcast_threshold || x->kind == RF_NODE_LITERAL) return true;
    int64_t rows = rf_rows_at_most(x->shape.rows);
    return rows != RF_UNKNOWN && rows <= g->broadcast_threshold / RF_MAX(rf_node_row_bytes(x), 1);
}

static bool has_short_indices(const rf_rows *rows) {
    return rf_rows_at_most(rows) != RF_UNKNOWN && rf_rows_at_most(rows) <= UINT32_MAX;
}

rf_node *rf_graph_index_as_key(rf_graph *g, rf_node *index, const rf_rows *into) {
    return rf_graph_cast(g, index, has_short_indices(into) ? RF_U32 : RF_U64);
}

static rf_node *row_numbers(rf_graph *g, const rf_rows *rows) {
    rf_shape shape = rf_shape_of(rows, 1, NULL);
    return rf_graph_iota(g, &shape, 0);
}

rf_node *rf_graph_merged(rf_graph *g, rf_node *runs, const rf_rows *rows, rf_node *start) {
    return rf_graph_intern(g,
                           (rf_node){.kind = RF_NODE_MERGE,
                                     .dtype = runs->dtype,
                                     .shape = rf_shape_of(rows, runs->shape.ndim, runs->shape.dim),
                                     RF_OPERANDS(runs, start)});
}

static rf_node *exchange(rf_graph *g, rf_node_kind kind, rf_node *x, rf_node *keys) {
    assert(keys->shape.ndim == 1 && keys->shape.rows == x->shape.rows);
    assert(keys->dtype == RF_U32 || keys->dtype == RF_U64);
    rf_node runs = {.kind = kind, .dtype = x->dtype, .shape = x->shape, RF_OPERANDS(x, keys)};
    return rf_graph_merged(g, rf_graph_intern(g, runs), x->shape.rows, rf_graph_int(g, 0));
}

rf_node *rf_graph_sort(rf_graph *g, rf_node *x, rf_node *keys) {
    return exchange(g, RF_NODE_SORT, x, keys);
}

rf_node *rf_graph_argsort(rf_graph *g, rf_node *keys) {
    const rf_rows *rows = keys->shape.rows;
    rf_node *numbers = rf_graph_index_as_key(g, row_numbers(g, rows), rows);
    return rf_graph_cast(g, rf_graph_sort(g, numbers, keys), RF_I64);
}

rf_node *rf_graph_place(rf_graph *g, rf_node *x, rf_node *to) {
    return exchange(g, RF_NODE_PLACE, x, rf_graph_index_as_key(g, to, x->shape.rows));
}

rf_node *rf_graph_permutation(rf_graph *g, const rf_rows *rows, rf_node *key) {
    rf_node *order = rf_graph_map(g, RF_OP_RANDOM_PERMUTE, key, row_numbers(g, rows), rows->length);
    return rf_graph_cast(g, order, RF_I64);
}

static bool is_op(const rf_node *node, rf_op op) {
    return node->kind == RF_NODE_MAP && node->op == op;
}

/* Whether it is the row numbers as rf_graph_slice leaves them: scaled, shifted, or waiting for a
 * check. */
static bool counts_rows(const rf_node *node) {
    if (is_op(node, RF_OP_WHERE))
        return node->args[1] == node->args[2] && counts_rows(node->args[1]);
    if (is_op(node, RF_OP_ADD)) return !node->args[1]->shape.ndim && counts_rows(node->args[0]);
    if (is_op(node, RF_OP_MUL))
        return node->args[1]->kind == RF_NODE_CONST && node->args[1]->value.i64 != 0 &&
               counts_rows(node->args[0]);
    return node->kind == RF_NODE_IOTA && node->axis == 0;
}

/* The permutation, or the sort of row numbers, of which the index is a slice. Otherwise NULL. */
static const rf_node *reordering_of(const rf_node *index, const rf_node *x) {
    if (index->shape.ndim != 1 || !x->shape.ndim || index->dtype != RF_I64 ||
        !is_op(index, RF_OP_CAST))
        return NULL;
    const rf_node *order = index->args[0], *length = x->shape.rows->length;
    if (is_op(order, RF_OP_RANDOM_PERMUTE))
        return order->args[2] == length && counts_rows(order->args[1]) ? order : NULL;
    while (order->kind == RF_NODE_SLICE || order->kind == RF_NODE_MERGE) order = order->args[0];
    if (order->kind != RF_NODE_SORT || order->shape.rows->length != length) return NULL;
    const rf_node *numbers = order->args[0];
    bool whole = numbers->dtype == (has_short_indices(order->shape.rows) ? RF_U32 : RF_U64);
    return whole && is_op(numbers, RF_OP_CAST) && numbers->args[0]->kind == RF_NODE_IOTA ? order
                                                                                         : NULL;
}

bool rf_graph_reorders(const rf_node *index, const rf_node *x) {
    return reordering_of(index, x) != NULL;
}

typedef struct {
    rf_node *start, *step;
} stride;

/* Of what counts_rows accepts, or of slices of a sort. */
static stride stride_of(rf_graph *g, rf_node *node) {
    if (node->kind == RF_NODE_IOTA) return (stride){rf_graph_int(g, 0), rf_graph_int(g, 1)};
    if (node->kind == RF_NODE_MERGE) return (stride){node->args[1], rf_graph_int(g, 1)};
    if (is_op(node, RF_OP_WHERE)) {
        stride inner = stride_of(g, node->args[1]);
        if (!node->args[0]->shape.ndim)
            inner.start = rf_graph_map(g, RF_OP_WHERE, node->args[0], inner.start, inner.start);
        return inner;
    }
    stride inner = stride_of(g, node->args[0]);
    if (node->kind == RF_NODE_SLICE)
        return (stride){rf_graph_scale(g, node->args[1], inner.step, inner.start),
                        rf_graph_map(g, RF_OP_MUL, node->args[2], inner.step, NULL)};
    inner.start = rf_graph_map(g, node->op, inner.start, node->args[1], NULL);
    if (node->op == RF_OP_MUL)
        inner.step = rf_graph_map(g, RF_OP_MUL, inner.step, node->args[1], NULL);
    return inner;
}

rf_node *rf_graph_reordered(rf_graph *g, rf_node *x, rf_node *index) {
    const rf_node *order = reordering_of(index, x);
    if (!order) return NULL;
    bool sorts = order->kind == RF_NODE_SORT;
    rf_node *keys = order->args[sorts];
    const void *name[] = {x, keys};
    void **moved = rf_map_slot(g->arena, &g->moved, name, sizeof name);
    int64_t wanted = rf_rows_at_most(index->shape.rows);
    if (!*moved && wanted != RF_UNKNOWN &&
        wanted < rf_rows_at_most(x->shape.rows) / WORTH_MOVING_ALL_ONE_IN)
        return NULL;
    if (sorts) {
        rf_node *beside =
            rf_graph_slice(g, x, keys->shape.rows, rf_graph_int(g, 0), rf_graph_int(g, 1));
        *moved = rf_graph_sort(g, beside, keys);
    } else {
        *moved = rf_graph_place(g, x,
                                rf_graph_map(g, RF_OP_RANDOM_UNPERMUTE, keys,
                                             row_numbers(g, x->shape.rows), order->args[2]));
    }
    stride taken = stride_of(g, sorts ? index->args[0] : order->args[1]);
    return rf_graph_slice(g, *moved, index->shape.rows, taken.start, taken.step);
}
