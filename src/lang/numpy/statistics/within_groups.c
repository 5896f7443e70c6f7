/* first(), last(), nunique(), cumcount(), and topk() in each group. */
#include "graph/layout.h"
#include "graph/move.h"
#include "lang/lower/gather.h"
#include "lang/lower/order.h"
#include "lang/lower/radix_keys.h"
#include "lang/lower/range_analysis.h"
#include "lang/lower/shape.h"
#include "lang/numpy/common/along.h"
#include "lang/numpy/common/reduction_axes.h"
#include "lang/numpy/groups/distinct.h"
#include "lang/numpy/groups/groupby.h"
#include "lang/numpy/indexing/fill.h"
#include "lang/numpy/sorting/sorting.h"
#include "lang/object/composite.h"
#include "lang/object/convert.h"
#include "lang/object/items.h"

/* The extent of the row numbers, for a call that starts (a, where, by, groups). */
static rf_extent extent_of_rows(rf_context *cx, const rf_call *call) {
    rf_object *x = rf_as_array(cx, call->arg[0]);
    rf_node *length = rf_to_length(cx, rf_length_of(cx, x), "the length");
    rf_shape rows = rf_vector_shape(cx, length);
    rf_call reduction = {.arg = {rf_new_array(cx, rf_graph_iota(cx->g, &rows, 0)), NULL, NULL, NULL,
                                 call->arg[1], call->arg[2], call->arg[3]}};
    return rf_read_extent(cx, &reduction, 2);
}

/* The variant is RF_MIN or RF_MAX, of the row numbers. */
static rf_object *call_end(rf_context *cx, const rf_call *call) {
    enum { INITIAL = 4 };
    rf_extent e = extent_of_rows(cx, call);
    rf_object *x = rf_as_array(cx, call->arg[0]);
    rf_node *row = rf_extent_extreme(cx, &e, (rf_statistic)call->variant, e.x);
    if (call->arg[INITIAL]) /* the row of an empty group is far out of range */
        return rf_take_or_fill(cx, x, 0, row, call->arg[INITIAL]);
    rf_node *filled = rf_binary(cx, RF_OP_LT, rf_cast(cx, row, RF_U64),
                                rf_cast(cx, e.x->shape.rows->length, RF_U64));
    const char *message = rf_arena_printf(cx->arena, "%s() needs initial= for %s", call->name,
                                          e.key ? "the empty group" : "an empty array");
    row = rf_graph_check(cx->g, row, filled, message, NULL, NULL);
    return rf_get_item(cx, x, rf_new_ndarray(cx, row));
}

/* Groups the pairs of a cell and a value, and counts those of each cell. */
static rf_object *call_nunique(rf_context *cx, const rf_call *call) {
    rf_extent e = extent_of_rows(cx, call);
    const rf_grouping *by = e.grouping && e.grouping->cell ? e.grouping : NULL;
    rf_key_list keys = {0};
    if (e.key) RF_PUSH(cx->arena, keys, by ? by->cell : e.key);
    rf_append_key(cx, &keys, call->arg[0], call->name);
    for (int i = 0; i < keys.count; i++) {
        keys.at[i] = rf_align(cx, keys.at[i], e.x->shape.rows);
        if (e.where) keys.at[i] = rf_graph_filter(cx->g, keys.at[i], e.where);
    }
    rf_node **distinct = RF_NEW(cx->arena, rf_node *, keys.count);
    const rf_grouping *pairs = rf_group_rows(cx, keys.at, keys.count, distinct);
    if (!e.key) return rf_new_array(cx, pairs->groups->length);
    rf_node *counts = rf_graph_reduce(
        cx->g, &(rf_reduction){.what = RF_SUM,
                               .x = rf_graph_full(cx->g, &distinct[0]->shape, rf_bool(cx, true)),
                               .dtype = RF_I64,
                               .key = distinct[0],
                               .keys_ascend = true,
                               .shape = by ? by->occupied->shape : e.shape});
    return rf_new_array(cx, by ? rf_graph_filter(cx->g, counts, by->occupied) : counts);
}

static rf_object *call_cumcount(rf_context *cx, const rf_call *call) {
    const rf_grouping *by = rf_ready_to_arrange(cx, rf_to_grouping(cx, call->arg[0], call->name));
    return rf_new_array(cx, rf_unarrange(cx, by, rf_places_in_runs(cx, by->starts)));
}

/* topk(). */

enum { ROWS_FOR_A_PART = 8 }; /* with fewer, too many are candidates */

/* A mask that has the k largest keys of each cell, and about k ln k more; or NULL. Each cell's rows
 * are dealt into k parts, so the least of the parts' maxima has at least k keys at or above it. */
static rf_node *candidates(rf_context *cx, const rf_grouping *by, rf_node *keys, rf_node *count) {
    if (!by->cell || !rf_is_const(count) || count->value.i64 < 1) return NULL;
    int64_t k = count->value.i64, cells = by->occupied->shape.dim[0];
    int64_t rows = rf_rows_at_most(keys->shape.rows);
    if (k > RF_QUICKLY_ORDERED_LINE || (rows != RF_UNKNOWN && k * cells > rows / ROWS_FOR_A_PART))
        return NULL;
    /* The golden ratio deals evenly, even if groups recur at a fixed distance. */
    rf_node *part =
        rf_with(cx, RF_OP_MUL, rf_cast(cx, rf_row_numbers(cx, keys), RF_U32), 0x9E3779B9);
    part = rf_with(cx, RF_OP_SHIFT_RIGHT, rf_with(cx, RF_OP_MUL, rf_cast(cx, part, RF_I64), k), 32);
    rf_reduction maxima = {.what = RF_MAX,
                           .x = keys,
                           .dtype = keys->dtype,
                           .key =
                               rf_binary(cx, RF_OP_ADD, rf_with(cx, RF_OP_MUL, by->cell, k), part),
                           .shape = rf_vector_shape(cx, rf_int(cx, k * cells))};
    rf_shape by_cell = rf_graph_known_shape(cx->g, 2, (int64_t[]){cells, k});
    rf_node *least = rf_graph_row_reduce(
        cx->g, RF_MIN, rf_graph_regroup(cx->g, rf_graph_reduce(cx->g, &maxima), &by_cell),
        rf_axis(1));
    if (!rf_graph_fits(cx->g, least)) return NULL;
    return rf_binary(cx, RF_OP_LE, rf_graph_lookup(cx->g, least, by->cell), keys);
}

static rf_node *top_rows(rf_context *cx, const rf_grouping *by, rf_node *x, rf_node *k) {
    rf_graph *g = cx->g;
    rf_node *keys =
        rf_cast(cx, rf_order_key(cx, x), rf_order_bits(x->dtype) > 32 ? RF_U64 : RF_U32);
    rf_node *group = by->cell ? by->cell : by->index, *rows = rf_row_numbers(cx, x);
    group = rf_cast(cx, group, rf_value_range_of(cx, group).most > UINT32_MAX ? RF_U64 : RF_U32);
    rf_value_range numbers = rf_value_range_of(cx, rows);
    rf_node *mask = candidates(cx, by, keys, k);
    if (mask) {
        keys = rf_graph_filter(g, keys, mask);
        group = rf_graph_filter(g, group, mask);
        rows = rf_graph_filter(g, rows, mask);
    }
    keys = rf_unary(cx, RF_OP_NOT, keys);
    group = rf_graph_sort(g, group, keys);
    rows = rf_graph_sort(g, rf_graph_sort(g, rows, keys), group);
    rf_node *place = rf_places_in_runs(cx, rf_run_starts(cx, rf_graph_sort(g, group, group)));
    numbers.ascends = false;
    return rf_declare_value_range(cx, rf_graph_filter(g, rows, rf_binary(cx, RF_OP_LT, place, k)),
                                  numbers);
}

static rf_object *call_topk(rf_context *cx, const rf_call *call) {
    enum { ARRAY, K, AXIS, BY };
    if (!call->arg[BY]) return rf_topk(cx, call);
    rf_node *x = rf_to_node(cx, call->arg[ARRAY]), *k = rf_to_integer(cx, call->arg[K], "k");
    if (x->shape.ndim != 1)
        RF_REFUSE(cx, "with by=, topk() needs one number for each row, but is given %s",
                  rf_describe(cx, call->arg[ARRAY]));
    if (call->arg[AXIS]) rf_to_axis(cx, call->arg[AXIS], 1);
    k = rf_graph_check(cx->g, k, rf_at_least(cx, k, 0), "k cannot be negative, but is {0}", k,
                       NULL);
    const rf_grouping *by = rf_to_grouping(cx, call->arg[BY], call->name);
    return rf_new_array(cx, top_rows(cx, by, rf_align(cx, x, by->index->shape.rows), k));
}

#define BY_ROWS "a where? by? groups?"

const rf_function rf_within_group_functions[] = {
    {"first", BY_ROWS " initial?", RF_BARE, call_end, RF_MIN},
    {"last", BY_ROWS " initial?", RF_BARE, call_end, RF_MAX},
    {"nunique", BY_ROWS, RF_BARE, call_nunique, 0},
    {"cumcount", "by", RF_BARE, call_cumcount, 0},
    {"topk", "x k axis? by?", RF_BARE, call_topk, 0},
    {0},
};
