/* src/graph/copy.h: copies the part of a graph that some nodes reach into another graph, and may
 * replace nodes on the way. The work is in proportion to what is copied, not to the first graph.
 *
 * A copy keeps its original's place in the job, and borrows its texts, literals and datasets.
 * Nothing is folded, so a check that is now sure to fail still fails when it is run, in the same
 * words. Nodes and row sets that have become equal are shared, as in any graph.
 * Call inside a guard of the new graph's arena. */
#ifndef RF_GRAPH_COPY_H
#define RF_GRAPH_COPY_H
#include "graph/graph.h"

typedef struct {
    const rf_node *original;
    rf_node *copy;
} rf_node_pair;
typedef RF_LIST(rf_node_pair) rf_node_pairs;

/* Start with the first four fields. */
typedef struct rf_copier {
    const rf_graph *from;
    rf_graph *to;
    /* Is asked once about each node, before its operands are copied. Gives a node of `to` with the
     * same dtype and the copy of its shape, or NULL to have the node copied. */
    rf_node *(*replace)(struct rf_copier *copier, const rf_node *original);
    const void *context;
    rf_node_pairs pairs; /* every node that has been copied or replaced */
    rf_map nodes, row_sets;
} rf_copier;

rf_node *rf_copy_node(rf_copier *copier, const rf_node *node);
rf_shape rf_copy_shape(rf_copier *copier, const rf_shape *shape);
/* Effects that are equal to these, but point into the new graph. */
rf_effects rf_copy_effects(rf_copier *copier, const rf_effects *effects);
#endif
