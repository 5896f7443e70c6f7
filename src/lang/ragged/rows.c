/* Makes ordinary arrays from ragged ones, with one row for each of theirs. */
#include "graph/layout.h"
#include "graph/move.h"
#include "lang/lower/gather.h"
#include "lang/lower/shape.h"
#include "lang/ragged/ragged.h"

rf_node *rf_ragged_reduce(rf_context *cx, rf_ragged r, rf_statistic what, rf_dtype dtype) {
    const rf_shape *shape = &r.values->shape;
    rf_reduction by_row = {.what = what,
                           .x = r.values,
                           .dtype = dtype,
                           .kept = rf_later_axes(shape),
                           .key = rf_ragged_row_numbers(cx, r),
                           .keys_ascend = true,
                           .shape = rf_shape_of(r.ends->shape.rows, shape->ndim, shape->dim)};
    return rf_graph_reduce(cx->g, &by_row);
}

rf_node *rf_ragged_count(rf_context *cx, rf_ragged r, rf_node *mask) {
    return rf_ragged_reduce(cx, rf_ragged_with(r, mask), RF_SUM, RF_I64);
}

rf_node *rf_ragged_values_at(rf_context *cx, rf_ragged r, rf_node *index, bool ascends) {
    rf_node *values = r.values;
    int64_t count = values->shape.dim[0];
    if (count > 0) {
        index = rf_with(cx, RF_OP_MINIMUM, index, count - 1);
    } else if (values->shape.ndim == 1 && rf_graph_fits(cx->g, values)) {
        return rf_graph_lookup(cx->g, values, index);
    } else {
        rf_shape one =
            rf_shape_of(rf_graph_rows(cx->g, rf_int(cx, 1)), values->shape.ndim, values->shape.dim);
        rf_node *parts[] = {values, rf_graph_full(cx->g, &one, rf_int_as(cx, 0, values->dtype))};
        values = rf_graph_concat_rows(cx->g, parts, 2);
    }
    return (ascends ? rf_take_rows_ascending : rf_take_rows)(cx, values, index);
}

/* `places` is a scalar or has that shape, and ascends within each row. */
static rf_node *at_places(rf_context *cx, rf_ragged r, const rf_shape *shape, rf_node *places,
                          rf_node *fill) {
    rf_node *lengths = rf_extend_to(cx, r.lengths, shape);
    rf_node *index = rf_binary(cx, RF_OP_ADD, rf_extend_to(cx, r.starts, shape),
                               rf_binary(cx, RF_OP_MINIMUM, places, lengths));
    rf_node *found = rf_ragged_values_at(cx, r, index, true);
    rf_node *exists = rf_extend_to(cx, rf_binary(cx, RF_OP_LT, places, lengths), &found->shape);
    return rf_choose(cx, exists, found, fill);
}

rf_node *rf_ragged_pad(rf_context *cx, rf_ragged r, int64_t width, rf_node *fill) {
    rf_shape grid = rf_checked_shape(cx, r.ends->shape.rows, 2, (int64_t[]){0, width});
    return at_places(cx, r, &grid, rf_graph_iota(cx->g, &grid, 1), fill);
}
