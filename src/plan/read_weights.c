#include "plan/read_weights.h"

#include "graph/blocks.h"
#include "graph/roots.h"

static double *bytes_on(rf_read_weights *w, const rf_rows *rows) {
    void **slot = rf_map_slot(w->arena, &w->row_bytes, &rows->id, sizeof rows->id);
    if (!*slot) *slot = RF_NEW(w->arena, double, 1);
    return *slot;
}

/* A dataset that is an origin is not streamed, and the parts of a concatenation take turns. */
static void visit(rf_read_weights *w, const rf_node *node, bool counts) {
    if (node->kind == RF_NODE_SOURCE && !counts) return;
    void **slot = rf_map_slot(w->arena, &w->visited, &node->id, sizeof node->id);
    if (*slot) return;
    *slot = w;
    if (counts && rf_node_may_need_blocks(node))
        *bytes_on(w, node->shape.rows) += (double)rf_node_row_bytes(node);
    bool has_origin = rf_node_rereads(node) || node->kind == RF_NODE_GATHER;
    for (int i = 0; i < node->arg_count; i++) {
        bool is_read_in_place = has_origin && !i && node->args[i]->kind == RF_NODE_SOURCE;
        visit(w, node->args[i], node->kind != RF_NODE_CONCAT_ROWS && !is_read_in_place);
    }
}

static rf_node *visit_root(void *weights, rf_node *root) {
    visit(weights, root, true);
    return root;
}

static rf_shape same_shape(void *weights, const rf_shape *root) {
    (void)weights;
    return *root;
}

double rf_read_weight(rf_read_weights *w, const rf_node *read) {
    if (!w->is_measured)
        rf_effects_map_roots(w->arena, w->effects, &(rf_root_mapping){w, visit_root, same_shape});
    w->is_measured = true;
    double own = (double)RF_MAX(rf_node_row_bytes(read), 1);
    return RF_MAX(*bytes_on(w, read->shape.rows) / own, 1);
}
