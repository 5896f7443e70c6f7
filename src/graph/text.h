/* src/graph/text.h: the nodes that work on each string. The rules of graph.h hold. */
#ifndef RF_GRAPH_TEXT_H
#define RF_GRAPH_TEXT_H
#include "graph/graph.h"

/* Both operands and the result have three axes, and differ only in the last, which is not empty.
 * The result has `length` elements of `dtype` along that, as the operation allows. */
rf_node *rf_graph_text(rf_graph *g, rf_text_op op, rf_node *strings, rf_node *arguments,
                       rf_dtype dtype, int64_t length);

/* These three are for ROW_SELECT nodes. */
static inline bool rf_node_is_text(const rf_node *node) {
    return node->line_op >= RF_LINE_TEXT && node->line_op <= RF_LINE_LAST_TEXT;
}
static inline rf_text_op rf_text_op_of(const rf_node *node) {
    return (rf_text_op)(node->line_op - RF_LINE_TEXT);
}
/* Whether its operands and its result are as its operation wants them. */
bool rf_text_node_is_sound(const rf_node *node);

static inline int64_t rf_line_bytes(const rf_node *lines) {
    return lines->shape.dim[2] * rf_dtype_size(lines->dtype);
}
#endif
