/* Reductions, scans and sorts of ragged arrays. Along axis 1 they are those of the values, with
 * each value's row as its group or as the first part of its key. */
#include "graph/move.h"
#include "lang/lower/gather.h"
#include "lang/numpy/common/axes.h"
#include "lang/numpy/operators/operators.h"
#include "lang/numpy/ragged/private.h"
#include "lang/numpy/sorting/sort_keys.h"
#include "lang/object/composite.h"
#include "lang/object/convert.h"
#include "lang/object/items.h"
#include "lang/object/list.h"

enum { ROWS = 1, VALUES = 2 }; /* axes 0 and 1, as rf_axes */

static _Noreturn void refuse_rows(rf_context *cx, const rf_ragged_call *c) {
    RF_REFUSE_AS(cx, TYPE,
                 "%s() cannot go along axis 0 of a ragged array, whose rows differ in length; use "
                 "axis=1, or .pad(n, fill) first",
                 c->call.name);
}

/* Takes an argument out of the call. */
static rf_object *withdraw(rf_ragged_call *c, const char *name) {
    rf_object **slot = rf_argument_named(c, name), *value = slot ? *slot : NULL;
    if (slot) *slot = NULL;
    return value;
}

static void refuse_argument(rf_context *cx, rf_ragged_call *c, const char *name) {
    if (withdraw(c, name))
        RF_REFUSE_AS(cx, TYPE, "%s() takes no %s= with a ragged array", c->call.name, name);
}

/* The same axes of the values, whose axis 0 stands for both of the first two. */
static rf_object *axes_of_values(rf_context *cx, rf_axes axes) {
    rf_object *list = rf_new_sequence(cx, RF_OBJECT_TUPLE, NULL, 0);
    for (int axis = 1; axis < RF_MAX_DIMS; axis++)
        if (axes & rf_axis(axis)) rf_append(cx, list, rf_new_int(cx, axis - 1));
    return list->count == 1 ? list->items[0] : list;
}

static rf_object *with_axes_kept(rf_context *cx, rf_object *result, rf_axes axes, int leading) {
    if (result->kind == RF_OBJECT_TUPLE)
        return rf_new_pair(cx, with_axes_kept(cx, result->items[0], axes, leading),
                           with_axes_kept(cx, result->items[1], axes, leading));
    rf_node *x = rf_to_node(cx, result);
    for (int axis = 0; axis < RF_MAX_DIMS; axis++)
        if (axes & rf_axis(axis)) x = rf_insert_axis(cx, x, leading + axis);
    return rf_new_array(cx, x);
}

static rf_axes axes_to_reduce(rf_context *cx, rf_ragged_call *c, const rf_ragged_array *x) {
    rf_axes axes = rf_to_axes(cx, *rf_argument_named(c, "axis"), rf_ragged_array_ndim(cx, x)).set;
    if ((axes & (ROWS | VALUES)) == ROWS) refuse_rows(cx, c);
    return axes;
}

rf_object *rf_ragged_reduction(rf_context *cx, rf_ragged_call *c) {
    const rf_ragged_array *x = rf_subject_of(cx, c);
    rf_axes axes = axes_to_reduce(cx, c, x);
    refuse_argument(cx, c, "by");
    refuse_argument(cx, c, "groups");
    c->call.arg[0] = x->values;
    *rf_argument_named(c, "axis") = axes_of_values(cx, axes);
    for (const char *const *name = (const char *const[]){"where", "weights", NULL}; *name; name++) {
        rf_object **operand = rf_argument_named(c, *name);
        if (operand) *operand = rf_flat_operand(cx, x, *operand);
    }
    rf_object **q = rf_argument_named(c, "q");
    int leading = q ? rf_to_node(cx, *q)->shape.ndim : 0;
    if (!(axes & VALUES) && leading)
        RF_REFUSE_AS(cx, UNSUPPORTED, "%s() along a later axis of a ragged array takes one q",
                     c->call.name);
    if (!(axes & VALUES)) return rf_new_ragged(cx, rf_lower_flat(cx, c), x->rows);
    bool keeps = rf_to_flag(cx, withdraw(c, "keepdims"), false);
    if (!(axes & ROWS)) {
        *rf_argument_named(c, "by") = rf_new_array(cx, rf_ragged_row_numbers(cx, x->rows));
        *rf_argument_named(c, "groups") = rf_new_length(cx, rf_ragged_array_rows(x)->length);
    }
    rf_object *result = rf_lower_flat(cx, c);
    return keeps ? with_axes_kept(cx, result, axes, leading) : result;
}

/* By groups, a place counts from the first of all the values. */
rf_object *rf_ragged_place_of_extreme(rf_context *cx, rf_ragged_call *c) {
    const rf_ragged_array *x = rf_subject_of(cx, c);
    rf_axes axes = axes_to_reduce(cx, c, x);
    if ((axes & (ROWS | VALUES)) != VALUES) return rf_ragged_reduction(cx, c);
    if (axes != VALUES) RF_REFUSE_AS(cx, TYPE, "%s() takes one axis", c->call.name);
    rf_object **initial = rf_argument_named(c, "initial"), *given = *initial;
    if (given) *initial = rf_new_int(cx, -1);
    rf_node *found = rf_to_node(cx, rf_ragged_reduction(cx, c));
    rf_node *places =
        rf_binary(cx, RF_OP_SUB, found, rf_extend_to(cx, x->rows.starts, &found->shape));
    if (!given) return rf_new_array(cx, places);
    rf_node *otherwise = rf_broadcast_to(cx, rf_to_node_as(cx, given, RF_I64), &found->shape);
    return rf_new_array(cx, rf_choose(cx, rf_at_least(cx, found, 0), places, otherwise));
}

/* The one axis that the call names, which is made an axis of the values; or -1 for None. */
static int take_axis(rf_context *cx, rf_ragged_call *c, const rf_ragged_array *x, bool is_last) {
    rf_object **given = rf_argument_named(c, "axis");
    if (!*given && (!is_last || c->call.given[given - c->call.arg])) return -1;
    int ndim = rf_ragged_array_ndim(cx, x), axis = *given ? rf_to_axis(cx, *given, ndim) : ndim - 1;
    if (!axis) refuse_rows(cx, c);
    *given = rf_new_int(cx, axis - 1);
    return axis;
}

static rf_object *on_values(rf_context *cx, rf_ragged_call *c, const rf_ragged_array *x, int axis) {
    c->call.arg[0] = x->values;
    rf_object *result = rf_lower_flat(cx, c);
    return axis < 0 ? result : rf_new_ragged(cx, result, x->rows);
}

rf_object *rf_ragged_scan(rf_context *cx, rf_ragged_call *c) {
    const rf_ragged_array *x = rf_subject_of(cx, c);
    int axis = take_axis(cx, c, x, false);
    refuse_argument(cx, c, "reset");
    refuse_argument(cx, c, "by");
    if (axis == 1)
        *rf_argument_named(c, "reset") = rf_new_array(cx, rf_ragged_is_first(cx, x->rows));
    return on_values(cx, c, x, axis);
}

rf_object *rf_ragged_diff(rf_context *cx, rf_ragged_call *c) {
    const rf_ragged_array *x = rf_subject_of(cx, c);
    int axis = take_axis(cx, c, x, true);
    if (axis < 0) RF_REFUSE_AS(cx, TYPE, "diff() needs an axis, not None");
    if (axis > 1) return on_values(cx, c, x, axis);
    rf_object *r = c->call.arg[0], *given = withdraw(c, "n"), *one = rf_new_int(cx, 1);
    rf_object *before = withdraw(c, "prepend"), *after = withdraw(c, "append");
    int64_t times = given ? rf_to_computed_integer(cx, given, "n") : 1;
    if (times < 0) RF_REFUSE(cx, "the order n of diff() cannot be negative");
    if (times && before) r = RF_NUMPY(cx, "append", before, r, one);
    if (times && after) r = RF_NUMPY(cx, "append", r, after, one);
    rf_object *values = rf_as_ragged(cx, r)->values;
    bool of_bools = !rf_as_composite(cx, values) && rf_to_node(cx, values)->dtype == RF_BOOL;
    for (; times; times--) {
        rf_count_step(cx);
        r = rf_operate(cx, of_bools ? RF_UNEQUAL : RF_MINUS, rf_ragged_cut(cx, r, one, NULL, NULL),
                       rf_ragged_cut(cx, r, NULL, rf_new_int(cx, -1), NULL));
    }
    return r;
}

/* The index of the values that sorts each row. */
static rf_node *order_within_rows(rf_context *cx, rf_ragged_call *c, const rf_ragged_array *x) {
    rf_sortable values = rf_to_sortable(cx, x->values, c->call.name);
    if (values.ndim > 1)
        RF_REFUSE_AS(cx, UNSUPPORTED,
                     "%s() along axis 1 takes a ragged array of two axes; sort by one part of each "
                     "value, as in r[argsort(r[:, :, 0], axis=1)]",
                     c->call.name);
    if (rf_to_flag(cx, *rf_argument_named(c, "descending"), false))
        values = rf_in_reverse_order(cx, values);
    int64_t most_rows = rf_rows_at_most(rf_ragged_array_rows(x));
    rf_node *row = rf_ragged_row_numbers(cx, x->rows);
    if (most_rows != RF_UNKNOWN && most_rows <= UINT32_MAX) row = rf_cast(cx, row, RF_U32);
    return rf_order_along(cx, (rf_sortable[]){{row, .ndim = 1}, values}, 2, 0);
}

rf_object *rf_ragged_sort(rf_context *cx, rf_ragged_call *c) {
    const rf_ragged_array *x = rf_subject_of(cx, c);
    int axis = take_axis(cx, c, x, true);
    if (axis != 1) return on_values(cx, c, x, axis);
    rf_object *order = rf_new_array(cx, order_within_rows(cx, c, x));
    return rf_new_ragged(cx, rf_get_item(cx, x->values, order), x->rows);
}

rf_object *rf_ragged_argsort(rf_context *cx, rf_ragged_call *c) {
    const rf_ragged_array *x = rf_subject_of(cx, c);
    int axis = take_axis(cx, c, x, true);
    if (axis != 1) return on_values(cx, c, x, axis);
    rf_node *places = rf_binary(cx, RF_OP_SUB, order_within_rows(cx, c, x),
                                rf_ragged_spread(cx, x->rows, x->rows.starts));
    return rf_new_ragged(cx, rf_new_array(cx, places), x->rows);
}
