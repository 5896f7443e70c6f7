#include "lang/numpy/statistics/scan_lines.h"

#include "lang/lower/shape.h"
#include "lang/numpy/common/axes.h"

/* Each of the lines that lie side by side has an exact sum of its own, so they must be few. */
enum { MOST_SIDE_BY_SIDE = 1024 };

static int64_t extent_after(const rf_shape *shape, int axis) {
    return rf_shape_extent(shape, ~(rf_axis(axis + 1) - 1));
}

rf_scan_lines rf_lay_out_lines(rf_context *cx, rf_scanned wide) {
    bool stays = extent_after(&wide.x->shape, wide.axis) <= MOST_SIDE_BY_SIDE;
    int axis = stays ? wide.axis : wide.x->shape.ndim - 1;
    rf_node *x = stays ? wide.x : rf_swap_axes(cx, wide.x, wide.axis, axis);
    rf_scan_lines lines = {.swapped = x->shape, .axis = wide.axis, .swapped_with = axis};

    lines.narrow.x = rf_merge_axes(cx, x, axis + 1);
    rf_shape column = rf_shape_of(lines.narrow.x->shape.rows, 1, x->shape.dim);
    rf_node *place = rf_with(cx, RF_OP_MOD, rf_graph_iota(cx->g, &column, 0), x->shape.dim[axis]);
    lines.narrow.resets = rf_with(cx, RF_OP_EQ, place, 0);
    if (wide.resets)
        lines.narrow.resets = rf_binary(cx, RF_OP_OR, lines.narrow.resets,
                                        rf_graph_lookup(cx->g, wide.resets, place));
    return lines;
}

rf_node *rf_restore_lines(rf_context *cx, const rf_scan_lines *lines, rf_node *result) {
    result = rf_refill(cx, result, &lines->swapped);
    if (lines->axis == lines->swapped_with) return result;
    return rf_swap_axes(cx, result, lines->axis, lines->swapped_with);
}
