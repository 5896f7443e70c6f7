/* The functions that give an array another shape, or move its elements by a fixed pattern. */
#include "graph/layout.h"
#include "lang/lower/shape.h"
#include "lang/numpy/common/axes.h"
#include "lang/numpy/manipulation/concatenate.h"
#include "lang/object/convert.h"
#include "lang/object/leaves.h"
#include "lang/object/list.h"
#include "lang/object/provenance.h"
#include "lang/object/str.h"
#include "lang/object/views.h"

#include <assert.h>

typedef struct {
    int ndim, free_axis; /* the axis given as -1, or else -1 */
    rf_node *length;     /* of axis 0, unless that is the free one */
    int64_t dim[RF_MAX_DIMS];
} shape_request;

static shape_request read_request(rf_context *cx, rf_object *shape) {
    shape = rf_list_integers(cx, shape, "a size");
    shape_request request = {.ndim = rf_is_sequence(shape) ? shape->count : 1, .free_axis = -1};
    rf_check_ndim(cx, request.ndim);
    for (int axis = 0; axis < request.ndim; axis++) {
        rf_object *item = rf_is_sequence(shape) ? shape->items[axis] : shape;
        request.dim[axis] = 1;
        if (rf_is_exactly(rf_to_integer(cx, item, "a size"), -1)) {
            if (request.free_axis >= 0) RF_REFUSE(cx, "only one size in a shape can be -1");
            request.free_axis = axis;
        } else if (axis) {
            request.dim[axis] = rf_compute_now(cx, rf_to_length(cx, item, "a size")).i64;
        } else {
            request.length = rf_to_length(cx, item, "a size");
        }
    }
    return request;
}

/* Returns the length that x has with rows of that width, and fails if there is none. */
static rf_node *fit_length(rf_context *cx, const rf_shape *x, rf_node *wanted, int64_t width) {
    int64_t old_width = rf_shape_width(x);
    bool splits = x->ndim && width && old_width % width == 0;
    rf_node *size = rf_size(cx, x);
    if (!wanted && splits) return rf_with(cx, RF_OP_MUL, x->rows->length, old_width / width);
    if (!wanted) {
        rf_node *divides = rf_with(cx, RF_OP_EQ, rf_with(cx, RF_OP_MOD, size, width), 0);
        return rf_graph_check(cx->g, rf_with(cx, RF_OP_FLOOR_DIV, size, width), divides,
                              "cannot reshape an array of size {0} into rows of {1}", size,
                              rf_int(cx, width));
    }
    rf_node *new_size = rf_with(cx, RF_OP_MUL, wanted, width);
    if (new_size != size)
        rf_require(cx, rf_binary(cx, RF_OP_EQ, size, new_size),
                   "cannot reshape an array of size {0} into a shape of size {1}", size, new_size);
    return wanted;
}

static rf_shape fit_shape(rf_context *cx, const rf_shape *x, shape_request to) {
    if (!to.ndim) {
        fit_length(cx, x, rf_int(cx, 1), 1);
        return (rf_shape){0};
    }
    const rf_rows *rows = rf_graph_rows(cx->g, to.length ? to.length : rf_int(cx, 1));
    rf_shape shape = rf_checked_shape(cx, rows, to.ndim, to.dim);
    int64_t width = rf_shape_width(&shape), old_width = rf_shape_width(x);
    if (to.free_axis >= 0 && !width)
        RF_REFUSE(cx, "cannot reshape with -1 beside a size of 0; write that size out");
    if (to.free_axis > 0) {
        assert(to.length);
        bool keeps_rows = x->ndim && to.length == x->rows->length;
        rf_node *row = keeps_rows ? rf_int(cx, old_width)
                                  : rf_binary(cx, RF_OP_FLOOR_DIV, rf_size(cx, x), to.length);
        to.dim[to.free_axis] = rf_compute_now(cx, row).i64 / width;
        rf_node *size = rf_size(cx, x), *given = rf_with(cx, RF_OP_MUL, to.length, width);
        if (!keeps_rows)
            rf_require(cx, rf_with(cx, RF_OP_EQ, rf_binary(cx, RF_OP_MOD, size, given), 0),
                       "cannot reshape an array of size {0}, which is no multiple of {1}", size,
                       given);
        width *= to.dim[to.free_axis];
    }
    rf_node *length = fit_length(cx, x, to.length, width);
    return rf_checked_shape(cx, rf_graph_rows(cx->g, length), to.ndim, to.dim);
}

/* NumPy copies where the strides of `base` leave it no other way, and those are mostly unknown. */
static rf_object *reshaped_view(rf_context *cx, const rf_leaves *x, rf_object *base, bool is_sure) {
    rf_object *view = rf_reshaped(cx, rf_view_from_leaves(cx, x, base), base);
    return is_sure || base->is_contiguous ? rf_link_reshaped(cx, view, base) : view;
}

/* Whether order= asks for the first axis to vary fastest. */
static bool is_in_fortran_order(rf_context *cx, rf_object *order, rf_object *array) {
    const char *letter = order ? rf_to_text(cx, order, "order") : "C";
    if (!strcmp(letter, "C") || !strcmp(letter, "F")) return *letter == 'F';
    if (strcmp(letter, "A") != 0 && strcmp(letter, "K") != 0)
        RF_REFUSE(cx, "order must be \"C\" or \"F\"");
    if (!rf_gives_c_order(array))
        RF_REFUSE_AS(
            cx, UNSUPPORTED,
            "order=\"%s\" follows a layout in memory, which this array lacks; give \"C\" or \"F\"",
            letter);
    return false;
}

static rf_object *call_reshape(rf_context *cx, const rf_call *call) {
    if (is_in_fortran_order(cx, call->arg[2], call->arg[0])) {
        rf_object *given = rf_list_integers(cx, call->arg[1], "a size"),
                  *reversed = rf_new_list(cx);
        for (int i = rf_is_sequence(given) ? given->count - 1 : 0; i >= 0; i--)
            rf_append(cx, reversed, rf_is_sequence(given) ? given->items[i] : given);
        return rf_transposed(cx, RF_NUMPY(cx, "reshape", rf_transposed(cx, call->arg[0]), reversed,
                                          NULL, call->arg[3]));
    }
    rf_leaves x = rf_to_coded_leaves(cx, call->arg[0]);
    rf_shape from = rf_leaves_shape(&x), to = fit_shape(cx, &from, read_request(cx, call->arg[1]));
    rf_leaves_reshape(cx, &x, &to);
    if (!rf_to_flag(cx, call->arg[3], false))
        return reshaped_view(cx, &x, call->arg[0], from.ndim <= 1);
    rf_object *copy = x.composite ? rf_from_leaves(cx, &x) : rf_new_ndarray(cx, x.at[0]);
    return rf_reshaped(cx, copy, call->arg[0]);
}

/* The variant says whether NumPy always copies. */
static rf_object *call_flatten(rf_context *cx, const rf_call *call) {
    rf_object *array = call->arg[0];
    if (is_in_fortran_order(cx, call->arg[1], array)) array = rf_transposed(cx, array);
    rf_leaves x = rf_to_coded_leaves(cx, array);
    rf_leaves_flatten(cx, &x);
    if (!call->variant) return reshaped_view(cx, &x, array, false);
    return rf_reshaped(cx, rf_from_leaves(cx, &x), array);
}

static rf_object *flipped(rf_context *cx, rf_object *array, void *how) {
    rf_leaves x = rf_to_coded_leaves(cx, array);
    rf_axes axes = *(const rf_axes *)how;
    for (rf_node **leaf = x.at; leaf < x.at + x.count; leaf++) {
        if (axes & rf_axis(0)) *leaf = rf_graph_reverse(cx->g, *leaf);
        for (int axis = 1; axis < x.ndim; axis++) {
            int64_t length = (*leaf)->shape.dim[axis];
            if (axes & rf_axis(axis))
                *leaf = rf_take_range(cx, *leaf, axis, length - 1, -1, length);
        }
    }
    rf_object *view = rf_view_from_leaves(cx, &x, array);
    view->provenance = rf_reordered(cx, &x, array)->provenance;
    return view;
}

static rf_object *flipped_back(rf_context *cx, rf_object *base, void *how, rf_object *view) {
    (void)base;
    return flipped(cx, view, how);
}

/* The variant is the axis, for the functions that name one. */
enum { ANY_AXES = -1 };
static rf_object *call_flip(rf_context *cx, const rf_call *call) {
    static const rf_view_kind flipping = {flipped, flipped_back};
    rf_object *array = call->arg[0];
    int ndim = rf_to_coded_leaves(cx, array).ndim;
    rf_object *which = call->variant == ANY_AXES ? call->arg[1] : rf_new_int(cx, call->variant);
    rf_axes *axes = RF_NEW(cx->arena, rf_axes, 1);
    *axes = rf_to_axes(cx, which, ndim).set;
    return rf_link_view(cx, flipped(cx, array, axes), array, &flipping, axes);
}

static rf_node *part_along(rf_context *cx, rf_node *x, int axis, rf_node *start, rf_node *count) {
    if (axis) return rf_take_range(cx, x, axis, start->value.i64, 1, count->value.i64);
    return rf_graph_slice(cx->g, x, rf_graph_rows(cx->g, count), start, rf_int(cx, 1));
}

static void roll(rf_context *cx, rf_leaves *x, int axis, rf_object *shift) {
    rf_node *length = rf_dim(cx, x->at[0], axis);
    rf_node *moved = rf_binary(cx, RF_OP_MOD, rf_to_integer(cx, shift, "shift"), length);
    if (axis) moved = rf_graph_const(cx->g, rf_compute_now(cx, moved));
    rf_node *rest = rf_binary(cx, RF_OP_SUB, length, moved);
    for (rf_node **leaf = x->at; leaf < x->at + x->count && !rf_is_exactly(moved, 0); leaf++) {
        rf_node *parts[] = {part_along(cx, *leaf, axis, rest, moved),
                            part_along(cx, *leaf, axis, rf_int(cx, 0), rest)};
        *leaf = rf_align(cx, rf_concatenate_along(cx, parts, 2, axis), (*leaf)->shape.rows);
    }
}

static int item_count(const rf_object *x) { return x && rf_is_sequence(x) ? x->count : 1; }

/* One item stands for any number. */
static rf_object *item(rf_object *x, int index) {
    return rf_is_sequence(x) ? x->items[x->count > 1 ? index : 0] : x;
}

static rf_object *call_roll(rf_context *cx, const rf_call *call) {
    rf_object *shifts = rf_list_integers(cx, call->arg[1], "shift");
    rf_object *axes = rf_list_integers(cx, call->arg[2], "axis");
    rf_leaves x = rf_to_coded_leaves(cx, call->arg[0]);
    rf_shape shape = rf_leaves_shape(&x);
    int count = item_count(shifts) == 1 ? item_count(axes) : item_count(shifts);
    if (item_count(axes) != 1 && item_count(axes) != count)
        RF_REFUSE(cx, "roll() needs one shift, or one for each axis");
    if (!axes) rf_leaves_flatten(cx, &x);
    for (int i = 0; i < count; i++)
        roll(cx, &x, axes ? rf_to_axis(cx, item(axes, i), x.ndim) : 0, item(shifts, i));
    if (!axes) rf_leaves_reshape(cx, &x, &shape);
    return rf_reordered(cx, &x, call->arg[0]);
}

/* Within a row, the copies are a broadcast along a new axis. */
static rf_node *tile_later_axis(rf_context *cx, rf_node *x, int axis, int64_t times) {
    rf_shape tiled = x->shape, copies = rf_shape_of(tiled.rows, axis + 2, tiled.dim);
    int64_t inner = 1;
    for (int k = axis; k < tiled.ndim; k++) inner *= tiled.dim[k];
    copies.dim[axis] = 1;
    copies.dim[axis + 1] = inner;
    x = rf_graph_reshape(cx->g, x, copies.ndim, copies.dim);
    copies.dim[axis] = times;
    rf_checked_shape(cx, copies.rows, copies.ndim, copies.dim);
    tiled.dim[axis] *= times;
    return rf_graph_reshape(cx->g, rf_broadcast_to(cx, x, &copies), tiled.ndim, tiled.dim);
}

static rf_object *call_tile(rf_context *cx, const rf_call *call) {
    rf_leaves x = rf_to_coded_leaves(cx, call->arg[0]);
    rf_object *reps = rf_list_integers(cx, call->arg[1], "reps");
    int count = item_count(reps);
    while (x.ndim < count) rf_leaves_insert_axis(cx, &x, 0);
    for (int axis = x.ndim - 1; axis >= x.ndim - count; axis--) {
        rf_node *times = rf_to_length(cx, item(reps, axis - (x.ndim - count)), "reps");
        if (rf_is_exactly(times, 1)) continue;
        if (axis) rf_check_ndim(cx, axis + 2);
        int64_t computed = rf_compute_now(cx, times).i64;
        rf_shape bound = x.at[0]->shape;
        rf_checked_shape(cx, bound.rows, 3, (int64_t[]){0, rf_shape_width(&bound), computed});
        for (int i = 0; i < x.count; i++)
            x.at[i] = axis ? tile_later_axis(cx, x.at[i], axis, computed)
                           : rf_graph_tile(cx->g, x.at[i], computed);
    }
    return rf_reordered(cx, &x, call->arg[0]);
}

static rf_object *call_window(rf_context *cx, const rf_call *call) {
    enum { MOST_NEIGHBOURS = 1 << 30 };
    rf_leaves x = rf_to_coded_leaves(cx, call->arg[0]);
    if (!x.ndim) RF_REFUSE(cx, "window() needs an array, not one value");
    int64_t before = rf_compute_now(cx, rf_to_length(cx, call->arg[1], "before")).i64;
    int64_t after = rf_compute_now(cx, rf_to_length(cx, call->arg[2], "after")).i64;
    if (RF_MAX(before, after) > MOST_NEIGHBOURS)
        RF_REFUSE(cx, "a window reaches at most 2^30 rows each way");
    for (int i = 0; i < x.count; i++) {
        const rf_shape *shape = &x.at[i]->shape;
        rf_check_ndim(cx, shape->ndim + 1);
        rf_checked_shape(cx, shape->rows, 3,
                         (int64_t[]){0, before + after + 1, rf_shape_width(shape)});
        x.at[i] = rf_graph_window(cx->g, x.at[i], before, after);
    }
    x.ndim++;
    return rf_reordered(cx, &x, call->arg[0]);
}

const rf_function rf_reshaping_functions[] = {
    {"reshape", "a shape order? copy?", RF_FUNCTION, call_reshape, 0},
    {"reshape", "a shape* order? copy?", RF_ON_ARRAY, call_reshape, 0},
    {"ravel", "a order?", RF_FUNCTION_OR_METHOD, call_flatten, false},
    {"flatten", "a order?", RF_ON_ARRAY, call_flatten, true},
    {"flip", "m axis?", RF_FUNCTION, call_flip, ANY_AXES},
    {"flipud", "m", RF_FUNCTION, call_flip, 0},
    {"fliplr", "m", RF_FUNCTION, call_flip, 1},
    {"roll", "a shift axis?", RF_FUNCTION, call_roll, 0},
    {"tile", "A reps", RF_FUNCTION, call_tile, 0},
    {"window", "x before after", RF_BARE, call_window, 0},
    {0},
};
