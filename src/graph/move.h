/* src/graph/move.h: takes rows to other places along axis 0, for arrays of any size.
 * The rules of graph.h hold. Keys and indices are 1-D, and indices are int64 and in range. Arrays
 * that are moved by the same keys or indices share the work, and land on one row set. */
#ifndef RF_GRAPH_MOVE_H
#define RF_GRAPH_MOVE_H
#include "graph/graph.h"

/* The most rows that the row set can have, or RF_UNKNOWN. */
int64_t rf_rows_at_most(const rf_rows *rows);
/* Whether the array is sure to fit in the graph's broadcast threshold, so that it can be a
 * broadcast table. */
bool rf_graph_fits(const rf_graph *g, const rf_node *x);

/* x's rows in the order of `keys` (uint32 or uint64, on x's row set); equal keys keep theirs. */
rf_node *rf_graph_sort(rf_graph *g, rf_node *x, rf_node *keys);
/* The index that sorts so. */
rf_node *rf_graph_argsort(rf_graph *g, rf_node *keys);
/* Row to[i] of the result is x[i]. `to` is on x's row set, and has each index once. */
rf_node *rf_graph_place(rf_graph *g, rf_node *x, rf_node *to);
/* A random order of the indices of `rows`, drawn with the uint64 scalar `key`. */
rf_node *rf_graph_permutation(rf_graph *g, const rf_rows *rows, rf_node *key);

/* Whether the index is an argsort, a permutation or a slice of one, of x's length. It then needs no
 * check, and rf_graph_gather must get it as it is to take the short way. */
bool rf_graph_reorders(const rf_node *index, const rf_node *x);
/* x[index], on the index's row set. Only the chunks that it touches are read, once each. */
rf_node *rf_graph_gather(rf_graph *g, rf_node *x, rf_node *index);
/* The same for an index that never decreases, which takes no sorting and no scratch. */
rf_node *rf_graph_gather_ascending(rf_graph *g, rf_node *x, rf_node *index);

/* x[index] by copying whole rows of a broadcast table. */
rf_node *rf_graph_pick(rf_graph *g, rf_node *table, rf_node *index);
/* The index, if the node is a gather that looks up each element of rows which would be quicker to
 * pick. Otherwise NULL. */
const rf_node *rf_graph_rows_to_pick(const rf_graph *g, const rf_node *lookup);
#endif
