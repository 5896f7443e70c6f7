/* The functions that pick by index along an axis: take(), take_along_axis(), repeat() and
 * rng.permutation(). They make an index and apply it as a job would, so they take any array. */
#include "graph/find.h"
#include "graph/move.h"
#include "lang/lower/gather.h"
#include "lang/lower/probe.h"
#include "lang/lower/range_analysis.h"
#include "lang/lower/shape.h"
#include "lang/numpy/indexing/fill.h"
#include "lang/numpy/random/generator.h"
#include "lang/numpy/sorting/sort_keys.h"
#include "lang/object/call.h"
#include "lang/object/composite.h"
#include "lang/object/convert.h"
#include "lang/object/dataset.h"
#include "lang/object/index.h"
#include "lang/object/provenance.h"
#include "lang/object/str.h"
#include "lang/object/strings.h"
#include "lang/object/views.h"

enum {
    MOST_SEARCHED_COUNTS = 4096, /* a longer search costs more than a bitmap and a scan */
};

/* An array, and one of its axes. */
typedef struct {
    rf_object *array;
    rf_shape shape;
    int axis;
} along;

static rf_object *flattened(rf_context *cx, rf_object *x) {
    const rf_composite *composite = rf_as_composite(cx, x);
    if (composite && composite->type->kind != RF_TYPE_STRING && composite->shape.ndim) {
        rf_object *all =
            rf_new_array(cx, rf_graph_full(cx->g, &composite->shape, rf_bool(cx, true)));
        return rf_index_array(cx, x, all);
    }
    if (composite && composite->type->kind != RF_TYPE_STRING)
        return rf_index_array(cx, x, rf_object_new(cx, RF_OBJECT_NONE));
    if (composite && rf_coded_leaf(cx, composite, 0).dictionary) return RF_NUMPY(cx, "ravel", x);
    rf_sortable flat = rf_flatten_sortable(cx, rf_to_sortable(cx, x, "flatten"));
    return rf_from_sortable(cx, &flat, flat.node);
}

/* Without an axis, the array is flattened. */
static along read_along(rf_context *cx, rf_object *x, rf_object *axis) {
    if (rf_is_texts(x)) x = rf_new_composite(cx, rf_to_strings(cx, x, "this"));
    int ndim = rf_array_shape(cx, x).ndim;
    if (!ndim || (!axis && ndim > 1)) x = flattened(cx, x);
    along a = {.array = x, .shape = rf_array_shape(cx, x)};
    if (axis) a.axis = rf_to_axis(cx, axis, a.shape.ndim);
    return a;
}

static rf_node *length_along(rf_context *cx, const along *a) {
    return a->axis ? rf_int(cx, a->shape.dim[a->axis]) : a->shape.rows->length;
}

static rf_object *index_along(rf_context *cx, const along *a, rf_node *index) {
    return rf_index_along(cx, a->array, a->axis, rf_new_ndarray(cx, index));
}

static rf_object *call_take(rf_context *cx, const rf_call *call) {
    enum { ARRAY, INDICES, AXIS, OUT, MODE, FILL_VALUE };
    along a = read_along(cx, call->arg[ARRAY], call->arg[AXIS]);
    rf_node *index = rf_to_indices(cx, call->arg[INDICES], "the indices of take()");
    rf_node *length = length_along(cx, &a);
    const char *mode = call->arg[MODE] ? rf_to_text(cx, call->arg[MODE], "mode") : "raise";
    if (!call->arg[AXIS] && rf_graph_lists_partners(cx->g, index) &&
        rf_is_array(call->arg[ARRAY]) && rf_array_shape(cx, call->arg[ARRAY]).ndim > 1 &&
        !strcmp(mode, "fill"))
        RF_REFUSE(cx, "take() with no axis flattens the array, but these are the row numbers of a "
                      "join; give axis=0, or else flatten it with ravel()");
    if (!strcmp(mode, "fill"))
        return rf_take_or_fill(cx, a.array, a.axis, index, call->arg[FILL_VALUE]);
    if (call->arg[FILL_VALUE]) RF_REFUSE(cx, "fill_value= goes only with mode=\"fill\"");
    if (!strcmp(mode, "wrap")) {
        index = rf_binary(cx, RF_OP_MOD, rf_cast(cx, index, RF_I64), length);
    } else if (!strcmp(mode, "clip")) {
        index = rf_binary(cx, RF_OP_MINIMUM, rf_cast(cx, index, RF_I64),
                          rf_with(cx, RF_OP_SUB, length, 1));
        index = rf_with(cx, RF_OP_MAXIMUM, index, 0);
    } else if (strcmp(mode, "raise") != 0) {
        RF_REFUSE(cx, "mode must be 'raise', 'wrap', 'clip' or 'fill', not '%s'", mode);
    }
    return index_along(cx, &a, index);
}

/* Brings the leaf and the index to the same lengths on every axis of the index but `axis`. */
static void match_other_axes(rf_context *cx, rf_node **leaf, rf_node **index, int axis) {
    rf_shape of_leaf = (*leaf)->shape, of_index = (*index)->shape;
    for (int k = 1; k < of_index.ndim; k++) {
        if (k != axis && of_leaf.dim[k] == 1) of_leaf.dim[k] = of_index.dim[k];
        if (k != axis) of_index.dim[k] = of_leaf.dim[k];
    }
    if (axis) {
        const rf_rows *rows = of_leaf.dim[0] == 1 ? of_index.rows : of_leaf.rows;
        of_leaf = rf_checked_shape(cx, rows, of_leaf.ndim, of_leaf.dim);
        of_index = rf_checked_shape(cx, rows, of_index.ndim, of_index.dim);
    }
    *index = rf_broadcast_to(cx, *index, &of_index);
    *leaf = rf_broadcast_to(cx, *leaf, &of_leaf);
}

static rf_node *leaf_along(rf_context *cx, rf_node *leaf, rf_node *index, int axis) {
    match_other_axes(cx, &leaf, &index, axis);
    return rf_take_along(cx, leaf, rf_checked_index(cx, leaf, axis, index), axis);
}

static rf_object *call_take_along_axis(rf_context *cx, const rf_call *call) {
    enum { ARRAY, INDICES, AXIS };
    along a =
        read_along(cx, call->arg[ARRAY], call->given[AXIS] ? call->arg[AXIS] : rf_new_int(cx, -1));
    rf_node *index = rf_to_indices(cx, call->arg[INDICES], "the indices of take_along_axis()");
    if (index->shape.ndim != a.shape.ndim)
        RF_REFUSE(cx, "take_along_axis() needs indices with as many axes as the array, %d, not %d",
                  a.shape.ndim, index->shape.ndim);
    if (a.shape.ndim == 1) return index_along(cx, &a, index);

    const rf_composite *composite = rf_as_composite(cx, a.array);
    rf_object *result;
    if (composite) {
        rf_composite taken = {.type = composite->type};
        rf_field_array *leaves = RF_NEW(cx->arena, rf_field_array, rf_leaf_count(taken.type));
        for (int i = 0; i < rf_leaf_count(taken.type); i++) {
            rf_strings leaf = rf_coded_leaf(cx, composite, i);
            leaves[i].node = leaf_along(cx, leaf.node, index, a.axis);
            leaves[i].dictionary = leaf.dictionary;
        }
        taken.leaves = leaves;
        taken.shape = rf_shape_of(leaves->node->shape.rows, a.shape.ndim, leaves->node->shape.dim);
        result = rf_new_composite(cx, &taken);
    } else {
        result = rf_new_array(cx, leaf_along(cx, rf_to_node(cx, a.array), index, a.axis));
    }
    result->provenance =
        rf_provenance_of_part(cx, rf_contents(cx, a.array)->provenance, NULL, index);
    return result;
}

/* Each of `length` positions, `times` over. */
static rf_node *repeated_evenly(rf_context *cx, rf_node *length, rf_node *times) {
    rf_node *size =
        rf_binary(cx, RF_OP_MUL, rf_cast(cx, length, RF_F64), rf_cast(cx, times, RF_F64));
    rf_node *total = rf_binary(cx, RF_OP_MUL, length, times);
    if (rf_value_range_of(cx, total).least < 0 || rf_is_const(total))
        total = rf_graph_check(cx->g, total, rf_with(cx, RF_OP_LT, size, (int64_t)1 << 60),
                               "repeat() cannot make an array of {0} rows", size, NULL);
    rf_shape shape = rf_vector_shape(cx, total);
    return rf_binary(cx, RF_OP_FLOOR_DIV, rf_graph_iota(cx->g, &shape, 0), times);
}

/* Each row number of `counts`, as many times as it says. */
static rf_node *repeated_by_counts(rf_context *cx, rf_node *counts) {
    rf_graph *g = cx->g;
    rf_reduction total = {.what = RF_SUM, .x = counts, .dtype = RF_I64};
    rf_node *length = rf_graph_reduce(g, &total);
    /* A known length puts the result beside the datasets of that length, with nothing to store. */
    if (rf_is_worth_reading(cx, counts)) length = rf_graph_const(g, rf_compute_now(cx, length));
    rf_shape shape = rf_vector_shape(cx, length);
    if (counts->shape.dim[0] != RF_UNKNOWN && counts->shape.dim[0] <= MOST_SEARCHED_COUNTS)
        return rf_graph_search(g, rf_graph_scan(g, RF_SUM, counts, RF_I64, false),
                               rf_graph_iota(g, &shape, 0), rf_int(cx, 0));
    rf_node *appears = rf_with(cx, RF_OP_NE, counts, 0);
    rf_node *starts = rf_graph_filter(g, rf_graph_scan(g, RF_SUM, counts, RF_I64, true), appears);
    return rf_take_rows_ascending(cx, rf_graph_filter(g, rf_row_numbers(cx, counts), appears),
                                  rf_last_true(cx, rf_mask_at(cx, starts, shape.rows)));
}

static rf_node *read_counts(rf_context *cx, rf_object *repeats) {
    bool is_mask = rf_is_array(repeats) && rf_to_node(cx, repeats)->dtype == RF_BOOL;
    rf_node *counts = is_mask ? rf_to_node(cx, repeats) : rf_to_indices(cx, repeats, "repeats");
    if (counts->shape.ndim > 1)
        RF_REFUSE(cx, "repeats must be one number, or one for each position on the axis, not %s",
                  rf_describe(cx, repeats));
    if (counts->shape.dim[0] == 1) counts = rf_refill(cx, counts, &(rf_shape){0});
    counts = rf_cast_exactly(cx, counts, RF_I64, "cannot repeat {0} times");
    if (rf_value_range_of(cx, counts).least >= 0) return counts;
    counts = rf_graph_check(cx->g, counts, rf_at_least(cx, counts, 0),
                            "repeats cannot be negative, but is {0}", counts, NULL);
    return rf_declare_value_range(cx, counts, (rf_value_range){0, INT64_MAX, false});
}

/* A view, which costs the same however long the axis is. */
static rf_node *repeated_within_rows(rf_context *cx, rf_node *x, int axis, int64_t times) {
    rf_node *copies = rf_insert_axis(cx, x, axis + 1);
    rf_shape spread = copies->shape, merged = x->shape;
    spread.dim[axis + 1] = times;
    spread = rf_checked_shape(cx, spread.rows, spread.ndim, spread.dim);
    merged.dim[axis] *= times;
    return rf_graph_reshape(cx->g, rf_broadcast_to(cx, copies, &spread), merged.ndim, merged.dim);
}

static rf_object *call_repeat(rf_context *cx, const rf_call *call) {
    along a = read_along(cx, call->arg[0], call->arg[2]);
    rf_node *counts = read_counts(cx, call->arg[1]), *length = length_along(cx, &a), *index;
    if (a.axis && !counts->shape.ndim && !rf_as_composite(cx, a.array)) {
        rf_sortable x = rf_to_sortable(cx, a.array, call->name);
        return rf_from_sortable(
            cx, &x, repeated_within_rows(cx, x.node, a.axis, rf_compute_now(cx, counts).i64));
    }
    if (counts->shape.ndim) {
        const rf_rows *rows = a.axis ? rf_graph_rows(cx->g, length) : a.shape.rows;
        index = repeated_by_counts(cx, rf_align(cx, counts, rows));
    } else {
        index = repeated_evenly(cx, length, counts);
    }
    rf_wide last = RF_MAX(rf_value_range_of(cx, length).most - 1, 0);
    return index_along(cx, &a, rf_declare_value_range(cx, index, (rf_value_range){0, last, true}));
}

static rf_node *random_order(rf_context *cx, rf_object *rng, const rf_rows *rows) {
    rf_node *order = rf_graph_permutation(cx->g, rows, rf_generator_next_key(cx, rng));
    rf_wide last = rf_value_range_of(cx, rf_row_numbers(cx, order)).most;
    return rf_declare_value_range(cx, order, (rf_value_range){0, last, false});
}

static rf_object *call_permutation(rf_context *cx, const rf_call *call) {
    enum { RNG, X, AXIS };
    rf_object *x = call->arg[X];
    if (!rf_is_sequence(x) && (!rf_is_array(x) || !rf_array_shape(cx, x).ndim)) {
        const rf_rows *rows = rf_vector_shape(cx, rf_to_length(cx, x, "the length")).rows;
        return rf_new_array(cx, random_order(cx, call->arg[RNG], rows));
    }
    along a = read_along(cx, x, call->arg[AXIS] ? call->arg[AXIS] : rf_new_int(cx, 0));
    const rf_rows *rows = a.axis ? rf_graph_rows(cx->g, length_along(cx, &a)) : a.shape.rows;
    return index_along(cx, &a, random_order(cx, call->arg[RNG], rows));
}

static rf_object *call_shuffle(rf_context *cx, const rf_call *call) {
    rf_object *x = call->arg[1];
    rf_check_changeable(cx, x);
    if (!rf_array_shape(cx, x).ndim)
        RF_REFUSE_AS(cx, TYPE, "shuffle() needs an array, not one value");
    rf_overwrite(cx, x, call_permutation(cx, call));
    return rf_object_new(cx, RF_OBJECT_NONE);
}

const rf_function rf_taking_functions[] = {
    {"take", "a indices axis? out! mode? fill_value?", RF_FUNCTION_OR_METHOD, call_take, 0},
    {"take_along_axis", "arr indices axis?", RF_FUNCTION, call_take_along_axis, 0},
    {"repeat", "a repeats axis?", RF_FUNCTION_OR_METHOD, call_repeat, 0},
    {"permutation", "rng x axis?", RF_ON_GENERATOR, call_permutation, 0},
    {"shuffle", "rng x axis?", RF_ON_GENERATOR, call_shuffle, 0},
    {0},
};
