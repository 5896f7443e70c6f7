#include "graph/copy.h"

#include "graph/intern.h"
#include "graph/roots.h"

/* A filter's row set whose length has become a constant needs its mask and its parent only if the
 * filter itself is copied. Otherwise it becomes a root. If a filter turns up after that has been
 * decided, the copy starts again, and every row set keeps its parent. */
struct rf_copier {
    const rf_graph *from;
    rf_graph *to;
    rf_replacer *replace;
    const void *context;
    rf_arena *brief;
    bool keeps_parents, must_start_again;
    rf_node_pairs pairs;
    rf_map nodes, row_sets; /* by id */
};

/* The length that names the rows which a mask keeps, when their number needs no counting. */
static rf_node *promise(rf_graph *g, rf_node *mask, rf_node *count) {
    rf_graph_promise_count(g, mask, count);
    return rf_graph_promised(g, mask);
}

static const rf_rows *copy_rows(rf_copier *c, const rf_rows *rows, bool for_filter) {
    rf_graph *g = c->to;
    void **slot = rf_map_slot(c->brief, &c->row_sets, &rows->id, sizeof rows->id);
    if (*slot) return *slot;
    if (rows->parent && !rows->mask) {
        *slot = (void *)rf_graph_finer_rows(g, copy_rows(c, rows->parent, false), rows->factor);
        return *slot;
    }
    rf_node *length = rf_copy_node(c, rows->length);
    bool names_a_mask = rf_graph_promised(g, length) || rf_node_counting_accumulator(length);
    if (rows->mask && !names_a_mask && (for_filter || c->keeps_parents))
        length = promise(g, rf_copy_node(c, rows->mask), length);
    *slot = (void *)rf_graph_rows(g, length);
    return *slot;
}

rf_shape rf_copy_shape(rf_copier *c, const rf_shape *shape) {
    return rf_shape_of(shape->ndim ? copy_rows(c, shape->rows, false) : NULL, shape->ndim,
                       shape->dim);
}

static rf_node *copy_with_operands(rf_copier *c, const rf_node *node, bool keeps_origin) {
    rf_graph *g = c->to;
    rf_node *promised_mask = node->shape.ndim ? NULL : rf_graph_promised(c->from, node);
    if (promised_mask) {
        rf_node *count = rf_copy_node(c, node->args[0]);
        return promise(g, rf_copy_node(c, promised_mask), count);
    }
    rf_node draft = *node;
    draft.args = RF_NEW(g->arena, rf_node *, node->arg_count);
    for (int i = 0; i < node->arg_count; i++)
        draft.args[i] = keeps_origin && !i && node->args[i]->kind == RF_NODE_SOURCE
                            ? copy_with_operands(c, node->args[i], false)
                            : rf_copy_node(c, node->args[i]);
    bool lacks_parent = node->kind == RF_NODE_FILTER && !copy_rows(c, node->shape.rows, true)->mask;
    draft.shape = rf_copy_shape(c, &node->shape);
    if (lacks_parent) {
        c->must_start_again = true;
        return rf_graph_full(g, &draft.shape, rf_graph_const(g, (rf_scalar){.dtype = node->dtype}));
    }
    if (node->kind == RF_NODE_AGGREGATE) {
        rf_shape result = rf_copy_shape(c, &node->result->shape);
        draft.data = rf_graph_share(g, result.dim, sizeof result.dim);
        draft.value.i64 = result.ndim ? result.rows->id : -1;
    }
    g->at = node->check_message.at;
    rf_node *copy = rf_graph_intern(g, draft);
    if (copy->kind == RF_NODE_FINISH) copy->args[0]->result = copy;
    return copy;
}

rf_node *rf_copy_node(rf_copier *c, const rf_node *node) {
    void **slot = rf_map_slot(c->brief, &c->nodes, &node->id, sizeof node->id);
    if (*slot) return *slot;
    c->to->at = node->check_message.at;
    rf_node *copy = c->replace(c->context, c, c->to, node);
    if (!copy) copy = copy_with_operands(c, node, false);
    RF_PUSH(c->to->arena, c->pairs, (rf_node_pair){node, copy});
    return *slot = copy;
}

rf_node *rf_copy_read(rf_copier *c, const rf_node *node) {
    return copy_with_operands(c, node, rf_node_rereads(node) || node->kind == RF_NODE_GATHER);
}

static rf_node *copy_root(void *copier, rf_node *root) { return rf_copy_node(copier, root); }

static rf_shape copy_root_shape(void *copier, const rf_shape *root) {
    return rf_copy_shape(copier, root);
}

rf_node_pairs rf_graph_copy(rf_arena *brief, rf_graph *to, const rf_graph *from,
                            const rf_effects *effects, rf_replacer *replace, const void *context) {
    const rf_graph empty = *to;
    for (bool keeps_parents = false;; keeps_parents = true) {
        rf_copier c = {from, to, replace, context, brief, .keeps_parents = keeps_parents};
        to->effects = rf_effects_map_roots(to->arena, effects,
                                           &(rf_root_mapping){&c, copy_root, copy_root_shape});
        if (!c.must_start_again) return c.pairs;
        *to = empty;
    }
}
