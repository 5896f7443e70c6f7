#include "lang/numpy/common/axes.h"

#include "graph/layout.h"
#include "lang/lower/shape.h"
#include "lang/object/call.h"
#include "lang/object/convert.h"
#include "lang/object/leaves.h"
#include "lang/object/provenance.h"
#include "lang/object/views.h"

#include <inttypes.h>

rf_axis_list rf_to_axes(rf_context *cx, rf_object *x, int ndim) {
    rf_axis_list axes = {0};
    x = rf_list_integers(cx, x, "axis");
    int count = !x ? ndim : rf_is_sequence(x) ? x->count : 1;
    for (int i = 0; i < count; i++) {
        int axis = x ? rf_to_axis(cx, rf_is_sequence(x) ? x->items[i] : x, ndim) : i;
        if (axes.set & rf_axis(axis)) RF_REFUSE(cx, "axis %d is given twice", axis);
        axes.set |= rf_axis(axis);
        axes.at[axes.count++] = axis;
    }
    return axes;
}

rf_node *rf_permute_axes(rf_context *cx, rf_node *x, const int *order) {
    int ndim = x->shape.ndim, place[RF_MAX_DIMS] = {0};
    if (ndim < 2) return x;
    int64_t dim[RF_MAX_DIMS] = {0};
    for (int axis = 0; axis < ndim; axis++) {
        place[order[axis]] = axis;
        if (axis) dim[axis] = rf_computed_dim(cx, x, order[axis]);
    }
    const rf_rows *rows = order[0] ? rf_graph_rows(cx->g, rf_dim(cx, x, order[0])) : x->shape.rows;
    rf_shape shape = rf_shape_of(rows, ndim, dim);
    return rf_lay_out(cx, x, place, &shape);
}

static rf_axis_list swapped_order(rf_context *cx, int ndim, int a, int b) {
    rf_axis_list order = rf_to_axes(cx, NULL, ndim);
    order.at[a] = b;
    order.at[b] = a;
    return order;
}

rf_node *rf_swap_axes(rf_context *cx, rf_node *x, int a, int b) {
    return rf_permute_axes(cx, x, swapped_order(cx, x->shape.ndim, a, b).at);
}

rf_node *rf_untransposed(const rf_object *x) {
    return x->kind == RF_OBJECT_ARRAY ? x->untransposed : NULL;
}

static rf_object *view_of(rf_context *cx, rf_node *node, rf_object *array) {
    return rf_reshaped(cx, rf_new_view(cx, node, array), array);
}

static rf_object *reshaped_composite(rf_context *cx, rf_object *array, const rf_shape *shape) {
    rf_leaves x = rf_to_coded_leaves(cx, array);
    rf_leaves_reshape(cx, &x, shape);
    return rf_link_reshaped(cx, rf_reshaped(cx, rf_view_from_leaves(cx, &x, array), array), array);
}

/* For a shape that differs only in axes of length 1. */
static rf_object *reshaped_view(rf_context *cx, rf_node *node, rf_object *array) {
    if (rf_as_composite(cx, array)) return reshaped_composite(cx, array, &node->shape);
    return rf_link_reshaped(cx, view_of(cx, node, array), array);
}

/* An array of numbers in the shape of x: its own, or a stand-in. */
static rf_node *shaped_like(rf_context *cx, rf_object *x) {
    const rf_composite *composite = rf_as_composite(cx, x);
    return composite ? rf_graph_full(cx->g, &composite->shape, rf_bool(cx, false))
                     : rf_to_node(cx, x);
}

/* A leaf's own axes stay last. */
static rf_object *permuted_composite(rf_context *cx, rf_object *array, const int *order) {
    rf_leaves x = rf_to_coded_leaves(cx, array);
    int whole[RF_MAX_DIMS];
    for (int axis = 0; axis < RF_MAX_DIMS; axis++) whole[axis] = axis < x.ndim ? order[axis] : axis;
    for (int i = 0; i < x.count; i++) x.at[i] = rf_permute_axes(cx, x.at[i], whole);
    return rf_reshaped(cx, rf_view_from_leaves(cx, &x, array), array);
}

static rf_object *permuted(rf_context *cx, rf_object *array, void *how) {
    const int *order = how;
    if (rf_as_composite(cx, array)) return permuted_composite(cx, array, order);
    rf_node *x = rf_to_node(cx, array);
    if (x->shape.ndim != 2 || order[0] == 0)
        return view_of(cx, rf_permute_axes(cx, x, order), array);
    rf_node *original = rf_untransposed(array);
    if (original) return view_of(cx, original, array);
    rf_object *view = view_of(cx, rf_permute_axes(cx, x, order), array);
    view->untransposed = x;
    return view;
}

static rf_object *permuted_back(rf_context *cx, rf_object *base, void *how, rf_object *view) {
    int place[RF_MAX_DIMS] = {0};
    for (int axis = 0; axis < rf_array_shape(cx, base).ndim; axis++)
        place[((const int *)how)[axis]] = axis;
    return permuted(cx, view, place);
}

static rf_object *permuted_view(rf_context *cx, rf_object *array, const int *order) {
    static const rf_view_kind permutation = {permuted, permuted_back};
    void *how = rf_arena_copy(cx->arena, order, RF_MAX_DIMS * sizeof *order);
    return rf_link_view(cx, permuted(cx, array, how), array, &permutation, how);
}

rf_object *rf_transposed(rf_context *cx, rf_object *x) {
    rf_node *node = shaped_like(cx, x);
    int order[RF_MAX_DIMS] = {0};
    for (int axis = 0; axis < node->shape.ndim; axis++) order[axis] = node->shape.ndim - 1 - axis;
    return permuted_view(cx, x, order);
}

rf_object *rf_matrix_transposed(rf_context *cx, rf_object *x) {
    rf_node *node = shaped_like(cx, x);
    int ndim = node->shape.ndim;
    if (ndim < 2)
        RF_REFUSE(cx, "a matrix transpose needs at least 2 dimensions, not %s", rf_describe(cx, x));
    return permuted_view(cx, x, swapped_order(cx, ndim, ndim - 2, ndim - 1).at);
}

static rf_object *call_matrix_transpose(rf_context *cx, const rf_call *call) {
    return rf_matrix_transposed(cx, call->arg[0]);
}

static rf_object *call_transpose(rf_context *cx, const rf_call *call) {
    rf_object *axes = call->arg[1];
    /* The method takes x.transpose(0, 2, 1) as well as a tuple. */
    if (call->is_method && call->argument_count > 1) {
        axes = rf_new_sequence(cx, RF_OBJECT_TUPLE, NULL, 0);
        for (int i = 0; i < call->argument_count; i++)
            rf_append(cx, axes, call->arguments[i].value);
    } else if (call->is_method && call->argument_count) {
        axes = call->arguments[0].value;
    }
    if (!axes || axes->kind == RF_OBJECT_NONE) return rf_transposed(cx, call->arg[0]);
    rf_node *x = shaped_like(cx, call->arg[0]);
    rf_axis_list order = rf_to_axes(cx, axes, x->shape.ndim);
    if (order.count != x->shape.ndim)
        RF_REFUSE(cx, "%s() needs each of the array's %d axes once, but is given %d", call->name,
                  x->shape.ndim, order.count);
    return permuted_view(cx, call->arg[0], order.at);
}

static rf_object *call_swapaxes(rf_context *cx, const rf_call *call) {
    rf_node *x = shaped_like(cx, call->arg[0]);
    int ndim = x->shape.ndim, a = rf_to_axis(cx, call->arg[1], ndim);
    int b = rf_to_axis(cx, call->arg[2], ndim);
    return permuted_view(cx, call->arg[0], swapped_order(cx, ndim, a, b).at);
}

static rf_object *call_moveaxis(rf_context *cx, const rf_call *call) {
    rf_node *x = shaped_like(cx, call->arg[0]);
    rf_axis_list from = rf_to_axes(cx, call->arg[1], x->shape.ndim);
    rf_axis_list to = rf_to_axes(cx, call->arg[2], x->shape.ndim);
    if (from.count != to.count) RF_REFUSE(cx, "moveaxis() needs one destination for each source");
    int order[RF_MAX_DIMS] = {0};
    for (int i = 0; i < to.count; i++) order[to.at[i]] = from.at[i];
    for (int axis = 0, next = 0; axis < x->shape.ndim; axis++) {
        if (to.set & rf_axis(axis)) continue;
        while (from.set & rf_axis(next)) next++;
        order[axis] = next++;
    }
    return permuted_view(cx, call->arg[0], order);
}

static rf_object *call_squeeze(rf_context *cx, const rf_call *call) {
    rf_node *x = shaped_like(cx, call->arg[0]);
    rf_axes named = rf_to_axes(cx, call->arg[1], x->shape.ndim).set;
    int64_t dim[RF_MAX_DIMS] = {0};
    int ndim = 0;
    bool keeps_rows = false;
    for (int axis = 0; axis < x->shape.ndim; axis++) {
        bool is_named = named & rf_axis(axis);
        int64_t length = is_named ? rf_computed_dim(cx, x, axis) : x->shape.dim[axis];
        if (is_named && length == 1) continue;
        if (is_named && call->arg[1])
            RF_REFUSE(cx, "cannot squeeze out axis %d, whose length is %" PRId64 " and not 1", axis,
                      length);
        keeps_rows |= axis == 0;
        dim[ndim++] = length;
    }
    if (keeps_rows) return reshaped_view(cx, rf_graph_reshape(cx->g, x, ndim, dim), call->arg[0]);
    rf_shape shape = rf_graph_known_shape(cx->g, ndim, dim);
    return reshaped_view(cx, rf_refill(cx, x, &shape), call->arg[0]);
}

static rf_object *call_expand_dims(rf_context *cx, const rf_call *call) {
    rf_node *x = shaped_like(cx, call->arg[0]);
    rf_object *axes = rf_list_integers(cx, call->arg[1], "axis");
    int ndim = x->shape.ndim + (rf_is_sequence(axes) ? axes->count : 1);
    rf_check_ndim(cx, ndim);
    rf_axes added = rf_to_axes(cx, axes, ndim).set;
    for (int axis = 0; axis < ndim; axis++)
        if (added & rf_axis(axis)) x = rf_insert_axis(cx, x, axis);
    return reshaped_view(cx, x, call->arg[0]);
}

const rf_function rf_axis_functions[] = {
    {"transpose", "a axes?", RF_FUNCTION, call_transpose, 0},
    {"transpose", NULL, RF_ON_ARRAY, call_transpose, 0},
    {"permute_dims", "a axes?", RF_FUNCTION, call_transpose, 0},
    {"matrix_transpose", "x", RF_FUNCTION, call_matrix_transpose, 0},
    {"swapaxes", "a axis1 axis2", RF_FUNCTION_OR_METHOD, call_swapaxes, 0},
    {"moveaxis", "a source destination", RF_FUNCTION, call_moveaxis, 0},
    {"squeeze", "a axis?", RF_FUNCTION_OR_METHOD, call_squeeze, 0},
    {"expand_dims", "a axis", RF_FUNCTION, call_expand_dims, 0},
    {0},
};
