/* The functions of numpy.linalg that are products, or other spellings of NumPy's own. */
#include "lang/numpy/common/along.h"
#include "lang/numpy/operators/operators.h"
#include "lang/object/convert.h"
#include "lang/object/items.h"

/* The function of the same name in NumPy itself. */
static rf_object *call_same(rf_context *cx, const rf_call *call) {
    return rf_call_builtin(cx, call->name, call->arguments, call->argument_count);
}

/* diagonal() and trace(), of the last two axes. */
static rf_object *call_of_last_axes(rf_context *cx, const rf_call *call) {
    rf_object *arguments[] = {call->arg[0], call->arg[1], rf_new_int(cx, -2), rf_new_int(cx, -1),
                              call->arg[2]};
    return rf_call_builtin_on(cx, call->name, arguments, call->arg[2] ? 5 : 4);
}

static rf_object *call_matrix_norm(rf_context *cx, const rf_call *call) {
    return RF_NUMPY(cx, "linalg.norm", call->arg[0], call->arg[2],
                    rf_new_pair(cx, rf_new_int(cx, -2), rf_new_int(cx, -1)), call->arg[1]);
}

/* The variant is the place of the vectors: 1 for matvec(), and 0 for vecmat(). */
static rf_object *call_with_vectors(rf_context *cx, const rf_call *call) {
    int at = call->variant;
    if (rf_ndim_of(cx, call->arg[!at]) < 2 || !rf_ndim_of(cx, call->arg[at]))
        RF_REFUSE(cx, "%s() needs matrices and vectors", call->name);
    rf_object *factors[] = {call->arg[0], call->arg[1]};
    if (rf_ndim_of(cx, factors[at]) == 1) return RF_NUMPY(cx, "matmul", factors[0], factors[1]);
    if (rf_ndim_of(cx, factors[!at]) == 2)
        return RF_NUMPY(cx, "matmul", factors[at],
                        at ? RF_NUMPY(cx, "transpose", factors[0]) : factors[1]);
    rf_object *added = rf_new_int(cx, at - 2);
    factors[at] = RF_NUMPY(cx, "expand_dims", factors[at], added);
    return RF_NUMPY(cx, "squeeze", RF_NUMPY(cx, "matmul", factors[0], factors[1]), added);
}

static rf_object *call_multi_dot(rf_context *cx, const rf_call *call) {
    const rf_object *factors = rf_items_of(cx, call->arg[0]);
    if (factors->count < 2) RF_REFUSE(cx, "multi_dot() needs at least two arrays");
    rf_object *product = factors->items[0];
    for (int i = 1; i < factors->count; i++)
        product = RF_NUMPY(cx, "dot", product, factors->items[i]);
    return product;
}

/* By squaring. */
static rf_object *call_matrix_power(rf_context *cx, const rf_call *call) {
    rf_node *a = rf_to_node(cx, call->arg[0]);
    int ndim = a->shape.ndim;
    if (ndim < 2 || rf_computed_dim(cx, a, ndim - 2) != a->shape.dim[ndim - 1])
        RF_REFUSE(cx, "matrix_power() needs square matrices, not the shape %s",
                  rf_shape_text(cx, &a->shape));
    int64_t exponent = rf_to_computed_integer(cx, call->arg[1], "n");
    rf_node *is_diagonal = rf_binary(cx, RF_OP_EQ, rf_graph_iota(cx->g, &a->shape, ndim - 2),
                                     rf_graph_iota(cx->g, &a->shape, ndim - 1));
    if (!exponent) return rf_new_array(cx, rf_cast(cx, is_diagonal, a->dtype));
    rf_object *square = exponent < 0 ? RF_NUMPY(cx, "linalg.inv", call->arg[0])
                                     : rf_as_array(cx, call->arg[0]),
              *power = NULL;
    for (; exponent; exponent /= 2) {
        if (exponent % 2) power = power ? rf_operate(cx, RF_MATMUL, power, square) : square;
        if (exponent / 2) square = rf_operate(cx, RF_MATMUL, square, square);
    }
    return power;
}

const rf_function rf_linalg_functions[] = {
    {"matmul", "x1 x2", RF_IN_NUMPY_LINALG, call_same, 0},
    {"outer", "x1 x2", RF_IN_NUMPY_LINALG, call_same, 0},
    {"tensordot", "x1 x2 axes?", RF_IN_NUMPY_LINALG, call_same, 0},
    {"vecdot", "x1 x2 axis?", RF_IN_NUMPY_LINALG, call_same, 0},
    {"cross", "x1 x2 axis?", RF_IN_NUMPY_LINALG, call_same, 0},
    {"matrix_transpose", "x", RF_IN_NUMPY_LINALG, call_same, 0},
    {"diagonal", "x offset?", RF_IN_NUMPY_LINALG, call_of_last_axes, 0},
    {"trace", "x offset? dtype?", RF_IN_NUMPY_LINALG, call_of_last_axes, 0},
    {"matrix_norm", "x keepdims? ord?", RF_IN_NUMPY_LINALG, call_matrix_norm, 0},
    {"multi_dot", "arrays out!", RF_IN_NUMPY_LINALG, call_multi_dot, 0},
    {"matrix_power", "a n", RF_IN_NUMPY_LINALG, call_matrix_power, 0},
    {"matvec", "x1 x2 out!", RF_FUNCTION, call_with_vectors, 1},
    {"vecmat", "x1 x2 out!", RF_FUNCTION, call_with_vectors, 0},
    {0},
};
