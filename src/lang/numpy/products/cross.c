#include "lang/numpy/products/cross.h"

#include "lang/lower/shape.h"
#include "lang/numpy/operators/operators.h"
#include "lang/object/convert.h"

#include <inttypes.h>

/* The third is NULL for a vector in the plane. */
typedef struct {
    rf_object *at[3];
} components;

static components components_of(rf_context *cx, rf_node *x, rf_object *given_axis) {
    if (!x->shape.ndim) RF_REFUSE(cx, "cross() needs vectors, not one number");
    int axis = rf_to_axis(cx, given_axis, x->shape.ndim);
    int64_t count = rf_computed_dim(cx, x, axis);
    if (count != 2 && count != 3)
        RF_REFUSE(cx, "cross() needs vectors of 2 or 3 elements, but axis %d of %s has %" PRId64,
                  axis, rf_shape_text(cx, &x->shape), count);
    components c = {0};
    for (int i = 0; i < count; i++)
        c.at[i] = RF_NUMPY(cx, "take", rf_new_array(cx, x), rf_new_int(cx, i), given_axis);
    return c;
}

/* a[i] * b[j] - a[j] * b[i], where one of the two products may be missing. */
static rf_object *minor_of(rf_context *cx, components a, components b, int i, int j) {
    rf_object *plus = a.at[i] && b.at[j] ? rf_operate(cx, RF_TIMES, a.at[i], b.at[j]) : NULL;
    rf_object *minus = a.at[j] && b.at[i] ? rf_operate(cx, RF_TIMES, a.at[j], b.at[i]) : NULL;
    if (!minus) return plus;
    return plus ? rf_operate(cx, RF_MINUS, plus, minus) : rf_operate(cx, RF_NEGATE, minus, NULL);
}

rf_object *rf_call_cross(rf_context *cx, const rf_call *call) {
    enum { A, B, AXIS_A, AXIS_B, AXIS_C, AXIS };
    rf_object *axes[3];
    for (int i = 0; i < 3; i++) {
        axes[i] = call->arg[AXIS] ? call->arg[AXIS] : call->arg[AXIS_A + i];
        if (!axes[i]) axes[i] = rf_new_int(cx, -1);
    }
    components a = components_of(cx, rf_to_node(cx, call->arg[A]), axes[0]);
    components b = components_of(cx, rf_to_node(cx, call->arg[B]), axes[1]);
    if (!a.at[2] && !b.at[2]) return rf_new_ndarray(cx, rf_to_node(cx, minor_of(cx, a, b, 0, 1)));
    rf_object *parts[3];
    for (int i = 0; i < 3; i++) parts[i] = minor_of(cx, a, b, (i + 1) % 3, (i + 2) % 3);
    return RF_NUMPY(cx, "stack", rf_new_sequence(cx, RF_OBJECT_TUPLE, parts, 3), axes[2]);
}
