/* src/graph/expand.h: takes an array that lies on some of a row set's rows back to all of them, as
 * an assignment must. Where it was computed row by row from a slice or a filter, the same is
 * computed from the whole arrays. So x[m] = x[m] * 2 moves no rows. The rules of graph.h hold. */
#ifndef RF_GRAPH_EXPAND_H
#define RF_GRAPH_EXPAND_H
#include "graph/graph.h"

/* The rows that a slice or a filter takes. The arrays are 1-D, and on the whole row set. */
typedef struct {
    rf_node *is_taken;
    rf_node *rank;         /* of each row that is taken, among those; for others, any value that
                              keeps it from turning back */
    bool descends;         /* the ranks do */
    rf_node *start, *step; /* of a slice; NULL for a filter, whose mask is `is_taken` */
} rf_row_subset;

/* An array on the whole row set that has x's rows where they are taken, and anything elsewhere. */
rf_node *rf_graph_expand(rf_graph *g, const rf_row_subset *subset, rf_node *x);

/* rf_graph_regroup, for an x whose rows are the first axes of `shape` made one. What was computed
 * element by element from arrays of that shape is computed from them again, and is not kept. */
rf_node *rf_graph_split_rows(rf_graph *g, rf_node *x, const rf_shape *shape);
#endif
