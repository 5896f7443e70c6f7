/* NumPy's products of two arrays. */
#include "lang/lower/shape.h"
#include "lang/numpy/common/axes.h"
#include "lang/numpy/operators/operators.h"
#include "lang/numpy/products/cross.h"
#include "lang/numpy/products/einsum.h"
#include "lang/numpy/products/matrices.h"
#include "lang/object/convert.h"
#include "lang/object/items.h"
#include "lang/object/leaves.h"

#include <inttypes.h>

static rf_object *call_matmul(rf_context *cx, const rf_call *call) {
    return rf_matrix_product(cx, call->arg[0], call->arg[1]);
}

static rf_object *multiply(rf_context *cx, rf_node *a, rf_node *b) {
    return rf_new_array(cx,
                        rf_array_operate(cx, RF_TIMES, rf_new_array(cx, a), rf_new_array(cx, b)));
}

/* An operand of a contraction. Its axes that are not summed are called free. */
typedef struct {
    rf_node *x;
    rf_axis_list summed; /* each is paired with the other operand's in the same place */
} tensor;

static tensor summed_over(rf_node *x, int first, int count) {
    tensor t = {x, {.count = count}};
    for (int i = 0; i < count; i++) {
        t.summed.at[i] = first + i;
        t.summed.set |= rf_axis(first + i);
    }
    return t;
}

static rf_axis_list free_axes(const tensor *t) {
    rf_axis_list axes = {0};
    for (int axis = 0; axis < t->x->shape.ndim; axis++)
        if (!(t->summed.set & rf_axis(axis))) axes.at[axes.count++] = axis;
    return axes;
}

/* x as a matrix, whose rows run over the axes `down` and whose columns run over the others,
 * `across`. If either list is empty, it is a vector. With `keeps_rows`, the first axis of several
 * in `down` stays apart, which makes a stack of matrices. */
static rf_node *as_matrix(rf_context *cx, rf_node *x, rf_axis_list down, rf_axis_list across,
                          bool keeps_rows) {
    int order[RF_MAX_DIMS];
    memcpy(order, down.at, sizeof order);
    memcpy(order + down.count, across.at, (size_t)across.count * sizeof *order);
    x = rf_permute_axes(cx, x, order);
    if (keeps_rows && down.count > 1) {
        int64_t dim[] = {0, 1, 1};
        for (int axis = 1; axis < x->shape.ndim; axis++)
            dim[axis < down.count ? 1 : 2] *= x->shape.dim[axis];
        return rf_graph_reshape(cx->g, x, 3, dim);
    }
    if (!down.count || !across.count) return rf_flatten(cx, x);
    x = rf_merge_axes(cx, x, down.count);
    return rf_graph_reshape(cx->g, x, 2, (int64_t[]){0, rf_shape_width(&x->shape)});
}

/* Two lengths on axis 0 are compared when the rows meet, which takes no pass of its own. */
static void match_summed_axes(rf_context *cx, tensor pair[2], const char *name) {
    if (pair[0].summed.count != pair[1].summed.count)
        RF_REFUSE(cx, "%s() needs as many axes of one array as of the other, not %d and %d", name,
                  pair[0].summed.count, pair[1].summed.count);
    for (int i = 0; i < pair[0].summed.count; i++) {
        rf_node *x[] = {pair[0].x, pair[1].x};
        int a = pair[0].summed.at[i], b = pair[1].summed.at[i];
        if (!a && !b && (x[0]->shape.dim[0] == RF_UNKNOWN || x[1]->shape.dim[0] == RF_UNKNOWN)) {
            rf_align_all(cx, x, 2);
            pair[0].x = x[0];
            pair[1].x = x[1];
        } else if (rf_computed_dim(cx, x[0], a) != rf_computed_dim(cx, x[1], b)) {
            RF_REFUSE(cx,
                      "%s() sums over axis %d of the shape %s and axis %d of %s, but their "
                      "lengths differ",
                      name, a, rf_shape_text(cx, &x[0]->shape), b, rf_shape_text(cx, &x[1]->shape));
        }
    }
}

/* The free axes of the first operand, and then those of the second. */
static rf_shape contracted_shape(rf_context *cx, const tensor pair[2]) {
    int64_t dim[RF_MAX_DIMS] = {0};
    const rf_rows *rows = NULL;
    int ndim = 0;
    for (const tensor *t = pair; t < pair + 2; t++) {
        rf_axis_list axes = free_axes(t);
        rf_check_ndim(cx, ndim + axes.count);
        for (const int *axis = axes.at; axis < axes.at + axes.count; axis++, ndim++) {
            if (ndim)
                dim[ndim] = rf_computed_dim(cx, t->x, *axis);
            else
                rows = *axis ? rf_graph_rows(cx->g, rf_dim(cx, t->x, *axis)) : t->x->shape.rows;
        }
    }
    return rf_checked_shape(cx, rows, ndim, dim);
}

static int64_t most_rows(const rf_node *x) {
    return x->shape.dim[0] == RF_UNKNOWN ? INT64_MAX : x->shape.dim[0];
}

/* Moving axis 0 of a large array is slow. So if the longer operand's is summed, this puts that pair
 * of axes first, and returns true. */
static bool sum_rows_first(tensor pair[2]) {
    const rf_axis_list *summed = &pair[most_rows(pair[1].x) > most_rows(pair[0].x)].summed;
    if (!(summed->set & rf_axis(0))) return false;
    int place = 0;
    while (summed->at[place]) place++;
    for (tensor *t = pair; t < pair + 2; t++) {
        int axis = t->summed.at[place];
        t->summed.at[place] = t->summed.at[0];
        t->summed.at[0] = axis;
    }
    return true;
}

/* Every contraction is one product of two matrices or vectors. */
static rf_node *contract(rf_context *cx, tensor pair[2], const char *name) {
    match_summed_axes(cx, pair, name);
    rf_shape shape = contracted_shape(cx, pair);
    rf_dtype dtype = rf_promote(pair[0].x->dtype, pair[1].x->dtype);
    bool across_rows = sum_rows_first(pair) || !shape.ndim;
    rf_node *factors[2];
    for (int i = 0; i < 2; i++) {
        rf_axis_list summed = pair[i].summed, kept = free_axes(&pair[i]);
        /* Rows that were split could be put together again only through the store. */
        bool gives_rows = !i || !free_axes(pair).count;
        rf_node *x = across_rows ? as_matrix(cx, pair[i].x, summed, kept, false)
                                 : as_matrix(cx, pair[i].x, kept, summed, gives_rows);
        if (!summed.count && kept.count && x->shape.ndim == 1) x = rf_insert_axis(cx, x, 1);
        factors[i] = rf_cast(cx, x, rf_dtype_of_terms(dtype));
    }
    rf_node *product = across_rows
                           ? rf_product_across_rows(cx, factors[0], factors[1], dtype)
                           : rf_product_within_rows(cx, factors[0], factors[1], NULL, dtype);
    rf_leaves_reshape(cx, &(rf_leaves){.at = &product, .count = 1, .ndim = product->shape.ndim},
                      &shape);
    return product;
}

static rf_object *call_tensordot(rf_context *cx, const rf_call *call) {
    rf_node *a = rf_to_node(cx, call->arg[0]), *b = rf_to_node(cx, call->arg[1]);
    tensor pair[] = {{.x = a}, {.x = b}};
    rf_object *axes = call->arg[2];
    if (axes && rf_is_sequence(axes)) {
        if (axes->count != 2)
            RF_REFUSE(cx, "the axes of tensordot() are a number, or a pair such as ([1], [0])");
        for (int i = 0; i < 2; i++) {
            rf_object *listed = axes->items[i];
            if (rf_is_lazy(listed)) listed = rf_items_of(cx, listed);
            pair[i].summed = rf_to_axes(cx, listed, pair[i].x->shape.ndim);
        }
    } else {
        int64_t count = axes ? rf_compute_now(cx, rf_to_length(cx, axes, "axes")).i64 : 2;
        if (count > RF_MIN(a->shape.ndim, b->shape.ndim))
            RF_REFUSE(cx, "tensordot() cannot sum over %" PRId64 " axes of the shapes %s and %s",
                      count, rf_shape_text(cx, &a->shape), rf_shape_text(cx, &b->shape));
        pair[0] = summed_over(a, a->shape.ndim - (int)count, (int)count);
        pair[1] = summed_over(b, 0, (int)count);
    }
    return rf_new_ndarray(cx, contract(cx, pair, call->name));
}

/* As in NumPy, each array counts the axis in its own shape, and that axis does not broadcast. */
static rf_object *call_vecdot(rf_context *cx, const rf_call *call) {
    rf_object *axis = call->arg[3] ? call->arg[3] : rf_new_int(cx, -1);
    tensor pair[2];
    int later[2]; /* how many axes follow the summed one */
    for (int i = 0; i < 2; i++) {
        rf_node *x = rf_to_node(cx, call->arg[i]);
        if (!x->shape.ndim) RF_REFUSE(cx, "vecdot() needs two arrays, not one number");
        pair[i] = summed_over(x, rf_to_axis(cx, axis, x->shape.ndim), 1);
        later[i] = x->shape.ndim - 1 - pair[i].summed.at[0];
    }
    match_summed_axes(cx, pair, call->name);
    rf_dtype dtype = rf_promote(pair[0].x->dtype, pair[1].x->dtype);
    bool lines_up = later[0] == later[1];
    rf_node *factors[2];
    for (int i = 0; i < 2; i++) {
        rf_axis_list order = free_axes(&pair[i]);
        order.at[order.count] = pair[i].summed.at[0];
        rf_node *x = lines_up ? pair[i].x : rf_permute_axes(cx, pair[i].x, order.at);
        factors[i] = rf_cast(cx, x, rf_dtype_of_terms(dtype));
    }
    int last = rf_broadcast(cx, factors, 2).ndim - 1;
    return rf_new_array(cx, rf_sum_of_products(cx, factors[0], factors[1],
                                               lines_up ? last - later[0] : last, dtype));
}

static rf_object *call_dot(rf_context *cx, const rf_call *call) {
    rf_node *a = rf_to_node(cx, call->arg[0]), *b = rf_to_node(cx, call->arg[1]);
    if (!a->shape.ndim || !b->shape.ndim) return multiply(cx, a, b);
    if (a->shape.ndim == 1 || b->shape.ndim <= 2) return call_matmul(cx, call);
    tensor pair[] = {summed_over(a, a->shape.ndim - 1, 1), summed_over(b, b->shape.ndim - 2, 1)};
    return rf_new_array(cx, contract(cx, pair, call->name));
}

static rf_object *call_inner(rf_context *cx, const rf_call *call) {
    rf_node *a = rf_to_node(cx, call->arg[0]), *b = rf_to_node(cx, call->arg[1]);
    if (!a->shape.ndim || !b->shape.ndim) return multiply(cx, a, b);
    tensor pair[] = {summed_over(a, a->shape.ndim - 1, 1), summed_over(b, b->shape.ndim - 1, 1)};
    return rf_new_array(cx, contract(cx, pair, call->name));
}

static rf_object *call_vdot(rf_context *cx, const rf_call *call) {
    rf_node *x[] = {rf_to_node(cx, call->arg[0]), rf_to_node(cx, call->arg[1])};
    /* Once they are flat, two arrays could meet only through the store. */
    if (x[0]->shape.ndim && x[1]->shape.ndim && rf_shape_width(&x[0]->shape) &&
        rf_shape_width(&x[0]->shape) == rf_shape_width(&x[1]->shape))
        rf_align_all(cx, x, 2);
    tensor pair[2];
    for (int i = 0; i < 2; i++) pair[i] = summed_over(rf_flatten(cx, x[i]), 0, 1);
    return rf_new_array(cx, contract(cx, pair, call->name));
}

static rf_object *call_outer(rf_context *cx, const rf_call *call) {
    rf_node *a = rf_flatten(cx, rf_to_node(cx, call->arg[0]));
    return multiply(cx, rf_insert_axis(cx, a, 1), rf_flatten(cx, rf_to_node(cx, call->arg[1])));
}

static rf_object *call_trace(rf_context *cx, const rf_call *call) {
    rf_object *const *arg = call->arg;
    return RF_NUMPY(cx, "sum", RF_NUMPY(cx, "diagonal", arg[0], arg[1], arg[2], arg[3]),
                    rf_new_int(cx, -1), arg[4]);
}

const rf_function rf_product_functions[] = {
    {"matmul", "x1 x2 out! dtype!", RF_FUNCTION, call_matmul, 0},
    {"dot", "a b out!", RF_FUNCTION_OR_METHOD, call_dot, 0},
    {"tensordot", "a b axes?", RF_FUNCTION, call_tensordot, 0},
    {"vecdot", "x1 x2 out! axis? dtype!", RF_FUNCTION, call_vecdot, 0},
    {"einsum", "subscripts operands* optimize? out!", RF_FUNCTION, rf_call_einsum, 0},
    {"cross", "a b axisa? axisb? axisc? axis?", RF_FUNCTION, rf_call_cross, 0},
    {"inner", "a b", RF_FUNCTION, call_inner, 0},
    {"vdot", "a b", RF_FUNCTION, call_vdot, 0},
    {"outer", "a b out!", RF_FUNCTION, call_outer, 0},
    {"trace", "a offset? axis1? axis2? dtype? out!", RF_FUNCTION_OR_METHOD, call_trace, 0},
    {0},
};
