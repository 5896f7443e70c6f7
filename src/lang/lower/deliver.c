#include "lang/lower/deliver.h"

#include "graph/wide.h"
#include "lang/lower/shape.h"

#include <assert.h>

void rf_deliver(rf_context *cx, const rf_array_sink *sink, rf_node *const *arrays, int count) {
    assert(count > 0);
    rf_graph *g = cx->g;
    rf_node **nodes = rf_arena_copy(cx->arena, arrays, (size_t)count * sizeof(rf_node *));
    if (sink->kind == RF_TO_CALLBACK) rf_align_all(cx, nodes, count);
    for (int i = 0; i < count; i++) nodes[i] = rf_graph_canonical(g, nodes[i]);
    if (sink->kind == RF_TO_CALLBACK) {
        rf_node *bundle = rf_graph_bundle(g, nodes, count, 1);
        RF_PUSH(cx->arena, g->effects.arrays, (rf_output_array){*sink, 0, bundle, bundle->shape});
        return;
    }
    for (int i = 0; i < count; i++) {
        /* Later computations slice and gather a persisted array by its rows. */
        bool keeps_rows = sink->kind == RF_TO_PERSISTED && !rf_node_is_wide(nodes[i]);
        rf_node *rows = keeps_rows ? nodes[i] : rf_graph_in_any_rows(g, nodes[i]);
        RF_PUSH(cx->arena, g->effects.arrays, (rf_output_array){*sink, i, rows, nodes[i]->shape});
    }
}
