/* Takes rows and values of ragged arrays, and joins such arrays. */
#include "graph/layout.h"
#include "graph/move.h"
#include "lang/lower/gather.h"
#include "lang/lower/shape.h"
#include "lang/ragged/ragged.h"

enum {
    FEW_ROWS_ONE_IN = 64,
    SMALLEST_BLOCK = 4, /* values */
    LARGEST_BLOCK_BYTES = 1024,
    USUAL_ROW_BYTES = 128, /* where the data decide */
};

static rf_node *total_of(rf_context *cx, rf_node *lengths) {
    return rf_reduce_all(cx, RF_SUM, lengths, RF_I64);
}

/* The lengths tell how many values the mask keeps, which spares a pass over the values. */
static rf_ragged kept(rf_context *cx, rf_node *values, rf_node *mask, rf_node *lengths) {
    rf_graph_promise_count(cx->g, mask, total_of(cx, lengths));
    return rf_ragged_from_lengths(cx, rf_graph_filter(cx->g, values, mask), lengths);
}

rf_ragged rf_ragged_filter(rf_context *cx, rf_ragged r, rf_node *mask) {
    return kept(cx, r.values, rf_ragged_spread(cx, r, mask),
                rf_graph_filter(cx->g, r.lengths, mask));
}

rf_ragged rf_ragged_filter_values(rf_context *cx, rf_ragged r, rf_node *mask) {
    return rf_ragged_from_lengths(cx, rf_graph_filter(cx->g, r.values, mask),
                                  rf_ragged_count(cx, r, mask));
}

/* For each value of `result`, its index among the values that row i takes from firsts[i] on. */
static rf_node *index_of_ranges(rf_context *cx, rf_ragged result, rf_node *firsts) {
    rf_node *shifts = rf_binary(cx, RF_OP_SUB, firsts, result.starts);
    return rf_binary(cx, RF_OP_ADD, rf_ragged_spread(cx, result, shifts),
                     rf_row_numbers(cx, result.values));
}

rf_ragged rf_ragged_from_ranges(rf_context *cx, rf_node *values, rf_node *firsts,
                                rf_node *lengths) {
    rf_ragged result = rf_ragged_numbered(cx, lengths);
    return rf_ragged_with(result, rf_take_rows(cx, values, index_of_ranges(cx, result, firsts)));
}

/* x's rows in blocks of `size`, along a new axis 1. The last block is filled up with zeros. */
static rf_node *in_blocks(rf_context *cx, rf_node *x, int64_t size) {
    rf_node *length = rf_dim(cx, x, 0);
    rf_node *count = rf_with(cx, RF_OP_FLOOR_DIV, rf_with(cx, RF_OP_ADD, length, size - 1), size);
    rf_node *missing = rf_binary(cx, RF_OP_SUB, rf_with(cx, RF_OP_MUL, count, size), length);
    rf_shape rest = rf_shape_of(rf_graph_rows(cx->g, missing), x->shape.ndim, x->shape.dim);
    rf_node *parts[] = {x, rf_graph_full(cx->g, &rest, rf_int_as(cx, 0, x->dtype))};
    rf_shape grid = rf_shape_of(rf_graph_rows(cx->g, count), 2, (int64_t[]){0, size});
    rf_shape shape = rf_taken_shape(cx, &x->shape, 1, &grid);
    return rf_graph_regroup(cx->g, rf_graph_concat_rows(cx->g, parts, 2), &shape);
}

/* For each block that a row takes, where one of the row's limits lies in it. */
static rf_node *limit_in_blocks(rf_context *cx, rf_ragged taken, rf_node *limits,
                                const rf_shape *grid) {
    int64_t size = grid->dim[1];
    rf_node *place = rf_binary(cx, RF_OP_SUB, rf_ragged_spread(cx, taken, limits),
                               rf_with(cx, RF_OP_MUL, taken.values, size));
    place = rf_with(cx, RF_OP_MINIMUM, rf_with(cx, RF_OP_MAXIMUM, place, 0), size);
    return rf_extend_to(cx, rf_cast(cx, place, RF_I16), grid);
}

/* An exchange costs by its rows. So each range is gathered as the blocks that it touches, and then
 * filtered out of those. */
static rf_ragged from_ranges_by_blocks(rf_context *cx, rf_node *values, rf_node *firsts,
                                       rf_node *lengths, int64_t size) {
    rf_node *stops = rf_binary(cx, RF_OP_ADD, firsts, lengths);
    rf_node *first = rf_with(cx, RF_OP_FLOOR_DIV, firsts, size);
    rf_node *stop = rf_with(cx, RF_OP_FLOOR_DIV, rf_with(cx, RF_OP_ADD, stops, size - 1), size);
    rf_ragged taken = rf_ragged_numbered(cx, rf_binary(cx, RF_OP_SUB, stop, first));
    taken.values = index_of_ranges(cx, taken, first);
    rf_node *blocks = rf_take_rows(cx, in_blocks(cx, values, size), taken.values);
    rf_shape grid = rf_shape_of(taken.values->shape.rows, 2, blocks->shape.dim);
    rf_node *place = rf_cast(cx, rf_graph_iota(cx->g, &grid, 1), RF_I16);
    rf_node *within = rf_binary(
        cx, RF_OP_AND, rf_binary(cx, RF_OP_LE, limit_in_blocks(cx, taken, firsts, &grid), place),
        rf_binary(cx, RF_OP_LT, place, limit_in_blocks(cx, taken, stops, &grid)));
    rf_node *both[] = {rf_merge_axes(cx, blocks, 2), rf_flatten(cx, within)};
    rf_align_all(cx, both, 2);
    return kept(cx, both[0], both[1], lengths);
}

/* How many values should move together when that many of r's rows are taken: 1 if the values make a
 * table, or if so few are wanted that the others should not be read. */
static int64_t block_size(rf_context *cx, rf_ragged r, const rf_rows *wanted) {
    int64_t rows = rf_rows_at_most(r.ends->shape.rows), taken = rf_rows_at_most(wanted);
    int64_t values = rf_rows_at_most(r.values->shape.rows), bytes = rf_node_row_bytes(r.values);
    if (rf_graph_fits(cx->g, r.values) || !bytes || r.values->shape.ndim == RF_MAX_DIMS ||
        (taken != RF_UNKNOWN && taken < rows / FEW_ROWS_ONE_IN))
        return 1;
    int64_t usual = rows > 0 && values != RF_UNKNOWN ? values / rows : USUAL_ROW_BYTES / bytes;
    int64_t size = RF_MIN(usual / 2, LARGEST_BLOCK_BYTES / bytes);
    return size < SMALLEST_BLOCK ? 1 : size;
}

rf_ragged rf_ragged_take(rf_context *cx, rf_ragged r, rf_node *index) {
    rf_node *numbers = rf_row_numbers(cx, r.ends);
    if (index == numbers) return r;
    if (index->kind == RF_NODE_FILTER && index->args[0] == numbers)
        return rf_ragged_filter(cx, r, index->args[1]);
    rf_node *firsts = rf_take_rows(cx, r.starts, index);
    rf_node *lengths = rf_take_rows(cx, r.lengths, index);
    int64_t size = block_size(cx, r, index->shape.rows);
    if (size > 1) return from_ranges_by_blocks(cx, r.values, firsts, lengths, size);
    if (!rf_graph_reorders(index, r.ends) || index->shape.rows != r.ends->shape.rows)
        return rf_ragged_from_ranges(cx, r.values, firsts, lengths);
    rf_ragged result = rf_ragged_from_lengths(cx, r.values, lengths);
    return rf_ragged_with(result, rf_take_rows(cx, r.values, index_of_ranges(cx, result, firsts)));
}

rf_ragged rf_ragged_from_stride(rf_context *cx, rf_node *values, rf_node *firsts, rf_node *lengths,
                                int64_t step) {
    if (step < 1) return rf_ragged_from_ranges(cx, values, firsts, lengths);
    rf_ragged result = rf_ragged_numbered(cx, lengths);
    if (step > 1)
        return rf_ragged_with(
            result, rf_take_rows_ascending(cx, values, index_of_ranges(cx, result, firsts)));
    rf_node *first = rf_reduce_all(cx, RF_MIN, firsts, RF_I64);
    first = rf_binary(cx, RF_OP_MINIMUM, first, rf_dim(cx, values, 0)); /* if there is no row */
    return rf_ragged_with(
        result, rf_graph_slice(cx->g, values, result.values->shape.rows, first, rf_int(cx, 1)));
}

static rf_ragged reversed_within(rf_context *cx, rf_ragged r) {
    rf_node *mirrors = rf_with(cx, RF_OP_SUB, rf_binary(cx, RF_OP_ADD, r.starts, r.ends), 1);
    rf_node *index =
        rf_binary(cx, RF_OP_SUB, rf_ragged_spread(cx, r, mirrors), rf_row_numbers(cx, r.values));
    return rf_ragged_with(r, rf_take_rows(cx, r.values, index));
}

rf_ragged rf_ragged_slice_within(rf_context *cx, rf_ragged r, rf_node *firsts, rf_node *lengths,
                                 int64_t step) {
    if (step < 0) {
        rf_node *span = rf_with(cx, RF_OP_MUL, rf_with(cx, RF_OP_SUB, lengths, 1), step);
        rf_node *lowest = rf_binary(cx, RF_OP_ADD, firsts, span);
        return reversed_within(cx, rf_ragged_slice_within(cx, r, lowest, lengths, -step));
    }
    rf_node *from = rf_ragged_spread(cx, r, rf_binary(cx, RF_OP_ADD, r.starts, firsts));
    rf_node *past = rf_binary(cx, RF_OP_SUB, rf_row_numbers(cx, r.values), from), *place = past;
    if (step > 1) place = rf_with(cx, RF_OP_FLOOR_DIV, past, step);
    rf_node *mask = rf_binary(cx, RF_OP_LT, rf_cast(cx, place, RF_U64),
                              rf_cast(cx, rf_ragged_spread(cx, r, lengths), RF_U64));
    if (step > 1)
        mask = rf_binary(cx, RF_OP_AND, mask,
                         rf_binary(cx, RF_OP_EQ, rf_with(cx, RF_OP_MUL, place, step), past));
    return kept(cx, r.values, mask, lengths);
}

static rf_node *all_values(rf_context *cx, const rf_ragged *parts, int count) {
    rf_node **values = RF_NEW(cx->arena, rf_node *, count);
    for (int i = 0; i < count; i++) values[i] = parts[i].values;
    return rf_graph_concat_rows(cx->g, values, count);
}

rf_ragged rf_ragged_concatenate(rf_context *cx, const rf_ragged *parts, int count) {
    if (count == 1) return parts[0];
    rf_node **lengths = RF_NEW(cx->arena, rf_node *, count);
    for (int i = 0; i < count; i++) lengths[i] = parts[i].lengths;
    return rf_ragged_from_lengths(cx, all_values(cx, parts, count),
                                  rf_graph_concat_rows(cx->g, lengths, count));
}

/* Each part's values keep their order, so the result merges them without a sort. */
rf_ragged rf_ragged_concatenate_within(rf_context *cx, const rf_ragged *parts, int count) {
    if (count == 1) return parts[0];
    rf_ragged a = rf_ragged_concatenate_within(cx, parts, count / 2);
    rf_ragged b = rf_ragged_concatenate_within(cx, parts + count / 2, count - count / 2);
    rf_node *total = rf_binary(cx, RF_OP_ADD, rf_dim(cx, a.values, 0), rf_dim(cx, b.values, 0));
    rf_shape shape = rf_vector_shape(cx, total);
    rf_node *position = rf_graph_iota(cx->g, &shape, 0);
    rf_ragged both =
        rf_ragged_from_lengths(cx, position, rf_binary(cx, RF_OP_ADD, a.lengths, b.lengths));
    rf_node *in_a = rf_binary(cx, RF_OP_SUB, position, rf_ragged_spread(cx, both, b.starts));
    rf_node *end_of_a = rf_ragged_spread(cx, both, a.ends);
    rf_node *is_a = rf_binary(cx, RF_OP_LT, in_a, end_of_a);
    in_a = rf_binary(cx, RF_OP_MINIMUM, in_a, end_of_a);
    rf_node *from_a = rf_ragged_values_at(cx, a, in_a, true);
    rf_node *from_b = rf_ragged_values_at(cx, b, rf_binary(cx, RF_OP_SUB, position, in_a), true);
    return rf_ragged_with(both,
                          rf_choose(cx, rf_extend_to(cx, is_a, &from_a->shape), from_a, from_b));
}
