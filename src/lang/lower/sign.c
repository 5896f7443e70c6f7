#include "lang/lower/sign.h"

rf_node *rf_sign_bit(rf_context *cx, rf_node *x) {
    if (rf_dtype_is_float(x->dtype))
        x = rf_binary(cx, RF_OP_COPYSIGN, rf_int_as(cx, 1, x->dtype), rf_graph_canonical(cx->g, x));
    return rf_with(cx, RF_OP_LT, x, 0);
}

rf_node *rf_magnitude(rf_context *cx, rf_node *x) {
    if (rf_dtype_is_float(x->dtype)) return rf_unary(cx, RF_OP_ABS, x);
    if (rf_dtype_is_signed(x->dtype)) x = rf_unary(cx, RF_OP_ABS, rf_cast(cx, x, RF_I64));
    return rf_cast(cx, x, RF_U64);
}
