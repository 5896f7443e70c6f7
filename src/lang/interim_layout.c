/* Until graph/layout.c exists. */
#include "graph/layout.h"

__attribute__((weak)) rf_node *rf_graph_regroup(rf_graph *g, rf_node *x, const rf_shape *shape) {
    return rf_graph_lookup(g, x, rf_graph_flat_index(g, shape));
}
__attribute__((weak)) rf_node *rf_graph_join_rows(rf_graph *g, rf_node *const *parts, int count) {
    rf_raise(g->arena, RF_ERR_JOB, g->at, "joining %d arrays is not supported", parts ? count : 0);
}
