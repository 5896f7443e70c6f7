/* src/lang/lower/gather.h: picks rows and elements by index, from arrays of any size. Each function
 * takes the cheapest way that it can prove right (range_analysis.h), and all ways give the same
 * bits. */
#ifndef RF_LANG_LOWER_GATHER_H
#define RF_LANG_LOWER_GATHER_H
#include "lang/lower/context.h"

/* A job's integers, as positions on an axis of x: int64 and from 0. The run fails where one is out
 * of range. The functions below take such positions. */
rf_node *rf_checked_index(rf_context *cx, const rf_node *x, int axis, rf_node *index);

/* x[index], for an index with any number of axes but 0. */
rf_node *rf_take_rows(rf_context *cx, rf_node *x, rf_node *index);
/* The same, given that the index never decreases in C order. */
rf_node *rf_take_rows_ascending(rf_context *cx, rf_node *x, rf_node *index);
/* x[index] for a job's integers, which it checks. */
rf_node *rf_index_rows(rf_context *cx, rf_node *x, rf_node *index);
/* NumPy's take_along_axis. The index has x's leading axes, apart from the length of `axis`. Any
 * further axes of x stay whole. */
rf_node *rf_take_along(rf_context *cx, rf_node *x, rf_node *index, int axis);

/* x with a known length. Unless it has one, this costs passes. */
rf_node *rf_measure(rf_context *cx, rf_node *x);
/* The row numbers of an array, in one axis. */
rf_node *rf_row_numbers(rf_context *cx, const rf_node *x);
/* Row i is x[i + shift], or the nearest row that exists. */
rf_node *rf_shift_rows(rf_context *cx, rf_node *x, int64_t shift);
/* The mask on `rows` that is true at `positions`, which are 1-D, in range and strictly ascending.
 */
rf_node *rf_mask_at(rf_context *cx, rf_node *positions, const rf_rows *rows);
/* For each row, how many of those up to it are true, less one; but never below 0. */
rf_node *rf_last_true(rf_context *cx, rf_node *mask);

/* x, which has an element for each place on the leading axes of `shape`, spread over the rest. */
rf_node *rf_extend_to(rf_context *cx, rf_node *x, const rf_shape *shape);
/* The shape of x[index], where the index has the shape `index` and covers `axes` axes of x. */
rf_shape rf_taken_shape(rf_context *cx, const rf_shape *x, int axes, const rf_shape *index);
/* The positions of the elements that are true, in C order, as int64. */
rf_node *rf_flatnonzero(rf_context *cx, rf_node *x);
#endif
