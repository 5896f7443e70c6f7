/* src/lang/numpy/products/tiled.h: brings matrix products to the nodes of graph/products.h.
 *
 * Within rows those round otherwise than a fused sum does. So dtypes and shapes alone decide
 * whether a product is tiled, and the budget decides only how it is laid out. */
#ifndef RF_LANG_NUMPY_TILED_H
#define RF_LANG_NUMPY_TILED_H
#include "graph/products.h"
#include "lang/lower/context.h"

/* Whether any product of that dtype is tiled, and whether one of those sizes is worth it. */
bool rf_tiles_products(const rf_context *cx, rf_dtype dtype);
bool rf_tiles_within_rows(const rf_context *cx, rf_product p, rf_dtype dtype);
bool rf_tiles_across_rows(const rf_context *cx, int64_t lines, int64_t columns, rf_dtype dtype);

/* The operands of a @ b, or of a @ b.mT. */
typedef struct {
    rf_node *a, *b;
    bool transposed;
    rf_node *factors[2]; /* both again, broadcast to the result's axes and then the summed one */
} rf_matrices;

/* These give NULL for a product that is not tiled. */
rf_node *rf_tiled_within_rows(rf_context *cx, rf_matrices m, rf_dtype dtype);
/* a.T @ b, for arrays of one or two axes on one row set. */
rf_node *rf_tiled_across_rows(rf_context *cx, rf_node *a, rf_node *b, rf_dtype dtype);
#endif
