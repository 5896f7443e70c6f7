/* src/graph/wide.h: arrays whose rows are too wide for a batch (rf_node_is_wide).
 *
 * Such a node only describes its array. What takes something from it restates the work on narrow
 * rows, by pushing an index map down through it (index_map.h), so that no pass meets it. The
 * constructors of graph.h call these for a wide x, and their contracts hold. What is not restated
 * gets whole rows.
 */
#ifndef RF_GRAPH_WIDE_H
#define RF_GRAPH_WIDE_H
#include "graph/graph.h"

rf_node *rf_wide_view(rf_graph *g, rf_node *x, const rf_shape *shape, const rf_view *view);
/* x[index], on the index's row set. The index is 1-D and in range. */
rf_node *rf_wide_take(rf_graph *g, rf_node *x, rf_node *index);
rf_node *rf_wide_reduce(rf_graph *g, const rf_reduction *reduction);
/* Long float sums are exact. */
rf_node *rf_wide_row_reduce(rf_graph *g, rf_statistic what, rf_node *x, rf_axes axes);

/* The elements of any array in C order, in the rows in which they come best. */
rf_node *rf_graph_in_any_rows(rf_graph *g, rf_node *x);
/* Whether a dataset with its node and storage can be written a chunk at a time, whatever those are.
 */
bool rf_graph_writes_by_chunks(const rf_graph *g, const rf_output_dataset *output);
/* Whether such a dataset's chunks will be fixed before the data have decided its length. The caller
 * should then find that, and cut them down to it. */
bool rf_graph_chunks_await_length(rf_graph *g, const rf_output_dataset *output);
/* Gives any dataset that is to be written the rows in which it comes best. */
void rf_graph_lay_output(rf_graph *g, rf_output_dataset *output);
#endif
