#include "lang/numpy/nonzero.h"

#include "lang/lower/shape.h"
#include "lang/object/call.h"
#include "lang/object/convert.h"

rf_node *rf_flatnonzero(rf_interpreter *in, rf_node *x) {
    rf_node *mask = rf_flatten(in, rf_cast(in, x, RF_BOOL));
    return rf_graph_filter(in->g, rf_graph_iota(in->g, &mask->shape, 0), mask);
}

rf_object *rf_nonzero(rf_interpreter *in, rf_object *array) {
    rf_node *x = rf_to_node(in, array);
    if (!x->shape.ndim) RF_REFUSE(in, "one value has no indices; give an array");
    rf_node *rest = rf_flatnonzero(in, x);
    rf_object *indices[RF_MAX_DIMS];
    for (int axis = x->shape.ndim - 1; axis > 0; axis--) {
        indices[axis] = rf_new_array(in, rf_with(in, RF_OP_MOD, rest, x->shape.dim[axis]));
        rest = rf_with(in, RF_OP_FLOOR_DIV, rest, x->shape.dim[axis]);
    }
    indices[0] = rf_new_array(in, rest);
    return rf_new_sequence(in, RF_OBJECT_TUPLE, indices, x->shape.ndim);
}

static rf_object *call_nonzero(rf_interpreter *in, const rf_call *call) {
    return rf_nonzero(in, call->arg[0]);
}

static rf_object *call_flatnonzero(rf_interpreter *in, const rf_call *call) {
    return rf_new_array(in, rf_flatnonzero(in, rf_to_node(in, call->arg[0])));
}

const rf_function rf_nonzero_functions[] = {
    {"nonzero", "a", RF_FUNCTION_OR_METHOD, call_nonzero, 0},
    {"flatnonzero", "a", RF_FUNCTION, call_flatnonzero, 0},
    {0},
};
