/* src/graph/accumulators.h: what the files that build reductions share. Private to this folder. */
#ifndef RF_GRAPH_ACCUMULATORS_H
#define RF_GRAPH_ACCUMULATORS_H
#include "graph/intern.h"

/* The reductions whose terms go into the same cells: one, or a chain of sums, earliest first. Their
 * x have one dtype and one row set. Only the first has an `initial`. */
typedef struct {
    rf_reduction *links;
    int count;
} rf_chain;

static inline int64_t rf_reduction_kept_width(const rf_reduction *r) {
    return rf_shape_extent(&r->x->shape, r->kept);
}
/* Both are int64 scalars. */
rf_node *rf_reduction_cells(rf_graph *g, const rf_reduction *r);
rf_node *rf_reduction_groups(rf_graph *g, const rf_reduction *r);
/* The cell of each element. Those of other groups are below 0 or past the last. */
rf_node *rf_reduction_cell_of_each(rf_graph *g, const rf_reduction *r);

/* The ACCUMULATOR of the chain's terms, or of their squares. If `surveyed` has links, with the same
 * terms in any order, an earlier pass finds which limbs those reach, and the cells have no others.
 */
rf_node *rf_chain_accumulator(rf_graph *g, rf_chain chain, bool squares, rf_chain surveyed);
/* Sets the operands of an ACCUMULATOR that say how small and how large the terms are. Infinity
 * stands for NaN too. */
void rf_chain_survey(rf_graph *g, rf_chain chain, rf_node **operands);

/* reduce.c. A reduction's AGGREGATE, given all of its operands but the number of cells, and the
 * FINISH of that. */
rf_node *rf_reduction_aggregate(rf_graph *g, const rf_reduction *r, rf_node **operands);
rf_node *rf_reduction_finish(rf_graph *g, const rf_reduction *r, rf_node *aggregate);
/* The result of a reduction that is not restated in strips. RF_MAX takes keys. */
rf_node *rf_reduction_result(rf_graph *g, const rf_reduction *r);

/* many_cells.c. Whether a survey is worth a pass: it finds the range of the terms, so that the
 * cells need only the limbs that those reach. */
bool rf_chain_wants_survey(const rf_graph *g, rf_chain chain);
/* Whether its cells are so many that its terms should first be sorted by cell. */
bool rf_chain_wants_sorting(const rf_graph *g, rf_chain chain);
/* The same reduction with keys that ascend, and with no array for its `initial`: that
 * becomes a link of *unsorted. */
rf_reduction rf_chain_sorted(rf_graph *g, rf_chain *unsorted);
#endif
