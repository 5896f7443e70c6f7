/* src/graph/windows.h: statistics of moving windows, and weighted sums of neighbours, for arrays of
 * any size. The rules of graph.h hold. */
#ifndef RF_GRAPH_WINDOWS_H
#define RF_GRAPH_WINDOWS_H
#include "graph/graph.h"

/* Row i's window has rows i - before to i + after, as far as they exist. A float that is not
 * finite is missing, and a window with fewer than `least` other terms gives NaN. */
typedef struct {
    rf_node *x;            /* an array of any dtype */
    int64_t before, after; /* before + after + 1 is not negative, and neither is after */
    int64_t least, ddof;
} rf_moving_window;

/* float64, of x's shape: exact, and rounded once. The cost does not grow with the window. */
rf_node *rf_graph_rolling(rf_graph *g, rf_statistic what, const rf_moving_window *window);

/* x with one more axis for each of the `count` axes that are listed, along which that one's index
 * goes on: NumPy's sliding_window_view. The result has `shape`. */
rf_node *rf_graph_sliding(rf_graph *g, rf_node *x, const rf_shape *shape, const int *axes,
                          int count);

/* Element i, on `rows`, is the sum of x[first + i + j] * weights[j] over the j for which both
 * exist, in their order. Both are 1-D, and the weights' length is known and above 0. They are
 * float64, or int64, which wraps. So is the result, and x is converted to that. */
rf_node *rf_graph_correlate(rf_graph *g, rf_node *x, rf_node *weights, rf_node *first,
                            const rf_rows *rows);
#endif
