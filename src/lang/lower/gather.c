#include "lang/lower/gather.h"

#include "graph/layout.h"
#include "graph/move.h"
#include "graph/strips.h"
#include "graph/wide.h"
#include "lang/lower/probe.h"
#include "lang/lower/promotion.h"
#include "lang/lower/range_analysis.h"
#include "lang/lower/shape.h"

#include <math.h>

enum {
    /* Comparing fuses, and streams on wide rows, where the other way moves every element. */
    LONGEST_FUSED_AXIS = 3,
    LONGEST_COMPARED_AXIS = 64,
    FEW_INDICES = 1 << 16,
    WORD_SHIFT = 6,
    WORD_BITS = 1 << WORD_SHIFT,
};

rf_node *rf_checked_index(rf_context *cx, const rf_node *x, int axis, rf_node *index) {
    if (!axis && index->shape.ndim == 1 && rf_graph_reorders(index, x)) return index;
    if (!axis && rf_is_index_into(cx, index, x->shape.rows)) return index;
    if (!axis && !rf_graph_fits(cx->g, x)) rf_learn_order(cx, index);
    rf_node *length = rf_dim(cx, x, axis), *position = rf_cast(cx, index, RF_I64);
    rf_value_range range = rf_value_range_of(cx, index);
    bool numbers_rows =
        !axis && index->kind == RF_NODE_IOTA && !index->axis && index->shape.rows == x->shape.rows;
    if (numbers_rows || (range.least >= 0 && range.most < x->shape.dim[axis])) return position;
    if (!axis && index->kind == RF_NODE_FILTER && index->args[0] == rf_row_numbers(cx, x))
        return index;
    if (range.least < 0)
        position = rf_choose(cx, rf_with(cx, RF_OP_LT, position, 0),
                             rf_binary(cx, RF_OP_ADD, position, length), position);
    rf_node *ok =
        rf_binary(cx, RF_OP_LT, rf_cast(cx, position, RF_U64), rf_cast(cx, length, RF_U64));
    const char *message =
        rf_arena_printf(cx->arena, "index {0} is out of range for axis %d (length {1})", axis);
    return rf_graph_check(cx->g, position, ok, message, index, length);
}

rf_node *rf_row_numbers(rf_context *cx, const rf_node *x) {
    rf_shape shape = rf_shape_of(x->shape.rows, 1, x->shape.dim);
    return rf_graph_iota(cx->g, &shape, 0);
}

rf_shape rf_taken_shape(rf_context *cx, const rf_shape *x, int axes, const rf_shape *index) {
    rf_shape shape = *index;
    rf_check_ndim(cx, index->ndim + x->ndim - axes);
    for (int axis = axes; axis < x->ndim; axis++) shape.dim[shape.ndim++] = x->dim[axis];
    return rf_checked_shape(cx, shape.rows, shape.ndim, shape.dim);
}

rf_node *rf_extend_to(rf_context *cx, rf_node *x, const rf_shape *shape) {
    while (x->shape.ndim && x->shape.ndim < shape->ndim) x = rf_insert_axis(cx, x, x->shape.ndim);
    return rf_broadcast_to(cx, x, shape);
}

static rf_node *gather(rf_context *cx, rf_node *x, rf_node *index, bool ascends) {
    rf_node *numbers = rf_row_numbers(cx, x);
    if (x == numbers) return index;
    if (index == numbers) return x;
    if (index->kind == RF_NODE_FILTER && index->args[0] == numbers)
        return rf_graph_filter(cx->g, x, index->args[1]);
    if (rf_node_is_wide(x)) return rf_wide_take(cx->g, x, index);
    rf_node *windows = rf_graph_pick_windows(cx->g, x, index);
    if (windows) return windows;
    rf_node *taken = (ascends ? rf_graph_gather_ascending : rf_graph_gather)(cx->g, x, index);
    return rf_strips_note_take(cx->g, taken, x, index, ascends);
}

rf_node *rf_measure(rf_context *cx, rf_node *x) {
    return rf_align(cx, x, rf_graph_rows(cx->g, rf_int(cx, rf_computed_dim(cx, x, 0))));
}

/* x with a known length, if that shows it to fit. Learning the length may cost a pass, but sorting
 * many indices into a table as small as bincount(key) costs far more. */
static rf_node *as_table(rf_context *cx, rf_node *x, const rf_node *index) {
    int64_t indices = rf_rows_at_most(index->shape.rows);
    if (!cx->host->will_run || rf_rows_at_most(x->shape.rows) != RF_UNKNOWN ||
        x->kind == RF_NODE_IOTA ||
        (indices != RF_UNKNOWN &&
         indices <= FEW_INDICES / RF_MAX(rf_shape_width(&index->shape), 1)) ||
        index->shape.rows == x->shape.rows || rf_graph_reorders(index, x))
        return x;
    rf_node *measured = rf_measure(cx, x);
    return rf_graph_fits(cx->g, measured) ? measured : x;
}

static rf_node *take(rf_context *cx, rf_node *x, rf_node *index, bool ascends) {
    if (!ascends) x = as_table(cx, x, index);
    rf_shape shape = rf_taken_shape(cx, &x->shape, 1, &index->shape);
    rf_node *taken;
    if (index->shape.ndim == 1)
        taken = gather(cx, x, index, ascends);
    else if (x->shape.ndim == 1 && rf_graph_fits(cx->g, x))
        taken = rf_graph_lookup(cx->g, x, index);
    else if (!rf_shape_width(&index->shape))
        taken = rf_graph_full(cx->g, &shape, rf_int_as(cx, 0, x->dtype));
    else
        taken = rf_graph_regroup(cx->g, gather(cx, x, rf_flatten(cx, index), ascends), &shape);
    rf_value_range range = rf_value_range_of(cx, x);
    range.ascends &= ascends;
    return rf_declare_value_range(cx, taken, range);
}

rf_node *rf_take_rows(rf_context *cx, rf_node *x, rf_node *index) {
    return take(cx, x, index, rf_value_range_of(cx, index).ascends);
}

rf_node *rf_take_rows_ascending(rf_context *cx, rf_node *x, rf_node *index) {
    return take(cx, x, index, true);
}

rf_node *rf_index_rows(rf_context *cx, rf_node *x, rf_node *index) {
    rf_node *position = rf_checked_index(cx, x, 0, index);
    rf_value_range range = rf_value_range_of(cx, index);
    if (!range.ascends || range.least >= 0 || position == index || rf_graph_fits(cx->g, x))
        return rf_take_rows(cx, x, position);
    /* The negative indices come first, and each part ascends on its own. */
    rf_node *from_end = rf_with(cx, RF_OP_LT, index, 0);
    rf_node *last = rf_with(cx, RF_OP_SUB, x->shape.rows->length, 1);
    rf_node *early = rf_take_rows_ascending(cx, x, rf_choose(cx, from_end, position, last));
    rf_node *late = rf_take_rows_ascending(cx, x, rf_choose(cx, from_end, rf_int(cx, 0), position));
    return rf_choose(cx, rf_extend_to(cx, from_end, &late->shape), early, late);
}

/* Stays within the row: each index meets every position, and all but one give the lowest value. */
static rf_node *pick_by_comparing(rf_context *cx, rf_node *x, rf_node *index, int axis) {
    rf_node *candidates = rf_insert_axis(cx, x, axis);
    rf_shape pairs = candidates->shape;
    pairs.dim[axis] = index->shape.dim[axis];
    rf_node *wanted = rf_extend_to(cx, rf_insert_axis(cx, index, axis + 1), &pairs);
    rf_node *lowest = rf_dtype_is_float(x->dtype)
                          ? rf_float_as(cx, -INFINITY, x->dtype)
                          : rf_int_as(cx, (int64_t)rf_dtype_least(x->dtype), x->dtype);
    rf_node *matches = rf_binary(cx, RF_OP_EQ, wanted, rf_graph_iota(cx->g, &pairs, axis + 1));
    rf_node *picked = rf_choose(cx, matches, rf_broadcast_to(cx, candidates, &pairs), lowest);
    return rf_graph_row_reduce(cx->g, RF_MAX, picked, rf_axis(axis + 1));
}

static rf_node *pick_by_place(rf_context *cx, rf_node *x, rf_node *index, int axis) {
    rf_node *place = rf_int(cx, 0);
    for (int k = 1; k < x->shape.ndim; k++)
        place = rf_binary(cx, RF_OP_ADD, rf_with(cx, RF_OP_MUL, place, x->shape.dim[k]),
                          k == axis ? index : rf_graph_iota(cx->g, &index->shape, k));
    return rf_graph_row_take(cx->g, rf_align(cx, x, place->shape.rows), place);
}

/* NULL unless x is walked in strips, and the index has its other axes. */
static rf_node *take_in_strips(rf_context *cx, rf_node *x, rf_node *index, int axis) {
    rf_graph *g = cx->g;
    rf_shape like = index->shape;
    like.dim[axis] = x->shape.dim[axis];
    if (!axis) like.rows = x->shape.rows;
    if (!rf_shape_equal(&like, &x->shape) || index->shape.dim[axis] < 1) return NULL;
    const rf_strips *s = rf_strips_holding(g, x, rf_axis(axis));
    if (!s || index->shape.dim[axis] > x->shape.dim[axis]) return NULL;
    const rf_strips *of_index = rf_strips_as(g, s, &index->shape);
    rf_node *values = rf_to_strips(g, s, x), *places = rf_to_strips(g, of_index, index);
    if (!rf_graph_holds_rows(g, &values->shape)) return NULL;
    rf_node *taken = pick_by_place(cx, values, places, axis ? axis : 1);
    return rf_from_strips(g, of_index, taken, &index->shape, 0);
}

rf_node *rf_take_along(rf_context *cx, rf_node *x, rf_node *index, int axis) {
    rf_node *in_strips = take_in_strips(cx, x, index, axis);
    if (in_strips) return in_strips;
    int ndim = index->shape.ndim;
    int64_t length = x->shape.dim[axis];
    int64_t compared = rf_node_is_wide(x) ? LONGEST_COMPARED_AXIS : LONGEST_FUSED_AXIS;
    if (axis && length && length <= compared && x->shape.ndim < RF_MAX_DIMS)
        return pick_by_comparing(cx, x, index, axis);
    rf_shape taken = rf_taken_shape(cx, &x->shape, ndim, &index->shape);
    if (axis && rf_graph_holds_rows(cx->g, &x->shape) && rf_graph_holds_rows(cx->g, &taken))
        return pick_by_place(cx, x, rf_extend_to(cx, index, &taken), axis);
    rf_node *flat = axis ? rf_graph_iota(cx->g, &index->shape, 0) : index;
    for (int k = 1; k < ndim; k++)
        flat = rf_binary(cx, RF_OP_ADD, rf_with(cx, RF_OP_MUL, flat, x->shape.dim[k]),
                         k == axis ? index : rf_graph_iota(cx->g, &index->shape, k));
    return rf_take_rows(cx, rf_merge_axes(cx, x, ndim), flat);
}

rf_node *rf_shift_rows(rf_context *cx, rf_node *x, int64_t shift) {
    rf_node *index = rf_with(cx, RF_OP_ADD, rf_row_numbers(cx, x), shift);
    rf_node *last = rf_with(cx, RF_OP_SUB, x->shape.rows->length, 1);
    index = shift < 0 ? rf_with(cx, RF_OP_MAXIMUM, index, 0)
                      : rf_binary(cx, RF_OP_MINIMUM, index, last);
    return rf_take_rows_ascending(cx, x, index);
}

static rf_node *bit_in_word(rf_context *cx, rf_node *position) {
    rf_node *place = rf_cast(cx, rf_with(cx, RF_OP_AND, position, WORD_BITS - 1), RF_U64);
    return rf_binary(cx, RF_OP_SHIFT_LEFT, rf_int_as(cx, 1, RF_U64), place);
}

/* By way of a bitmap, which is all that has to be kept. Distinct bits add up to their union. */
rf_node *rf_mask_at(rf_context *cx, rf_node *positions, const rf_rows *rows) {
    rf_node *words = rf_with(cx, RF_OP_SHIFT_RIGHT, rows->length, WORD_SHIFT);
    rf_reduction bitmap = {.what = RF_SUM,
                           .x = bit_in_word(cx, positions),
                           .dtype = RF_U64,
                           .key = rf_with(cx, RF_OP_SHIFT_RIGHT, positions, WORD_SHIFT),
                           .keys_ascend = true,
                           .shape = rf_vector_shape(cx, rf_with(cx, RF_OP_ADD, words, 1))};
    rf_shape shape = rf_shape_of(rows, 1, (int64_t[]){0});
    rf_node *row = rf_graph_iota(cx->g, &shape, 0);
    rf_node *word = rf_take_rows_ascending(cx, rf_graph_reduce(cx->g, &bitmap),
                                           rf_with(cx, RF_OP_SHIFT_RIGHT, row, WORD_SHIFT));
    return rf_with(cx, RF_OP_NE, rf_binary(cx, RF_OP_AND, word, bit_in_word(cx, row)), 0);
}

rf_node *rf_last_true(rf_context *cx, rf_node *mask) {
    rf_node *passed = rf_graph_scan(cx->g, RF_SUM, mask, RF_I64, false);
    return rf_with(cx, RF_OP_MAXIMUM, rf_with(cx, RF_OP_SUB, passed, 1), 0);
}

rf_node *rf_flatnonzero(rf_context *cx, rf_node *x) {
    rf_node *mask = rf_flatten(cx, rf_cast(cx, x, RF_BOOL));
    return rf_graph_filter(cx->g, rf_graph_iota(cx->g, &mask->shape, 0), mask);
}
