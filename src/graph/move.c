#include "graph/move.h"

#include "graph/intern.h"

int64_t rf_rows_at_most(const rf_rows *rows) {
    if (rows->length->kind == RF_NODE_CONST) return rows->length->value.i64;
    int64_t above = rows->parent ? rf_rows_at_most(rows->parent) : RF_UNKNOWN, finer;
    if (above == RF_UNKNOWN || rows->mask) return above;
    return __builtin_mul_overflow(above, rows->factor, &finer) ? RF_UNKNOWN : finer;
}

bool rf_graph_fits(const rf_graph *g, const rf_node *x) {
    if (!x->shape.ndim || !g->room || x->kind == RF_NODE_LITERAL) return true;
    int64_t rows = rf_rows_at_most(x->shape.rows);
    return rows != RF_UNKNOWN && rows <= g->room / RF_MAX(rf_node_row_bytes(x), 1);
}

/* A 1-D array, repeated along the later axes of `shape`. */
static rf_node *spread(rf_graph *g, rf_node *column, const rf_shape *shape) {
    return rf_graph_view(g, column, shape->ndim, shape->dim, &(rf_view){0});
}

rf_node *rf_graph_gather(rf_graph *g, rf_node *x, rf_node *index) {
    rf_shape shape = rf_shape_of(index->shape.rows, x->shape.ndim, x->shape.dim);
    rf_node *flat = spread(g, index, &shape);
    for (int axis = 1; axis < shape.ndim; axis++)
        flat = rf_graph_scale(g, flat, rf_graph_int(g, shape.dim[axis]),
                              rf_graph_iota(g, &shape, axis));
    return rf_graph_lookup(g, x, flat);
}

rf_node *rf_graph_gather_ascending(rf_graph *g, rf_node *x, rf_node *index) {
    return rf_graph_gather(g, x, index);
}

bool rf_graph_reorders(const rf_node *index, const rf_node *x) { return !index && !x; }

rf_node *rf_graph_sort(rf_graph *g, rf_node *x, rf_node *keys) {
    (void)x, (void)keys;
    rf_raise(g->arena, RF_ERR_JOB, g->at, "sorting is not supported");
}
rf_node *rf_graph_argsort(rf_graph *g, rf_node *keys) { return rf_graph_sort(g, keys, keys); }
rf_node *rf_graph_place(rf_graph *g, rf_node *x, rf_node *to) { return rf_graph_sort(g, x, to); }
rf_node *rf_graph_permutation(rf_graph *g, const rf_rows *rows, rf_node *key) {
    return rf_graph_sort(g, rows->length, key);
}
