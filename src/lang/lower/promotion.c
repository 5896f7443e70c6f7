#include "lang/lower/promotion.h"

rf_dtype rf_promote(rf_dtype a, rf_dtype b) {
    static const rf_dtype holds_unsigned[] = {RF_I16, RF_I32, RF_I64, RF_F64};
    static const rf_dtype holds_integer[] = {RF_F16, RF_F32, RF_F64, RF_F64};
    rf_dtype low = RF_MIN(a, b), high = RF_MAX(a, b);
    if (rf_dtype_is_integer(low) && rf_dtype_is_float(high))
        return RF_MAX(high, holds_integer[(low - RF_I8) % 4]);
    if (rf_dtype_is_signed(low) && rf_dtype_is_unsigned(high))
        return RF_MAX(low, holds_unsigned[(high - RF_U8) % 4]);
    return high;
}

static int kind_order(rf_dtype dtype) {
    return rf_dtype_is_float(dtype) ? 3 : rf_dtype_is_signed(dtype) ? 2 : dtype != RF_BOOL;
}

bool rf_casts_within_kind(rf_dtype from, rf_dtype to) { return kind_order(from) <= kind_order(to); }

rf_wide rf_dtype_greatest(rf_dtype dtype) {
    if (dtype == RF_BOOL) return 1;
    return ((rf_wide)1 << (8 * rf_dtype_size(dtype) - rf_dtype_is_signed(dtype))) - 1;
}

rf_wide rf_dtype_least(rf_dtype dtype) {
    return rf_dtype_is_signed(dtype) ? -rf_dtype_greatest(dtype) - 1 : 0;
}

rf_node *rf_cast_saturating(rf_context *cx, rf_node *x, rf_dtype dtype) {
    if (rf_dtype_is_integer(x->dtype) && rf_dtype_is_integer(dtype)) {
        if (rf_dtype_least(dtype) > rf_dtype_least(x->dtype))
            x = rf_with(cx, RF_OP_MAXIMUM, x, (int64_t)rf_dtype_least(dtype));
        if (rf_dtype_greatest(dtype) < rf_dtype_greatest(x->dtype))
            x = rf_with(cx, RF_OP_MINIMUM, x, (int64_t)rf_dtype_greatest(dtype));
    }
    return rf_cast(cx, x, dtype);
}

rf_node *rf_cast_exactly(rf_context *cx, rf_node *x, rf_dtype dtype, const char *message) {
    rf_wide least = rf_dtype_least(dtype), greatest = rf_dtype_greatest(dtype);
    rf_node *ok = NULL;
    if (least > rf_dtype_least(x->dtype)) ok = rf_at_least(cx, x, (int64_t)least);
    if (greatest < rf_dtype_greatest(x->dtype)) {
        rf_node *below = rf_with(cx, RF_OP_LE, x, (int64_t)greatest);
        ok = ok ? rf_binary(cx, RF_OP_AND, ok, below) : below;
    }
    return rf_cast(cx, ok ? rf_graph_check(cx->g, x, ok, message, x, NULL) : x, dtype);
}

/* A cast back shows most losses. It hides a change of sign, and a float that saturates to the
 * integer which rounds to it. */
rf_node *rf_cast_is_exact(rf_context *cx, rf_node *x, rf_node *cast) {
    rf_node *returns = rf_binary(cx, RF_OP_EQ, rf_cast(cx, cast, x->dtype), x);
    bool from_float = rf_dtype_is_float(x->dtype), to_float = rf_dtype_is_float(cast->dtype);
    if (from_float && to_float)
        return rf_binary(cx, RF_OP_OR, returns, rf_unary(cx, RF_OP_ISNAN, x));
    if (!from_float && !to_float)
        return rf_binary(
            cx, RF_OP_AND, returns,
            rf_binary(cx, RF_OP_EQ, rf_with(cx, RF_OP_LT, x, 0), rf_with(cx, RF_OP_LT, cast, 0)));
    rf_node *real = rf_cast(cx, from_float ? x : cast, RF_F64);
    rf_dtype whole = from_float ? cast->dtype : x->dtype;
    rf_node *least = rf_float_as(cx, (double)rf_dtype_least(whole), RF_F64);
    rf_node *beyond = rf_float_as(cx, (double)(rf_dtype_greatest(whole) + 1), RF_F64);
    return rf_binary(cx, RF_OP_AND,
                     rf_binary(cx, RF_OP_AND, returns, rf_binary(cx, RF_OP_LE, least, real)),
                     rf_binary(cx, RF_OP_LT, real, beyond));
}
