#include "lang/numpy/random/parameters.h"

#include "lang/object/convert.h"

rf_node *rf_real_parameter(rf_context *cx, rf_object *given, int fallback) {
    return given ? rf_to_node_as(cx, given, RF_F64) : rf_int_as(cx, fallback, RF_F64);
}

rf_node *rf_trial_count(rf_context *cx, rf_node *n) {
    rf_node *whole = rf_cast(cx, n, RF_I64), *ok = rf_at_least(cx, whole, 0);
    if (rf_dtype_is_float(n->dtype)) {
        rf_node *wide = rf_cast(cx, n, RF_F64);
        ok = rf_binary(cx, RF_OP_AND, rf_is_within(cx, wide, 0, 0x1p63 - 1024),
                       rf_binary(cx, RF_OP_EQ, wide, rf_unary(cx, RF_OP_FLOOR, wide)));
    }
    return rf_graph_check(cx->g, whole, ok,
                          "n must be a whole number from 0 to 2**63 - 1, but is {0}", n, NULL);
}

rf_node *rf_checked_parameter(rf_context *cx, rf_node *x, rf_node *ok, const char *rule) {
    return rf_graph_check(cx->g, x, ok, rf_arena_printf(cx->arena, "%s, but is {0}", rule), x,
                          NULL);
}

rf_node *rf_not_negative(rf_context *cx, rf_node *x, const char *name) {
    return rf_checked_parameter(cx, x, rf_unary(cx, RF_OP_NOT, rf_with(cx, RF_OP_LT, x, 0)),
                                rf_arena_printf(cx->arena, "%s cannot be negative", name));
}

rf_node *rf_is_within(rf_context *cx, rf_node *x, double least, double most) {
    return rf_binary(cx, RF_OP_AND, rf_binary(cx, RF_OP_LE, rf_float_as(cx, least, RF_F64), x),
                     rf_binary(cx, RF_OP_LE, x, rf_float_as(cx, most, RF_F64)));
}

rf_shape rf_draw_shape(rf_context *cx, rf_object *size, rf_node **parameters, int count) {
    if (!size) return rf_broadcast(cx, parameters, count);
    rf_shape shape = rf_to_shape(cx, size, "size");
    for (int i = 0; i < count; i++)
        if (parameters[i]->shape.ndim) parameters[i] = rf_broadcast_to(cx, parameters[i], &shape);
    return shape;
}

rf_object *rf_drawn(rf_context *cx, rf_node *x, const rf_object *size) {
    return size || x->shape.ndim ? rf_new_ndarray(cx, x) : rf_new_number(cx, x);
}
