#include "lang/numpy/sorting/sets.h"

#include "graph/find.h"
#include "graph/layout.h"
#include "graph/move.h"
#include "lang/lower/gather.h"
#include "lang/lower/probe.h"
#include "lang/lower/shape.h"
#include "lang/lower/ticks.h"
#include "lang/numpy/sorting/string_arrays.h"
#include "lang/object/call.h"
#include "lang/object/convert.h"
#include "lang/object/items.h"
#include "lang/object/list.h"
#include "lang/object/types.h"

typedef struct {
    rf_node *order, *sorted; /* sorted is x[order] */
    rf_node *starts;         /* the mask of each run's first row */
} runs;

static runs find_runs(rf_context *cx, rf_node *x, bool merges_nans, bool are_times) {
    runs r = {.order = rf_order_of_rows(cx, x)};
    r.sorted = rf_declare_sorted(cx, rf_take_rows(cx, x, r.order));
    r.starts = rf_run_starts(cx, r.sorted);
    if (merges_nans || !(are_times || rf_dtype_is_float(x->dtype)) || !rf_shape_width(&x->shape))
        return r;
    rf_node *has_nan = are_times ? rf_is_nat(cx, rf_ticks_of_keys(cx, r.sorted))
                                 : rf_unary(cx, RF_OP_ISNAN, r.sorted);
    while (has_nan->shape.ndim > 1)
        has_nan = rf_graph_row_reduce(cx->g, RF_MAX, has_nan, rf_axis(1));
    r.starts = rf_binary(cx, RF_OP_OR, r.starts, has_nan);
    return r;
}

/* What unique() can return, in that order. Only what a job uses is computed. */
enum { VALUES, FIRST_ROWS, INVERSE, COUNTS, PART_COUNT };

static void unique_by_sorting(rf_context *cx, rf_node *x, bool merges_nans, bool are_times,
                              rf_node **parts) {
    rf_graph *g = cx->g;
    runs r = find_runs(cx, x, merges_nans, are_times);
    parts[VALUES] = rf_graph_filter(g, r.sorted, r.starts);
    parts[FIRST_ROWS] = rf_graph_filter(g, r.order, r.starts);
    parts[INVERSE] = rf_graph_place(g, rf_last_true(cx, r.starts), r.order);

    rf_node *start = rf_graph_filter(g, rf_row_numbers(cx, r.sorted), r.starts);
    rf_node *next = rf_shift_rows(cx, start, 1); /* which for the last run is its own start */
    rf_node *end = rf_choose(cx, rf_binary(cx, RF_OP_EQ, next, start), x->shape.rows->length, next);
    parts[COUNTS] = rf_binary(cx, RF_OP_SUB, end, start);
}

/* For values from `least` on, which are few enough to give each a cell: one pass, and no sort. */
static void unique_by_counting(rf_context *cx, rf_node *x, int64_t least, int64_t cells,
                               rf_node **parts) {
    rf_graph *g = cx->g;
    rf_reduction by_value = {.what = RF_SUM,
                             .x = rf_graph_full(g, &x->shape, rf_bool(cx, true)),
                             .dtype = RF_I64,
                             .key = rf_with(cx, RF_OP_SUB, rf_cast(cx, x, RF_I64), least),
                             .shape = rf_vector_shape(cx, rf_int(cx, cells))};
    rf_node *counts = rf_graph_reduce(g, &by_value), *occurs = rf_with(cx, RF_OP_NE, counts, 0);
    rf_node *keys = rf_graph_filter(g, rf_row_numbers(cx, counts), occurs);
    parts[VALUES] = rf_cast(cx, rf_with(cx, RF_OP_ADD, keys, least), x->dtype);
    parts[COUNTS] = rf_graph_filter(g, counts, occurs);
    parts[INVERSE] = rf_graph_lookup(g, rf_last_true(cx, occurs), by_value.key);
    by_value.what = RF_MIN;
    by_value.x = rf_row_numbers(cx, x);
    parts[FIRST_ROWS] = rf_graph_filter(g, rf_graph_reduce(g, &by_value), occurs);
}

/* The distinct rows of x, or else its distinct elements. */
static void find_unique(rf_context *cx, rf_sortable x, bool of_rows, bool equal_nan,
                        rf_object *results[PART_COUNT]) {
    rf_shape shape = rf_shape_of(x.node->shape.rows, x.ndim, x.node->shape.dim);
    if (!of_rows) x = rf_flatten_sortable(cx, x);
    rf_node *parts[PART_COUNT];
    int bits = rf_order_bits(x.node->dtype);
    if (x.node->shape.ndim == 1 && bits <= 16)
        unique_by_counting(cx, x.node, (int64_t)rf_dtype_least(x.node->dtype), 1 << bits, parts);
    else if (rf_learn_if_labels(cx, x.node))
        unique_by_counting(cx, x.node, -1, RF_MOST_LABELS + 1, parts);
    else
        unique_by_sorting(cx, x.node, equal_nan && x.ndim == 1, x.times, parts);
    if (!of_rows && shape.ndim != 1)
        parts[INVERSE] =
            shape.ndim ? rf_graph_regroup(cx->g, parts[INVERSE], &shape) : rf_int(cx, 0);
    if ((equal_nan && x.ndim == 1) || (!rf_dtype_is_float(x.node->dtype) && !x.times))
        rf_graph_note_distinct(cx->g, &parts[VALUES], 1);
    results[VALUES] = rf_from_sortable(cx, &x, rf_declare_sorted(cx, parts[VALUES]));
    for (int part = FIRST_ROWS; part < PART_COUNT; part++)
        results[part] = rf_new_array(cx, parts[part]);
}

/* Equal records are a group. */
static void unique_records(rf_context *cx, rf_object *given, rf_object *results[PART_COUNT]) {
    rf_object *x = RF_NUMPY(cx, "ravel", given), *groups = RF_NUMPY(cx, "groupby", x);
    rf_argument rows[] = {{.value = RF_NUMPY(cx, "arange", rf_length_of(cx, x))},
                          {.keyword = "by", groups}};
    const rf_protocol *protocol = rf_protocol_of(groups);
    results[FIRST_ROWS] = rf_call_builtin(cx, "first", rows, 2);
    results[VALUES] = rf_get_item(cx, x, results[FIRST_ROWS]);
    results[INVERSE] = RF_NUMPY(cx, "reshape", protocol->attribute(cx, groups, "index"),
                                RF_NUMPY(cx, "shape", given));
    results[COUNTS] = protocol->attribute(cx, groups, "counts");
}

static rf_object *wanted_parts(rf_context *cx, const rf_call *call,
                               rf_object *results[PART_COUNT]) {
    int count = 1;
    for (int part = FIRST_ROWS; part < PART_COUNT; part++)
        if (rf_to_flag(cx, call->arg[part], false)) results[count++] = results[part];
    return count > 1 ? rf_new_sequence(cx, RF_OBJECT_TUPLE, results, count) : results[0];
}

static rf_object *call_unique(rf_context *cx, const rf_call *call) {
    enum { AXIS = PART_COUNT, EQUAL_NAN };
    rf_object *results[PART_COUNT];
    const rf_composite *composite = rf_as_composite(cx, call->arg[0]);
    if (composite && composite->type->kind == RF_TYPE_RECORD && !call->arg[AXIS]) {
        unique_records(cx, call->arg[0], results);
        return wanted_parts(cx, call, results);
    }
    rf_sortable x = rf_to_sortable(cx, call->arg[0], call->name);
    rf_object *first = rf_new_int(cx, 0);
    bool is_later = call->arg[AXIS] && rf_to_axis(cx, call->arg[AXIS], x.ndim);
    if (is_later)
        x = rf_to_sortable(cx, RF_NUMPY(cx, "moveaxis", call->arg[0], call->arg[AXIS], first),
                           call->name);
    find_unique(cx, x, call->arg[AXIS], rf_to_flag(cx, call->arg[EQUAL_NAN], true), results);
    if (is_later)
        results[VALUES] = RF_NUMPY(cx, "moveaxis", results[VALUES], first, call->arg[AXIS]);
    return wanted_parts(cx, call, results);
}

/* The Array API's forms. The variant has a bit for each part that follows the values. */
static rf_object *call_named_unique(rf_context *cx, const rf_call *call) {
    static const char *const all_names[] = {"values", "indices", "inverse_indices", "counts"};
    rf_object *results[PART_COUNT];
    find_unique(cx, rf_to_sortable(cx, call->arg[0], call->name), false, false, results);
    if (!call->variant) return results[VALUES];
    const char **names = RF_NEW(cx->arena, const char *, PART_COUNT + 1);
    for (int part = VALUES, count = 0; part < PART_COUNT; part++) {
        if (part != VALUES && !(call->variant & 1 << part)) continue;
        names[count] = all_names[part];
        results[count++] = results[part];
    }
    return rf_new_named_tuple(cx, names, results);
}

/* Both arrays in a type that holds them, one after the other. */
static rf_sortable concatenate_pair(rf_context *cx, const rf_sortable pair[2]) {
    if (!pair[0].strings != !pair[1].strings)
        RF_REFUSE_AS(cx, TYPE, "intersect1d() cannot compare strings with numbers");
    rf_sortable both = {.ndim = 1};
    rf_node *parts[2];
    int64_t bytes = RF_MAX(pair[0].node->shape.dim[1], pair[1].node->shape.dim[1]);
    rf_dtype dtype = rf_promote(pair[0].node->dtype, pair[1].node->dtype);
    for (int i = 0; i < 2; i++)
        parts[i] = pair[i].strings ? rf_resize_strings(cx, pair[i].node, bytes)
                                   : rf_cast(cx, pair[i].node, dtype);
    if (pair[0].strings)
        both.strings =
            rf_type_of_strings(cx, pair[0].strings->length && pair[1].strings->length ? bytes : 0);
    if (pair[0].strings && pair[0].strings->is_text)
        both.strings = rf_type_as_text(cx, both.strings);
    both.node = rf_graph_concat_rows(cx->g, parts, 2);
    return both;
}

/* The sort is stable, so a value of both arrays has a run that passes from the first to the second,
 * just once. */
static rf_object *call_intersect1d(rf_context *cx, const rf_call *call) {
    enum { RETURN_INDICES = 3 };
    rf_graph *g = cx->g;
    rf_sortable pair[2];
    for (int i = 0; i < 2; i++)
        pair[i] = rf_flatten_sortable(cx, rf_to_sortable(cx, call->arg[i], call->name));
    rf_sortable both = concatenate_pair(cx, pair);
    runs r = find_runs(cx, both.node, false, false);
    rf_node *in_second = rf_binary(cx, RF_OP_SUB, r.order, pair[0].node->shape.rows->length);
    rf_node *is_second = rf_at_least(cx, in_second, 0);
    rf_node *crosses = rf_binary(cx, RF_OP_NE, is_second, rf_shift_rows(cx, is_second, -1));
    crosses = rf_binary(cx, RF_OP_AND, crosses, rf_unary(cx, RF_OP_NOT, r.starts));

    rf_node *own_start = rf_choose(cx, r.starts, rf_row_numbers(cx, r.order), rf_int(cx, 0));
    rf_node *start =
        rf_graph_filter(g, rf_graph_scan(g, RF_MAX, own_start, RF_I64, false), crosses);
    rf_object *results[] = {
        rf_from_sortable(cx, &both, rf_take_rows_ascending(cx, r.sorted, start)),
        rf_new_array(cx, rf_take_rows_ascending(cx, r.order, start)),
        rf_new_array(cx, rf_graph_filter(g, in_second, crosses))};
    if (!rf_to_flag(cx, call->arg[RETURN_INDICES], false)) return results[0];
    return rf_new_sequence(cx, RF_OBJECT_TUPLE, results, 3);
}

void rf_rank_strings(rf_context *cx, const rf_sortable given[2], rf_node *ranks[2]) {
    rf_sortable flat[] = {rf_flatten_sortable(cx, given[0]), rf_flatten_sortable(cx, given[1])};
    rf_node *parts[PART_COUNT], *start = rf_int(cx, 0);
    unique_by_sorting(cx, concatenate_pair(cx, flat).node, false, false, parts);
    for (int i = 0; i < 2; i++) {
        const rf_shape *of = &given[i].node->shape;
        const rf_rows *rows = flat[i].node->shape.rows;
        rf_shape shape = rf_shape_of(of->rows, given[i].ndim, of->dim);
        rf_node *own = rf_graph_slice(cx->g, parts[INVERSE], rows, start, rf_int(cx, 1));
        ranks[i] = shape.ndim ? rf_graph_regroup(cx->g, own, &shape)
                              : rf_graph_lookup(cx->g, own, rf_int(cx, 0));
        start = rows->length;
    }
}

const rf_function rf_set_functions[] = {
    {"unique", "ar return_index? return_inverse? return_counts? axis? equal_nan? sorted?",
     RF_FUNCTION, call_unique, 0},
    {"unique_values", "x", RF_FUNCTION, call_named_unique, 0},
    {"unique_counts", "x", RF_FUNCTION, call_named_unique, 1 << COUNTS},
    {"unique_inverse", "x", RF_FUNCTION, call_named_unique, 1 << INVERSE},
    {"unique_all", "x", RF_FUNCTION, call_named_unique,
     1 << FIRST_ROWS | 1 << INVERSE | 1 << COUNTS},
    {"intersect1d", "ar1 ar2 assume_unique? return_indices?", RF_FUNCTION, call_intersect1d, 0},
    {0},
};
