#include "lang/numpy/elementwise/ufunc.h"

#include "lang/lower/shape.h"
#include "lang/object/convert.h"
#include "lang/object/dtypes.h"

rf_dtype rf_make_operands(rf_context *cx, rf_object **objects, int count) {
    for (int i = 0; i < count; i++)
        if (objects[i]) objects[i] = rf_to_operand(cx, objects[i]);
    return rf_result_type(cx, objects, count);
}

void rf_convert_and_broadcast(rf_context *cx, rf_object *const *operands, rf_dtype type,
                              rf_node **nodes, int count) {
    for (int i = 0; i < count; i++)
        nodes[i] = operands[i] ? rf_to_node_as(cx, operands[i], type) : NULL;
    rf_broadcast(cx, nodes, count);
}

/* As NumPy's casting="same_kind", under which a Python int may take any integer dtype. */
static rf_object *cast_operand(rf_context *cx, const rf_ufunc *u, rf_object *x) {
    rf_dtype own = rf_own_dtype(cx, x);
    bool is_weak = x->kind == RF_OBJECT_NUMBER && rf_dtype_is_integer(own);
    if (!rf_casts_within_kind(own, u->dtype) && !(is_weak && rf_dtype_is_integer(u->dtype)))
        RF_REFUSE_AS(cx, TYPE, "%s() cannot cast %s to its dtype=%s; convert with astype", u->name,
                     rf_dtype_name(own), rf_dtype_name(u->dtype));
    return rf_new_array(cx, rf_to_node_as(cx, x, u->dtype));
}

rf_ufunc rf_read_ufunc(rf_context *cx, const rf_call *call) {
    int count = call->arg[1] ? 2 : 1; /* out= is never there */
    rf_object *dtype = call->arg[count + 2];
    rf_ufunc u = {call->name, .has_dtype = dtype != NULL, .dtype = rf_to_dtype(cx, dtype, RF_F64)};
    for (int i = 0; i < count; i++) {
        u.operands[i] = rf_to_operand(cx, call->arg[i]);
        if (dtype) u.operands[i] = cast_operand(cx, &u, u.operands[i]);
    }
    return u;
}

rf_object *rf_ufunc_result(rf_context *cx, const rf_ufunc *u, rf_node *result) {
    if (u->has_dtype && result->dtype != u->dtype)
        RF_REFUSE_AS(cx, TYPE, "%s() cannot compute in dtype=%s; convert its result with astype",
                     u->name, rf_dtype_name(u->dtype));
    return rf_new_array(cx, result);
}

void rf_ufunc_nodes(rf_context *cx, const rf_ufunc *u, rf_node *nodes[2]) {
    rf_convert_and_broadcast(cx, u->operands, rf_result_type(cx, u->operands, 2), nodes, 2);
}

void rf_ufunc_floats(rf_context *cx, const rf_ufunc *u, rf_node *nodes[2]) {
    const rf_object *a = u->operands[0], *b = u->operands[1];
    if (!b) {
        rf_node *x = rf_to_node(cx, u->operands[0]);
        nodes[0] = rf_cast(cx, x, rf_promote(x->dtype, RF_F16));
        nodes[1] = NULL;
        return;
    }
    rf_dtype type = rf_result_type(cx, u->operands, 2);
    if (a->kind == RF_OBJECT_ARRAY && b->kind == RF_OBJECT_ARRAY)
        type = rf_promote(rf_promote(a->node->dtype, RF_F16), b->node->dtype);
    rf_convert_and_broadcast(cx, u->operands, rf_promote(type, RF_F16), nodes, 2);
}
