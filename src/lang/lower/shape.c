#include "lang/lower/shape.h"

#include "graph/layout.h"
#include "graph/move.h"
#include "lang/common/numeral.h"

#include <inttypes.h>

/* An array's size in bytes must fit in an int64. */
#define MOST_ELEMENTS (((int64_t)1 << 60) - 1)

enum { SMALL_BYTES = 256 << 10 }; /* every rank may as well hold so little */

void rf_check_ndim(rf_context *cx, int ndim) {
    if (ndim > RF_MAX_DIMS)
        RF_REFUSE_AS(cx, UNSUPPORTED, "an array has at most %d dimensions", RF_MAX_DIMS);
}

rf_shape rf_checked_shape(rf_context *cx, const rf_rows *rows, int ndim, const int64_t *dim) {
    rf_shape shape = rf_shape_of(rows, ndim, dim);
    int64_t size = 1;
    for (int axis = 0; axis < ndim; axis++)
        if (__builtin_mul_overflow(size, RF_MAX(shape.dim[axis], 1), &size) || size > MOST_ELEMENTS)
            RF_REFUSE(cx, "an array of shape %s is too large", rf_shape_text(cx, &shape));
    return shape;
}

rf_shape rf_vector_shape(rf_context *cx, rf_node *length) {
    return rf_checked_shape(cx, rf_graph_rows(cx->g, length), 1, (int64_t[]){0});
}

rf_node *rf_dim(rf_context *cx, const rf_node *x, int axis) {
    return axis ? rf_int(cx, x->shape.dim[axis]) : x->shape.rows->length;
}

rf_node *rf_size(rf_context *cx, const rf_shape *shape) {
    if (!shape->ndim) return rf_int(cx, 1);
    return rf_with(cx, RF_OP_MUL, shape->rows->length, rf_shape_width(shape));
}

int64_t rf_computed_dim(rf_context *cx, const rf_node *x, int axis) {
    return axis ? x->shape.dim[axis] : rf_compute_now(cx, x->shape.rows->length).i64;
}

rf_node *rf_align(rf_context *cx, rf_node *x, const rf_rows *rows) {
    if (x->shape.rows == rows) return x;
    rf_node *wanted = rows->length, *length = x->shape.rows->length;
    if (rf_is_const(wanted) && rf_is_const(length) && wanted != length)
        rf_raise(cx->arena, RF_ERR_DATA, cx->g->at,
                 "the lengths do not match: %" PRId64 " rows and %" PRId64 " rows",
                 wanted->value.i64, length->value.i64);
    rf_node *start =
        rf_graph_check(cx->g, rf_int(cx, 0), rf_binary(cx, RF_OP_EQ, wanted, length),
                       "the lengths do not match: {0} rows and {1} rows", wanted, length);
    return rf_graph_slice(cx->g, x, rows, start, rf_int(cx, 1));
}

/* Whether `a` should keep its row set, and `b` move to it. */
static bool outweighs(const rf_node *a, const rf_node *b) {
    if (a->shape.rows->depth != b->shape.rows->depth)
        return a->shape.rows->depth > b->shape.rows->depth;
    if (a->addressable != b->addressable) return b->addressable;
    return a->from_data && !b->from_data;
}

void rf_align_all(rf_context *cx, rf_node **arrays, int count) {
    const rf_node *anchor = arrays[0];
    for (int i = 1; i < count; i++)
        if (outweighs(arrays[i], anchor)) anchor = arrays[i];
    for (int i = 0; i < count; i++) arrays[i] = rf_align(cx, arrays[i], anchor->shape.rows);
}

static _Noreturn void refuse_broadcast(rf_context *cx, const rf_shape *a, const rf_shape *b) {
    const rf_shape *fewer = a->ndim < b->ndim ? a : b;
    bool is_per_row = a->ndim != b->ndim && fewer->ndim == 1 && a->rows == b->rows;
    const char *added = "";
    for (int axis = 1; axis < RF_MAX(a->ndim, b->ndim); axis++)
        added = rf_arena_printf(cx->arena, "%s, None", added);
    RF_REFUSE(cx, "the shapes %s and %s cannot be broadcast together%s", rf_shape_text(cx, a),
              rf_shape_text(cx, b),
              is_per_row
                  ? rf_arena_printf(cx->arena, "; for one value in each row, write v[:%s]", added)
                  : "");
}

static rf_node *broadcast_along_rows(rf_context *cx, rf_node *x, const rf_shape *shape) {
    int added = shape->ndim - x->shape.ndim;
    rf_stride strides[RF_MAX_DIMS] = {{0}};
    for (int axis = 0; axis < x->shape.ndim; axis++) {
        int64_t length = rf_computed_dim(cx, x, axis);
        if (length == 1) continue;
        if (length != shape->dim[axis + added]) refuse_broadcast(cx, &x->shape, shape);
        strides[axis] = (rf_stride){.step = 1, .from = axis + added};
    }
    return rf_graph_restride(cx->g, x, shape, strides);
}

rf_node *rf_broadcast_to(rf_context *cx, rf_node *x, const rf_shape *shape) {
    if (!x->shape.ndim) return rf_graph_full(cx->g, shape, x);
    if (x->shape.ndim > shape->ndim) refuse_broadcast(cx, &x->shape, shape);
    if (x->shape.ndim < shape->ndim || (x->shape.dim[0] == 1 && shape->dim[0] != 1))
        return broadcast_along_rows(cx, x, shape);
    rf_view view = {0};
    for (int axis = 1; axis < shape->ndim; axis++) {
        if (x->shape.dim[axis] == 1) continue;
        if (x->shape.dim[axis] != shape->dim[axis]) refuse_broadcast(cx, &x->shape, shape);
        view.step[axis] = 1;
        view.from[axis] = axis;
    }
    return rf_graph_view(cx->g, rf_align(cx, x, shape->rows), shape->ndim, shape->dim, &view);
}

/* The array whose row set the result takes, or NULL if all are scalars. */
static const rf_node *find_anchor(rf_node *const *nodes, int count) {
    const rf_node *anchor = NULL;
    for (int i = 0; i < count; i++) {
        const rf_node *x = nodes[i];
        if (!x || !x->shape.ndim) continue;
        if (!anchor || x->shape.ndim > anchor->shape.ndim ||
            (x->shape.ndim == anchor->shape.ndim && x->shape.dim[0] != 1 &&
             (anchor->shape.dim[0] == 1 || outweighs(x, anchor))))
            anchor = x;
    }
    return anchor;
}

rf_shape rf_broadcast(rf_context *cx, rf_node **nodes, int count) {
    const rf_node *anchor = find_anchor(nodes, count);
    if (!anchor) return (rf_shape){0};
    rf_shape shape = anchor->shape;
    for (int i = 0; i < count; i++) {
        const rf_node *x = nodes[i];
        if (!x) continue;
        int added = shape.ndim - x->shape.ndim;
        for (int axis = added ? 0 : 1; axis < x->shape.ndim; axis++) {
            int64_t *wanted = &shape.dim[axis + added];
            /* A forgotten [:, None] is worth reporting without reading the data first. */
            if (!axis && x->shape.dim[0] == RF_UNKNOWN && x->shape.rows == shape.rows &&
                *wanted != 1)
                refuse_broadcast(cx, &anchor->shape, &x->shape);
            int64_t length = rf_computed_dim(cx, x, axis);
            if (*wanted == 1) *wanted = length;
            if (length != 1 && length != *wanted) refuse_broadcast(cx, &anchor->shape, &x->shape);
        }
    }
    shape = rf_checked_shape(cx, shape.rows, shape.ndim, shape.dim);
    for (int i = 0; i < count; i++)
        if (nodes[i] && nodes[i]->shape.ndim) nodes[i] = rf_broadcast_to(cx, nodes[i], &shape);
    return shape;
}

rf_node *rf_refill(rf_context *cx, rf_node *x, const rf_shape *shape) {
    if (!x->shape.ndim) return rf_graph_full(cx->g, shape, x);
    if (rf_shape_equal(&x->shape, shape)) return x;
    int64_t rows = rf_rows_at_most(x->shape.rows);
    bool is_small =
        x->kind == RF_NODE_LITERAL ||
        (rf_graph_fits(cx->g, x) && rows <= SMALL_BYTES / RF_MAX(rf_node_row_bytes(x), 1));
    if (shape->ndim && !is_small) return rf_graph_regroup(cx->g, x, shape);
    return rf_graph_lookup(cx->g, x, rf_graph_flat_index(cx->g, shape));
}

rf_node *rf_merge_axes(rf_context *cx, rf_node *x, int count) {
    int ndim = x->shape.ndim - count + 1;
    const int64_t *dim = x->shape.dim + count - 1;
    if (rf_shape_width(&x->shape)) return rf_graph_reshape(cx->g, x, ndim, dim);
    rf_node *length = rf_int(cx, 1);
    for (int axis = 0; axis < count; axis++)
        length = rf_is_exactly(rf_dim(cx, x, axis), 0)
                     ? rf_int(cx, 0)
                     : rf_binary(cx, RF_OP_MUL, length, rf_dim(cx, x, axis));
    rf_shape empty = rf_shape_of(rf_graph_rows(cx->g, length), ndim, dim);
    return rf_graph_full(cx->g, &empty, rf_int_as(cx, 0, x->dtype));
}

rf_node *rf_flatten(rf_context *cx, rf_node *x) {
    return x->shape.ndim ? rf_merge_axes(cx, x, x->shape.ndim) : rf_insert_axis(cx, x, 0);
}

rf_node *rf_insert_axis(rf_context *cx, rf_node *x, int axis) {
    int ndim = x->shape.ndim + 1;
    rf_check_ndim(cx, ndim);
    int64_t dim[RF_MAX_DIMS] = {1};
    for (int k = 1; k < ndim; k++) dim[k] = k == axis ? 1 : rf_computed_dim(cx, x, k - (k > axis));
    if (axis) return rf_graph_reshape(cx->g, x, ndim, dim);
    rf_shape shape = rf_graph_known_shape(cx->g, ndim, dim);
    return rf_refill(cx, x, &shape);
}

rf_node *rf_take_range(rf_context *cx, rf_node *x, int axis, int64_t start, int64_t step,
                       int64_t count) {
    rf_shape shape = x->shape;
    rf_view view = {0};
    for (int k = 1; k < shape.ndim; k++) {
        view.step[k] = 1;
        view.from[k] = k;
    }
    shape.dim[axis] = count;
    view.start[axis] = count ? start : 0;
    view.step[axis] = step;
    return rf_graph_view(cx->g, x, shape.ndim, shape.dim, &view);
}

rf_node *rf_lay_out(rf_context *cx, rf_node *x, const int *place, const rf_shape *shape) {
    if (!x->shape.ndim) return rf_graph_full(cx->g, shape, x);
    if (place[0] == 0) {
        rf_view view = {0};
        for (int axis = 1; axis < x->shape.ndim; axis++) {
            view.step[axis] = 1;
            view.from[axis] = place[axis];
        }
        return rf_graph_view(cx->g, rf_align(cx, x, shape->rows), shape->ndim, shape->dim, &view);
    }
    rf_stride strides[RF_MAX_DIMS];
    for (int axis = 0; axis < x->shape.ndim; axis++)
        strides[axis] = (rf_stride){.step = 1, .from = place[axis]};
    return rf_graph_restride(cx->g, x, shape, strides);
}

const char *rf_shape_text(rf_context *cx, const rf_shape *shape) {
    if (!shape->ndim) return "()";
    const char *text = "rows";
    if (shape->dim[0] != RF_UNKNOWN) text = rf_wide_text(cx->arena, shape->dim[0]);
    for (int axis = 1; axis < shape->ndim; axis++)
        text = rf_arena_printf(cx->arena, "%s, %" PRId64, text, shape->dim[axis]);
    return rf_arena_printf(cx->arena, "(%s%s)", text, shape->ndim == 1 ? "," : "");
}

static void **length_mark(rf_context *cx, const rf_node *node) {
    return rf_map_slot(cx->arena, &cx->lengths, &node->id, sizeof node->id);
}

bool rf_is_length(rf_context *cx, const rf_node *n) {
    return rf_node_counting_accumulator(n) || *length_mark(cx, n);
}

void rf_declare_length(rf_context *cx, rf_node *length) { *length_mark(cx, length) = length; }
