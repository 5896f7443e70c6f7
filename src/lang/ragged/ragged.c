/* Makes ragged arrays, and takes what belongs to a row to each of its values. */
#include "lang/ragged/ragged.h"

#include "graph/layout.h"
#include "graph/move.h"
#include "lang/lower/gather.h"
#include "lang/lower/promotion.h"
#include "lang/lower/range_analysis.h"
#include "lang/lower/shape.h"

static rf_ragged declared(rf_context *cx, rf_ragged r) {
    rf_declare_ascending(cx, r.starts);
    rf_declare_ascending(cx, r.ends);
    rf_declare_value_range(cx, r.lengths, (rf_value_range){0, INT64_MAX, false});
    return r;
}

rf_ragged rf_ragged_from_lengths(rf_context *cx, rf_node *values, rf_node *lengths) {
    rf_node *ends = rf_graph_scan(cx->g, RF_SUM, lengths, RF_I64, false);
    lengths = rf_cast(cx, lengths, RF_I64);
    return declared(cx,
                    (rf_ragged){values, rf_binary(cx, RF_OP_SUB, ends, lengths), ends, lengths});
}

rf_ragged rf_ragged_numbered(rf_context *cx, rf_node *lengths) {
    rf_node *total = rf_reduce_all(cx, RF_SUM, lengths, RF_I64);
    rf_declare_length(cx, total);
    rf_shape shape = rf_vector_shape(cx, total);
    return rf_ragged_from_lengths(cx, rf_graph_iota(cx->g, &shape, 0), lengths);
}

static rf_node *element_at(rf_context *cx, rf_node *x, rf_node *index) {
    const rf_rows *one = rf_graph_rows(cx->g, rf_int(cx, 1));
    return rf_refill(cx, rf_graph_slice(cx->g, x, one, index, rf_int(cx, 1)), &(rf_shape){0});
}

/* The first row where a 1-D mask is true, or INT64_MAX. */
static rf_node *first_true(rf_context *cx, rf_node *mask) {
    rf_node *rows = rf_choose(cx, mask, rf_row_numbers(cx, mask), rf_int(cx, INT64_MAX));
    return rf_reduce_all(cx, RF_MIN, rows, RF_I64);
}

/* Whatever uses the offsets waits for their checks, since a gather trusts its index. */
rf_ragged rf_ragged_from_offsets(rf_context *cx, rf_node *values, rf_node *offsets) {
    rf_graph *g = cx->g;
    offsets = rf_cast_exactly(cx, offsets, RF_I64, "the offset {0} is beyond any array");
    rf_node *zero = rf_int(cx, 0), *one = rf_int(cx, 1), *given = rf_dim(cx, offsets, 0);
    rf_node *count = rf_graph_check(
        g, rf_with(cx, RF_OP_SUB, given, 1), rf_at_least(cx, given, 1),
        "the offsets are empty, but must be one more than the rows: [0] for none", NULL, NULL);
    rf_declare_length(cx, count);
    const rf_rows *rows = rf_graph_rows(g, count);
    rf_node *starts = rf_graph_slice(g, offsets, rows, zero, one);
    rf_node *ends = rf_graph_slice(g, offsets, rows, one, one);

    rf_node *first = element_at(cx, offsets, rf_binary(cx, RF_OP_MINIMUM, count, zero));
    rf_node *last = element_at(cx, offsets, count), *total = rf_dim(cx, values, 0);
    rf_node *fall = first_true(cx, rf_binary(cx, RF_OP_LT, ends, starts));
    rf_node *ok = rf_graph_check(g, rf_bool(cx, true), rf_with(cx, RF_OP_EQ, first, 0),
                                 "the offsets must start with 0, but start with {0}", first, NULL);
    ok = rf_graph_check(g, ok, rf_with(cx, RF_OP_EQ, fall, INT64_MAX),
                        "the offsets must never decrease, but offsets[{0}] is below offsets[{1}]",
                        rf_with(cx, RF_OP_ADD, fall, 1), fall);
    ok = rf_graph_check(g, ok, rf_binary(cx, RF_OP_EQ, last, total),
                        "the offsets must end with the number of values, which is {1}, but end "
                        "with {0}",
                        last, total);
    rf_require(cx, ok, "the offsets are wrong", NULL, NULL);
    starts = rf_choose(cx, ok, starts, zero);
    ends = rf_choose(cx, ok, ends, zero);
    return declared(cx, (rf_ragged){values, starts, ends, rf_binary(cx, RF_OP_SUB, ends, starts)});
}

rf_ragged rf_ragged_from_given_lengths(rf_context *cx, rf_node *values, rf_node *lengths) {
    rf_graph *g = cx->g;
    lengths = rf_cast_exactly(cx, lengths, RF_I64, "the length {0} is beyond any array");
    rf_node *negative = first_true(cx, rf_with(cx, RF_OP_LT, lengths, 0));
    rf_node *sum = rf_reduce_all(cx, RF_SUM, lengths, RF_I64);
    rf_node *total = rf_dim(cx, values, 0);
    rf_node *ok = rf_graph_check(g, rf_bool(cx, true), rf_with(cx, RF_OP_EQ, negative, INT64_MAX),
                                 "the length of row {0} is negative", negative, NULL);
    ok = rf_graph_check(g, ok, rf_binary(cx, RF_OP_EQ, sum, total),
                        "the lengths must add up to the number of values, which is {1}, but add up "
                        "to {0}",
                        sum, total);
    rf_require(cx, ok, "the lengths are wrong", NULL, NULL);
    return rf_ragged_from_lengths(cx, values, rf_choose(cx, ok, lengths, rf_int(cx, 0)));
}

rf_ragged rf_ragged_unpad(rf_context *cx, rf_node *x, rf_node *lengths) {
    lengths = rf_cast(cx, lengths, RF_I64);
    rf_shape grid = rf_shape_of(x->shape.rows, 2, x->shape.dim);
    rf_node *within =
        rf_binary(cx, RF_OP_LT, rf_graph_iota(cx->g, &grid, 1), rf_extend_to(cx, lengths, &grid));
    rf_node *both[] = {rf_merge_axes(cx, x, 2), rf_flatten(cx, within)};
    rf_align_all(cx, both, 2);
    return rf_ragged_from_lengths(cx, rf_graph_filter(cx->g, both[0], both[1]), lengths);
}

rf_ragged rf_ragged_on_rows(rf_context *cx, rf_ragged r, const rf_rows *rows) {
    return declared(cx, (rf_ragged){r.values, rf_align(cx, r.starts, rows),
                                    rf_align(cx, r.ends, rows), rf_align(cx, r.lengths, rows)});
}

rf_ragged rf_ragged_align(rf_context *cx, rf_ragged r, rf_ragged like) {
    const rf_rows *rows = like.values->shape.rows;
    if (r.lengths == like.lengths) return rf_ragged_with(like, rf_align(cx, r.values, rows));
    rf_node *lengths = rf_align(cx, r.lengths, like.lengths->shape.rows);
    rf_node *row = first_true(cx, rf_binary(cx, RF_OP_NE, lengths, like.lengths));
    rf_node *ok = rf_graph_check(cx->g, rf_bool(cx, true), rf_with(cx, RF_OP_EQ, row, INT64_MAX),
                                 "the ragged arrays differ in the length of row {0}", row, NULL);
    rf_require(cx, ok, "the ragged arrays differ", NULL, NULL);
    if (r.values->shape.rows == rows) return rf_ragged_with(like, r.values);
    rf_node *start = rf_choose(cx, ok, rf_int(cx, 0), rf_int(cx, 1));
    return rf_ragged_with(like, rf_graph_slice(cx->g, r.values, rows, start, rf_int(cx, 1)));
}

rf_node *rf_ragged_offsets(rf_context *cx, rf_ragged r) {
    rf_shape one = rf_vector_shape(cx, rf_int(cx, 1));
    rf_node *parts[] = {rf_graph_full(cx->g, &one, rf_int(cx, 0)), r.ends};
    return rf_declare_ascending(cx, rf_graph_concat_rows(cx->g, parts, 2));
}

/* Where the ends make a table, a value finds its row there. Otherwise a bitmap marks the first
 * value of each row that has any, and a scan counts the marks. */
static bool searches(rf_context *cx, rf_ragged r) { return rf_graph_fits(cx->g, r.ends); }

static rf_node *of_rows_with_values(rf_context *cx, rf_ragged r, rf_node *x) {
    return rf_graph_filter(cx->g, x, rf_with(cx, RF_OP_NE, r.lengths, 0));
}

static rf_node *search_ends(rf_context *cx, rf_ragged r) {
    return rf_graph_search(cx->g, r.ends, rf_row_numbers(cx, r.values), rf_int(cx, 0));
}

/* Whether each value is the one of its row that `positions` has. */
static rf_node *is_at(rf_context *cx, rf_ragged r, rf_node *positions) {
    if (!searches(cx, r))
        return rf_mask_at(cx, of_rows_with_values(cx, r, positions), r.values->shape.rows);
    return rf_binary(cx, RF_OP_EQ, rf_ragged_spread(cx, r, positions),
                     rf_row_numbers(cx, r.values));
}

rf_node *rf_ragged_is_first(rf_context *cx, rf_ragged r) { return is_at(cx, r, r.starts); }

rf_node *rf_ragged_is_last(rf_context *cx, rf_ragged r) {
    return is_at(cx, r, rf_with(cx, RF_OP_SUB, r.ends, 1));
}

rf_node *rf_ragged_spread(rf_context *cx, rf_ragged r, rf_node *x) {
    if (!searches(cx, r))
        return rf_take_rows_ascending(cx, of_rows_with_values(cx, r, x),
                                      rf_last_true(cx, rf_ragged_is_first(cx, r)));
    rf_node *row = search_ends(cx, r);
    if (x == rf_row_numbers(cx, x)) return row;
    return x->shape.ndim == 1 && rf_graph_fits(cx->g, x) ? rf_graph_lookup(cx->g, x, row)
                                                         : rf_take_rows_ascending(cx, x, row);
}

rf_node *rf_ragged_row_numbers(rf_context *cx, rf_ragged r) {
    rf_node *numbers = rf_row_numbers(cx, r.ends);
    return rf_declare_value_range(cx, rf_ragged_spread(cx, r, numbers),
                                  rf_value_range_of(cx, numbers));
}

rf_node *rf_ragged_places(rf_context *cx, rf_ragged r) {
    rf_node *places =
        rf_binary(cx, RF_OP_SUB, rf_row_numbers(cx, r.values), rf_ragged_spread(cx, r, r.starts));
    return rf_declare_value_range(cx, places, (rf_value_range){0, INT64_MAX, false});
}
