#include "lang/lower/order.h"

#include "lang/lower/gather.h"

rf_node *rf_order_key(rf_context *cx, rf_node *x) {
    if (x->dtype == RF_F16) x = rf_cast(cx, x, RF_F32);
    if (rf_dtype_is_float(x->dtype)) x = rf_with(cx, RF_OP_ADD, x, 0); /* -0 + 0 is +0 */
    return rf_unary(cx, RF_OP_MAX_KEY, x);
}

rf_node *rf_of_order_key(rf_context *cx, rf_node *keys, rf_dtype dtype) {
    rf_dtype ordered = dtype == RF_F16 ? RF_F32 : dtype;
    return rf_cast(cx, rf_graph_map_to(cx->g, RF_OP_FROM_MAX_KEY, ordered, keys, NULL, NULL),
                   dtype);
}

rf_node *rf_as_matrix(rf_context *cx, rf_node *x) {
    return rf_graph_reshape(cx->g, x, 2, (int64_t[]){0, rf_shape_width(&x->shape)});
}

rf_node *rf_run_starts(rf_context *cx, rf_node *sorted) {
    rf_node *is_first = rf_with(cx, RF_OP_EQ, rf_row_numbers(cx, sorted), 0);
    if (!rf_shape_width(&sorted->shape)) return is_first;
    rf_node *differs = rf_binary(cx, RF_OP_NE, rf_order_key(cx, sorted),
                                 rf_order_key(cx, rf_shift_rows(cx, sorted, -1)));
    if (differs->shape.ndim > 1)
        differs = rf_graph_row_reduce(cx->g, RF_MAX, rf_as_matrix(cx, differs), rf_axis(1));
    return rf_binary(cx, RF_OP_OR, is_first, differs);
}

rf_node *rf_run_ends(rf_context *cx, rf_node *starts) {
    rf_node *is_final = rf_binary(cx, RF_OP_EQ, rf_row_numbers(cx, starts),
                                  rf_with(cx, RF_OP_SUB, starts->shape.rows->length, 1));
    return rf_binary(cx, RF_OP_OR, rf_shift_rows(cx, starts, 1), is_final);
}
