/* Which of NumPy's functions take ragged arrays, and in which way. */
#include "lang/lower/gather.h"
#include "lang/numpy/common/axes.h"
#include "lang/numpy/composite/byte_functions.h"
#include "lang/numpy/indexing/fill.h"
#include "lang/numpy/ragged/private.h"
#include "lang/numpy/ufuncs/methods.h"
#include "lang/object/composite.h"
#include "lang/object/convert.h"
#include "lang/object/items.h"
#include "lang/object/str.h"

rf_object **rf_argument_named(rf_ragged_call *c, const char *name) {
    int slot = rf_place_in(c->function->parameters, name, strlen(name));
    return slot < 0 ? NULL : &c->call.arg[slot];
}

const rf_ragged_array *rf_subject_of(rf_context *cx, const rf_ragged_call *c) {
    const rf_ragged_array *x = rf_as_ragged(cx, c->call.arg[0]);
    if (!x)
        RF_REFUSE_AS(cx, TYPE, "%s() takes ragged arguments only if its first is a ragged array",
                     c->call.name);
    return x;
}

/* For a function that flattens its arguments. */
static rf_object *of_all_values(rf_context *cx, rf_ragged_call *c) {
    const rf_ragged_array *x = rf_subject_of(cx, c);
    rf_object **axis = rf_argument_named(c, "axis"), **weights = rf_argument_named(c, "weights");
    if (axis && *axis)
        RF_REFUSE_AS(cx, TYPE,
                     "%s() takes no axis with a ragged array; to compare whole rows, "
                     "give it hash64(r)",
                     c->call.name);
    if (weights) *weights = rf_flat_operand(cx, x, *weights);
    c->call.arg[0] = RF_NUMPY(cx, "np.copy", x->values);
    return rf_lower_flat(cx, c);
}

static rf_node *numbers_or_zero(rf_context *cx, rf_node *x, rf_node *index) {
    return rf_to_node(cx, rf_take_or_fill(cx, rf_new_array(cx, x), 0, index, rf_new_int(cx, 0)));
}

static rf_ragged rows_or_empty(rf_context *cx, rf_ragged leaf, const void *index) {
    rf_node *lengths = numbers_or_zero(cx, leaf.lengths, (rf_node *)index);
    return rf_ragged_from_ranges(cx, leaf.values,
                                 numbers_or_zero(cx, leaf.starts, (rf_node *)index), lengths);
}

static rf_object *take_or_empty(rf_context *cx, const rf_ragged_array *x, rf_ragged_call *c) {
    rf_node *index = rf_to_indices(cx, *rf_argument_named(c, "indices"), "the indices of take()");
    rf_object *fill = *rf_argument_named(c, "fill_value");
    if (index->shape.ndim != 1 || (fill && (!rf_is_sequence(fill) || fill->count)))
        RF_REFUSE_AS(cx, TYPE, "take() fills a ragged array only with empty rows, at 1-D indices");
    return rf_take_from_leaves(cx, x, rows_or_empty, index);
}

/* For a function that moves whole rows, as it does to their numbers. */
static rf_object *move_rows(rf_context *cx, rf_ragged_call *c) {
    bool is_draw = c->function->spellings & RF_ON_GENERATOR;
    rf_object **array = &c->call.arg[is_draw], *object = *array,
              **axis = rf_argument_named(c, "axis");
    const rf_ragged_array *x = rf_as_ragged(cx, object);
    if (!x || (*axis ? rf_to_axis(cx, *axis, rf_ragged_array_ndim(cx, x)) : !is_draw))
        RF_REFUSE_AS(cx, TYPE, "%s() moves only the rows of a ragged array, with axis=0",
                     c->call.name);
    rf_object **mode = rf_argument_named(c, "mode");
    if (mode && *mode && !strcmp(rf_to_text(cx, *mode, "mode"), "fill"))
        return take_or_empty(cx, x, c);
    *array = rf_new_array(cx, rf_row_numbers(cx, x->rows.ends));
    *axis = rf_new_int(cx, 0);
    return rf_get_item(cx, object, rf_lower_flat(cx, c));
}

/* Ragged indices into an ordinary array give a ragged array. */
static rf_object *take(rf_context *cx, rf_ragged_call *c) {
    if (rf_is_ragged(c->call.arg[0])) return move_rows(cx, c);
    rf_object *axis = *rf_argument_named(c, "axis");
    if (axis && rf_to_axis(cx, axis, rf_array_shape(cx, c->call.arg[0]).ndim))
        RF_REFUSE_AS(cx, TYPE, "take() applies ragged indices only to axis 0");
    return rf_ragged_elementwise(cx, c);
}

static rf_object *flip(rf_context *cx, rf_ragged_call *c) {
    const rf_ragged_array *x = rf_subject_of(cx, c);
    int ndim = rf_ragged_array_ndim(cx, x);
    rf_axes axes = rf_to_axes(cx, c->call.arg[1], ndim).set;
    rf_object *none = rf_object_new(cx, RF_OBJECT_NONE), *entries[RF_MAX_DIMS];
    for (int axis = 0; axis < ndim; axis++) {
        rf_object *parts[] = {none, none, axes & rf_axis(axis) ? rf_new_int(cx, -1) : none};
        entries[axis] = rf_new_sequence(cx, RF_OBJECT_SLICE, parts, 3);
    }
    return rf_get_item(cx, c->call.arg[0], rf_new_sequence(cx, RF_OBJECT_TUPLE, entries, ndim));
}

static rf_object *are_equal(rf_context *cx, rf_ragged_call *c) {
    rf_object *lengths[2];
    for (int i = 0; i < 2; i++) {
        const rf_ragged_array *x = rf_as_ragged(cx, RF_NUMPY(cx, "ragged", c->call.arg[i]));
        lengths[i] = rf_new_array(cx, x->rows.lengths);
        c->call.arg[i] = x->values;
    }
    rf_node *same_rows = rf_to_truth(cx, RF_NUMPY(cx, "array_equal", lengths[0], lengths[1]));
    return rf_new_number(
        cx, rf_binary(cx, RF_OP_AND, same_rows, rf_to_truth(cx, rf_lower_flat(cx, c))));
}

static rf_object *hash_rows(rf_context *cx, rf_ragged_call *c) {
    const rf_ragged_array *x = rf_subject_of(cx, c);
    rf_node *seed = rf_read_hash_seed(cx, c->call.arg[1], &x->rows.ends->shape);
    rf_ragged rows = rf_ragged_with(x->rows, rf_to_node(cx, x->values));
    return rf_new_array(cx, rf_ragged_hash(cx, rows, seed));
}

typedef struct {
    rf_object *(*lower)(rf_context *cx, rf_ragged_call *c);
    unsigned slots;
    const char *names; /* each between spaces */
} way;

static const way ways[] = {
    {rf_ragged_elementwise, 0x1,
     " around array as_stored asarray astype conj conjugate copy digitize empty_like imag interp "
     "isin isneginf isposinf nan_to_num ones_like real round zeros_like "},
    {rf_ragged_elementwise, 0x2, " searchsorted "},
    {rf_ragged_elementwise, 0x3, " divmod full_like isclose pow "},
    {rf_ragged_elementwise, 0x7, " between where "},
    {rf_ragged_elementwise, 0x37, " clip "},
    {rf_ragged_select, 0, " select "},
    {rf_ragged_record, 0, " record "},
    {rf_ragged_reduction, 0,
     " all amax amin any average count_nonzero max mean median min nanmax nanmean "
     "nanmedian nanmin nanpercentile nanprod nanquantile nanstd nansum nanvar percentile "
     "prod ptp quantile std sum var "},
    {rf_ragged_place_of_extreme, 0, " argmax argmin nanargmax nanargmin "},
    {rf_ragged_scan, 0, " cummax cummin cumprod cumsum nancumprod nancumsum "},
    {rf_ragged_diff, 0, " diff "},
    {rf_ragged_sort, 0, " sort "},
    {rf_ragged_argsort, 0, " argsort "},
    {rf_ragged_take_along_axis, 0, " take_along_axis "},
    {rf_ragged_join, 0, " concat concatenate "},
    {rf_ragged_append, 0, " append "},
    {of_all_values, 0, " bincount histogram ravel unique unique_counts unique_values "},
    {move_rows, 0, " delete permutation repeat roll "},
    {take, 0x2, " take "},
    {hash_rows, 0, " hash64 "},
    {flip, 0, " flip "},
    {are_equal, 0, " array_equal "},
};

static const way *way_of(rf_context *cx, const rf_function *function) {
    static const way ufunc = {rf_ragged_elementwise, 0x3, ""};
    static const way on_strings = {rf_ragged_elementwise, 0xF, ""};
    if (rf_ufunc_operand_count(function)) return &ufunc;
    if (function->spellings & RF_IN_NUMPY_STRINGS) return &on_strings;
    /* Python's own sum() and the like have no spelling, and take the array as a list of rows. */
    unsigned spelled = RF_FUNCTION | RF_ON_GENERATOR | RF_FOR_PROGRAMS;
    const char *name = rf_arena_printf(cx->arena, " %s ", function->name);
    for (size_t i = 0; function->spellings & spelled && i < sizeof ways / sizeof *ways; i++)
        if (strstr(ways[i].names, name)) return &ways[i];
    return NULL;
}

rf_object *rf_ragged_serve(rf_context *cx, const rf_function *function, const rf_call *call) {
    const way *found = way_of(cx, function);
    if (found) return found->lower(cx, &(rf_ragged_call){function, *call, found->slots});
    if (function->spellings & (RF_IN_NUMPY | RF_IN_NUMPY_LINALG))
        RF_REFUSE_AS(cx, TYPE, "%s() does not take a ragged array; %s", call->name,
                     RF_RAGGED_ADVICE);
    return NULL;
}
