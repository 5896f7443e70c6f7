/* src/graph/layout.h: rearrangements of axis 0 that do not depend on the data, for arrays of any
 * size. Datasets are read in place, and computed arrays from the store. The rules of graph.h hold.
 */
#ifndef RF_GRAPH_LAYOUT_H
#define RF_GRAPH_LAYOUT_H
#include "graph/graph.h"

/* The parts' rows, one part after another. They have one dtype and the same later axes. */
rf_node *rf_graph_concat_rows(rf_graph *g, rf_node *const *parts, int count);
/* x's elements in C order, as `shape`, which has as many, or fewer. */
rf_node *rf_graph_regroup(rf_graph *g, rf_node *x, const rf_shape *shape);
/* For a use that takes elements in any shape: if x only regroups and maps a computed array, the
 * same in that array's shape, which then need not be kept. Otherwise x. */
rf_node *rf_graph_ungroup(rf_graph *g, rf_node *x);
/* Last row first, on the same row set. */
rf_node *rf_graph_reverse(rf_graph *g, rf_node *x);
/* Each row with its neighbours, along a new axis 1. The first and last rows stand in for those
 * beyond them. */
rf_node *rf_graph_window(rf_graph *g, rf_node *x, int64_t before, int64_t after);

/* Row i is x[i - 1], or with `forward` x[i + 1]. The first or last row stands in for the one beyond
 * it. x is read in two slices, from the store unless it is a dataset. */
rf_node *rf_graph_neighbours(rf_graph *g, rf_node *x, bool forward);

/* x[index] for a few of such windows, without making the others. NULL for any other x or index. */
rf_node *rf_graph_pick_windows(rf_graph *g, rf_node *x, rf_node *index);
/* All of x's rows, `times` times over. */
rf_node *rf_graph_tile(rf_graph *g, rf_node *x, int64_t times);

/* An index into one axis: start (an int64 scalar, or NULL for 0) + step * (the result's index on
 * axis `from`). */
typedef struct {
    rf_node *start;
    int64_t step;
    int from;
} rf_stride;
/* A view in which axis 0 takes part like any other, with a stride for each axis of x, all in range.
 * The result is broadcast along the axes that none names, and may be a scalar. A transposition of
 * two long axes of an array that does not fit in memory takes a sort. */
rf_node *rf_graph_restride(rf_graph *g, rf_node *x, const rf_shape *shape,
                           const rf_stride *strides);
/* As NumPy's as_strided, for a 1-D x: the element `start` plus the sum of each index times its
 * step. All of those exist, and the shape has an axis. */
rf_node *rf_graph_as_strided(rf_graph *g, rf_node *x, const rf_shape *shape, int64_t start,
                             const int64_t *steps);
#endif
