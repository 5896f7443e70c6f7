/* src/lang/lower/box.h: reads and replaces the part of an array that integers and slices pick.
 *
 * An array that has had a box replaced is remembered as the pieces that it consists of. Reading a
 * box then depends only on the pieces that it touches. So in a loop like
 * `for j in range(n): x[:, j] -= mean(x[:, j])` no turn waits for the one before it. */
#ifndef RF_LANG_LOWER_BOX_H
#define RF_LANG_LOWER_BOX_H
#include "lang/lower/context.h"

/* Evenly spaced indices on each axis, all in range. */
typedef struct {
    rf_shape shape;                /* of what it picks, with as many axes as the array has */
    rf_node *first_row, *row_step; /* as for rf_graph_slice */
    int64_t start[RF_MAX_DIMS];    /* entry 0 is unused */
    int64_t step[RF_MAX_DIMS];     /* entry 0 has only the sign of `row_step` */
} rf_array_box;

/* Whether x is remembered as pieces. */
bool rf_has_pieces(rf_context *cx, const rf_node *x);
rf_node *rf_take_box(rf_context *cx, rf_node *x, const rf_array_box *box);
/* x with `part` in the box. That has the box's shape and x's dtype. */
rf_node *rf_put_box(rf_context *cx, rf_node *x, const rf_array_box *box, rf_node *part);
#endif
