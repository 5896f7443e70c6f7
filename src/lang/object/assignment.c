#include "lang/object/assignment.h"

#include "lang/object/convert.h"
#include "lang/object/dtypes.h"
#include "lang/object/strings.h"

/* Whether put_rows() takes the item as it stands. */
static bool is_position(rf_context *cx, rf_object *item) {
    bool is_numeric = item->kind == RF_OBJECT_NUMBER || item->kind == RF_OBJECT_RANGE ||
                      rf_is_sequence(item) || (rf_is_array(item) && !rf_as_composite(cx, item));
    return is_numeric && !rf_is_texts(item) && rf_to_node(cx, item)->dtype != RF_BOOL;
}

static bool are_positions(rf_context *cx, rf_object *index) {
    if (index->kind != RF_OBJECT_TUPLE) return is_position(cx, index);
    for (int i = 0; i < index->count; i++)
        if (!is_position(cx, index->items[i])) return false;
    return index->count > 0;
}

/* where() broadcasts a mask from the last axis, takes a value for every element, and promotes. */
static bool suits_where(rf_context *cx, rf_object *array, const rf_node *mask, rf_object *value) {
    if (rf_as_composite(cx, array)) return false;
    if (value->kind != RF_OBJECT_NUMBER && !rf_is_numpy_scalar(value)) return false;
    return mask->shape.ndim == rf_array_shape(cx, array).ndim;
}

void rf_refuse_assignment(rf_context *cx, rf_object *array, rf_object *index, const rf_operator *op,
                          rf_object *value) {
    static const char cause[] = "arrays are values, so their elements cannot be assigned";
    if (rf_is_texts(index))
        RF_REFUSE(cx, "%s; make new records, as in record(a=value, b=t[\"b\"])", cause);
    const char *sign = op ? rf_operator_spelling(*op) : "";
    const rf_node *mask = NULL;
    if (rf_is_array(index) && !rf_as_composite(cx, index) && !is_position(cx, index))
        mask = rf_to_node(cx, index);
    if (mask && suits_where(cx, array, mask, value)) {
        rf_object *operands[] = {rf_to_operand(cx, array), value};
        bool promotes = rf_result_type(cx, operands, 2) != operands[0]->node->dtype;
        RF_REFUSE(cx, "%s; for x[mask] %s= value, write x = where(mask, %s, x)%s", cause, sign,
                  op ? rf_arena_printf(cx->arena, "x %s value", sign) : "value",
                  promotes ? ".astype(x.dtype)" : "");
    }
    bool is_direct = !mask && are_positions(cx, index);
    const char *name = mask                                          ? "mask"
                       : is_direct && index->kind == RF_OBJECT_TUPLE ? "i, j"
                                                                     : "index";
    const char *rows = op ? rf_arena_printf(cx->arena, "x[%s] %s value", name, sign) : "value";
    if (mask)
        RF_REFUSE(cx, "%s; for x[mask] %s= value, write x = put_rows(x, nonzero(mask), %s)", cause,
                  sign, rows);
    if (is_direct)
        RF_REFUSE(cx, "%s; for x[%s] %s= value, write x = put_rows(x, %s, %s)", cause, name, sign,
                  index->kind == RF_OBJECT_TUPLE ? "(i, j)" : name, rows);
    RF_REFUSE(
        cx,
        "%s; choose with where() and a mask, or for x[index] %s= value, write "
        "x = put_rows(x.ravel(), arange(x.size).reshape(x.shape)[index], %s).reshape(x.shape)",
        cause, sign, rows);
}

void rf_refuse_set_item(rf_context *cx, rf_object *array, rf_object *index, rf_object *value) {
    rf_refuse_assignment(cx, array, index, NULL, value);
}
