/* What an array is like, and its elements as Python's own. */
#include "lang/lower/computed_array.h"
#include "lang/numpy/common/along.h"
#include "lang/object/composite.h"
#include "lang/object/convert.h"
#include "lang/object/list.h"

#include <inttypes.h>

static rf_shape shape_of(rf_context *cx, rf_object *x) {
    return x->kind == RF_OBJECT_TEXT ? (rf_shape){0} : rf_array_shape(cx, rf_as_array(cx, x));
}

static rf_object *call_shape(rf_context *cx, const rf_call *call) {
    rf_shape shape = shape_of(cx, call->arg[0]);
    return rf_shape_tuple(cx, &shape);
}

static rf_object *call_ndim(rf_context *cx, const rf_call *call) {
    return rf_new_int(cx, shape_of(cx, call->arg[0]).ndim);
}

static rf_object *call_size(rf_context *cx, const rf_call *call) {
    rf_shape shape = shape_of(cx, call->arg[0]);
    if (!call->arg[1]) return rf_new_length(cx, rf_size(cx, &shape));
    return rf_shape_tuple(cx, &shape)->items[rf_to_axis(cx, call->arg[1], shape.ndim)];
}

static rf_object *call_isscalar(rf_context *cx, const rf_call *call) {
    const rf_object *x = call->arg[0];
    return rf_new_bool(cx, x->kind == RF_OBJECT_NUMBER || x->kind == RF_OBJECT_TEXT ||
                               rf_is_numpy_scalar(x));
}

/* No number is complex. The variant is the answer. */
static rf_object *call_is_real(rf_context *cx, const rf_call *call) {
    return rf_new_array(
        cx, rf_graph_full(cx->g, &rf_to_node(cx, call->arg[0])->shape, rf_bool(cx, call->variant)));
}

static rf_object *call_is_real_object(rf_context *cx, const rf_call *call) {
    return rf_new_bool(cx, call->variant);
}

static rf_object *call_array_equiv(rf_context *cx, const rf_call *call) {
    const rf_node *a = rf_to_node(cx, call->arg[0]), *b = rf_to_node(cx, call->arg[1]);
    for (int back = 1; back <= RF_MIN(a->shape.ndim, b->shape.ndim); back++) {
        int64_t one = rf_computed_dim(cx, a, a->shape.ndim - back),
                other = rf_computed_dim(cx, b, b->shape.ndim - back);
        if (one != other && one != 1 && other != 1) return rf_new_bool(cx, false);
    }
    return rf_new_number(
        cx, RF_NUMPY(cx, "all", RF_NUMPY(cx, "equal", call->arg[0], call->arg[1]))->node);
}

/* The items from element *next on. */
static rf_object *nested_list(rf_context *cx, const rf_array *x, int axis, int64_t *next) {
    rf_spend(cx, sizeof(rf_object));
    if (axis == x->ndim) return rf_new_known_number(cx, rf_scalar_at(x->dtype, x->data, (*next)++));
    rf_object *list = rf_new_list(cx);
    for (int64_t i = 0; i < x->dim[axis]; i++)
        rf_append(cx, list, nested_list(cx, x, axis + 1, next));
    return list;
}

static rf_object *call_tolist(rf_context *cx, const rf_call *call) {
    rf_node *x = rf_to_node(cx, call->arg[0]);
    if (!x->shape.ndim) return rf_new_number(cx, x);
    int64_t size = rf_compute_now(cx, rf_size(cx, &x->shape)).i64;
    if (size > RF_MAX_ITEMS)
        RF_REFUSE(cx,
                  "tolist() takes at most %d elements, but this array has %" PRId64
                  "; print it or write it as it is",
                  RF_MAX_ITEMS, size);
    return nested_list(cx, rf_compute_array_now(cx, x), 0, &(int64_t){0});
}

const rf_function rf_inspecting_functions[] = {
    {"shape", "a", RF_IN_NUMPY, call_shape, 0},
    {"ndim", "a", RF_IN_NUMPY, call_ndim, 0},
    {"size", "a axis?", RF_IN_NUMPY, call_size, 0},
    {"isscalar", "element", RF_FUNCTION, call_isscalar, 0},
    {"isreal", "x", RF_FUNCTION, call_is_real, true},
    {"iscomplex", "x", RF_FUNCTION, call_is_real, false},
    {"isrealobj", "x", RF_FUNCTION, call_is_real_object, true},
    {"iscomplexobj", "x", RF_FUNCTION, call_is_real_object, false},
    {"array_equiv", "a1 a2", RF_FUNCTION, call_array_equiv, 0},
    {"tolist", "a", RF_ON_ARRAY | RF_FOR_PROGRAMS, call_tolist, 0},
    {0},
};
