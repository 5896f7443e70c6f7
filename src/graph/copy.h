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

typedef struct rf_copier rf_copier;
/* Is asked about a node before its operands are copied. Gives a node of the new graph `to`, with
 * the same dtype and the copy of its shape, or NULL to have the node copied. */
typedef rf_node *rf_replacer(const void *context, rf_copier *copier, rf_graph *to,
                             const rf_node *original);

/* Fills the empty graph `to` with what `effects` reach in `from`, and gives it equal effects that
 * point into it. Returns every node that was copied or replaced. `brief` is for what only the
 * copying needs. */
rf_node_pairs rf_graph_copy(rf_arena *brief, rf_graph *to, const rf_graph *from,
                            const rf_effects *effects, rf_replacer *replace, const void *context);

/* For a replacer. */
rf_node *rf_copy_node(rf_copier *copier, const rf_node *node);
/* The node itself, and not what would replace it. So is a dataset that it reads in place. */
rf_node *rf_copy_read(rf_copier *copier, const rf_node *node);
rf_shape rf_copy_shape(rf_copier *copier, const rf_shape *shape);
#endif
