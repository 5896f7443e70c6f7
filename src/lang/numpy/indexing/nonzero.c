#include "lang/numpy/indexing/nonzero.h"

#include "lang/lower/gather.h"
#include "lang/object/call.h"
#include "lang/object/convert.h"

rf_object *rf_nonzero(rf_context *cx, rf_object *array) {
    rf_node *x = rf_to_node(cx, array);
    if (!x->shape.ndim) RF_REFUSE(cx, "one value has no indices; give an array");
    rf_node *rest = rf_flatnonzero(cx, x);
    rf_object *indices[RF_MAX_DIMS];
    for (int axis = x->shape.ndim - 1; axis > 0; axis--) {
        indices[axis] = rf_new_array(cx, rf_with(cx, RF_OP_MOD, rest, x->shape.dim[axis]));
        rest = rf_with(cx, RF_OP_FLOOR_DIV, rest, x->shape.dim[axis]);
    }
    indices[0] = rf_new_array(cx, rest);
    return rf_new_sequence(cx, RF_OBJECT_TUPLE, indices, x->shape.ndim);
}

static rf_object *call_nonzero(rf_context *cx, const rf_call *call) {
    return rf_nonzero(cx, call->arg[0]);
}

static rf_object *call_flatnonzero(rf_context *cx, const rf_call *call) {
    return rf_new_array(cx, rf_flatnonzero(cx, rf_to_node(cx, call->arg[0])));
}

static rf_object *call_argwhere(rf_context *cx, const rf_call *call) {
    const rf_object *indices = rf_nonzero(cx, call->arg[0]);
    rf_node *columns[RF_MAX_DIMS];
    for (int i = 0; i < indices->count; i++)
        columns[i] = rf_insert_axis(cx, indices->items[i]->node, 1);
    return rf_new_array(cx, rf_graph_concat(cx->g, columns, indices->count, 1));
}

const rf_function rf_nonzero_functions[] = {
    {"nonzero", "a", RF_FUNCTION_OR_METHOD, call_nonzero, 0},
    {"flatnonzero", "a", RF_FUNCTION, call_flatnonzero, 0},
    {"argwhere", "a", RF_FUNCTION, call_argwhere, 0},
    {0},
};
