#include "lang/numpy/common/along.h"

#include "lang/object/composite.h"
#include "lang/object/convert.h"
#include "lang/object/items.h"
#include "lang/object/list.h"

rf_object *rf_as_array(rf_context *cx, rf_object *x) {
    return rf_is_array(x) ? x : RF_NUMPY(cx, "asarray", x);
}

int rf_ndim_of(rf_context *cx, rf_object *x) { return rf_array_shape(cx, rf_as_array(cx, x)).ndim; }

rf_node *rf_length_along(rf_context *cx, rf_object *x, int axis) {
    rf_shape shape = rf_array_shape(cx, x);
    return axis ? rf_int(cx, shape.dim[axis]) : shape.rows->length;
}

rf_object *rf_new_slice(rf_context *cx, rf_object *start, rf_object *stop) {
    rf_object *none = rf_object_new(cx, RF_OBJECT_NONE);
    rf_object *bounds[] = {start ? start : none, stop ? stop : none, none};
    return rf_new_sequence(cx, RF_OBJECT_SLICE, bounds, 3);
}

rf_object *rf_with_new_axes(rf_context *cx, rf_object *x, int before, int after) {
    rf_check_ndim(cx, before + after);
    rf_object *index = rf_new_sequence(cx, RF_OBJECT_TUPLE, NULL, 0);
    for (int i = 0; i <= before + after; i++)
        rf_append(cx, index, rf_object_new(cx, i == before ? RF_OBJECT_ELLIPSIS : RF_OBJECT_NONE));
    return rf_get_item(cx, rf_as_array(cx, x), index);
}

rf_object *rf_shape_with(rf_context *cx, rf_object *x, int axis, rf_node *length) {
    rf_shape shape = rf_array_shape(cx, x);
    rf_object *lengths = rf_shape_tuple(cx, &shape);
    lengths->items[axis] = rf_new_length(cx, length);
    return lengths;
}

rf_object *rf_in_blocks(rf_context *cx, rf_object *x, int axis, int64_t size, rf_object *filler) {
    rf_node *length = rf_length_along(cx, x, axis);
    rf_node *lacking = rf_with(cx, RF_OP_MOD, rf_unary(cx, RF_OP_NEG, length), size);
    if (!rf_is_exactly(lacking, 0)) {
        rf_object *margin = RF_NUMPY(cx, "full", rf_shape_with(cx, x, axis, lacking), filler,
                                     rf_new_dtype(cx, rf_to_node(cx, x)->dtype));
        x = RF_NUMPY(cx, "concatenate", rf_new_pair(cx, x, margin), rf_new_int(cx, axis));
    }
    rf_object *shape = rf_shape_with(
        cx, x, axis, rf_with(cx, RF_OP_FLOOR_DIV, rf_length_along(cx, x, axis), size));
    rf_list_splice(cx, shape, axis + 1, 0, (rf_object *[]){rf_new_int(cx, size)}, 1);
    return RF_NUMPY(cx, "reshape", x, shape);
}

rf_object *rf_join_blocks(rf_context *cx, rf_object *x, int axis) {
    rf_node *length =
        rf_binary(cx, RF_OP_MUL, rf_length_along(cx, x, axis), rf_length_along(cx, x, axis + 1));
    rf_object *shape = rf_shape_with(cx, x, axis, length);
    rf_list_splice(cx, shape, axis + 1, 1, shape->items, 0);
    return RF_NUMPY(cx, "reshape", x, shape);
}
