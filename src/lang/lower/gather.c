#include "lang/lower/gather.h"

#include "graph/layout.h"
#include "graph/move.h"
#include "graph/wide.h"
#include "lang/lower/probe.h"
#include "lang/lower/range_analysis.h"
#include "lang/lower/shape.h"
#include "lang/object/convert.h"
#include "lang/object/dtypes.h"

#include <math.h>

enum {
    /* Comparing fuses, and streams on wide rows, where the other way moves every element. */
    LONGEST_FUSED_AXIS = 3,
    LONGEST_COMPARED_AXIS = 64,
    FEW_INDICES = 1 << 16,
    WORD_SHIFT = 6,
    WORD_BITS = 1 << WORD_SHIFT,
};

rf_node *rf_checked_index(rf_interpreter *in, const rf_node *x, int axis, rf_node *index) {
    if (!axis && index->shape.ndim == 1 && rf_graph_reorders(index, x)) return index;
    if (!axis && !rf_graph_fits(in->g, x)) rf_learn_order(in, index);
    rf_node *length = rf_dim(in, x, axis), *position = rf_cast(in, index, RF_I64);
    rf_trend trend = rf_trend_of(in, index);
    bool numbers_rows =
        !axis && index->kind == RF_NODE_IOTA && !index->axis && index->shape.rows == x->shape.rows;
    if (numbers_rows || (trend.least >= 0 && trend.most < x->shape.dim[axis])) return position;
    if (!axis && index->kind == RF_NODE_FILTER && index->args[0] == rf_row_numbers(in, x))
        return index;
    if (trend.least < 0)
        position = rf_choose(in, rf_with(in, RF_OP_LT, position, 0),
                             rf_binary(in, RF_OP_ADD, position, length), position);
    rf_node *ok =
        rf_binary(in, RF_OP_LT, rf_cast(in, position, RF_U64), rf_cast(in, length, RF_U64));
    const char *message =
        rf_arena_printf(in->arena, "index {0} is out of range for axis %d (length {1})", axis);
    return rf_graph_check(in->g, position, ok, message, index, length);
}

rf_node *rf_to_indices(rf_interpreter *in, rf_object *x, const char *what) {
    rf_node *node =
        rf_is_sequence(x) && !x->count ? rf_to_node_as(in, x, RF_I64) : rf_to_node(in, x);
    if (!rf_dtype_is_integer(node->dtype))
        RF_REFUSE(in, "%s must be integers, not %s; %s", what, rf_describe(in, x),
                  node->dtype == RF_BOOL ? "flatnonzero() gives the positions in a mask"
                                         : "convert them with astype(int64)");
    return node;
}

rf_node *rf_row_numbers(rf_interpreter *in, const rf_node *x) {
    rf_shape shape = rf_shape_of(x->shape.rows, 1, x->shape.dim);
    return rf_graph_iota(in->g, &shape, 0);
}

rf_shape rf_taken_shape(rf_interpreter *in, const rf_shape *x, int axes, const rf_shape *index) {
    rf_shape shape = *index;
    rf_check_ndim(in, index->ndim + x->ndim - axes);
    for (int axis = axes; axis < x->ndim; axis++) shape.dim[shape.ndim++] = x->dim[axis];
    return rf_checked_shape(in, shape.rows, shape.ndim, shape.dim);
}

rf_node *rf_extend_to(rf_interpreter *in, rf_node *x, const rf_shape *shape) {
    while (x->shape.ndim && x->shape.ndim < shape->ndim) x = rf_insert_axis(in, x, x->shape.ndim);
    return rf_broadcast_to(in, x, shape);
}

static rf_node *gather(rf_interpreter *in, rf_node *x, rf_node *index, bool ascends) {
    rf_node *numbers = rf_row_numbers(in, x);
    if (x == numbers) return index;
    if (index == numbers) return x;
    if (index->kind == RF_NODE_FILTER && index->args[0] == numbers)
        return rf_graph_filter(in->g, x, index->args[1]);
    if (rf_node_is_wide(x)) return rf_wide_take(in->g, x, index);
    rf_node *windows = rf_graph_pick_windows(in->g, x, index);
    if (windows) return windows;
    return ascends ? rf_graph_gather_ascending(in->g, x, index) : rf_graph_gather(in->g, x, index);
}

rf_node *rf_measure(rf_interpreter *in, rf_node *x) {
    return rf_align(in, x, rf_graph_rows(in->g, rf_int(in, rf_settled_dim(in, x, 0))));
}

/* x with a known length, if that shows it to fit. Learning the length may cost a pass, but sorting
 * many indices into a table as small as bincount(key) costs far more. */
static rf_node *as_table(rf_interpreter *in, rf_node *x, const rf_node *index) {
    int64_t indices = rf_rows_at_most(index->shape.rows);
    if (!in->host->will_run || rf_rows_at_most(x->shape.rows) != RF_UNKNOWN ||
        x->kind == RF_NODE_IOTA ||
        (indices != RF_UNKNOWN &&
         indices <= FEW_INDICES / RF_MAX(rf_shape_width(&index->shape), 1)) ||
        index->shape.rows == x->shape.rows || rf_graph_reorders(index, x))
        return x;
    rf_node *known = rf_measure(in, x);
    return rf_graph_fits(in->g, known) ? known : x;
}

static rf_node *take(rf_interpreter *in, rf_node *x, rf_node *index, bool ascends) {
    if (!ascends) x = as_table(in, x, index);
    rf_shape shape = rf_taken_shape(in, &x->shape, 1, &index->shape);
    rf_node *taken;
    if (index->shape.ndim == 1)
        taken = gather(in, x, index, ascends);
    else if (x->shape.ndim == 1 && rf_graph_fits(in->g, x))
        taken = rf_graph_lookup(in->g, x, index);
    else if (!rf_shape_width(&index->shape))
        taken = rf_graph_full(in->g, &shape, rf_int_as(in, 0, x->dtype));
    else
        taken = rf_graph_regroup(in->g, gather(in, x, rf_flatten(in, index), ascends), &shape);
    rf_trend trend = rf_trend_of(in, x);
    trend.ascends &= ascends;
    return rf_declare_trend(in, taken, trend);
}

rf_node *rf_take_rows(rf_interpreter *in, rf_node *x, rf_node *index) {
    return take(in, x, index, rf_trend_of(in, index).ascends);
}

rf_node *rf_take_rows_ascending(rf_interpreter *in, rf_node *x, rf_node *index) {
    return take(in, x, index, true);
}

rf_node *rf_index_rows(rf_interpreter *in, rf_node *x, rf_node *index) {
    rf_node *position = rf_checked_index(in, x, 0, index);
    rf_trend trend = rf_trend_of(in, index);
    if (!trend.ascends || trend.least >= 0 || position == index || rf_graph_fits(in->g, x))
        return rf_take_rows(in, x, position);
    /* The negative indices come first, and each part ascends on its own. */
    rf_node *from_end = rf_with(in, RF_OP_LT, index, 0);
    rf_node *last = rf_with(in, RF_OP_SUB, x->shape.rows->length, 1);
    rf_node *early = rf_take_rows_ascending(in, x, rf_choose(in, from_end, position, last));
    rf_node *late = rf_take_rows_ascending(in, x, rf_choose(in, from_end, rf_int(in, 0), position));
    return rf_choose(in, rf_extend_to(in, from_end, &late->shape), early, late);
}

/* Stays within the row: each index meets every position, and all but one give the lowest value. */
static rf_node *pick_by_comparing(rf_interpreter *in, rf_node *x, rf_node *index, int axis) {
    rf_node *candidates = rf_insert_axis(in, x, axis);
    rf_shape pairs = candidates->shape;
    pairs.dim[axis] = index->shape.dim[axis];
    rf_node *wanted = rf_extend_to(in, rf_insert_axis(in, index, axis + 1), &pairs);
    rf_node *lowest = rf_dtype_is_float(x->dtype)
                          ? rf_float_as(in, -INFINITY, x->dtype)
                          : rf_int_as(in, (int64_t)rf_dtype_least(x->dtype), x->dtype);
    rf_node *matches = rf_binary(in, RF_OP_EQ, wanted, rf_graph_iota(in->g, &pairs, axis + 1));
    rf_node *picked = rf_choose(in, matches, rf_broadcast_to(in, candidates, &pairs), lowest);
    return rf_graph_row_reduce(in->g, RF_MAX, picked, rf_axis(axis + 1));
}

static rf_node *pick_by_place(rf_interpreter *in, rf_node *x, rf_node *index, int axis) {
    rf_node *place = rf_int(in, 0);
    for (int k = 1; k < x->shape.ndim; k++)
        place = rf_binary(in, RF_OP_ADD, rf_with(in, RF_OP_MUL, place, x->shape.dim[k]),
                          k == axis ? index : rf_graph_iota(in->g, &index->shape, k));
    return rf_graph_row_take(in->g, rf_align(in, x, place->shape.rows), place);
}

rf_node *rf_take_along(rf_interpreter *in, rf_node *x, rf_node *index, int axis) {
    int ndim = index->shape.ndim;
    int64_t length = x->shape.dim[axis];
    int64_t compared = rf_node_is_wide(x) ? LONGEST_COMPARED_AXIS : LONGEST_FUSED_AXIS;
    if (axis && length && length <= compared && x->shape.ndim < RF_MAX_DIMS)
        return pick_by_comparing(in, x, index, axis);
    rf_shape taken = rf_taken_shape(in, &x->shape, ndim, &index->shape);
    if (axis && rf_graph_holds_rows(in->g, &x->shape) && rf_graph_holds_rows(in->g, &taken))
        return pick_by_place(in, x, rf_extend_to(in, index, &taken), axis);
    rf_node *flat = axis ? rf_graph_iota(in->g, &index->shape, 0) : index;
    for (int k = 1; k < ndim; k++)
        flat = rf_binary(in, RF_OP_ADD, rf_with(in, RF_OP_MUL, flat, x->shape.dim[k]),
                         k == axis ? index : rf_graph_iota(in->g, &index->shape, k));
    return rf_take_rows(in, rf_merge_axes(in, x, ndim), flat);
}

rf_node *rf_shift_rows(rf_interpreter *in, rf_node *x, int64_t shift) {
    rf_node *index = rf_with(in, RF_OP_ADD, rf_row_numbers(in, x), shift);
    rf_node *last = rf_with(in, RF_OP_SUB, x->shape.rows->length, 1);
    index = shift < 0 ? rf_with(in, RF_OP_MAXIMUM, index, 0)
                      : rf_binary(in, RF_OP_MINIMUM, index, last);
    return rf_take_rows_ascending(in, x, index);
}

static rf_node *bit_in_word(rf_interpreter *in, rf_node *position) {
    rf_node *place = rf_cast(in, rf_with(in, RF_OP_AND, position, WORD_BITS - 1), RF_U64);
    return rf_binary(in, RF_OP_SHIFT_LEFT, rf_int_as(in, 1, RF_U64), place);
}

/* By way of a bitmap, which is all that has to be kept. Distinct bits add up to their union. */
rf_node *rf_mask_at(rf_interpreter *in, rf_node *positions, const rf_rows *rows) {
    rf_node *words = rf_with(in, RF_OP_SHIFT_RIGHT, rows->length, WORD_SHIFT);
    rf_reduction bitmap = {.what = RF_SUM,
                           .x = bit_in_word(in, positions),
                           .dtype = RF_U64,
                           .key = rf_with(in, RF_OP_SHIFT_RIGHT, positions, WORD_SHIFT),
                           .keys_ascend = true,
                           .shape = rf_vector_shape(in, rf_with(in, RF_OP_ADD, words, 1))};
    rf_shape shape = rf_shape_of(rows, 1, (int64_t[]){0});
    rf_node *row = rf_graph_iota(in->g, &shape, 0);
    rf_node *word = rf_take_rows_ascending(in, rf_graph_reduce(in->g, &bitmap),
                                           rf_with(in, RF_OP_SHIFT_RIGHT, row, WORD_SHIFT));
    return rf_with(in, RF_OP_NE, rf_binary(in, RF_OP_AND, word, bit_in_word(in, row)), 0);
}

rf_node *rf_last_true(rf_interpreter *in, rf_node *mask) {
    rf_node *passed = rf_graph_scan(in->g, RF_SUM, mask, RF_I64, false);
    return rf_with(in, RF_OP_MAXIMUM, rf_with(in, RF_OP_SUB, passed, 1), 0);
}
