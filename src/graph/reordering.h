/* src/graph/reordering.h: what move.c does for gather.c and rows.c. Private to this folder. */
#ifndef RF_GRAPH_REORDERING_H
#define RF_GRAPH_REORDERING_H
#include "graph/graph.h"

/* Indices into the row set, in the narrowest type of key that holds them. */
rf_node *rf_graph_index_as_key(rf_graph *g, rf_node *index, const rf_rows *into);
/* The MERGE node of a SORT or PLACE node's rows from `start` on. */
rf_node *rf_graph_merged(rf_graph *g, rf_node *runs, const rf_rows *rows, rf_node *start);
/* x[index] as one exchange of x's rows, or NULL if it cannot be one or should not. */
rf_node *rf_graph_reordered(rf_graph *g, rf_node *x, rf_node *index);
#endif
