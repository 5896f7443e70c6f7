/* src/graph/spans.h: reads rows straight from a source, in any order. That pays only where a row is
 * cheap to read on its own. The rules of graph.h hold, and a checkpoint cannot store these nodes.
 */
#ifndef RF_GRAPH_SPANS_H
#define RF_GRAPH_SPANS_H
#include "graph/graph.h"

/* Row i of an array is the `rows` consecutive rows of a SOURCE node from start + i * step on. That
 * describes a source, a slice of one, and a reshape such as tokens.reshape(-1, 2048). */
typedef struct {
    rf_node *source;
    int64_t start, step, rows;
} rf_spans;

/* False if x is nothing of the kind. */
bool rf_graph_spans_of(rf_graph *g, rf_node *x, rf_spans *out);
/* x[index], given x's spans. The index is 1-D, int64 and in range. */
rf_node *rf_graph_read_spans(rf_graph *g, const rf_node *x, rf_spans spans, rf_node *index);
#endif
