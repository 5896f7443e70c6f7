/* Counts, or sums of weights, in bins of one dimension or several. */
#include "lang/lower/key_sums.h"
#include "lang/lower/shape.h"
#include "lang/numpy/common/groups.h"
#include "lang/numpy/common/sums.h"
#include "lang/numpy/operators/operators.h"
#include "lang/numpy/statistics/binning.h"
#include "lang/object/call.h"
#include "lang/object/convert.h"
#include "lang/object/items.h"
#include "lang/object/views.h"

/* The parameters that follow the values. */
enum { BINS, RANGE, DENSITY, WEIGHTS };

/* A 64-bit integer just outside the range can round onto its end; NumPy leaves it out. */
static rf_node *drop_outside(rf_context *cx, rf_node *key, rf_node *x, rf_object *range) {
    rf_object *ends[2], *values = rf_new_array(cx, x);
    rf_read_range(cx, range, ends);
    if (!rf_is_integer(cx, ends[0]) || !rf_is_integer(cx, ends[1])) return key;
    rf_node *inside = rf_binary(cx, RF_OP_AND, rf_array_operate(cx, RF_AT_LEAST, values, ends[0]),
                                rf_array_operate(cx, RF_AT_MOST, values, ends[1]));
    return rf_choose(cx, inside, key, rf_int(cx, -1));
}

/* `bins` has an entry for each axis of the counts. */
static rf_node *density(rf_context *cx, rf_node *counts, const rf_binning *bins) {
    rf_dtype dtype = rf_prepare_sum(cx, &counts, NULL);
    rf_node *total =
        rf_graph_reduce(cx->g, &(rf_reduction){.what = RF_SUM, .x = counts, .dtype = dtype});
    rf_node *result = rf_cast(cx, counts, RF_F64);
    for (int axis = 0; axis < counts->shape.ndim; axis++) {
        rf_node *widths =
            rf_bin_widths(cx, &bins[axis], rf_graph_iota(cx->g, &counts->shape, axis));
        result = rf_binary(cx, RF_OP_DIV, result, widths);
    }
    return rf_binary(cx, RF_OP_DIV, result, rf_cast(cx, total, RF_F64));
}

static rf_node *with_axes(rf_context *cx, rf_object *x) {
    rf_node *node = rf_to_node(cx, x);
    return node->shape.ndim ? node : rf_flatten(cx, node);
}

static rf_node *read_weights(rf_context *cx, rf_object *weights, rf_node **x) {
    rf_node *pair[] = {*x, with_axes(cx, weights)};
    rf_shape expected = rf_shape_of(pair[1]->shape.rows, (*x)->shape.ndim, (*x)->shape.dim);
    if (!rf_shape_equal(&expected, &pair[1]->shape))
        RF_REFUSE(cx, "weights must have the shape of the values, %s, not %s",
                  rf_shape_text(cx, &(*x)->shape), rf_shape_text(cx, &pair[1]->shape));
    rf_align_all(cx, pair, 2);
    *x = pair[0];
    return pair[1];
}

/* NumPy returns the very edges that it was given. */
static rf_object *edges_object(rf_context *cx, const rf_binning *b, rf_object *bins) {
    return b->even ? rf_new_array(cx, b->edges) : rf_new_alias(cx, b->edges, bins);
}

static rf_object *call_histogram(rf_context *cx, const rf_call *call) {
    rf_object *const *option = call->arg + 1;
    rf_node *x = with_axes(cx, call->arg[0]);
    if (x->dtype == RF_BOOL) x = rf_cast(cx, x, RF_U8);
    rf_node *weights = option[WEIGHTS] ? read_weights(cx, option[WEIGHTS], &x) : NULL;
    if (weights && option[BINS] && option[BINS]->kind == RF_OBJECT_TEXT)
        RF_REFUSE_AS(cx, TYPE,
                     "a rule cannot choose bins for values with weights; take the edges from "
                     "histogram_bin_edges(a, rule)");
    rf_binning b = rf_read_binning(cx, x, option[BINS], option[RANGE], true);

    rf_node *key = rf_find_bins(cx, x, &b);
    if (b.even && option[RANGE] && (x->dtype == RF_I64 || x->dtype == RF_U64))
        key = drop_outside(cx, key, x, option[RANGE]);
    rf_node *counts = rf_sum_by_key(cx, key, b.count, weights);
    if (weights) counts = rf_cast(cx, counts, weights->dtype);
    if (rf_to_flag(cx, option[DENSITY], false)) counts = density(cx, counts, &b);
    return rf_new_pair(cx, rf_new_array(cx, counts), edges_object(cx, &b, option[BINS]));
}

static rf_object *call_bin_edges(rf_context *cx, const rf_call *call) {
    return RF_NUMPY(cx, "histogram", call->arg[0], call->arg[1], call->arg[2], NULL, call->arg[3])
        ->items[1];
}

/* For each cell of `shape`, the float64 sum of the weights with that key, or else of ones. */
static rf_node *weigh_cells(rf_context *cx, rf_node *key, rf_object *weights, rf_shape shape) {
    rf_node *x = weights ? read_weights(cx, weights, &key)
                         : rf_graph_full(cx->g, &key->shape, rf_bool(cx, true));
    if (!rf_shape_width(&shape)) return rf_graph_full(cx->g, &shape, rf_int_as(cx, 0, RF_F64));
    return rf_graph_reduce(
        cx->g,
        &(rf_reduction){.what = RF_SUM, .x = x, .dtype = RF_F64, .key = key, .shape = shape});
}

static rf_object *call_bincount(rf_context *cx, const rf_call *call) {
    rf_node *given = rf_to_keys(cx, call->arg[0], "the argument of bincount()");
    rf_node *key = rf_cast(cx, given, RF_I64);
    key = rf_graph_check(cx->g, key, rf_at_least(cx, key, 0), "bincount() has no bin for {0}",
                         given, NULL);
    rf_node *count = rf_group_count(cx, NULL, key, NULL);
    if (call->arg[2])
        count = rf_binary(cx, RF_OP_MAXIMUM, count, rf_to_length(cx, call->arg[2], "minlength"));
    if (!call->arg[1]) return rf_new_array(cx, rf_sum_by_key(cx, key, count, NULL));
    return rf_new_array(cx, weigh_cells(cx, key, call->arg[1], rf_vector_shape(cx, count)));
}

/* Points, as one 1-D array for each coordinate. They have one dtype and one row set. */
typedef struct {
    int ndim;
    rf_node *coordinate[RF_MAX_DIMS];
} sample;

static sample from_coordinates(rf_context *cx, const rf_call *call, rf_object *const *arrays,
                               int count) {
    rf_check_ndim(cx, count);
    sample s = {.ndim = count};
    rf_dtype dtype = RF_BOOL;
    for (int i = 0; i < count; i++) {
        s.coordinate[i] = rf_to_node(cx, arrays[i]);
        if (s.coordinate[i]->shape.ndim != 1)
            RF_REFUSE(cx, "each coordinate for %s() must have one axis, but one is %s; ravel() it",
                      call->name, rf_describe(cx, arrays[i]));
        dtype = rf_promote(dtype, s.coordinate[i]->dtype);
    }
    for (int i = 0; i < count; i++)
        s.coordinate[i] = rf_cast(cx, s.coordinate[i], dtype == RF_BOOL ? RF_U8 : dtype);
    rf_align_all(cx, s.coordinate, count);
    return s;
}

static sample read_sample(rf_context *cx, const rf_call *call) {
    rf_object *given = call->arg[0], *columns[RF_MAX_DIMS];
    if (rf_is_sequence(given) && given->count && rf_to_node(cx, given->items[0])->shape.ndim)
        return from_coordinates(cx, call, given->items, given->count);
    rf_node *points = rf_to_node(cx, given);
    if (points->shape.ndim == 1) return from_coordinates(cx, call, &given, 1);
    int64_t ndim = points->shape.dim[1];
    if (points->shape.ndim != 2 || ndim < 1 || ndim > RF_MAX_DIMS)
        RF_REFUSE(cx, "histogramdd() takes a row of 1 to %d coordinates for each point, not %s",
                  RF_MAX_DIMS, rf_describe(cx, given));
    for (int i = 0; i < ndim; i++) {
        rf_view column = {.start[1] = i};
        columns[i] = rf_new_array(cx, rf_graph_view(cx->g, points, 1, points->shape.dim, &column));
    }
    return from_coordinates(cx, call, columns, (int)ndim);
}

static bool has_items(rf_context *cx, rf_object *x) {
    return x && (rf_is_sequence(x) || (rf_is_array(x) && rf_to_node(cx, x)->shape.ndim));
}

/* What bins= or range= says of one coordinate, or NULL. */
static rf_object *entry_for(rf_context *cx, rf_object *option, const char *name, int axis,
                            int ndim) {
    if (!has_items(cx, option)) return option;
    const rf_object *entries = rf_items_of(cx, option);
    if (entries->count != ndim)
        RF_REFUSE(cx, "%s needs an entry for each of the %d coordinates, but has %d", name, ndim,
                  entries->count);
    return entries->items[axis]->kind == RF_OBJECT_NONE ? NULL : entries->items[axis];
}

/* Returns the counts, and appends each coordinate's edges to the sequence `edges`. */
static rf_object *count_points(rf_context *cx, const sample *s, rf_object *const *option,
                               rf_object *edges) {
    rf_binning bins[RF_MAX_DIMS] = {{0}};
    int64_t dim[RF_MAX_DIMS] = {0};
    rf_node *cell = rf_int(cx, 0), *inside = rf_bool(cx, true);
    for (int axis = 0; axis < s->ndim; axis++) {
        rf_object *wanted = entry_for(cx, option[BINS], "bins", axis, s->ndim);
        rf_object *range = entry_for(cx, option[RANGE], "range", axis, s->ndim);
        rf_binning *b = &bins[axis];
        *b = rf_read_binning(cx, s->coordinate[axis], wanted, range, false);
        rf_append(cx, edges, edges_object(cx, b, wanted));
        if (axis) dim[axis] = rf_compute_now(cx, b->count).i64;
        rf_node *bin = rf_find_bins(cx, s->coordinate[axis], b);
        rf_node *found =
            rf_binary(cx, RF_OP_LT, rf_cast(cx, bin, RF_U64), rf_cast(cx, b->count, RF_U64));
        inside = axis ? rf_binary(cx, RF_OP_AND, inside, found) : found;
        cell = rf_binary(cx, RF_OP_ADD, rf_with(cx, RF_OP_MUL, cell, dim[axis]), bin);
    }
    rf_shape shape = rf_checked_shape(cx, rf_graph_rows(cx->g, bins[0].count), s->ndim, dim);
    rf_node *counts =
        weigh_cells(cx, rf_choose(cx, inside, cell, rf_int(cx, -1)), option[WEIGHTS], shape);
    if (rf_to_flag(cx, option[DENSITY], false)) counts = density(cx, counts, bins);
    return rf_new_array(cx, counts);
}

static rf_object *call_histogramdd(rf_context *cx, const rf_call *call) {
    sample s = read_sample(cx, call);
    rf_object *edges = rf_new_sequence(cx, RF_OBJECT_LIST, NULL, 0);
    return rf_new_pair(cx, count_points(cx, &s, call->arg + 1, edges), edges);
}

static rf_object *call_histogram2d(rf_context *cx, const rf_call *call) {
    sample s = from_coordinates(cx, call, call->arg, 2);
    rf_object *option[WEIGHTS + 1], *bins = call->arg[2 + BINS];
    memcpy(option, call->arg + 2, sizeof option);
    /* Anything but a pair is the edges of both. */
    if (has_items(cx, bins) &&
        (rf_is_sequence(bins) ? bins->count : rf_to_node(cx, bins)->shape.dim[0]) != 2)
        option[BINS] = rf_new_pair(cx, bins, bins);
    rf_object *edges = rf_new_sequence(cx, RF_OBJECT_LIST, NULL, 0);
    rf_object *counts = count_points(cx, &s, option, edges);
    return rf_new_sequence(cx, RF_OBJECT_TUPLE,
                           (rf_object *[]){counts, edges->items[0], edges->items[1]}, 3);
}

#define OPTIONS " bins? range? density? weights?"

const rf_function rf_histogram_functions[] = {
    {"histogram", "a" OPTIONS, RF_FUNCTION, call_histogram, 0},
    {"histogram_bin_edges", "a bins? range? weights?", RF_FUNCTION, call_bin_edges, 0},
    {"histogram2d", "x y" OPTIONS, RF_FUNCTION, call_histogram2d, 0},
    {"histogramdd", "sample" OPTIONS, RF_FUNCTION, call_histogramdd, 0},
    {"bincount", "x weights? minlength?", RF_FUNCTION, call_bincount, 0},
    {0},
};
