/* The nodes that rearrange or combine the elements of each row. */
#include "graph/chunking.h"
#include "graph/fold.h"
#include "graph/intern.h"
#include "graph/layout.h"
#include "graph/wide.h"

#include <assert.h>

enum { BYTES_PER_ELEMENT = 16 };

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
    if (rf_node_is_wide(x) && rf_shape_width(&shape) <= RF_WIDEST_ROW)
        return rf_wide_view(g, x, &shape, &plain);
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
    rf_node draft = {.kind = RF_NODE_RESHAPE, .dtype = x->dtype, .shape = shape, RF_OPERANDS(x)};
    rf_node *result =
        rf_node_is_wide(x) ? rf_graph_regroup(g, x, &shape) : rf_graph_intern(g, draft);
    return width == old_width ? result : rf_graph_note_origin(g, result, x, NULL, NULL);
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

/* Extremes are the maximum of keys. */
static rf_node *as_words(rf_graph *g, rf_statistic what, rf_node *x) {
    assert(what <= RF_MAX && (what != RF_SUM || rf_dtype_size(x->dtype) == 8));
    return what == RF_SUM ? x : rf_graph_to_key(g, what, x);
}

static rf_node *from_words(rf_graph *g, rf_statistic what, rf_node *words, rf_dtype dtype) {
    return what == RF_SUM ? words : rf_graph_from_key(g, what, words, dtype);
}

static rf_combine combine_of(rf_statistic what) {
    return what == RF_SUM ? RF_COMBINE_ADD : RF_COMBINE_MAX;
}

static rf_node *fold_words(rf_graph *g, rf_combine combine, rf_node *x, rf_axes axes) {
    rf_fold fold = rf_fold_over(&x->shape, axes);
    rf_axes last = rf_axis(rf_last_axis(axes)), inner = rf_fold_inner_axes(&x->shape, axes);
    if (fold.extent <= RF_UNROLLED_EXTENT && axes != last)
        return fold_words(g, combine, fold_words(g, combine, x, last), axes & ~last);

    rf_shape shape = rf_fold_shape(&x->shape, axes);
    rf_axes of_parts = rf_axis(shape.ndim - 1 - __builtin_popcount(inner));
    if (!fold.extent)
        return rf_graph_full(g, &shape, rf_graph_const(g, (rf_scalar){.dtype = x->dtype}));
    rf_node *folded = rf_graph_intern(g, (rf_node){.kind = RF_NODE_ROW_REDUCE,
                                                   .dtype = x->dtype,
                                                   .shape = shape,
                                                   .axes = axes,
                                                   .combine = combine,
                                                   RF_OPERANDS(x)});
    return fold.parts > 1 ? fold_words(g, combine, folded, of_parts) : folded;
}

rf_node *rf_graph_row_reduce(rf_graph *g, rf_statistic what, rf_node *x, rf_axes axes) {
    assert(axes && !(axes & ~rf_later_axes(&x->shape)));
    rf_node *in_strips = rf_strips_row_reduce(g, what, x, axes);
    if (in_strips) return in_strips;
    if (rf_node_is_wide(x)) return rf_wide_row_reduce(g, what, x, axes);
    return from_words(g, what, fold_words(g, combine_of(what), as_words(g, what, x), axes),
                      x->dtype);
}

rf_node *rf_graph_row_scan(rf_graph *g, rf_statistic what, rf_node *x, rf_axes axes) {
    const rf_strips *s = rf_strips_for(g, x, (rf_strip_needs){RF_ROW_BY_ROW, .whole = axes});
    if (!s && !rf_graph_holds_rows(g, &x->shape)) s = rf_strips_holding(g, x, axes);
    if (s)
        return rf_from_strips(g, s, rf_graph_row_scan(g, what, rf_to_strips(g, s, x), axes),
                              &x->shape, 0);
    rf_node *words = as_words(g, what, x);
    rf_node *scanned = rf_graph_intern(g, (rf_node){.kind = RF_NODE_ROW_SCAN,
                                                    .dtype = words->dtype,
                                                    .shape = x->shape,
                                                    .axis = rf_last_axis(axes),
                                                    .combine = combine_of(what),
                                                    RF_OPERANDS(words)});
    return from_words(g, what, scanned, x->dtype);
}

rf_node *rf_graph_row_select(rf_graph *g, rf_node *x, rf_node *ranks) {
    assert(x->shape.ndim == 3 && ranks->shape.ndim == 3 && x->shape.rows == ranks->shape.rows);
    rf_node *keys = rf_graph_cast(g, rf_graph_to_key(g, RF_MAX, x),
                                  rf_dtype_size(x->dtype) > 4 ? RF_U64 : RF_U32);
    rf_node *found = rf_graph_intern(g, (rf_node){.kind = RF_NODE_ROW_SELECT,
                                                  .dtype = keys->dtype,
                                                  .shape = ranks->shape,
                                                  RF_OPERANDS(keys, ranks)});
    return rf_graph_from_key(g, RF_MAX, rf_graph_cast(g, found, RF_U64), x->dtype);
}

bool rf_graph_holds_rows(const rf_graph *g, const rf_shape *shape) {
    int64_t width = rf_shape_width(shape);
    return width && width <= RF_WIDEST_ROW &&
           (!g->broadcast_threshold || width <= g->broadcast_threshold / BYTES_PER_ELEMENT);
}

static rf_node *in_lines(rf_graph *g, rf_node *x, int64_t lines) {
    return rf_graph_reshape(g, x, 3, (int64_t[]){0, lines, rf_shape_width(&x->shape) / lines});
}

rf_node *rf_graph_row_order(rf_graph *g, rf_node *keys) {
    const rf_shape *shape = &keys->shape;
    rf_node *lines = in_lines(g, keys, rf_shape_width(shape) / shape->dim[shape->ndim - 1]);
    rf_node *order = rf_graph_intern(g, (rf_node){.kind = RF_NODE_ROW_SELECT,
                                                  .line_op = RF_LINE_ORDER,
                                                  .dtype = RF_I64,
                                                  .shape = lines->shape,
                                                  RF_OPERANDS(lines)});
    return rf_graph_reshape(g, order, shape->ndim, shape->dim);
}

rf_node *rf_graph_row_take(rf_graph *g, rf_node *x, rf_node *places) {
    assert(x->shape.rows == places->shape.rows);
    rf_node *values = in_lines(g, x, 1), *wanted = in_lines(g, places, 1);
    rf_node *taken = rf_graph_intern(g, (rf_node){.kind = RF_NODE_ROW_SELECT,
                                                  .line_op = RF_LINE_TAKE,
                                                  .dtype = x->dtype,
                                                  .shape = wanted->shape,
                                                  RF_OPERANDS(values, wanted)});
    return rf_graph_reshape(g, taken, places->shape.ndim, places->shape.dim);
}

rf_node *rf_graph_row_hash(rf_graph *g, rf_node *x, rf_node *seeds, bool drops_padding) {
    assert(x->shape.ndim == 3 && seeds->shape.dim[2] == 1 && x->shape.rows == seeds->shape.rows);
    if (!rf_shape_width(&seeds->shape)) return seeds;
    return rf_graph_intern(
        g, (rf_node){.kind = RF_NODE_ROW_SELECT,
                     .line_op = drops_padding ? RF_LINE_HASH_UNPADDED : RF_LINE_HASH,
                     .dtype = RF_U64,
                     .shape = seeds->shape,
                     RF_OPERANDS(x, seeds)});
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
