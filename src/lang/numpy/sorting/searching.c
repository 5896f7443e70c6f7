#include "lang/numpy/sorting/searching.h"

#include "graph/layout.h"
#include "graph/move.h"
#include "lang/lower/lookup.h"
#include "lang/lower/shape.h"
#include "lang/numpy/common/sums.h"
#include "lang/numpy/sorting/sets.h"
#include "lang/object/call.h"
#include "lang/object/convert.h"
#include "lang/object/index.h"
#include "lang/object/str.h"

#include <stdlib.h>

/* isin() compares with each number of a list up to this long, and searches a longer one. */
enum { MOST_COMPARED = 8 };

static rf_node *read_table(rf_context *cx, rf_object *x, const char *what) {
    rf_node *table = rf_to_node(cx, x);
    if (table->shape.ndim != 1) RF_REFUSE(cx, "%s must be 1-D, not %s", what, rf_describe(cx, x));
    return table;
}

/* NumPy answers arbitrarily for a table that is out of order. Here the answer would depend on the
 * way of searching, so it is an error. */
static rf_node *checked_order(rf_context *cx, rf_node *keys, rf_node *table, const char *message) {
    rf_node *highest = rf_graph_scan(cx->g, RF_MAX, keys, keys->dtype, false);
    return rf_graph_check(cx->g, keys, rf_binary(cx, RF_OP_EQ, keys, highest), message, table,
                          NULL);
}

static rf_node *keys_as(rf_context *cx, rf_node *x, rf_dtype type) {
    rf_node *keys = rf_order_key(cx, rf_cast(cx, x, type));
    return rf_order_bits(type) > 32 ? keys : rf_cast(cx, keys, RF_U32);
}

static rf_object *call_searchsorted(rf_context *cx, const rf_call *call) {
    enum { TABLE, VALUES, SIDE, SORTER };
    const char *side = call->arg[SIDE] ? rf_to_text(cx, call->arg[SIDE], "side") : "left";
    bool is_right = !strcmp(side, "right");
    if (!is_right && strcmp(side, "left") != 0)
        RF_REFUSE(cx, "side must be \"left\" or \"right\", not \"%s\"", side);
    rf_sortable given[] = {rf_to_sortable(cx, call->arg[TABLE], call->name),
                           rf_to_sortable(cx, call->arg[VALUES], call->name)};
    if (given[TABLE].ndim != 1)
        RF_REFUSE(cx, "the array to search must be 1-D, not %s", rf_describe(cx, call->arg[TABLE]));
    if (!given[TABLE].strings != !given[VALUES].strings)
        RF_REFUSE_AS(cx, TYPE, "searchsorted() cannot compare strings with numbers");
    rf_node *numbers[] = {given[TABLE].node, given[VALUES].node};
    if (given[TABLE].strings) rf_rank_strings(cx, given, numbers);
    rf_node *table = numbers[TABLE], *x = numbers[VALUES];
    if (call->arg[SORTER]) {
        rf_node *order = read_table(cx, call->arg[SORTER], "sorter");
        if (!rf_dtype_is_integer(order->dtype))
            RF_REFUSE_AS(cx, TYPE, "sorter must hold integers, as from argsort()");
        rf_object *index = rf_new_array(cx, rf_align(cx, order, table->shape.rows));
        table = rf_to_node(cx, rf_index_array(cx, rf_new_array(cx, table), index));
    }
    rf_dtype type = rf_promote(table->dtype, x->dtype);
    rf_node *keys = checked_order(
        cx, keys_as(cx, table, type), table,
        given[TABLE].strings ? "searchsorted() needs sorted strings, but these fall"
                             : "searchsorted() needs a sorted array, but this one falls to {0}");
    return rf_new_array(cx, rf_count_below(cx, keys, keys_as(cx, x, type), rf_bool(cx, is_right)));
}

/* Bins that fall are searched by complemented keys, which rise. */
static rf_object *call_digitize(rf_context *cx, const rf_call *call) {
    rf_node *x = rf_to_node(cx, call->arg[0]), *bins = read_table(cx, call->arg[1], "bins");
    rf_dtype type = rf_promote(bins->dtype, x->dtype);
    rf_node *keys = keys_as(cx, bins, type), *index = rf_graph_iota(cx->g, &keys->shape, 0);
    rf_node *ends[] = {rf_int(cx, 0), rf_with(cx, RF_OP_SUB, rf_dim(cx, bins, 0), 1)};
    for (int i = 0; i < 2; i++)
        ends[i] = rf_graph_reduce(
            cx->g, &(rf_reduction){.what = RF_MAX,
                                   .x = keys,
                                   .dtype = keys->dtype,
                                   .where = rf_binary(cx, RF_OP_EQ, index, ends[i])});
    rf_node *falls = rf_binary(cx, RF_OP_LT, ends[1], ends[0]);
    rf_node *flip = rf_unary(cx, RF_OP_NEG, rf_cast(cx, falls, keys->dtype));
    keys = checked_order(cx, rf_binary(cx, RF_OP_XOR, keys, flip), bins,
                         "bins must only rise or only fall, but turn to {0}");
    rf_node *inclusive =
        rf_binary(cx, RF_OP_EQ, falls, rf_bool(cx, rf_to_flag(cx, call->arg[2], false)));
    return rf_new_array(
        cx,
        rf_count_below(cx, keys, rf_binary(cx, RF_OP_XOR, keys_as(cx, x, type), flip), inclusive));
}

typedef struct {
    rf_node *x, *y;
} points;

static points points_at(rf_context *cx, points table, rf_node *index) {
    rf_node *last = rf_with(cx, RF_OP_SUB, rf_dim(cx, table.x, 0), 1);
    index = rf_with(cx, RF_OP_MAXIMUM, rf_binary(cx, RF_OP_MINIMUM, index, last), 0);
    return (points){rf_table_at(cx, table.x, index), rf_table_at(cx, table.y, index)};
}

static rf_node *along(rf_context *cx, points from, rf_node *slope, rf_node *x) {
    rf_node *rise = rf_binary(cx, RF_OP_MUL, slope, rf_binary(cx, RF_OP_SUB, x, from.x));
    return rf_binary(cx, RF_OP_ADD, rise, from.y);
}

/* Where an infinity makes the line NaN, NumPy tries from its other end, and then a level one. */
static rf_node *on_line(rf_context *cx, points low, points high, rf_node *x) {
    rf_node *slope = rf_binary(cx, RF_OP_DIV, rf_binary(cx, RF_OP_SUB, high.y, low.y),
                               rf_binary(cx, RF_OP_SUB, high.x, low.x));
    rf_node *y = along(cx, low, slope, x);
    y = rf_choose(cx, rf_unary(cx, RF_OP_ISNAN, y), along(cx, high, slope, x), y);
    rf_node *is_level = rf_binary(cx, RF_OP_AND, rf_unary(cx, RF_OP_ISNAN, y),
                                  rf_binary(cx, RF_OP_EQ, low.y, high.y));
    return rf_choose(cx, rf_binary(cx, RF_OP_OR, is_level, rf_binary(cx, RF_OP_EQ, x, low.x)),
                     low.y, y);
}

/* One period of the points in order, with a neighbour from the period on each side. */
static points one_period(rf_context *cx, points table, rf_node *period) {
    rf_node *x = rf_binary(cx, RF_OP_MOD, table.x, period), *keys = rf_order_key(cx, x);
    points sorted = {rf_graph_sort(cx->g, x, keys), rf_graph_sort(cx->g, table.y, keys)};
    rf_shape one = rf_vector_shape(cx, rf_int(cx, 1));
    points first = points_at(cx, sorted, rf_graph_full(cx->g, &one, rf_int(cx, 0)));
    points last = points_at(cx, sorted, rf_graph_full(cx->g, &one, rf_dim(cx, x, 0)));
    rf_node *xs[] = {rf_binary(cx, RF_OP_SUB, last.x, period), sorted.x,
                     rf_binary(cx, RF_OP_ADD, first.x, period)};
    return (points){rf_graph_concat_rows(cx->g, xs, 3),
                    rf_graph_concat_rows(cx->g, (rf_node *[]){last.y, sorted.y, first.y}, 3)};
}

static rf_node *read_real(rf_context *cx, rf_object *x, const char *what) {
    return rf_to_node_as(cx, rf_to_scalar(cx, x, what), RF_F64);
}

static rf_object *call_interp(rf_context *cx, const rf_call *call) {
    enum { X, XP, FP, LEFT, RIGHT, PERIOD };
    rf_node *x = rf_to_node_as(cx, call->arg[X], RF_F64);
    rf_node *columns[] = {rf_cast(cx, read_table(cx, call->arg[XP], "xp"), RF_F64),
                          rf_cast(cx, read_table(cx, call->arg[FP], "fp"), RF_F64)};
    rf_align_all(cx, columns, 2);
    rf_require(cx, rf_at_least(cx, rf_dim(cx, columns[0], 0), 1),
               "interp() needs at least one point in xp", NULL, NULL);
    points table = {columns[0], columns[1]};
    if (call->arg[PERIOD]) {
        rf_node *period = rf_unary(cx, RF_OP_ABS, read_real(cx, call->arg[PERIOD], "period"));
        period = rf_graph_check(cx->g, period, rf_with(cx, RF_OP_NE, period, 0),
                                "period cannot be 0", NULL, NULL);
        x = rf_binary(cx, RF_OP_MOD, x, period);
        table = one_period(cx, table, period);
    }
    rf_node *length = rf_dim(cx, table.x, 0);
    rf_node *keys = checked_order(cx, rf_order_key(cx, table.x), table.x,
                                  "interp() needs xp to increase, but it falls to {0}");
    rf_node *passed = rf_count_below(cx, keys, rf_order_key(cx, x), rf_bool(cx, true));
    points low = points_at(cx, table, rf_with(cx, RF_OP_SUB, passed, 1));
    points high = points_at(cx, table, passed);

    rf_node *is_before = rf_with(cx, RF_OP_EQ, passed, 0);
    rf_node *is_past = rf_binary(cx, RF_OP_EQ, passed, length);
    rf_node *y = rf_choose(cx, rf_binary(cx, RF_OP_OR, is_before, is_past), low.y,
                           on_line(cx, low, high, x));
    if (call->arg[LEFT]) y = rf_choose(cx, is_before, read_real(cx, call->arg[LEFT], "left"), y);
    if (call->arg[RIGHT])
        y = rf_choose(cx, rf_binary(cx, RF_OP_AND, is_past, rf_binary(cx, RF_OP_LT, low.x, x)),
                      read_real(cx, call->arg[RIGHT], "right"), y);
    /* With one point, NumPy gives its value even for NaN. */
    rf_node *is_lost =
        rf_binary(cx, RF_OP_AND, rf_unary(cx, RF_OP_ISNAN, x), rf_at_least(cx, length, 2));
    return rf_new_array(cx, rf_choose(cx, is_lost, x, y));
}

static uint64_t key_of_scalar(rf_scalar x) {
    if (x.dtype == RF_F16) x = rf_scalar_cast(x, RF_F32);
    return rf_op_apply(RF_OP_MAX_KEY, x.dtype, RF_U64, &x).u64;
}

static int compare_scalars(const void *a, const void *b) {
    uint64_t left = key_of_scalar(*(const rf_scalar *)a);
    uint64_t right = key_of_scalar(*(const rf_scalar *)b);
    return (left > right) - (left < right);
}

/* Numbers that are written in the job are sorted here, which takes no passes. */
static rf_node *sorted_literal(rf_context *cx, const rf_node *literal, int64_t count) {
    int size = rf_dtype_size(literal->dtype);
    rf_spend(cx, count * (int64_t)sizeof(rf_scalar));
    rf_scalar *numbers = RF_NEW(cx->arena, rf_scalar, count);
    for (int64_t i = 0; i < count; i++) numbers[i] = rf_scalar_at(literal->dtype, literal->data, i);
    qsort(numbers, (size_t)count, sizeof *numbers, compare_scalars);
    char *bytes = RF_NEW(cx->arena, char, (count * size));
    for (int64_t i = 0; i < count; i++) memcpy(bytes + i * size, &numbers[i].bits, (size_t)size);
    return rf_graph_literal(
        cx->g, &(rf_array){.dtype = literal->dtype, .ndim = 1, .dim = {count}, .data = bytes});
}

static rf_node *equals_any(rf_context *cx, rf_node *x, rf_node *numbers) {
    if (!numbers->shape.ndim) return rf_binary(cx, RF_OP_EQ, x, rf_cast(cx, numbers, x->dtype));
    bool is_literal = numbers->kind == RF_NODE_LITERAL;
    int64_t count = is_literal ? rf_size(cx, &numbers->shape)->value.i64 : INT64_MAX;
    if (count <= MOST_COMPARED) {
        rf_node *found = rf_graph_full(cx->g, &x->shape, rf_bool(cx, false));
        for (int i = 0; i < count; i++)
            found = rf_binary(cx, RF_OP_OR, found,
                              equals_any(cx, x, rf_graph_lookup(cx->g, numbers, rf_int(cx, i))));
        return found;
    }
    rf_node *table = is_literal ? sorted_literal(cx, numbers, count) : rf_flatten(cx, numbers);
    rf_node *found =
        rf_table_has(cx, keys_as(cx, table, x->dtype), is_literal, keys_as(cx, x, x->dtype));
    if (!rf_dtype_is_float(x->dtype)) return found;
    return rf_binary(cx, RF_OP_AND, found, rf_binary(cx, RF_OP_EQ, x, x));
}

rf_node *rf_is_among_numbers(rf_context *cx, rf_node *x, rf_node *numbers) {
    rf_dtype type = rf_promote(x->dtype, numbers->dtype);
    if (type != RF_F64 || rf_dtype_is_float(x->dtype) || rf_dtype_is_float(numbers->dtype))
        return equals_any(cx, rf_cast(cx, x, type), numbers);
    /* uint64 and a signed type share the values whose top bit is clear. */
    return rf_binary(cx, RF_OP_AND, rf_at_least(cx, rf_cast(cx, x, RF_I64), 0),
                     equals_any(cx, rf_cast(cx, x, rf_widest_integer(numbers->dtype)), numbers));
}

const rf_function rf_searching_functions[] = {
    {"searchsorted", "a v side? sorter?", RF_FUNCTION_OR_METHOD, call_searchsorted, 0},
    {"digitize", "x bins right?", RF_FUNCTION, call_digitize, 0},
    {"interp", "x xp fp left? right? period?", RF_FUNCTION, call_interp, 0},
    {0},
};
