/* From ragged arrays to members that are lists (object/lists.h), and back. Lower folders and
 * api/arrow call these by name. */
#include "lang/lower/gather.h"
#include "lang/numpy/ragged/array.h"
#include "lang/object/convert.h"
#include "lang/object/lists.h"
#include "lang/object/types.h"

static rf_object *call_ragged_of(rf_context *cx, const rf_call *call) {
    enum { VALUES, STARTS, ENDS, LENGTHS };
    return rf_new_ragged(cx, call->arg[VALUES],
                         (rf_ragged){NULL, rf_to_node(cx, call->arg[STARTS]),
                                     rf_to_node(cx, call->arg[ENDS]),
                                     rf_to_node(cx, call->arg[LENGTHS])});
}

static rf_ragged rows_with_codes(rf_context *cx, rf_ragged leaf, const void *codes) {
    return rf_rows_of_strings(cx, (rf_strings){(rf_node *)codes, &leaf});
}

/* One list is an ordinary array. */
static rf_object *call_lists_of(rf_context *cx, const rf_call *call) {
    const rf_composite *x = rf_as_composite(cx, call->arg[0]);
    if (!x || x->type->kind != RF_TYPE_LIST || x->shape.ndim > 1)
        RF_REFUSE_AS(cx, UNSUPPORTED, "lists can be taken only from records with one axis");
    rf_node *codes = rf_coded_leaf(cx, x, 0).node;
    rf_object *all = rf_rows_of_lists(cx, x->type);
    if (!x->shape.ndim) return rf_ragged_get_item(cx, all, rf_new_array(cx, codes));
    rf_nullable own = rf_split_nulls(codes);
    rf_object *taken = rf_take_from_leaves(cx, rf_as_ragged(cx, all), rows_with_codes, own.values);
    return rf_with_null_rows(cx, taken, own);
}

static rf_object *call_lists_as_field(rf_context *cx, const rf_call *call) {
    rf_nullable codes;
    rf_object *rows = rf_without_null_rows(cx, call->arg[0], &codes);
    const rf_ragged_array *x = rf_as_ragged(cx, rows);
    const rf_composite *values = rf_as_composite(cx, x->values);
    rf_refuse_lists(cx, values);
    rf_shape shape = rf_array_shape(cx, x->values);
    const rf_type *element = rf_type_with_axes(
        cx, values ? values->type : rf_type_of_numbers(cx, rf_to_node(cx, x->values)->dtype),
        shape.ndim - 1, shape.dim + 1);
    codes.values = rf_row_numbers(cx, x->rows.ends);
    return rf_new_composite(cx, rf_composite_of_leaf(cx, rf_type_of_lists(cx, rows, element),
                                                     rf_join_nulls(cx, codes)));
}

/* Strings become binary, and times have a zone. */
static rf_object *call_as_in_arrow(rf_context *cx, const rf_call *call) {
    const rf_composite *given = rf_as_composite(cx, call->arg[0]);
    if (!given) RF_REFUSE_AS(cx, TYPE, "as_in_arrow() takes strings or times");
    rf_composite x = *given;
    rf_type *type = rf_arena_copy(cx->arena, x.type, sizeof *type);
    type->is_binary = type->kind == RF_TYPE_STRING;
    type->is_utc = type->kind == RF_TYPE_TIME;
    x.type = type;
    return rf_new_composite(cx, &x);
}

const rf_function rf_list_field_functions[] = {
    {"ragged_of", "values starts ends lengths", RF_FOR_PROGRAMS, call_ragged_of, 0},
    {"lists_of", "field", RF_FOR_PROGRAMS, call_lists_of, 0},
    {"lists_as_field", "rows", RF_FOR_PROGRAMS, call_lists_as_field, 0},
    {"as_in_arrow", "x", RF_FOR_PROGRAMS, call_as_in_arrow, 0},
    {0},
};
