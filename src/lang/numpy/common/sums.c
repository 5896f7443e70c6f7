#include "lang/numpy/common/sums.h"

#include "lang/object/dtypes.h"

rf_dtype rf_widest_integer(rf_dtype dtype) { return rf_dtype_is_unsigned(dtype) ? RF_U64 : RF_I64; }

rf_dtype rf_prepare_sum(rf_context *cx, rf_node **x, rf_object *dtype) {
    rf_dtype own = (*x)->dtype;
    rf_dtype type = rf_to_dtype(cx, dtype, rf_dtype_is_float(own) ? own : rf_widest_integer(own));
    if (type == RF_BOOL || (rf_dtype_is_float(own) && !rf_dtype_is_float(type)))
        *x = rf_cast(cx, *x, type);
    return type;
}

rf_node *rf_narrow_sum(rf_context *cx, rf_node *sum, rf_dtype dtype) {
    if (!rf_dtype_is_integer(dtype)) return rf_cast(cx, sum, dtype);
    return rf_cast_exactly(
        cx, sum, dtype,
        rf_arena_printf(cx->arena, "the sum {0} overflows %s", rf_dtype_name(dtype)));
}

static rf_node *checked_sum(rf_context *cx, rf_node *sum, rf_node *fits) {
    const char *message =
        rf_arena_printf(cx->arena, "the sum overflows %s", rf_dtype_name(sum->dtype));
    return rf_graph_check(cx->g, sum, fits, message, NULL, NULL);
}

rf_node *rf_add_without_wrapping(rf_context *cx, rf_node *a, rf_node *b) {
    rf_node *sum = rf_binary(cx, RF_OP_ADD, a, b);
    if (rf_dtype_is_float(sum->dtype)) return sum;
    rf_node *fell = rf_binary(cx, RF_OP_LT, sum, a);
    return checked_sum(cx, sum, rf_binary(cx, RF_OP_EQ, fell, rf_with(cx, RF_OP_LT, b, 0)));
}

/* The high and low halves are summed apart, where neither can wrap. */
static rf_node *sum_in_halves(rf_context *cx, rf_row_fold *fold, rf_node *x, rf_axes axes) {
    rf_node *low = fold(cx->g, RF_SUM, rf_with(cx, RF_OP_AND, x, UINT32_MAX), axes);
    rf_node *high = fold(cx->g, RF_SUM, rf_with(cx, RF_OP_SHIFT_RIGHT, x, 32), axes);
    high = rf_binary(cx, RF_OP_ADD, high, rf_with(cx, RF_OP_SHIFT_RIGHT, low, 32));
    rf_node *sum = rf_binary(cx, RF_OP_OR, rf_with(cx, RF_OP_SHIFT_LEFT, high, 32),
                             rf_with(cx, RF_OP_AND, low, UINT32_MAX));
    return checked_sum(cx, sum,
                       rf_binary(cx, RF_OP_EQ, rf_with(cx, RF_OP_SHIFT_RIGHT, sum, 32), high));
}

rf_node *rf_sum_within_rows(rf_context *cx, rf_row_fold *fold, rf_node *x, rf_axes axes,
                            rf_dtype dtype) {
    if (rf_dtype_is_float(dtype))
        return rf_cast(cx, fold(cx->g, RF_SUM, rf_cast(cx, x, RF_F64), axes), dtype);
    if (rf_dtype_size(x->dtype) >= 4 && rf_shape_extent(&x->shape, axes) > INT32_MAX)
        RF_REFUSE(cx, "integer sums within a row are limited to 2^31 terms; pass dtype=float64");
    rf_node *wide = rf_cast(cx, x, rf_widest_integer(x->dtype));
    rf_node *sum = wide == x ? sum_in_halves(cx, fold, x, axes) : fold(cx->g, RF_SUM, wide, axes);
    return rf_narrow_sum(cx, sum, dtype);
}
