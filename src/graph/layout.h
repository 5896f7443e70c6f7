/* src/graph/layout.h: changes to axis 0 that follow a fixed pattern, for arrays of any size.
 * The rules of graph.h hold. */
#ifndef RF_GRAPH_LAYOUT_H
#define RF_GRAPH_LAYOUT_H
#include "graph/graph.h"

/* The parts' rows, one part after another. They have one dtype and the same later axes. */
rf_node *rf_graph_join_rows(rf_graph *g, rf_node *const *parts, int count);
/* x's elements in C order, as `shape`, which has as many. */
rf_node *rf_graph_regroup(rf_graph *g, rf_node *x, const rf_shape *shape);
/* Last row first, on the same row set. */
rf_node *rf_graph_reverse(rf_graph *g, rf_node *x);
#endif
