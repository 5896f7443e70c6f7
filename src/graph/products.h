/* src/graph/products.h: matrix products that have kernels of their own. The rules of graph.h hold.
 * Operands are float32 or float64, and their rows are neither empty nor wide. */
#ifndef RF_GRAPH_PRODUCTS_H
#define RF_GRAPH_PRODUCTS_H
#include "graph/graph.h"
#include "kernels/math/product.h"

/* a @ b within rows, as float32 or float64, in the order of kernels/math/product.h. With
 * `transposed`, b's last two axes come swapped. b is one of:
 * a matrix, which is a table;
 * a table of matrices, whose other axes are those of a between its first and its last two;
 * a stack of matrices on a's row set, with as many axes as a. */
rf_node *rf_graph_product(rf_graph *g, rf_node *a, rf_node *b, bool transposed, rf_dtype dtype);
/* The layout of such a node. */
rf_product rf_product_of(const rf_node *node);

/* a.T @ b, for matrices on one row set: the exact sums of their float64 products, rounded once to
 * a float dtype. If they are the same node, the result is only the lower triangle, line after line
 * in one axis. */
rf_node *rf_graph_product_sums(rf_graph *g, rf_node *a, rf_node *b, rf_dtype dtype);

/* Whether an ACCUMULATOR takes such products. Its TERMS and its CELL are then their factors. */
static inline bool rf_accumulator_multiplies(const rf_node *accumulator) {
    return accumulator->cell_rule == RF_CELL_PAIR || accumulator->cell_rule == RF_CELL_TRIANGLE;
}
#endif
