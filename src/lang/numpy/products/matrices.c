#include "lang/numpy/products/matrices.h"

#include "lang/lower/shape.h"
#include "lang/numpy/common/axes.h"
#include "lang/numpy/common/reduction_axes.h"
#include "lang/numpy/common/sums.h"
#include "lang/numpy/products/tiled.h"
#include "lang/object/convert.h"

#include <inttypes.h>

rf_dtype rf_dtype_of_terms(rf_dtype result) {
    if (result == RF_BOOL) return RF_BOOL;
    return rf_dtype_is_float(result) ? RF_F64 : rf_widest_integer(result);
}

rf_node *rf_sum_of_products(rf_context *cx, rf_node *a, rf_node *b, int axis, rf_dtype dtype) {
    rf_node *terms = rf_binary(cx, a->dtype == RF_BOOL ? RF_OP_AND : RF_OP_MUL, a, b);
    rf_extent e = rf_extent_of(cx, terms, rf_axis(axis), false);
    return rf_extent_sum(cx, &e, terms, dtype, NULL);
}

rf_node *rf_product_across_rows(rf_context *cx, rf_node *a, rf_node *b, rf_dtype dtype) {
    rf_node *pair[] = {a, b};
    rf_align_all(cx, pair, 2);
    rf_node *tiled = rf_tiled_across_rows(cx, pair[0], pair[1], dtype);
    if (tiled) return tiled;
    int64_t dim[RF_MAX_DIMS] = {0};
    int ndim = 1, place[2][2] = {{0}};
    for (int i = 0; i < 2; i++) {
        if (pair[i]->shape.ndim == 1) continue;
        place[i][1] = ndim;
        dim[ndim++] = pair[i]->shape.dim[1];
    }
    rf_shape shape = rf_checked_shape(cx, pair[0]->shape.rows, ndim, dim);
    for (int i = 0; i < 2; i++) pair[i] = rf_lay_out(cx, pair[i], place[i], &shape);
    return rf_sum_of_products(cx, pair[0], pair[1], 0, dtype);
}

rf_node *rf_product_within_rows(rf_context *cx, rf_node *a, rf_node *columns, rf_node *unswapped,
                                rf_dtype dtype) {
    rf_node *pair[] = {a, columns};
    if (a->shape.ndim > 1 && columns->shape.ndim > 1) {
        pair[0] = rf_insert_axis(cx, a, a->shape.ndim - 1);
        if (columns->shape.ndim > 2) pair[1] = rf_insert_axis(cx, columns, columns->shape.ndim - 2);
    }
    rf_shape shape = rf_broadcast(cx, pair, 2);
    rf_matrices matrices = {a, unswapped ? unswapped : columns, !unswapped, {pair[0], pair[1]}};
    rf_node *tiled = rf_tiled_within_rows(cx, matrices, dtype);
    return tiled ? tiled : rf_sum_of_products(cx, pair[0], pair[1], shape.ndim - 1, dtype);
}

static void check_inner_axes(rf_context *cx, const rf_node *a, const rf_node *b, bool streams) {
    int of_a = a->shape.ndim - 1, of_b = RF_MAX(b->shape.ndim - 2, 0);
    if (streams && (a->shape.dim[of_a] == RF_UNKNOWN || b->shape.dim[of_b] == RF_UNKNOWN)) return;
    int64_t left = rf_computed_dim(cx, a, of_a), right = rf_computed_dim(cx, b, of_b);
    if (left != right)
        RF_REFUSE(cx,
                  "a matrix product of the shapes %s and %s needs inner axes of one length, not "
                  "%" PRId64 " and %" PRId64,
                  rf_shape_text(cx, &a->shape), rf_shape_text(cx, &b->shape), left, right);
}

rf_object *rf_matrix_product(rf_context *cx, rf_object *a, rf_object *b) {
    rf_node *left = rf_to_node(cx, a), *right = rf_to_node(cx, b);
    if (!left->shape.ndim || !right->shape.ndim)
        RF_REFUSE(cx, "a matrix product needs two arrays; to scale by one number, write *");
    rf_dtype dtype = rf_promote(left->dtype, right->dtype);
    rf_dtype wide = rf_dtype_of_terms(dtype);
    rf_node *rows = left->shape.ndim == 1 ? left : rf_untransposed(a);
    bool across_rows = rows && right->shape.ndim <= 2;
    check_inner_axes(cx, left, right, across_rows);
    if (across_rows)
        return rf_new_array(cx, rf_product_across_rows(cx, rf_cast(cx, rows, wide),
                                                       rf_cast(cx, right, wide), dtype));
    int last = right->shape.ndim - 1;
    rf_node *columns = rf_untransposed(b), *unswapped = columns ? NULL : right;
    if (!columns) columns = last ? rf_swap_axes(cx, right, last - 1, last) : right;
    return rf_new_array(cx, rf_product_within_rows(cx, rf_cast(cx, left, wide),
                                                   rf_cast(cx, columns, wide), unswapped, dtype));
}
