#include "lang/numpy/derived/elimination.h"

#include "lang/lower/gather.h"
#include "lang/numpy/common/along.h"
#include "lang/numpy/common/axes.h"
#include "lang/numpy/manipulation/concatenate.h"
#include "lang/numpy/operators/operators.h"
#include "lang/object/convert.h"
#include "lang/object/list.h"

/* Each step on one such matrix, with the identity beside it, is a local pass. */
enum { LARGEST_SIDE = 180 };
enum { ROWS = 1, COLUMNS }; /* of a stack, whose axis 0 runs over the matrices */

typedef struct {
    rf_node *a; /* float64 */
    int64_t side;
    rf_shape given;
    rf_dtype dtype; /* of results */
} stack;

static rf_dtype result_dtype(rf_dtype given) { return given == RF_F32 ? RF_F32 : RF_F64; }

static stack read_stack(rf_context *cx, const char *name, rf_object *given) {
    rf_node *a = rf_to_node(cx, given);
    int ndim = a->shape.ndim;
    stack s = {.given = a->shape, .dtype = result_dtype(a->dtype)};
    if (ndim < 2 || rf_computed_dim(cx, a, ndim - 2) != a->shape.dim[ndim - 1])
        RF_REFUSE(cx, "%s() needs square matrices, not the shape %s", name,
                  rf_shape_text(cx, &a->shape));
    s.side = a->shape.dim[ndim - 1];
    if (s.side > LARGEST_SIDE)
        RF_REFUSE_AS(cx, UNSUPPORTED,
                     "%s() takes matrices of up to %d rows; save a larger one, and go on in NumPy",
                     name, LARGEST_SIDE);
    s.a =
        rf_cast(cx, ndim == 2 ? rf_insert_axis(cx, a, 0) : rf_merge_axes(cx, a, ndim - 2), RF_F64);
    return s;
}

/* One matrix, or one number, for each of the stack. */
static rf_object *unstacked(rf_context *cx, const stack *s, rf_node *x, bool are_matrices) {
    rf_shape shape = rf_shape_of(s->given.rows, s->given.ndim - 2 * !are_matrices, s->given.dim);
    return rf_new_array(cx, rf_refill(cx, x, &shape));
}

/* A row or a column, which keeps its axis. */
static rf_node *line(rf_context *cx, rf_node *a, int axis, int64_t k) {
    return rf_take_range(cx, a, axis, k, 1, 1);
}

static rf_node *spread(rf_context *cx, rf_node *x, const rf_node *like) {
    return rf_broadcast_to(cx, x, &like->shape);
}

/* Every element of the next step needs several of this one, so it is computed once. */
static rf_node *settled(rf_context *cx, rf_node *a) { return rf_graph_stored(cx->g, a); }

typedef struct {
    rf_node *inverse;
    rf_node *sign, *product, *logarithm; /* of the pivots, each of shape (matrices, 1, 1) */
} eliminated;

/* Gauss and Jordan's method with partial pivoting, on the matrix with the identity beside it.
 * `if_singular` is the message of that failure, or NULL if only the determinant is wanted. */
static eliminated eliminate(rf_context *cx, const stack *s, const char *if_singular) {
    bool inverts = if_singular != NULL;
    rf_graph *g = cx->g;
    rf_node *a = s->a, *one = rf_int_as(cx, 1, RF_F64);
    rf_shape each = rf_shape_of(a->shape.rows, 3, (int64_t[]){0, 1, 1});
    eliminated e = {a, rf_graph_full(g, &each, one), rf_graph_full(g, &each, one),
                    rf_graph_full(g, &each, rf_int_as(cx, 0, RF_F64))};
    if (!s->side) return e;
    rf_node *is_diagonal = rf_binary(cx, RF_OP_EQ, rf_graph_iota(g, &a->shape, ROWS),
                                     rf_graph_iota(g, &a->shape, COLUMNS));
    if (inverts)
        a = rf_concatenate_along(cx, (rf_node *[]){a, rf_cast(cx, is_diagonal, RF_F64)}, 2,
                                 COLUMNS);
    /* Each step drops the column that it has cleared. */
    for (int64_t k = 0; k < s->side; k++) {
        rf_node *row = rf_graph_iota(g, &a->shape, ROWS);
        rf_node *sizes = rf_unary(
            cx, RF_OP_ABS, rf_take_range(cx, line(cx, a, COLUMNS, 0), ROWS, k, 1, s->side - k));
        rf_node *lower = rf_insert_axis(
            cx, RF_NUMPY(cx, "argmax", rf_new_array(cx, sizes), rf_new_int(cx, ROWS))->node, ROWS);
        rf_node *best = rf_with(cx, RF_OP_ADD, lower, k), *displaced = line(cx, a, ROWS, k);
        rf_node *chosen = rf_take_along(cx, a, spread(cx, best, displaced), ROWS),
                *pivot = line(cx, chosen, COLUMNS, 0);
        rf_node *is_zero = rf_with(cx, RF_OP_EQ, pivot, 0);
        rf_node *turned =
            rf_choose(cx, rf_with(cx, RF_OP_EQ, lower, 0), pivot, rf_unary(cx, RF_OP_NEG, pivot));
        e.sign = rf_binary(cx, RF_OP_MUL, e.sign, rf_unary(cx, RF_OP_SIGN, turned));
        e.product = rf_binary(cx, RF_OP_MUL, e.product, turned);
        e.logarithm = rf_binary(cx, RF_OP_ADD, e.logarithm,
                                rf_unary(cx, RF_OP_LOG, rf_unary(cx, RF_OP_ABS, pivot)));
        pivot = inverts ? rf_graph_check(g, pivot, rf_unary(cx, RF_OP_NOT, is_zero), if_singular,
                                         NULL, NULL)
                        : rf_choose(cx, is_zero, one, pivot);
        rf_node *scaled =
            spread(cx, rf_binary(cx, RF_OP_DIV, chosen, spread(cx, pivot, chosen)), a);
        a = rf_choose(cx, rf_binary(cx, RF_OP_EQ, row, spread(cx, best, a)),
                      spread(cx, displaced, a), a);
        rf_node *cleared =
            rf_binary(cx, RF_OP_SUB, a,
                      rf_binary(cx, RF_OP_MUL, spread(cx, line(cx, a, COLUMNS, 0), a), scaled));
        a = rf_choose(cx, rf_with(cx, RF_OP_EQ, row, k), scaled, cleared);
        a = settled(cx, rf_take_range(cx, a, COLUMNS, 1, 1, a->shape.dim[COLUMNS] - 1));
    }
    e.inverse = a;
    return e;
}

static const char singular[] = "the matrix is singular";

static rf_node *largest(rf_context *cx, rf_object *x) {
    return RF_NUMPY(cx, "max", RF_NUMPY(cx, "abs", x))->node;
}

rf_object *rf_inverse_unless_near_singular(rf_context *cx, rf_object *matrix, const char *message) {
    stack s = read_stack(cx, "inv", matrix);
    rf_object *inverse = unstacked(cx, &s, eliminate(cx, &s, message).inverse, true);
    rf_node *condition = rf_binary(cx, RF_OP_MUL, largest(cx, matrix), largest(cx, inverse));
    rf_node *is_lost = rf_at_least(cx, condition, (int64_t)1e12);
    return rf_new_array(cx, rf_graph_check(cx->g, inverse->node, rf_unary(cx, RF_OP_NOT, is_lost),
                                           message, NULL, NULL));
}

static rf_object *call_inv(rf_context *cx, const rf_call *call) {
    stack s = read_stack(cx, call->name, call->arg[0]);
    return rf_with_dtype(cx, unstacked(cx, &s, eliminate(cx, &s, singular).inverse, true), s.dtype);
}

/* By the inverse, so that the right sides can be any number. One round of refinement makes up for
 * the accuracy that this loses. */
static rf_object *call_solve(rf_context *cx, const rf_call *call) {
    stack s = read_stack(cx, call->name, call->arg[0]);
    rf_object *a = rf_with_dtype(cx, rf_to_operand(cx, call->arg[0]), RF_F64),
              *b = rf_new_array(cx, rf_to_node(cx, call->arg[1]));
    rf_dtype dtype = rf_promote(s.dtype, result_dtype(b->node->dtype));
    bool is_vector = b->node->shape.ndim == 1;
    b = rf_with_new_axes(cx, rf_with_dtype(cx, b, RF_F64), 0, is_vector);
    rf_object *inverse = unstacked(cx, &s, eliminate(cx, &s, singular).inverse, true);
    rf_object *x = rf_operate(cx, RF_MATMUL, inverse, b);
    rf_object *residual = rf_operate(cx, RF_MINUS, b, rf_operate(cx, RF_MATMUL, a, x));
    x = rf_operate(cx, RF_PLUS, x, rf_operate(cx, RF_MATMUL, inverse, residual));
    if (is_vector) x = rf_index_along(cx, x, x->node->shape.ndim - 1, rf_new_int(cx, 0));
    return rf_with_dtype(cx, x, dtype);
}

static rf_object *call_det(rf_context *cx, const rf_call *call) {
    stack s = read_stack(cx, call->name, call->arg[0]);
    rf_node *product = rf_with(cx, RF_OP_ADD, eliminate(cx, &s, NULL).product, 0); /* never -0 */
    return rf_with_dtype(cx, unstacked(cx, &s, product, false), s.dtype);
}

static rf_object *call_slogdet(rf_context *cx, const rf_call *call) {
    static const char *const names[] = {"sign", "logabsdet", NULL};
    stack s = read_stack(cx, call->name, call->arg[0]);
    eliminated e = eliminate(cx, &s, NULL);
    rf_node *found[] = {rf_with(cx, RF_OP_ADD, e.sign, 0), e.logarithm};
    rf_object *parts[2];
    for (int i = 0; i < 2; i++)
        parts[i] = rf_with_dtype(cx, unstacked(cx, &s, found[i], false), s.dtype);
    return rf_new_named_tuple(cx, names, parts);
}

/* From the lower triangle. Each column's share is taken from those that are left. A pivot within
 * `slack` of zero, relative to the diagonal, stands for a direction that the matrix lacks. */
static rf_node *cholesky_factor(rf_context *cx, const stack *s, double slack, const char *message) {
    rf_node *a = s->a, *zero = rf_int_as(cx, 0, RF_F64),
            **columns = RF_NEW(cx->arena, rf_node *, s->side);
    if (!s->side) return a;
    for (int64_t k = 0; k < s->side; k++) {
        rf_node *column = line(cx, a, COLUMNS, 0), *pivot = line(cx, column, ROWS, k);
        rf_node *noise = rf_binary(cx, RF_OP_MUL, line(cx, line(cx, s->a, COLUMNS, k), ROWS, k),
                                   rf_float_as(cx, slack, RF_F64));
        rf_node *is_lacking = rf_binary(cx, RF_OP_LE, pivot, noise);
        rf_node *is_wrong =
            slack ? rf_binary(cx, RF_OP_LT, pivot, rf_unary(cx, RF_OP_NEG, noise)) : is_lacking;
        pivot =
            rf_graph_check(cx->g, pivot, rf_unary(cx, RF_OP_NOT, is_wrong), message, NULL, NULL);
        rf_node *is_zero =
            rf_binary(cx, RF_OP_OR, spread(cx, is_lacking, column),
                      rf_with(cx, RF_OP_LT, rf_graph_iota(cx->g, &column->shape, ROWS), k));
        column =
            rf_binary(cx, RF_OP_DIV, column, spread(cx, rf_unary(cx, RF_OP_SQRT, pivot), column));
        columns[k] = rf_choose(cx, is_zero, zero, column);
        int64_t left = s->side - 1 - k;
        a = rf_take_range(cx, a, COLUMNS, 1, 1, left);
        rf_node *as_row =
            rf_swap_axes(cx, rf_take_range(cx, columns[k], ROWS, k + 1, 1, left), ROWS, COLUMNS);
        a = settled(cx, rf_binary(cx, RF_OP_SUB, a,
                                  rf_binary(cx, RF_OP_MUL, spread(cx, columns[k], a),
                                            spread(cx, as_row, a))));
    }
    return rf_concatenate_along(cx, columns, (int)s->side, COLUMNS);
}

static rf_object *call_cholesky(rf_context *cx, const rf_call *call) {
    stack s = read_stack(cx, call->name, call->arg[0]);
    bool is_upper = rf_to_flag(cx, call->arg[1], false);
    if (is_upper) s.a = rf_swap_axes(cx, s.a, ROWS, COLUMNS);
    rf_node *factor = cholesky_factor(cx, &s, 0, "the matrix is not positive definite");
    if (is_upper) factor = rf_swap_axes(cx, factor, ROWS, COLUMNS);
    return rf_with_dtype(cx, unstacked(cx, &s, factor, true), s.dtype);
}

rf_object *rf_covariance_factor(rf_context *cx, const char *name, rf_object *matrix) {
    stack s = read_stack(cx, name, matrix);
    double slack = s.dtype == RF_F32 ? 1e-5 : 1e-10;
    return unstacked(cx, &s,
                     cholesky_factor(cx, &s, slack, "the covariance is not positive semidefinite"),
                     true);
}

const rf_function rf_elimination_functions[] = {
    {"inv", "a", RF_IN_NUMPY_LINALG, call_inv, 0},
    {"solve", "a b", RF_IN_NUMPY_LINALG, call_solve, 0},
    {"det", "a", RF_IN_NUMPY_LINALG, call_det, 0},
    {"slogdet", "a", RF_IN_NUMPY_LINALG, call_slogdet, 0},
    {"cholesky", "a upper?", RF_IN_NUMPY_LINALG, call_cholesky, 0},
    {0},
};
