#include "lang/lower/nulls.h"

#include "lang/lower/shape.h"

#define ADVICE "has a null, which fill_null(x, value) replaces and is_null(x) finds,"

rf_nullable rf_split_nulls(rf_node *x) {
    if (x->kind != RF_NODE_CHECK || !strstr(x->check_message.message, ADVICE) ||
        !rf_shape_equal(&x->args[0]->shape, &x->args[1]->shape))
        return (rf_nullable){.values = x};
    return (rf_nullable){x->args[0], x->args[1], x->check_message.message};
}

rf_node *rf_join_nulls(rf_context *cx, rf_nullable x) {
    if (!x.valid) return x.values;
    const rf_shape *shape = &x.values->shape;
    if (x.valid->shape.ndim) x.valid = rf_align(cx, x.valid, shape->rows);
    while (x.valid->shape.ndim && x.valid->shape.ndim < shape->ndim)
        x.valid = rf_insert_axis(cx, x.valid, x.valid->shape.ndim);
    if (shape->ndim) x.valid = rf_broadcast_to(cx, x.valid, shape);
    return rf_graph_check(cx->g, x.values, x.valid, x.message, NULL, NULL);
}

rf_node *rf_with_nulls(rf_context *cx, rf_node *values, rf_node *valid, const char *column) {
    const char *name = "";
    for (const char *brace; (brace = strchr(column, '{')); column = brace + 1) /* marks a detail */
        name = rf_arena_printf(cx->arena, "%s%.*s\\x7b", name, (int)(brace - column), column);
    const char *message = *name || *column
                              ? rf_arena_printf(cx->arena, "column '%s%s' " ADVICE, name, column)
                              : "a column " ADVICE;
    return rf_join_nulls(cx, (rf_nullable){values, valid, message});
}

const char *rf_column_of_nulls(rf_context *cx, rf_nullable x) {
    const char *first = x.valid ? strchr(x.message, '\'') : NULL;
    if (!first) return "";
    return rf_arena_copy(cx->arena, first + 1, (size_t)(strrchr(first, '\'') - first - 1));
}

rf_nullable rf_split_string_nulls(rf_context *cx, rf_node *bytes) {
    rf_nullable x = rf_split_nulls(bytes);
    if (!x.valid) return x;
    const rf_shape *shape = &bytes->shape;
    int last = shape->ndim - 1;
    x.valid =
        last ? rf_graph_reshape(cx->g, rf_take_range(cx, x.valid, last, 0, 1, 1), last, shape->dim)
             : rf_reduce_all(cx, RF_MAX, x.valid, RF_BOOL);
    return x;
}
