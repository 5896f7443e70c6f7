#include "lang/lower/string_bytes.h"

#include "lang/lower/shape.h"

rf_node *rf_resize_strings(rf_context *cx, rf_node *bytes, int64_t length) {
    int axis = bytes->shape.ndim - 1;
    int64_t width = bytes->shape.dim[axis];
    rf_shape padding = bytes->shape;
    if (length == width) return bytes;
    if (!axis) { /* a lookup gives 0 past the end */
        padding = rf_graph_known_shape(cx->g, 1, &length);
        return rf_graph_lookup(cx->g, bytes, rf_graph_iota(cx->g, &padding, 0));
    }
    if (length < width) return rf_take_range(cx, bytes, axis, 0, 1, length);
    padding.dim[axis] = length - width;
    rf_node *parts[] = {bytes, rf_graph_full(cx->g, &padding, rf_int_as(cx, 0, RF_U8))};
    return rf_graph_concat(cx->g, parts, 2, axis);
}
