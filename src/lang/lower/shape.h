/* src/lang/lower/shape.h: NumPy's shapes and broadcasting, on a graph where axis 0 is special. */
#ifndef RF_LANG_LOWER_SHAPE_H
#define RF_LANG_LOWER_SHAPE_H
#include "lang/lower/context.h"

void rf_check_ndim(rf_context *cx, int ndim);
/* rf_shape_of, refusing a size that could overflow. */
rf_shape rf_checked_shape(rf_context *cx, const rf_rows *rows, int ndim, const int64_t *dim);
rf_shape rf_vector_shape(rf_context *cx, rf_node *length);
/* For messages: "(rows, 3)". */
const char *rf_shape_text(rf_context *cx, const rf_shape *shape);

/* Whether an int64 scalar is a count or was declared a length, and so cannot be negative. */
bool rf_is_length(rf_context *cx, const rf_node *n);
void rf_declare_length(rf_context *cx, rf_node *length);

/* The length of an axis and the number of elements, as int64 scalars. */
rf_node *rf_dim(rf_context *cx, const rf_node *x, int axis);
rf_node *rf_size(rf_context *cx, const rf_shape *shape);
int64_t rf_computed_dim(rf_context *cx, const rf_node *x, int axis);

/* x on an equally long row set. If the lengths differ, it fails as soon as that is known. */
rf_node *rf_align(rf_context *cx, rf_node *x, const rf_rows *rows);
/* Aligns arrays with each other, moving those that are the cheapest to move. */
void rf_align_all(rf_context *cx, rf_node **arrays, int count);

rf_node *rf_broadcast_to(rf_context *cx, rf_node *x, const rf_shape *shape);
/* Brings the arrays among `nodes` to one shape, and returns it. Scalars and NULLs stay. */
rf_shape rf_broadcast(rf_context *cx, rf_node **nodes, int count);

/* x's elements in order, in a shape of the same size. A scalar fills any shape. */
rf_node *rf_refill(rf_context *cx, rf_node *x, const rf_shape *shape);
/* x with its first `count` axes made one. */
rf_node *rf_merge_axes(rf_context *cx, rf_node *x, int count);
rf_node *rf_flatten(rf_context *cx, rf_node *x);
/* x with a new axis of length 1 at `axis`. */
rf_node *rf_insert_axis(rf_context *cx, rf_node *x, int axis);
/* x at `count` indices of a later axis: start, start + step... */
rf_node *rf_take_range(rf_context *cx, rf_node *x, int axis, int64_t start, int64_t step,
                       int64_t count);
/* x with its axis k along the equally long axis place[k] of `shape`, and repeated along others. */
rf_node *rf_lay_out(rf_context *cx, rf_node *x, const int *place, const rf_shape *shape);
#endif
