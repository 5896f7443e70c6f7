/* src/lang/numpy/products/matrices.h: matrix products. Those that tiled.h does not take are a
 * broadcast multiplication fused with a sum. Nodes that are given have the dtype of the terms. */
#ifndef RF_LANG_NUMPY_MATRICES_H
#define RF_LANG_NUMPY_MATRICES_H
#include "lang/object/object.h"

/* In which the terms of a product of that dtype are multiplied. */
rf_dtype rf_dtype_of_terms(rf_dtype result);
/* sum(a * b, axis), for arrays of one shape. */
rf_node *rf_sum_of_products(rf_context *cx, rf_node *a, rf_node *b, int axis, rf_dtype dtype);
/* a.T @ b as an exact sum across rows. Each has one or two axes. */
rf_node *rf_product_across_rows(rf_context *cx, rf_node *a, rf_node *b, rf_dtype dtype);
/* a @ columns.mT. `unswapped` is NULL, or what `columns` was made from by swapping those axes, in
 * any dtype. */
rf_node *rf_product_within_rows(rf_context *cx, rf_node *a, rf_node *columns, rf_node *unswapped,
                                rf_dtype dtype);
/* a @ b */
rf_object *rf_matrix_product(rf_context *cx, rf_object *a, rf_object *b);
#endif
