/* The functions that pick by index along an axis: take(), take_along_axis(), repeat() and
 * rng.permutation(). They make an index and apply it as a job would, so they take any array. */
#include "graph/move.h"
#include "lang/h5py/files.h"
#include "lang/lower/gather.h"
#include "lang/lower/probe.h"
#include "lang/lower/range_analysis.h"
#include "lang/lower/shape.h"
#include "lang/numpy/generator.h"
#include "lang/numpy/index.h"
#include "lang/numpy/sort_keys.h"
#include "lang/numpy/string_arrays.h"
#include "lang/object/call.h"
#include "lang/object/composite.h"
#include "lang/object/convert.h"
#include "lang/object/str.h"

enum {
    MOST_SEARCHED_COUNTS = 4096, /* a longer search costs more than a bitmap and a scan */
};

/* An array, and one of its axes. */
typedef struct {
    rf_object *array;
    rf_shape shape;
    int axis;
} along;

static rf_object *flattened(rf_interpreter *in, rf_object *x) {
    const rf_composite *composite = rf_as_composite(in, x);
    if (composite && composite->type->kind != RF_TYPE_STRING && composite->shape.ndim) {
        rf_object *all =
            rf_new_array(in, rf_graph_full(in->g, &composite->shape, rf_bool(in, true)));
        return rf_index_array(in, x, all);
    }
    if (composite && composite->type->kind != RF_TYPE_STRING)
        return rf_index_array(in, x, rf_object_new(in, RF_OBJECT_NONE));
    rf_sortable flat = rf_flatten_sortable(in, rf_to_sortable(in, x, "flatten"));
    return rf_from_sortable(in, &flat, flat.node);
}

/* Without an axis, the array is flattened. */
static along read_along(rf_interpreter *in, rf_object *x, rf_object *axis) {
    if (rf_is_texts(x)) x = rf_new_composite(in, rf_to_strings(in, x, "this"));
    int ndim = rf_array_shape(in, x).ndim;
    if (!ndim || (!axis && ndim > 1)) x = flattened(in, x);
    along a = {.array = x, .shape = rf_array_shape(in, x)};
    if (axis) a.axis = rf_to_axis(in, axis, a.shape.ndim);
    return a;
}

static rf_node *length_along(rf_interpreter *in, const along *a) {
    return a->axis ? rf_int(in, a->shape.dim[a->axis]) : a->shape.rows->length;
}

/* array[:, :, index] */
static rf_object *index_along(rf_interpreter *in, const along *a, rf_node *index) {
    rf_object *none = rf_object_new(in, RF_OBJECT_NONE), *entries[RF_MAX_DIMS];
    for (int axis = 0; axis < a->axis; axis++)
        entries[axis] = rf_new_sequence(in, RF_OBJECT_SLICE, (rf_object *[]){none, none, none}, 3);
    entries[a->axis] = rf_new_ndarray(in, index);
    return rf_index_array(in, a->array, rf_new_sequence(in, RF_OBJECT_TUPLE, entries, a->axis + 1));
}

static rf_object *call_take(rf_interpreter *in, const rf_call *call) {
    enum { ARRAY, INDICES, AXIS, OUT, MODE };
    along a = read_along(in, call->arg[ARRAY], call->arg[AXIS]);
    rf_node *index = rf_to_indices(in, call->arg[INDICES], "the indices of take()");
    rf_node *length = length_along(in, &a);
    const char *mode = call->arg[MODE] ? rf_to_text(in, call->arg[MODE], "mode") : "raise";
    if (!strcmp(mode, "wrap")) {
        index = rf_binary(in, RF_OP_MOD, rf_cast(in, index, RF_I64), length);
    } else if (!strcmp(mode, "clip")) {
        index = rf_binary(in, RF_OP_MINIMUM, rf_cast(in, index, RF_I64),
                          rf_with(in, RF_OP_SUB, length, 1));
        index = rf_with(in, RF_OP_MAXIMUM, index, 0);
    } else if (strcmp(mode, "raise") != 0) {
        RF_REFUSE(in, "mode must be 'raise', 'wrap' or 'clip', not '%s'", mode);
    }
    return index_along(in, &a, index);
}

/* Brings the leaf and the index to the same lengths on every axis of the index but `axis`. */
static void match_other_axes(rf_interpreter *in, rf_node **leaf, rf_node **index, int axis) {
    rf_shape of_leaf = (*leaf)->shape, of_index = (*index)->shape;
    for (int k = 1; k < of_index.ndim; k++) {
        if (k != axis && of_leaf.dim[k] == 1) of_leaf.dim[k] = of_index.dim[k];
        if (k != axis) of_index.dim[k] = of_leaf.dim[k];
    }
    if (axis) {
        const rf_rows *rows = of_leaf.dim[0] == 1 ? of_index.rows : of_leaf.rows;
        of_leaf = rf_checked_shape(in, rows, of_leaf.ndim, of_leaf.dim);
        of_index = rf_checked_shape(in, rows, of_index.ndim, of_index.dim);
    }
    *index = rf_broadcast_to(in, *index, &of_index);
    *leaf = rf_broadcast_to(in, *leaf, &of_leaf);
}

static rf_node *leaf_along(rf_interpreter *in, rf_node *leaf, rf_node *index, int axis) {
    match_other_axes(in, &leaf, &index, axis);
    return rf_take_along(in, leaf, rf_checked_index(in, leaf, axis, index), axis);
}

static rf_object *call_take_along_axis(rf_interpreter *in, const rf_call *call) {
    enum { ARRAY, INDICES, AXIS };
    along a =
        read_along(in, call->arg[ARRAY], call->given[AXIS] ? call->arg[AXIS] : rf_new_int(in, -1));
    rf_node *index = rf_to_indices(in, call->arg[INDICES], "the indices of take_along_axis()");
    if (index->shape.ndim != a.shape.ndim)
        RF_REFUSE(in, "take_along_axis() needs indices with as many axes as the array, %d, not %d",
                  a.shape.ndim, index->shape.ndim);
    if (a.shape.ndim == 1) return index_along(in, &a, index);

    const rf_composite *composite = rf_as_composite(in, a.array);
    rf_object *result;
    if (composite) {
        rf_composite taken = {.type = composite->type, .calendar = composite->calendar};
        rf_leaf *leaves = RF_NEW(in->arena, rf_leaf, rf_leaf_count(taken.type));
        for (int i = 0; i < rf_leaf_count(taken.type); i++)
            leaves[i].node = leaf_along(in, rf_leaf_node(in, composite, i), index, a.axis);
        taken.leaves = leaves;
        taken.shape = rf_shape_of(leaves->node->shape.rows, a.shape.ndim, leaves->node->shape.dim);
        result = rf_new_composite(in, &taken);
    } else {
        result = rf_new_array(in, leaf_along(in, rf_to_node(in, a.array), index, a.axis));
    }
    result->provenance =
        rf_provenance_of_part(in, rf_contents(in, a.array)->provenance, NULL, index);
    return result;
}

/* Each of `length` positions, `times` over. */
static rf_node *repeated_evenly(rf_interpreter *in, rf_node *length, rf_node *times) {
    rf_node *size =
        rf_binary(in, RF_OP_MUL, rf_cast(in, length, RF_F64), rf_cast(in, times, RF_F64));
    rf_node *total = rf_binary(in, RF_OP_MUL, length, times);
    if (rf_trend_of(in, total).least < 0 || rf_is_known(total))
        total = rf_graph_check(in->g, total, rf_with(in, RF_OP_LT, size, (int64_t)1 << 60),
                               "repeat() cannot make an array of {0} rows", size, NULL);
    rf_shape shape = rf_vector_shape(in, total);
    return rf_binary(in, RF_OP_FLOOR_DIV, rf_graph_iota(in->g, &shape, 0), times);
}

/* Each row number of `counts`, as many times as it says. */
static rf_node *repeated_by_counts(rf_interpreter *in, rf_node *counts) {
    rf_graph *g = in->g;
    rf_reduction total = {.what = RF_SUM, .x = counts, .dtype = RF_I64};
    rf_node *length = rf_graph_reduce(g, &total);
    /* A known length puts the result beside the datasets of that length, with nothing to store. */
    if (rf_is_worth_reading(in, counts)) length = rf_graph_const(g, rf_settle(in, length));
    rf_shape shape = rf_vector_shape(in, length);
    if (counts->shape.dim[0] != RF_UNKNOWN && counts->shape.dim[0] <= MOST_SEARCHED_COUNTS)
        return rf_graph_search(g, rf_graph_scan(g, RF_SUM, counts, RF_I64, false),
                               rf_graph_iota(g, &shape, 0), rf_int(in, 0));
    rf_node *appears = rf_with(in, RF_OP_NE, counts, 0);
    rf_node *starts = rf_graph_filter(g, rf_graph_scan(g, RF_SUM, counts, RF_I64, true), appears);
    return rf_take_rows_ascending(in, rf_graph_filter(g, rf_row_numbers(in, counts), appears),
                                  rf_last_true(in, rf_mask_at(in, starts, shape.rows)));
}

static rf_node *read_counts(rf_interpreter *in, rf_object *repeats) {
    bool is_mask = rf_is_array(repeats) && rf_to_node(in, repeats)->dtype == RF_BOOL;
    rf_node *counts = is_mask ? rf_to_node(in, repeats) : rf_to_indices(in, repeats, "repeats");
    if (counts->shape.ndim > 1)
        RF_REFUSE(in, "repeats must be one number, or one for each position on the axis, not %s",
                  rf_describe(in, repeats));
    if (counts->shape.dim[0] == 1) counts = rf_refill(in, counts, &(rf_shape){0});
    counts = rf_cast_exactly(in, counts, RF_I64, "cannot repeat {0} times");
    if (rf_trend_of(in, counts).least >= 0) return counts;
    counts = rf_graph_check(in->g, counts, rf_at_least(in, counts, 0),
                            "repeats cannot be negative, but is {0}", counts, NULL);
    return rf_declare_trend(in, counts, (rf_trend){0, INT64_MAX, false});
}

/* A view, which costs the same however long the axis is. */
static rf_node *repeated_within_rows(rf_interpreter *in, rf_node *x, int axis, int64_t times) {
    rf_node *copies = rf_insert_axis(in, x, axis + 1);
    rf_shape spread = copies->shape, joined = x->shape;
    spread.dim[axis + 1] = times;
    spread = rf_checked_shape(in, spread.rows, spread.ndim, spread.dim);
    joined.dim[axis] *= times;
    return rf_graph_reshape(in->g, rf_broadcast_to(in, copies, &spread), joined.ndim, joined.dim);
}

static rf_object *call_repeat(rf_interpreter *in, const rf_call *call) {
    along a = read_along(in, call->arg[0], call->arg[2]);
    rf_node *counts = read_counts(in, call->arg[1]), *length = length_along(in, &a), *index;
    if (a.axis && !counts->shape.ndim && !rf_as_composite(in, a.array)) {
        rf_sortable x = rf_to_sortable(in, a.array, call->name);
        return rf_from_sortable(
            in, &x, repeated_within_rows(in, x.node, a.axis, rf_settle(in, counts).i64));
    }
    if (counts->shape.ndim) {
        const rf_rows *rows = a.axis ? rf_graph_rows(in->g, length) : a.shape.rows;
        index = repeated_by_counts(in, rf_align(in, counts, rows));
    } else {
        index = repeated_evenly(in, length, counts);
    }
    rf_wide last = RF_MAX(rf_trend_of(in, length).most - 1, 0);
    return index_along(in, &a, rf_declare_trend(in, index, (rf_trend){0, last, true}));
}

static rf_node *random_order(rf_interpreter *in, rf_object *rng, const rf_rows *rows) {
    rf_node *order = rf_graph_permutation(in->g, rows, rf_generator_next_key(in, rng));
    rf_wide last = rf_trend_of(in, rf_row_numbers(in, order)).most;
    return rf_declare_trend(in, order, (rf_trend){0, last, false});
}

static rf_object *call_permutation(rf_interpreter *in, const rf_call *call) {
    enum { RNG, X, AXIS };
    rf_object *x = call->arg[X];
    if (!rf_is_sequence(x) && (!rf_is_array(x) || !rf_array_shape(in, x).ndim)) {
        const rf_rows *rows = rf_vector_shape(in, rf_to_length(in, x, "the length")).rows;
        return rf_new_array(in, random_order(in, call->arg[RNG], rows));
    }
    along a = read_along(in, x, call->arg[AXIS] ? call->arg[AXIS] : rf_new_int(in, 0));
    const rf_rows *rows = a.axis ? rf_graph_rows(in->g, length_along(in, &a)) : a.shape.rows;
    return index_along(in, &a, random_order(in, call->arg[RNG], rows));
}

const rf_function rf_taking_functions[] = {
    {"take", "a indices axis? out! mode?", RF_FUNCTION_OR_METHOD, call_take, 0},
    {"take_along_axis", "arr indices axis?", RF_FUNCTION, call_take_along_axis, 0},
    {"repeat", "a repeats axis?", RF_FUNCTION_OR_METHOD, call_repeat, 0},
    {"permutation", "rng x axis?", RF_ON_GENERATOR, call_permutation, 0},
    {0},
};
