/* The functions that cut an array into parts along an axis, or take parts out or put them in. */
#include "lang/lower/gather.h"
#include "lang/numpy/manipulation/concatenate.h"
#include "lang/object/assignment.h"
#include "lang/object/composite.h"
#include "lang/object/convert.h"
#include "lang/object/index.h"
#include "lang/object/items.h"
#include "lang/object/leaves.h"
#include "lang/object/list.h"
#include "lang/object/str.h"
#include "lang/object/update.h"

#include <inttypes.h>

/* start:stop, either of which may be NULL. */
static rf_object *range(rf_context *cx, rf_object *start, rf_object *stop) {
    rf_object *none = rf_object_new(cx, RF_OBJECT_NONE);
    rf_object *bounds[] = {start ? start : none, stop ? stop : none, none};
    return rf_new_sequence(cx, RF_OBJECT_SLICE, bounds, 3);
}

/* x[:, :, entry] */
static rf_object *along(rf_context *cx, rf_object *x, int axis, rf_object *entry) {
    rf_object *entries[RF_MAX_DIMS];
    for (int before = 0; before < axis; before++) entries[before] = range(cx, NULL, NULL);
    entries[axis] = entry;
    return rf_index_array(cx, x, rf_new_sequence(cx, RF_OBJECT_TUPLE, entries, axis + 1));
}

static rf_object *as_array(rf_context *cx, rf_object *x) {
    return rf_is_array(x) ? x : rf_new_ndarray(cx, rf_to_node(cx, x));
}

static rf_node *length_along(rf_context *cx, rf_object *x, int axis) {
    rf_shape shape = rf_array_shape(cx, x);
    return axis ? rf_int(cx, shape.dim[axis]) : shape.rows->length;
}

/* Splitting. */

enum { EQUAL_PARTS, ANY_PARTS, ROWS, COLUMNS };

/* Where all the parts but the last end. The longer ones come first. */
static rf_object *even_cuts(rf_context *cx, const rf_call *call, rf_node *length) {
    int64_t count = rf_to_computed_integer(cx, call->arg[1], "the number of parts");
    if (count < 1) RF_REFUSE(cx, "%s() needs at least one part", call->name);
    rf_node *left_over = rf_with(cx, RF_OP_MOD, length, count);
    if (call->variant != ANY_PARTS)
        rf_require(cx, rf_with(cx, RF_OP_EQ, left_over, 0),
                   "a length of {0} does not split into {1} equal parts; call array_split()",
                   length, rf_int(cx, count));
    rf_object *cuts = rf_new_list(cx);
    for (int64_t part = 1; part < count; part++) {
        rf_node *even = rf_with(cx, RF_OP_MUL, rf_with(cx, RF_OP_FLOOR_DIV, length, count), part);
        rf_node *end = rf_binary(cx, RF_OP_ADD, even, rf_with(cx, RF_OP_MINIMUM, left_over, part));
        rf_append(cx, cuts, rf_new_number(cx, end));
    }
    return cuts;
}

static rf_object *call_split(rf_context *cx, const rf_call *call) {
    rf_object *x = as_array(cx, call->arg[0]);
    int ndim = rf_array_shape(cx, x).ndim, least = call->variant == ROWS ? 2 : 1;
    if (ndim < least) RF_REFUSE(cx, "%s() cannot split %s", call->name, rf_describe(cx, x));
    int axis =
        call->arg[2] ? rf_to_axis(cx, call->arg[2], ndim) : call->variant == COLUMNS && ndim > 1;
    const rf_object *cuts = rf_is_integer(cx, call->arg[1])
                                ? even_cuts(cx, call, length_along(cx, x, axis))
                                : rf_items_of(cx, call->arg[1]);
    rf_object *parts = rf_new_list(cx);
    for (int i = 0; i <= cuts->count; i++) {
        rf_object *stop = i < cuts->count ? cuts->items[i] : NULL;
        rf_append(cx, parts, along(cx, x, axis, range(cx, i ? cuts->items[i - 1] : NULL, stop)));
    }
    return parts;
}

/* The variant is the number of axes. */
static rf_object *call_at_least(rf_context *cx, const rf_call *call) {
    if (call->positional_count < call->argument_count)
        RF_REFUSE_AS(cx, TYPE, "%s() takes no keywords", call->name);
    rf_object *all = rf_new_sequence(cx, RF_OBJECT_TUPLE, NULL, 0);
    for (int i = 0; i < call->argument_count; i++) {
        rf_object *x = as_array(cx, call->arguments[i].value);
        x = rf_index_array(cx, x, rf_object_new(cx, RF_OBJECT_ELLIPSIS));
        while (rf_array_shape(cx, x).ndim < call->variant)
            x = rf_index_array(cx, x, rf_object_new(cx, RF_OBJECT_NONE));
        rf_append(cx, all, x);
    }
    return all->count == 1 ? all->items[0] : all;
}

/* Deleting and inserting. */

/* Without an axis, *x is flattened. */
static int read_axis(rf_context *cx, rf_object **x, rf_object *axis) {
    if (axis) return rf_to_axis(cx, axis, rf_array_shape(cx, *x).ndim);
    rf_leaves leaves = rf_to_leaves(cx, *x);
    rf_leaves_flatten(cx, &leaves);
    *x = rf_from_leaves(cx, &leaves);
    return 0;
}

/* As a list in the job, so that the columns which it keeps are just views. */
static rf_node *all_but_listed(rf_context *cx, rf_node *axis, const rf_node *listed) {
    rf_array keep = {RF_BOOL, 1, .dim = {axis->shape.dim[0]}};
    bool *flags = memset(RF_NEW(cx->arena, bool, keep.dim[0]), true, (size_t)keep.dim[0]);
    for (int64_t i = 0; i < listed->shape.dim[0] * rf_shape_width(&listed->shape); i++) {
        rf_node *index = rf_graph_const(cx->g, rf_scalar_at(listed->dtype, listed->data, i));
        flags[rf_checked_index(cx, axis, 0, index)->value.i64] = false;
    }
    keep.data = flags;
    return rf_graph_literal(cx->g, &keep);
}

static rf_object *call_delete(rf_context *cx, const rf_call *call) {
    rf_object *x = as_array(cx, call->arg[0]), *which = call->arg[1];
    int axis = read_axis(cx, &x, call->arg[2]);
    rf_shape shape = rf_vector_shape(cx, length_along(cx, x, axis));
    rf_node *keep = rf_graph_full(cx->g, &shape, rf_bool(cx, true));
    if (rf_is_integer(cx, which)) {
        rf_node *at = rf_checked_index(cx, keep, 0, rf_to_node(cx, which));
        rf_object *next = rf_new_number(cx, rf_with(cx, RF_OP_ADD, at, 1));
        rf_object *parts[] = {along(cx, x, axis, range(cx, NULL, rf_new_number(cx, at))),
                              along(cx, x, axis, range(cx, next, NULL))};
        return rf_concatenate(cx, call->name, parts, 2, axis);
    }
    if (which->kind == RF_OBJECT_TUPLE)
        which = rf_new_sequence(cx, RF_OBJECT_LIST, which->items, which->count);
    const rf_node *listed = which->kind == RF_OBJECT_SLICE ? NULL : rf_to_node(cx, which);
    if (axis && listed && listed->kind == RF_NODE_LITERAL && rf_dtype_is_integer(listed->dtype))
        keep = all_but_listed(cx, keep, listed);
    else
        keep = rf_assigned(cx, rf_new_array(cx, keep), which, rf_new_bool(cx, false))->node;
    return along(cx, x, axis, rf_new_array(cx, keep));
}

static rf_object *call_insert(rf_context *cx, const rf_call *call) {
    enum { ARRAY, PLACE, VALUES, AXIS };
    rf_object *x = rf_new_ndarray(cx, rf_to_node(cx, call->arg[ARRAY]));
    int axis = read_axis(cx, &x, call->arg[AXIS]), ndim = x->node->shape.ndim;
    rf_node *values = rf_assigned_numbers(cx, call->arg[VALUES], x->node->dtype);
    if (!rf_is_integer(cx, call->arg[PLACE]) || values->shape.ndim >= RF_MAX(ndim, 2))
        RF_REFUSE_AS(cx, UNSUPPORTED,
                     "insert() takes one place, and values with fewer axes than the array; join "
                     "other parts with concatenate()");
    rf_node *at = rf_to_integer(cx, call->arg[PLACE], "the place"),
            *length = length_along(cx, x, axis);
    rf_require(cx, rf_binary(cx, RF_OP_LE, rf_unary(cx, RF_OP_ABS, at), length),
               "index {0} is out of range for an axis of length {1}", at, length);
    if (ndim > 1 || !values->shape.ndim) {
        int64_t dim[RF_MAX_DIMS] = {0};
        for (int k = 1; k < ndim - 1; k++) dim[k] = x->node->shape.dim[k + (k >= axis)];
        rf_node *rows = ndim > 1 ? length_along(cx, x, !axis) : rf_int(cx, 1);
        rf_shape others = rf_shape_of(rf_graph_rows(cx->g, rows), ndim - 1, dim);
        values = rf_insert_axis(cx, rf_filling(cx, &others, values), axis);
    }
    rf_object *parts[] = {along(cx, x, axis, range(cx, NULL, call->arg[PLACE])),
                          rf_new_array(cx, values),
                          along(cx, x, axis, range(cx, call->arg[PLACE], NULL))};
    return rf_concatenate(cx, call->name, parts, 3, axis);
}

/* Padding. */

typedef enum { CONSTANT, EDGE, WRAP, REFLECT, SYMMETRIC, PAD_MODES } pad_mode;

static pad_mode read_mode(rf_context *cx, rf_object *mode) {
    static const char *const names[] = {"constant", "edge", "wrap", "reflect", "symmetric"};
    const char *name = mode ? rf_to_text(cx, mode, "mode") : names[CONSTANT];
    for (pad_mode known = 0; known < PAD_MODES; known++)
        if (!strcmp(name, names[known])) return known;
    RF_REFUSE_AS(cx, UNSUPPORTED,
                 "pad() has the modes constant, edge, wrap, reflect and symmetric");
}

/* The index that stands for `place`, which is beyond the ends of an axis of that length. */
static int64_t stand_in(pad_mode mode, int64_t place, int64_t length) {
    if (mode == EDGE || length == 1) return place < 0 ? 0 : length - 1;
    int64_t period = mode == WRAP ? length : 2 * length - 2 * (mode == REFLECT);
    place = (place % period + period) % period;
    return place < length ? place : period - place - (mode == SYMMETRIC);
}

static rf_object *copied_margin(rf_context *cx, rf_object *x, int axis, pad_mode mode,
                                bool is_after, int64_t width) {
    int64_t length = rf_computed_dim(cx, x->node, axis);
    if (!length && width) RF_REFUSE(cx, "pad() can extend an empty axis only with constants");
    rf_spend(cx, RF_MIN(width, INT32_MAX) * (int64_t)sizeof(int64_t));
    int64_t *places = RF_NEW(cx->arena, int64_t, width);
    for (int64_t i = 0; i < width; i++)
        places[i] = stand_in(mode, i + (is_after ? length : -width), length);
    rf_node *index = rf_graph_literal(cx->g, &(rf_array){RF_I64, 1, {width}, .data = places});
    return along(cx, x, axis, rf_new_array(cx, index));
}

static rf_object *constant_margin(rf_context *cx, const rf_node *x, int axis, rf_node *value,
                                  int64_t width) {
    rf_shape shape = x->shape;
    shape.dim[axis] = width;
    shape = rf_checked_shape(cx, axis ? shape.rows : rf_graph_rows(cx->g, rf_int(cx, width)),
                             shape.ndim, shape.dim);
    return rf_new_array(cx, rf_graph_full(cx->g, &shape, value));
}

/* From one value, one for each side, or those for each axis. */
static rf_node *for_side(rf_context *cx, rf_node *table, int ndim, int axis, int side) {
    if (!table->shape.ndim) return table;
    bool has_axes = table->shape.ndim == 2;
    int64_t axes = has_axes ? rf_computed_dim(cx, table, 0) : 1,
            sides = rf_computed_dim(cx, table, has_axes);
    if (table->shape.ndim > 2 || (axes != 1 && axes != ndim) || sides < 1 || sides > 2)
        RF_REFUSE(cx, "pad() takes one number, a pair, or a pair for each axis, not the shape %s",
                  rf_shape_text(cx, &table->shape));
    return rf_graph_lookup(cx->g, table, rf_int(cx, axis % axes * sides + side % sides));
}

static rf_object *call_pad(rf_context *cx, const rf_call *call) {
    enum { ARRAY, WIDTHS, MODE, VALUES };
    rf_object *x = rf_new_ndarray(cx, rf_to_node(cx, call->arg[ARRAY]));
    pad_mode mode = read_mode(cx, call->arg[MODE]);
    rf_node *widths = rf_cast(cx, rf_to_indices(cx, call->arg[WIDTHS], "the widths"), RF_I64);
    rf_node *values = rf_assigned_numbers(
        cx, call->arg[VALUES] ? call->arg[VALUES] : rf_new_int(cx, 0), x->node->dtype);
    for (int axis = 0, ndim = x->node->shape.ndim; axis < ndim; axis++) {
        rf_object *parts[3] = {NULL, x};
        int64_t added = 0;
        for (int side = 0; side < 2; side++) {
            int64_t width = rf_compute_now(cx, for_side(cx, widths, ndim, axis, side)).i64;
            if (width < 0) RF_REFUSE(cx, "a width cannot be negative, but is %" PRId64, width);
            parts[side ? 2 : 0] =
                mode == CONSTANT || !width
                    ? constant_margin(cx, x->node, axis, for_side(cx, values, ndim, axis, side),
                                      width)
                    : copied_margin(cx, x, axis, mode, side, width);
            added |= width;
        }
        if (added) x = rf_concatenate(cx, call->name, parts, 3, axis);
    }
    return x;
}

const rf_function rf_part_functions[] = {
    {"split", "ary indices_or_sections axis?", RF_FUNCTION, call_split, EQUAL_PARTS},
    {"array_split", "ary indices_or_sections axis?", RF_FUNCTION, call_split, ANY_PARTS},
    {"vsplit", "ary indices_or_sections", RF_FUNCTION, call_split, ROWS},
    {"hsplit", "ary indices_or_sections", RF_FUNCTION, call_split, COLUMNS},
    {"atleast_1d", NULL, RF_FUNCTION, call_at_least, 1},
    {"atleast_2d", NULL, RF_FUNCTION, call_at_least, 2},
    {"delete", "arr obj axis?", RF_FUNCTION, call_delete, 0},
    {"insert", "arr obj values axis?", RF_FUNCTION, call_insert, 0},
    {"pad", "array pad_width mode? constant_values?", RF_FUNCTION, call_pad, 0},
    {0},
};
