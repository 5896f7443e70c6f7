/* The matrices whose elements depend on the diagonal that they lie on. */
#include "lang/lower/shape.h"
#include "lang/object/call.h"
#include "lang/object/convert.h"
#include "lang/object/dtypes.h"

/* For each element, the number of its diagonal in the last two axes. Those above the main one are
 * positive. */
static rf_node *diagonal_numbers(rf_context *cx, const rf_shape *shape) {
    return rf_binary(cx, RF_OP_SUB, rf_graph_iota(cx->g, shape, shape->ndim - 1),
                     rf_graph_iota(cx->g, shape, shape->ndim - 2));
}

/* A diagonal beyond int64 misses every matrix, as the last one within it does. */
static rf_node *read_diagonal(rf_context *cx, rf_object *k) {
    if (k && rf_is_const_int(k) && !rf_dtype_holds(RF_I64, k->number.integer))
        return rf_int(cx, k->number.integer < 0 ? INT64_MIN : INT64_MAX);
    return k ? rf_to_integer(cx, k, "k") : rf_int(cx, 0);
}

static rf_object *eye(rf_context *cx, rf_object *rows, rf_object *columns, rf_object *k,
                      rf_object *dtype) {
    rf_shape shape = rf_to_shape(cx, rf_new_pair(cx, rows, columns ? columns : rows), "a size");
    rf_node *is_one = rf_binary(cx, RF_OP_EQ, diagonal_numbers(cx, &shape), read_diagonal(cx, k));
    return rf_new_array(cx, rf_cast(cx, is_one, rf_to_dtype(cx, dtype, RF_F64)));
}

static rf_object *call_eye(rf_context *cx, const rf_call *call) {
    return eye(cx, call->arg[0], call->arg[1], call->arg[2], call->arg[3]);
}

static rf_object *call_identity(rf_context *cx, const rf_call *call) {
    return eye(cx, call->arg[0], NULL, NULL, call->arg[1]);
}

enum { LOWER, UPPER };

/* As in NumPy, a vector stands for the square matrix that has it in every row. */
static rf_object *call_triangle(rf_context *cx, const rf_call *call) {
    rf_node *x = rf_to_node(cx, call->arg[0]);
    if (!x->shape.ndim) RF_REFUSE(cx, "%s() needs a matrix, not one number", call->name);
    if (x->shape.ndim == 1) {
        rf_shape square =
            rf_checked_shape(cx, x->shape.rows, 2, (int64_t[]){0, rf_computed_dim(cx, x, 0)});
        x = rf_broadcast_to(cx, x, &square);
    }
    rf_node *diagonal = diagonal_numbers(cx, &x->shape), *k = read_diagonal(cx, call->arg[1]);
    rf_node *is_kept = call->variant == LOWER ? rf_binary(cx, RF_OP_LE, diagonal, k)
                                              : rf_binary(cx, RF_OP_LE, k, diagonal);
    return rf_new_array(cx, rf_choose(cx, is_kept, x, rf_int_as(cx, 0, x->dtype)));
}

const rf_function rf_diagonal_functions[] = {
    {"eye", "N M? k? dtype? order! device!", RF_FUNCTION, call_eye, 0},
    {"identity", "n dtype?", RF_FUNCTION, call_identity, 0},
    {"tril", "m k?", RF_FUNCTION, call_triangle, LOWER},
    {"triu", "m k?", RF_FUNCTION, call_triangle, UPPER},
    {0},
};
