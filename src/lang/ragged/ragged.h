/* src/lang/ragged/ragged.h: arrays whose rows differ in length, from nodes to nodes.
 *
 * The values of all rows lie one after another in one array, on a row set of its own. So a row of
 * any length streams through batches and ranks like any other values. Equal expressions are one
 * node: doing the same to two arrays with the same `ends` gives two with the same `ends`. Lengths,
 * places and indices are int64. Nothing here checks its operands unless it says so. */
#ifndef RF_LANG_RAGGED_RAGGED_H
#define RF_LANG_RAGGED_RAGGED_H
#include "lang/lower/context.h"

/* Row i is values[starts[i]:ends[i]]. The first starts at 0, each other where the one before it
 * ends, and the last ends with the values. For element-wise work, copy this and replace `values`
 * by any array on the same row set. */
typedef struct {
    rf_node *values;                  /* of any dtype, perhaps with later axes */
    rf_node *starts, *ends, *lengths; /* 1-D, on one row set */
} rf_ragged;

static inline rf_ragged rf_ragged_with(rf_ragged r, rf_node *values) {
    r.values = values;
    return r;
}

/* Making one (ragged.c). */

/* The 1-D lengths are not negative, and add up to the length of `values`. */
rf_ragged rf_ragged_from_lengths(rf_context *cx, rf_node *values, rf_node *lengths);
/* From a job's 1-D integers, one more than the rows. The run fails if they are not as above. */
rf_ragged rf_ragged_from_offsets(rf_context *cx, rf_node *values, rf_node *offsets);
/* From a job's 1-D integers. The run fails unless they are as for rf_ragged_from_lengths. */
rf_ragged rf_ragged_from_given_lengths(rf_context *cx, rf_node *values, rf_node *lengths);
/* With those lengths, and as its values their own numbers: 0, 1, 2... */
rf_ragged rf_ragged_numbered(rf_context *cx, rf_node *lengths);
/* The first lengths[i] elements along axis 1 of each x[i], which has at least so many. */
rf_ragged rf_ragged_unpad(rf_context *cx, rf_node *x, rf_node *lengths);
/* r on the row sets of `like`. The run fails unless their rows are equally long. */
rf_ragged rf_ragged_align(rf_context *cx, rf_ragged r, rf_ragged like);
/* r with its rows, but not its values, on an equally long row set. */
rf_ragged rf_ragged_on_rows(rf_context *cx, rf_ragged r, const rf_rows *rows);
/* 0, and then `ends`. */
rf_node *rf_ragged_offsets(rf_context *cx, rf_ragged r);

/* From rows to values (ragged.c). The results are on the values' row set. */

/* The row of each value. It ascends. */
rf_node *rf_ragged_row_numbers(rf_context *cx, rf_ragged r);
/* x[i] for each value of row i. x is on r's row set, and may have later axes. */
rf_node *rf_ragged_spread(rf_context *cx, rf_ragged r, rf_node *x);
/* The place of each value within its row. */
rf_node *rf_ragged_places(rf_context *cx, rf_ragged r);
/* Whether each value is the first of its row, as rf_graph_segmented_scan takes it; or the last. */
rf_node *rf_ragged_is_first(rf_context *cx, rf_ragged r);
rf_node *rf_ragged_is_last(rf_context *cx, rf_ragged r);

/* From values to rows (rows.c). The results are on r's row set. */

/* A statistic of each row, as rf_graph_reduce gives it, for empty rows too. */
rf_node *rf_ragged_reduce(rf_context *cx, rf_ragged r, rf_statistic what, rf_dtype dtype);
/* How many are true in each row, of a 1-D mask on the values' row set. */
rf_node *rf_ragged_count(rf_context *cx, rf_ragged r, rf_node *mask);
/* The rows cut or filled to `width` values, along axis 1. */
rf_node *rf_ragged_pad(rf_context *cx, rf_ragged r, int64_t width, rf_node *fill);
/* values[index], for an index that may be known to ascend in C order. Just past the end it gives
 * any value. */
rf_node *rf_ragged_values_at(rf_context *cx, rf_ragged r, rf_node *index, bool ascends);
/* XXH64 of each row's little-endian bytes (hash.c). The uint64 seed is a scalar, or 1-D on r's row
 * set. */
rf_node *rf_ragged_hash(rf_context *cx, rf_ragged r, rf_node *seed);

/* Taking and joining (select.c). */

/* The rows where a 1-D mask on r's row set is true. */
rf_ragged rf_ragged_filter(rf_context *cx, rf_ragged r, rf_node *mask);
/* All the rows, with the values where a 1-D mask on the values' row set is true. */
rf_ragged rf_ragged_filter_values(rf_context *cx, rf_ragged r, rf_node *mask);
/* The rows at a 1-D index that is in range. The result is on the index's row set. */
rf_ragged rf_ragged_take(rf_context *cx, rf_ragged r, rf_node *index);
/* Row i is values[firsts[i]:firsts[i] + lengths[i]], all in range, in any order. */
rf_ragged rf_ragged_from_ranges(rf_context *cx, rf_node *values, rf_node *firsts, rf_node *lengths);
/* The same, where the ranges are those of rows that lie `step` apart in a ragged array. */
rf_ragged rf_ragged_from_stride(rf_context *cx, rf_node *values, rf_node *firsts, rf_node *lengths,
                                int64_t step);
/* Of each row, `lengths` values from the place `firsts` on, `step` apart. Both are on r's row set.
 * The step is not 0, and those values exist. */
rf_ragged rf_ragged_slice_within(rf_context *cx, rf_ragged r, rf_node *firsts, rf_node *lengths,
                                 int64_t step);
/* The parts' rows, one part after another. Their values have one dtype and the same later axes. */
rf_ragged rf_ragged_concatenate(rf_context *cx, const rf_ragged *parts, int count);
/* Row i has row i of each part in turn. The parts are also on one row set. */
rf_ragged rf_ragged_concatenate_within(rf_context *cx, const rf_ragged *parts, int count);
#endif
