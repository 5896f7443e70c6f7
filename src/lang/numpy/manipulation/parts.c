/* The functions that cut an array into parts along an axis, or take parts out or put them in. */
#include "graph/move.h"
#include "lang/lower/gather.h"
#include "lang/numpy/common/along.h"
#include "lang/numpy/manipulation/concatenate.h"
#include "lang/object/assignment.h"
#include "lang/object/composite.h"
#include "lang/object/convert.h"
#include "lang/object/index.h"
#include "lang/object/items.h"
#include "lang/object/leaves.h"
#include "lang/object/list.h"
#include "lang/object/update.h"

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
    rf_object *x = rf_as_array(cx, call->arg[0]);
    int ndim = rf_array_shape(cx, x).ndim, least = call->variant == ROWS ? 2 : 1;
    if (ndim < least) RF_REFUSE(cx, "%s() cannot split %s", call->name, rf_describe(cx, x));
    int axis =
        call->arg[2] ? rf_to_axis(cx, call->arg[2], ndim) : call->variant == COLUMNS && ndim > 1;
    const rf_object *cuts = rf_is_integer(cx, call->arg[1])
                                ? even_cuts(cx, call, rf_length_along(cx, x, axis))
                                : rf_items_of(cx, call->arg[1]);
    rf_object *parts = rf_new_list(cx);
    for (int i = 0; i <= cuts->count; i++) {
        rf_object *stop = i < cuts->count ? cuts->items[i] : NULL;
        rf_append(cx, parts, rf_slice_along(cx, x, axis, i ? cuts->items[i - 1] : NULL, stop));
    }
    return parts;
}

/* The variant is the number of axes. */
static rf_object *call_at_least(rf_context *cx, const rf_call *call) {
    if (call->positional_count < call->argument_count)
        RF_REFUSE_AS(cx, TYPE, "%s() takes no keywords", call->name);
    rf_object *all = rf_new_sequence(cx, RF_OBJECT_TUPLE, NULL, 0);
    for (int i = 0; i < call->argument_count; i++) {
        rf_object *x = rf_as_array(cx, call->arguments[i].value);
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
    rf_leaves leaves = rf_to_coded_leaves(cx, *x);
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
    rf_object *x = rf_as_array(cx, call->arg[0]), *which = call->arg[1];
    int axis = read_axis(cx, &x, call->arg[2]);
    rf_shape shape = rf_vector_shape(cx, rf_length_along(cx, x, axis));
    rf_node *keep = rf_graph_full(cx->g, &shape, rf_bool(cx, true));
    if (rf_is_integer(cx, which)) {
        rf_node *at = rf_checked_index(cx, keep, 0, rf_to_node(cx, which));
        rf_object *next = rf_new_number(cx, rf_with(cx, RF_OP_ADD, at, 1));
        rf_object *parts[] = {rf_slice_along(cx, x, axis, NULL, rf_new_number(cx, at)),
                              rf_slice_along(cx, x, axis, next, NULL)};
        return rf_concatenate(cx, call->name, parts, 2, axis);
    }
    if (which->kind == RF_OBJECT_TUPLE)
        which = rf_new_sequence(cx, RF_OBJECT_LIST, which->items, which->count);
    const rf_node *listed = which->kind == RF_OBJECT_SLICE ? NULL : rf_to_node(cx, which);
    if (axis && listed && listed->kind == RF_NODE_LITERAL && rf_dtype_is_integer(listed->dtype))
        keep = all_but_listed(cx, keep, listed);
    else
        keep = rf_assigned(cx, rf_new_array(cx, keep), which, rf_new_bool(cx, false))->node;
    return rf_index_along(cx, x, axis, rf_new_array(cx, keep));
}

/* At one place, any number of slices go in side by side. With a single integer for that place, the
 * first axis of the values runs over those slices. */
static rf_object *insert_at(rf_context *cx, rf_object *x, int axis, rf_object *place,
                            rf_node *values) {
    int ndim = x->node->shape.ndim;
    bool is_integer = rf_is_integer(cx, place);
    if (!is_integer) place = rf_get_item(cx, place, rf_new_int(cx, 0));
    rf_node *at = rf_to_integer(cx, place, "the place"), *length = rf_length_along(cx, x, axis);
    rf_require(cx, rf_binary(cx, RF_OP_LE, rf_unary(cx, RF_OP_ABS, at), length),
               "index {0} is out of range for an axis of length {1}", at, length);
    if (values->shape.ndim >= RF_MAX(ndim, 2) || (!is_integer && ndim > 1)) {
        rf_object *given =
            rf_with_new_axes(cx, rf_new_array(cx, values), RF_MAX(ndim - values->shape.ndim, 0), 0);
        if (is_integer)
            given = RF_NUMPY(cx, "moveaxis", given, rf_new_int(cx, 0), rf_new_int(cx, axis));
        values = RF_NUMPY(cx, "broadcast_to", given,
                          rf_shape_with(cx, x, axis, rf_length_along(cx, given, axis)))
                     ->node;
    } else if (ndim > 1 || !values->shape.ndim) {
        int64_t dim[RF_MAX_DIMS] = {0};
        for (int k = 1; k < ndim - 1; k++) dim[k] = x->node->shape.dim[k + (k >= axis)];
        rf_node *rows = ndim > 1 ? rf_length_along(cx, x, !axis) : rf_int(cx, 1);
        rf_shape others = rf_shape_of(rf_graph_rows(cx->g, rows), ndim - 1, dim);
        values = rf_insert_axis(cx, rf_filling(cx, &others, values), axis);
    }
    rf_object *parts[] = {rf_slice_along(cx, x, axis, NULL, place), rf_new_array(cx, values),
                          rf_slice_along(cx, x, axis, place, NULL)};
    return rf_concatenate(cx, "insert", parts, 3, axis);
}

/* One slice for each place. The new ones are sorted by their places, and merged with the old. */
static rf_object *insert_each(rf_context *cx, rf_object *x, int axis, rf_node *places,
                              rf_node *values) {
    rf_node *length = rf_length_along(cx, x, axis), *count = places->shape.rows->length;
    if (!rf_compute_now(cx, count).i64) return rf_new_array(cx, x->node);
    places = rf_graph_check(cx->g, places,
                            rf_binary(cx, RF_OP_LE, rf_unary(cx, RF_OP_ABS, places), length),
                            "index {0} is out of range for an axis of length {1}", places, length);
    places =
        rf_choose(cx, rf_at_least(cx, places, 0), places, rf_binary(cx, RF_OP_ADD, places, length));
    rf_node *order = rf_graph_argsort(cx->g, rf_cast(cx, places, RF_U64));
    rf_node *targets =
        rf_binary(cx, RF_OP_ADD, rf_take_rows(cx, places, order), rf_row_numbers(cx, order));
    rf_shape shape = rf_to_shape(cx, rf_shape_with(cx, x, axis, count), "a size");
    rf_object *added = rf_index_along(cx, rf_new_array(cx, rf_filling(cx, &shape, values)), axis,
                                      rf_new_array(cx, order));
    if (!rf_compute_now(cx, length).i64) return added;
    rf_node *is_new =
        rf_mask_at(cx, targets, rf_graph_rows(cx->g, rf_binary(cx, RF_OP_ADD, length, count)));
    rf_node *old = rf_last_true(cx, rf_unary(cx, RF_OP_NOT, is_new));
    added = rf_index_along(cx, added, axis, rf_new_array(cx, rf_last_true(cx, is_new)));
    x = rf_index_along(cx, x, axis, rf_new_array(cx, old));
    return RF_NUMPY(cx, "where",
                    rf_with_new_axes(cx, rf_new_array(cx, is_new), 0, shape.ndim - 1 - axis), added,
                    x);
}

static rf_object *call_insert(rf_context *cx, const rf_call *call) {
    enum { ARRAY, PLACE, VALUES, AXIS };
    rf_object *x = rf_new_ndarray(cx, rf_to_node(cx, call->arg[ARRAY])), *place = call->arg[PLACE];
    int axis = read_axis(cx, &x, call->arg[AXIS]);
    rf_node *values = rf_assigned_numbers(cx, call->arg[VALUES], x->node->dtype);
    if (rf_is_integer(cx, place)) return insert_at(cx, x, axis, place, values);
    if (place->kind == RF_OBJECT_SLICE)
        place = rf_get_item(
            cx, RF_NUMPY(cx, "arange", rf_new_length(cx, rf_length_along(cx, x, axis))), place);
    if (rf_ndim_of(cx, place) != 1) RF_REFUSE(cx, "insert() takes one place, or a list of them");
    if (rf_to_node(cx, place)->dtype == RF_BOOL) place = RF_NUMPY(cx, "flatnonzero", place);
    rf_node *places = rf_cast(cx, rf_to_indices(cx, place, "the places"), RF_I64);
    if (rf_computed_dim(cx, places, 0) == 1) return insert_at(cx, x, axis, place, values);
    return insert_each(cx, x, axis, places, values);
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
    {0},
};
