#include "lang/numpy/products.h"

#include "lang/lower/shape.h"
#include "lang/numpy/axes.h"
#include "lang/numpy/operators.h"
#include "lang/numpy/reduction_axes.h"
#include "lang/numpy/sums.h"
#include "lang/object/convert.h"
#include "lang/object/dtypes.h"

#include <inttypes.h>

static rf_node *sum_of_products(rf_interpreter *in, rf_node *a, rf_node *b, int axis,
                                rf_dtype dtype) {
    rf_node *terms = rf_binary(in, a->dtype == RF_BOOL ? RF_OP_AND : RF_OP_MUL, a, b);
    rf_extent e = rf_extent_of(in, terms, rf_axis(axis), false);
    return rf_extent_sum(in, &e, terms, dtype, NULL);
}

rf_node *rf_product_across_rows(rf_interpreter *in, rf_node *a, rf_node *b, rf_dtype dtype) {
    rf_node *pair[] = {a, b};
    rf_align_all(in, pair, 2);
    int64_t dim[RF_MAX_DIMS] = {0};
    int ndim = 1, place[2][2] = {{0}};
    for (int i = 0; i < 2; i++) {
        if (pair[i]->shape.ndim == 1) continue;
        place[i][1] = ndim;
        dim[ndim++] = pair[i]->shape.dim[1];
    }
    rf_shape shape = rf_checked_shape(in, pair[0]->shape.rows, ndim, dim);
    for (int i = 0; i < 2; i++) pair[i] = rf_lay_out(in, pair[i], place[i], &shape);
    return sum_of_products(in, pair[0], pair[1], 0, dtype);
}

/* `columns` has the axis that is summed last, as `a` has. */
static rf_node *product_within_rows(rf_interpreter *in, rf_node *a, rf_node *columns,
                                    rf_dtype dtype) {
    rf_node *pair[] = {a, columns};
    if (a->shape.ndim > 1 && columns->shape.ndim > 1) {
        pair[0] = rf_insert_axis(in, a, a->shape.ndim - 1);
        if (columns->shape.ndim > 2) pair[1] = rf_insert_axis(in, columns, columns->shape.ndim - 2);
    }
    rf_shape shape = rf_broadcast(in, pair, 2);
    return sum_of_products(in, pair[0], pair[1], shape.ndim - 1, dtype);
}

static void check_inner_axes(rf_interpreter *in, const rf_node *a, const rf_node *b, bool streams) {
    int of_a = a->shape.ndim - 1, of_b = RF_MAX(b->shape.ndim - 2, 0);
    if (streams && (a->shape.dim[of_a] == RF_UNKNOWN || b->shape.dim[of_b] == RF_UNKNOWN)) return;
    int64_t left = rf_settled_dim(in, a, of_a), right = rf_settled_dim(in, b, of_b);
    if (left != right)
        RF_REFUSE(in,
                  "a matrix product of the shapes %s and %s needs inner axes of one length, not "
                  "%" PRId64 " and %" PRId64,
                  rf_shape_text(in, &a->shape), rf_shape_text(in, &b->shape), left, right);
}

rf_object *rf_matrix_product(rf_interpreter *in, rf_object *a, rf_object *b) {
    rf_node *left = rf_to_node(in, a), *right = rf_to_node(in, b);
    if (!left->shape.ndim || !right->shape.ndim)
        RF_REFUSE(in, "a matrix product needs two arrays; to scale by one number, write *");
    rf_dtype dtype = rf_promote(left->dtype, right->dtype);
    rf_dtype wide = rf_dtype_is_float(dtype) ? RF_F64
                    : dtype == RF_BOOL       ? RF_BOOL
                                             : rf_widest_integer(dtype);
    rf_node *rows = left->shape.ndim == 1 ? left : rf_untransposed(a);
    bool across_rows = rows && right->shape.ndim <= 2;
    check_inner_axes(in, left, right, across_rows);
    if (across_rows)
        return rf_new_array(in, rf_product_across_rows(in, rf_cast(in, rows, wide),
                                                       rf_cast(in, right, wide), dtype));
    int last = right->shape.ndim - 1;
    rf_node *columns = rf_untransposed(b);
    if (!columns) columns = last ? rf_swap_axes(in, right, last - 1, last) : right;
    return rf_new_array(
        in, product_within_rows(in, rf_cast(in, left, wide), rf_cast(in, columns, wide), dtype));
}

static rf_object *call_matmul(rf_interpreter *in, const rf_call *call) {
    return rf_matrix_product(in, call->arg[0], call->arg[1]);
}

static rf_object *multiply(rf_interpreter *in, rf_node *a, rf_node *b) {
    return rf_new_array(in,
                        rf_array_operate(in, RF_TIMES, rf_new_array(in, a), rf_new_array(in, b)));
}

static rf_object *call_dot(rf_interpreter *in, const rf_call *call) {
    rf_node *a = rf_to_node(in, call->arg[0]), *b = rf_to_node(in, call->arg[1]);
    if (!a->shape.ndim || !b->shape.ndim) return multiply(in, a, b);
    if (a->shape.ndim > 1 && b->shape.ndim > 2)
        RF_REFUSE(in, "dot() with a stack of matrices is not supported; for the product of each "
                      "pair, write a @ b");
    return call_matmul(in, call);
}

static rf_object *call_outer(rf_interpreter *in, const rf_call *call) {
    rf_node *a = rf_flatten(in, rf_to_node(in, call->arg[0]));
    return multiply(in, rf_insert_axis(in, a, 1), rf_flatten(in, rf_to_node(in, call->arg[1])));
}

const rf_function rf_product_functions[] = {
    {"matmul", "x1 x2 out! dtype!", RF_FUNCTION, call_matmul, 0},
    {"dot", "a b out!", RF_FUNCTION_OR_METHOD, call_dot, 0},
    {"outer", "a b out!", RF_FUNCTION, call_outer, 0},
    {0},
};
