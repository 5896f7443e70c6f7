/* The nodes that rearrange or combine the elements of each row. */
#include "graph/intern.h"

#include <assert.h>

rf_node *rf_graph_view(rf_graph *g, rf_node *x, int ndim, const int64_t *dim, const rf_view *view) {
    rf_shape shape = rf_shape_of(x->shape.rows, ndim, dim);
    assert(x->shape.ndim && ndim);
    if (x->kind == RF_NODE_FULL) return rf_graph_full(g, &shape, x->args[0]);
    rf_view plain = {0};
    bool changes = !rf_shape_equal(&shape, &x->shape);
    for (int axis = 1; axis < x->shape.ndim; axis++) {
        plain.start[axis] = view->start[axis];
        plain.from[axis] = view->step[axis] ? view->from[axis] : 0;
        plain.step[axis] = plain.from[axis] ? view->step[axis] : 0;
        if (x->shape.dim[axis] != 1)
            changes |= plain.start[axis] != 0 || plain.step[axis] != 1 || plain.from[axis] != axis;
    }
    if (!changes) return x;
    return rf_graph_intern(g, (rf_node){.kind = RF_NODE_VIEW,
                                        .dtype = x->dtype,
                                        .shape = shape,
                                        .view = rf_graph_share(g, &plain, sizeof plain),
                                        RF_OPERANDS(x)});
}

/* Whether `to` only adds or drops axes of length 1. Such a reshape is a view, which fuses. */
static bool as_view(const rf_shape *from, const rf_shape *to, rf_view *view) {
    int to_axis = 1;
    for (int axis = 1; axis < from->ndim; axis++) {
        if (from->dim[axis] == 1) continue;
        while (to_axis < to->ndim && to->dim[to_axis] == 1) to_axis++;
        if (to_axis == to->ndim || to->dim[to_axis] != from->dim[axis]) return false;
        view->step[axis] = 1;
        view->from[axis] = to_axis++;
    }
    return true;
}

rf_node *rf_graph_reshape(rf_graph *g, rf_node *x, int ndim, const int64_t *dim) {
    rf_shape shape = rf_shape_of(x->shape.rows, ndim, dim);
    int64_t old_width = rf_shape_width(&x->shape), width = rf_shape_width(&shape);
    rf_view view = {0};
    if (width != old_width) {
        assert(width && old_width % width == 0);
        shape = rf_shape_of(rf_graph_finer_rows(g, x->shape.rows, old_width / width), ndim, dim);
    } else if (as_view(&x->shape, &shape, &view)) {
        return rf_graph_view(g, x, ndim, dim, &view);
    }
    return rf_graph_intern(
        g, (rf_node){.kind = RF_NODE_RESHAPE, .dtype = x->dtype, .shape = shape, RF_OPERANDS(x)});
}

rf_node *rf_graph_concat(rf_graph *g, rf_node *const *parts, int count, int axis) {
    assert(count > 0 && axis > 0 && axis < parts[0]->shape.ndim);
    if (count == 1) return parts[0];
    rf_shape shape = parts[0]->shape;
    for (int i = 1; i < count; i++) {
        assert(parts[i]->shape.rows == shape.rows && parts[i]->dtype == parts[0]->dtype);
        shape.dim[axis] += parts[i]->shape.dim[axis];
    }
    return rf_graph_intern(g, (rf_node){.kind = RF_NODE_CONCAT,
                                        .dtype = parts[0]->dtype,
                                        .shape = shape,
                                        .axis = axis,
                                        .args = (rf_node **)parts,
                                        .arg_count = count});
}

static rf_node *along_axis(rf_graph *g, rf_node_kind kind, rf_statistic what, rf_node *x, int axis,
                           const rf_shape *shape) {
    assert(axis > 0 && axis < x->shape.ndim && what <= RF_MAX);
    rf_node *input = what == RF_SUM ? x : rf_graph_to_key(g, what, x);
    assert(rf_dtype_size(input->dtype) == 8);
    rf_node *result =
        rf_graph_intern(g, (rf_node){.kind = kind,
                                     .dtype = input->dtype,
                                     .shape = *shape,
                                     .axis = axis,
                                     .combine = what == RF_SUM ? RF_COMBINE_ADD : RF_COMBINE_MAX,
                                     RF_OPERANDS(input)});
    return what == RF_SUM ? result : rf_graph_from_key(g, what, result, x->dtype);
}

rf_node *rf_graph_row_reduce(rf_graph *g, rf_statistic what, rf_node *x, rf_axes axes) {
    int axis = 31 - __builtin_clz(axes);
    int64_t dim[RF_MAX_DIMS] = {0};
    for (int k = 1; k < x->shape.ndim - 1; k++) dim[k] = x->shape.dim[k + (k >= axis)];
    rf_shape shape = rf_shape_of(x->shape.rows, x->shape.ndim - 1, dim);
    rf_node *reduced =
        x->shape.dim[axis]
            ? along_axis(g, RF_NODE_ROW_REDUCE, what, x, axis, &shape)
            : rf_graph_full(g, &shape, rf_graph_const(g, (rf_scalar){.dtype = x->dtype}));
    axes &= ~rf_axis(axis);
    return axes ? rf_graph_row_reduce(g, what, reduced, axes) : reduced;
}

rf_node *rf_graph_row_scan(rf_graph *g, rf_statistic what, rf_node *x, rf_axes axes) {
    return along_axis(g, RF_NODE_ROW_SCAN, what, x, __builtin_ctz(axes), &x->shape);
}

rf_node *rf_graph_bundle(rf_graph *g, rf_node *const *leaves, int count, int ndim) {
    assert(count > 0 && ndim > 0);
    rf_shape shape = rf_shape_of(leaves[0]->shape.rows, ndim, leaves[0]->shape.dim);
    for (int i = 0; i < count; i++) assert(leaves[i]->shape.rows == shape.rows);
    return rf_graph_intern(g, (rf_node){.kind = RF_NODE_BUNDLE,
                                        .dtype = RF_U8,
                                        .shape = shape,
                                        .args = (rf_node **)leaves,
                                        .arg_count = count});
}
