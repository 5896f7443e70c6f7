/* src/graph/fold.h: the order in which a reduction within rows takes its terms, which the shape
 * alone decides (kernels/math/within_row.h). */
#ifndef RF_GRAPH_FOLD_H
#define RF_GRAPH_FOLD_H
#include "graph/node.h"
#include "kernels/math/within_row.h"

static inline int rf_last_axis(rf_axes axes) { return 31 - __builtin_clz(axes); }

static inline rf_fold rf_fold_over(const rf_shape *shape, rf_axes axes) {
    return rf_fold_of(rf_shape_extent(shape, axes),
                      rf_shape_extent(shape, ~0U << rf_last_axis(axes) << 1));
}

/* The kept axes that come after the reduced ones, in the kernel's order and in the result. */
static inline rf_axes rf_fold_inner_axes(const rf_shape *shape, rf_axes axes) {
    return rf_fold_over(shape, axes).beside > 1
               ? rf_later_axes(shape) & ~0U << rf_last_axis(axes) << 1
               : 0;
}

/* The shape of the result: the outer kept axes, the parts if there are several, the inner axes. */
static inline rf_shape rf_fold_shape(const rf_shape *shape, rf_axes axes) {
    rf_axes inner = rf_fold_inner_axes(shape, axes);
    int64_t parts = rf_fold_over(shape, axes).parts;
    rf_shape folded = {shape->rows, 1, {shape->dim[0]}};
    for (int axis = 1; axis < shape->ndim; axis++)
        if (!((axes | inner) & rf_axis(axis))) folded.dim[folded.ndim++] = shape->dim[axis];
    if (parts > 1) folded.dim[folded.ndim++] = parts;
    for (int axis = 1; axis < shape->ndim; axis++)
        if (inner & rf_axis(axis)) folded.dim[folded.ndim++] = shape->dim[axis];
    return folded;
}
#endif
