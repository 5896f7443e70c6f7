/* Windows that are laid side by side, and weighted sums over them. */
#include "graph/index_map.h"
#include "graph/layout.h"
#include "graph/windows.h"

#include <assert.h>

enum { FEWEST_IN_A_LINE = 4096, LINE_IN_WEIGHTS = 4 };

rf_node *rf_graph_sliding(rf_graph *g, rf_node *x, const rf_shape *shape, const int *axes,
                          int count) {
    rf_index_map map = rf_index_map_over(g, shape);
    for (int k = 0, added = x->shape.ndim; k < count; k++, added++) {
        map.index[axes[k]].step[added] = rf_graph_int(g, 1);
        map.index[added] = (rf_affine){0};
    }
    return rf_index_map_push_down(g, &map, x);
}

/* The results are cut into lines. Each is a row, with the part of x that it needs. */
rf_node *rf_graph_correlate(rf_graph *g, rf_node *x, rf_node *weights, rf_node *first,
                            const rf_rows *rows) {
    int64_t taps = weights->shape.dim[0], each = RF_MAX(LINE_IN_WEIGHTS * taps, FEWEST_IN_A_LINE);
    assert(taps > 0 && x->shape.ndim == 1 && rf_dtype_size(weights->dtype) == 8);
    rf_shape result = rf_shape_of(rows, 1, x->shape.dim);
    if (result.dim[0] != RF_UNKNOWN) each = RF_MAX(RF_MIN(each, result.dim[0]), 1);
    rf_node *step = rf_graph_int(g, each);
    rf_node *rounded_up = rf_term_add(g, rows->length, rf_term(g, each - 1));
    const rf_rows *lines =
        rf_graph_rows(g, rf_graph_map(g, RF_OP_FLOOR_DIV, rounded_up, step, NULL));

    rf_shape shape = rf_shape_of(lines, 3, (int64_t[]){0, 1, each + taps - 1});
    rf_index_map map = {.shape = shape, .index[0].start = first};
    rf_index_map_add_loop(g, &map, lines->length, 0, each);
    rf_index_map_add_loop(g, &map, rf_graph_int(g, shape.dim[2]), 0, 1);
    rf_node *values = rf_index_map_push_down(g, &map, x);
    shape.dim[2] = taps;
    weights = rf_graph_lookup(g, weights, rf_graph_iota(g, &shape, 2));
    shape.dim[2] = 2;
    rf_node *from = rf_graph_scale(g, rf_graph_iota(g, &shape, 0), step, first);
    rf_node *bounds = rf_graph_scale(g, rf_graph_iota(g, &shape, 2), x->shape.rows->length,
                                     rf_graph_map(g, RF_OP_NEG, from, NULL, NULL));
    shape.dim[2] = each;
    rf_node *sums = rf_graph_intern(
        g, (rf_node){.kind = RF_NODE_ROW_SELECT,
                     .line_op = RF_LINE_CORRELATE,
                     .dtype = weights->dtype,
                     .shape = shape,
                     RF_OPERANDS(rf_graph_cast(g, values, weights->dtype), bounds, weights)});
    sums = rf_graph_reshape(g, sums, 1, shape.dim);
    return rf_graph_slice(g, sums, rows, rf_graph_int(g, 0), rf_graph_int(g, 1));
}
