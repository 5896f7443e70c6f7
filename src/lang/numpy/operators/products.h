/* src/lang/numpy/operators/products.h: matrix products. They are a broadcast multiplication fused
 * with a sum, so they suit a small operand, or a sum that runs across the rows of both. */
#ifndef RF_LANG_NUMPY_PRODUCTS_H
#define RF_LANG_NUMPY_PRODUCTS_H
#include "lang/object/object.h"

/* In which the terms of a product of that dtype are multiplied. */
rf_dtype rf_dtype_of_terms(rf_dtype result);
/* a @ b */
rf_object *rf_matrix_product(rf_context *cx, rf_object *a, rf_object *b);
/* a.T @ b as an exact sum across rows. Each has one or two axes, and they have one dtype. */
rf_node *rf_product_across_rows(rf_context *cx, rf_node *a, rf_node *b, rf_dtype dtype);
#endif
