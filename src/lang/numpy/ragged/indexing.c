/* Square brackets on a ragged array. The entries for its later axes are applied first, then that
 * for its rows, and last that for the values in each row. */
#include "lang/lower/gather.h"
#include "lang/lower/range_analysis.h"
#include "lang/numpy/ragged/private.h"
#include "lang/object/convert.h"
#include "lang/object/dataset.h"
#include "lang/object/items.h"
#include "lang/object/leaves.h"
#include "lang/object/slice.h"
#include "lang/object/strings.h"

/* Past any length, yet safe to add to one. */
#define FARTHEST ((int64_t)1 << 61)
enum { START, STOP, STEP };

static rf_object *new_slice(rf_context *cx, rf_object *start, rf_object *stop, rf_object *step) {
    rf_object *none = rf_object_new(cx, RF_OBJECT_NONE);
    rf_object *parts[] = {start ? start : none, stop ? stop : none, step ? step : none};
    return rf_new_sequence(cx, RF_OBJECT_SLICE, parts, 3);
}

static bool is_left_out(const rf_object *slice, int which) {
    return slice->items[which]->kind == RF_OBJECT_NONE;
}

static bool takes_all(const rf_object *entry) {
    return entry->kind == RF_OBJECT_SLICE && is_left_out(entry, START) &&
           is_left_out(entry, STOP) && is_left_out(entry, STEP);
}

/* Integers on their own, or one for each row, limited so that sums of them cannot overflow. */
static rf_node *limited(rf_context *cx, rf_object *x, const char *what) {
    if (rf_is_const_int(x))
        return rf_int(cx, (int64_t)RF_MAX(RF_MIN(x->number.integer, FARTHEST), -FARTHEST));
    rf_node *node = rf_cast_saturating(cx, rf_to_indices(cx, x, what), RF_I64);
    return rf_with(cx, RF_OP_MAXIMUM, rf_with(cx, RF_OP_MINIMUM, node, FARTHEST), -FARTHEST);
}

static int64_t step_of(rf_context *cx, const rf_object *slice) {
    if (is_left_out(slice, STEP)) return 1;
    rf_object *given = rf_to_scalar(cx, slice->items[STEP], "a slice's step");
    int64_t step = rf_compute_now(cx, limited(cx, given, "a slice's step")).i64;
    if (!step) RF_REFUSE(cx, "a slice's step cannot be zero");
    return step;
}

/* Rows. */

static rf_ragged rows_where(rf_context *cx, rf_ragged leaf, const void *mask) {
    return rf_ragged_filter(cx, leaf, (rf_node *)mask);
}

static rf_ragged rows_at(rf_context *cx, rf_ragged leaf, const void *index) {
    return rf_ragged_take(cx, leaf, (rf_node *)index);
}

static rf_ragged rows_in(rf_context *cx, rf_ragged leaf, const void *slice) {
    if (step_of(cx, slice) < 0)
        return rf_ragged_take(cx, leaf, rf_slice_rows(cx, rf_row_numbers(cx, leaf.ends), slice));
    rf_node *firsts = rf_slice_rows(cx, leaf.starts, slice);
    rf_node *lengths = rf_slice_rows(cx, leaf.lengths, slice);
    if (lengths == leaf.lengths) return leaf;
    return rf_ragged_from_stride(cx, leaf.values, firsts, lengths, step_of(cx, slice));
}

static rf_object *one_row(rf_context *cx, const rf_ragged_array *x, rf_object *row) {
    rf_object *start = rf_get_item(cx, rf_new_array(cx, x->rows.starts), row);
    rf_object *end = rf_get_item(cx, rf_new_array(cx, x->rows.ends), row);
    return RF_NUMPY(cx, "np.copy", rf_get_item(cx, x->values, new_slice(cx, start, end, NULL)));
}

static bool is_mask(rf_context *cx, rf_object *entry) {
    return entry->kind != RF_OBJECT_SLICE && rf_to_node(cx, entry)->dtype == RF_BOOL;
}

static rf_object *take_rows(rf_context *cx, rf_object *object, rf_object *entry) {
    const rf_ragged_array *x = rf_as_ragged(cx, object);
    if (takes_all(entry)) return object;
    rf_nullable nulls;
    rf_object *filled = rf_without_null_rows(cx, object, &nulls);
    if (nulls.valid && (entry->kind == RF_OBJECT_SLICE || rf_to_node(cx, entry)->shape.ndim)) {
        nulls.valid = rf_to_node(cx, rf_get_item(cx, rf_new_array(cx, nulls.valid), entry));
        return rf_with_null_rows(cx, take_rows(cx, filled, entry), nulls);
    }
    if (entry->kind == RF_OBJECT_SLICE) return rf_take_from_leaves(cx, x, rows_in, entry);
    rf_node *index = is_mask(cx, entry) ? rf_to_node(cx, entry) : rf_to_indices(cx, entry, "rows");
    if (!index->shape.ndim && index->dtype != RF_BOOL) return one_row(cx, x, entry);
    if (index->shape.ndim != 1)
        RF_REFUSE_AS(cx, INDEX,
                     "the rows of a ragged array are picked by an index with one axis, not by %s; "
                     "for places within them, write take_along_axis(r, places, axis=1)",
                     rf_describe(cx, entry));
    if (index->dtype == RF_BOOL)
        return rf_take_from_leaves(cx, x, rows_where, rf_align(cx, index, rf_ragged_array_rows(x)));
    return rf_take_from_leaves(cx, x, rows_at, rf_checked_index(cx, x->rows.ends, 0, index));
}

/* Slices of each row. */

static rf_node *bound(rf_context *cx, const rf_object *slice, int which, rf_node *lengths,
                      bool backwards) {
    rf_node *lowest = rf_int(cx, -backwards), *highest = rf_with(cx, RF_OP_SUB, lengths, backwards);
    if (is_left_out(slice, which)) return (which == START) == backwards ? highest : lowest;
    rf_node *given = limited(cx, slice->items[which], "each part of a slice");
    if (rf_is_const(given) && given->value.i64 >= 0)
        return rf_binary(cx, RF_OP_MINIMUM, highest, given);
    given = rf_broadcast_to(cx, given, &lengths->shape);
    rf_node *from_end =
        rf_binary(cx, RF_OP_MAXIMUM, rf_binary(cx, RF_OP_ADD, given, lengths), lowest);
    return rf_choose(cx, rf_with(cx, RF_OP_LT, given, 0), from_end,
                     rf_binary(cx, RF_OP_MINIMUM, given, highest));
}

static rf_ragged values_in(rf_context *cx, rf_ragged leaf, const void *slice) {
    int64_t step = step_of(cx, slice), stride = step < 0 ? -step : step;
    rf_node *first = bound(cx, slice, START, leaf.lengths, step < 0);
    rf_node *stop = bound(cx, slice, STOP, leaf.lengths, step < 0);
    rf_node *span = rf_binary(cx, RF_OP_SUB, step < 0 ? first : stop, step < 0 ? stop : first);
    rf_node *lengths = rf_with(cx, RF_OP_MAXIMUM, span, 0);
    if (stride > 1)
        lengths = rf_with(cx, RF_OP_FLOOR_DIV, rf_with(cx, RF_OP_ADD, lengths, stride - 1), stride);
    return rf_ragged_slice_within(cx, leaf, first, lengths, step);
}

rf_object *rf_ragged_cut(rf_context *cx, rf_object *x, rf_object *start, rf_object *stop,
                         rf_object *step) {
    return rf_take_from_leaves(cx, rf_as_ragged(cx, x), values_in,
                               new_slice(cx, start, stop, step));
}

/* Places within rows. */

/* The index of the values at those places. A check fails only after its batch, so even a wrong
 * place gives an index that is at most just past its row. */
static rf_node *index_of_places(rf_context *cx, rf_node *starts, rf_node *lengths, rf_node *given) {
    rf_node *all[] = {starts, lengths, rf_cast_saturating(cx, given, RF_I64)};
    rf_broadcast(cx, all, 3);
    rf_node *places = all[2], *limit = rf_cast(cx, all[1], RF_U64);
    if (rf_value_range_of(cx, places).least < 0)
        places = rf_choose(cx, rf_with(cx, RF_OP_LT, places, 0),
                           rf_binary(cx, RF_OP_ADD, places, all[1]), places);
    places = rf_cast(cx, places, RF_U64);
    rf_node *within = rf_cast(cx, rf_binary(cx, RF_OP_MINIMUM, places, limit), RF_I64);
    return rf_graph_check(cx->g, rf_binary(cx, RF_OP_ADD, all[0], within),
                          rf_binary(cx, RF_OP_LT, places, limit),
                          "index {0} is out of range for axis 1 of a ragged array, whose row is "
                          "too short,",
                          all[2], NULL);
}

static rf_object *values_at(rf_context *cx, const rf_ragged_array *x, rf_node *index,
                            bool ascends) {
    if (!index->shape.ndim) return rf_get_item(cx, x->values, rf_new_array(cx, index));
    rf_leaves leaves = rf_to_coded_leaves(cx, x->values);
    for (int i = 0; i < leaves.count; i++)
        leaves.at[i] =
            rf_ragged_values_at(cx, rf_ragged_with(x->rows, leaves.at[i]), index, ascends);
    leaves.ndim += index->shape.ndim - 1;
    return rf_reordered(cx, &leaves, x->values);
}

/* As in NumPy, arrays of rows and of places are broadcast together, and a slice of rows gets all
 * the places. */
static rf_object *take_places(rf_context *cx, const rf_ragged_array *x, rf_object *rows,
                              rf_object *entry) {
    rf_node *places = rf_to_indices(cx, entry, "the places on axis 1 of a ragged array");
    rf_node *starts = rf_to_node(cx, rf_get_item(cx, rf_new_array(cx, x->rows.starts), rows));
    rf_node *lengths = rf_to_node(cx, rf_get_item(cx, rf_new_array(cx, x->rows.lengths), rows));
    bool is_slice = rows->kind == RF_OBJECT_SLICE;
    bool rows_ascend =
        is_slice ? step_of(cx, rows) > 0 : is_mask(cx, rows) || starts == x->rows.starts;
    for (int axis = 0; is_slice && axis < places->shape.ndim; axis++) {
        starts = rf_insert_axis(cx, starts, 1);
        lengths = rf_insert_axis(cx, lengths, 1);
    }
    rf_node *index = index_of_places(cx, starts, lengths, places);
    bool one_from_each = index->shape.ndim == 1 && starts->shape.ndim == 1 &&
                         (starts->shape.dim[0] != 1 || !places->shape.ndim);
    return values_at(cx, x, index, rows_ascend && one_from_each);
}

static rf_ragged values_where(rf_context *cx, rf_ragged leaf, const void *how) {
    const rf_ragged *mask = how;
    return rf_ragged_filter_values(cx, rf_ragged_align(cx, leaf, *mask), mask->values);
}

/* x[index], where the index is a mask of x's values, or has places for each of its rows. */
static rf_object *take_by_ragged(rf_context *cx, const rf_ragged_array *x,
                                 const rf_ragged_array *index) {
    rf_ragged given = rf_ragged_with(index->rows, rf_to_node(cx, index->values));
    if (rf_dtype_is_float(given.values->dtype) || given.values->shape.ndim != 1)
        RF_REFUSE_AS(cx, INDEX, "a ragged index must have two axes, and hold integers or bools");
    if (given.values->dtype == RF_BOOL) return rf_take_from_leaves(cx, x, values_where, &given);
    rf_ragged own = rf_ragged_on_rows(cx, x->rows, rf_ragged_array_rows(index));
    rf_node *positions = index_of_places(cx, rf_ragged_spread(cx, given, own.starts),
                                         rf_ragged_spread(cx, given, own.lengths), given.values);
    return rf_new_ragged(cx, values_at(cx, x, positions, false), given);
}

rf_object *rf_ragged_take_along_axis(rf_context *cx, rf_ragged_call *c) {
    const rf_ragged_array *x = rf_subject_of(cx, c), *index = rf_as_ragged(cx, c->call.arg[1]);
    int ndim = rf_ragged_array_ndim(cx, x);
    rf_object *axis = c->call.arg[2];
    if (ndim != 2 || (axis ? rf_to_axis(cx, axis, ndim) != 1 : c->call.given[2]))
        RF_REFUSE_AS(cx, TYPE, "take_along_axis() takes a ragged array of two axes, and axis=1");
    rf_node *places = rf_to_indices(cx, index ? index->values : c->call.arg[1], "the indices");
    if (index) return take_by_ragged(cx, x, index);
    if (places->shape.ndim != 2) RF_REFUSE(cx, "the indices must have two axes, as the array has");
    rf_node *starts = rf_insert_axis(cx, x->rows.starts, 1);
    rf_node *positions =
        index_of_places(cx, starts, rf_insert_axis(cx, x->rows.lengths, 1), places);
    return values_at(cx, x, positions, positions->shape.dim[1] == 1 && starts->shape.dim[0] != 1);
}

rf_object *rf_ragged_pick(rf_context *cx, rf_object *array, rf_object *index) {
    const rf_ragged_array *x = rf_as_ragged(cx, index);
    if (rf_to_node(cx, x->values)->dtype == RF_BOOL)
        RF_REFUSE_AS(cx, INDEX,
                     "a ragged mask selects from a ragged array; for an ordinary one, write "
                     "x[mask.values] or x[mask.any(axis=1)]");
    return rf_new_ragged(cx, rf_get_item(cx, array, x->values), x->rows);
}

/* The whole index. */

/* A tuple that has an entry for each of the first two axes, and no ellipsis. */
static rf_object *entries_of(rf_context *cx, rf_object *index, int ndim) {
    if (index->kind != RF_OBJECT_TUPLE) index = rf_new_sequence(cx, RF_OBJECT_TUPLE, &index, 1);
    rf_object *entries = rf_new_sequence(cx, RF_OBJECT_TUPLE, NULL, 0);
    int left = ndim, ellipses = 0;
    for (int i = 0; i < index->count; i++) {
        ellipses += index->items[i]->kind == RF_OBJECT_ELLIPSIS;
        left -=
            index->items[i]->kind != RF_OBJECT_ELLIPSIS && index->items[i]->kind != RF_OBJECT_NONE;
    }
    if (ellipses > 1) RF_REFUSE_AS(cx, INDEX, "an index can have only one '...'");
    if (left < 0) RF_REFUSE_AS(cx, INDEX, "too many indices for a ragged array of %d axes", ndim);
    for (int i = 0; i < index->count; i++) {
        if (index->items[i]->kind != RF_OBJECT_ELLIPSIS) rf_append(cx, entries, index->items[i]);
        for (int k = 0; index->items[i]->kind == RF_OBJECT_ELLIPSIS && k < left; k++)
            rf_append(cx, entries, new_slice(cx, NULL, NULL, NULL));
    }
    while (entries->count < 2) rf_append(cx, entries, new_slice(cx, NULL, NULL, NULL));
    if (entries->items[0]->kind == RF_OBJECT_NONE || entries->items[1]->kind == RF_OBJECT_NONE)
        RF_REFUSE_AS(cx, INDEX, "a ragged array takes new axes only after its first two");
    return entries;
}

static bool is_array_entry(rf_context *cx, rf_object *entry) {
    return rf_is_sequence(entry) || entry->kind == RF_OBJECT_RANGE || rf_has_axes(cx, entry);
}

static rf_object *take_later_axes(rf_context *cx, rf_object *object, const rf_object *entries) {
    if (entries->count == 2) return object;
    rf_object *later = rf_new_sequence(cx, RF_OBJECT_TUPLE, entries->items + 1, entries->count - 1);
    later->items[0] = new_slice(cx, NULL, NULL, NULL);
    int arrays = 0;
    for (int i = 1; i < later->count; i++) arrays += is_array_entry(cx, later->items[i]);
    if (arrays && (entries->count > 3 || entries->items[0]->kind != RF_OBJECT_SLICE ||
                   entries->items[1]->kind != RF_OBJECT_SLICE))
        RF_REFUSE_AS(cx, UNSUPPORTED,
                     "an array that indexes a later axis of a ragged array must follow two slices, "
                     "and end the index; index in several steps");
    const rf_ragged_array *x = rf_as_ragged(cx, object);
    return rf_new_ragged(cx, rf_get_item(cx, x->values, later), x->rows);
}

rf_object *rf_ragged_get_item(rf_context *cx, rf_object *object, rf_object *index) {
    object = rf_contents(cx, object);
    const rf_ragged_array *x = rf_as_ragged(cx, object);
    if (rf_as_ragged(cx, index)) return take_by_ragged(cx, x, rf_as_ragged(cx, index));
    if (rf_is_texts(index)) return rf_new_ragged(cx, rf_get_item(cx, x->values, index), x->rows);
    const rf_object *entries = entries_of(cx, index, rf_ragged_array_ndim(cx, x));
    rf_object *rows = entries->items[0], *within = entries->items[1];
    object = take_later_axes(cx, object, entries);
    if (within->kind != RF_OBJECT_SLICE)
        return take_places(cx, rf_as_ragged(cx, object), rows, within);
    object = take_rows(cx, object, rows);
    if (takes_all(within)) return object;
    x = rf_as_ragged(cx, object);
    return x ? rf_take_from_leaves(cx, x, values_in, within) : rf_get_item(cx, object, within);
}
