#include "lang/h5py/json_attributes.h"

#include "lang/object/convert.h"
#include "lang/object/dict.h"
#include "lang/object/list.h"
#include "lang/object/str.h"

/* -1 for a single value. */
static int64_t length_of(const rf_object *x) {
    if (rf_is_sequence(x)) return x->count;
    return x->kind == RF_OBJECT_ARRAY && x->node && x->node->shape.ndim ? x->node->shape.dim[0]
                                                                        : -1;
}

static bool needs_json(rf_context *cx, const rf_object *x, int depth) {
    if (x->kind == RF_OBJECT_TEXT) return depth > 1;
    if (!rf_is_sequence(x)) return x->kind == RF_OBJECT_DICT || x->kind == RF_OBJECT_NONE;
    bool needs = false;
    rf_descend(cx);
    for (int i = 0; i < x->count && !needs; i++) {
        const rf_object *item = x->items[i], *first = x->items[0];
        needs = needs_json(cx, item, depth + 1) ||
                (item->kind == RF_OBJECT_TEXT) != (first->kind == RF_OBJECT_TEXT) ||
                length_of(item) != length_of(first);
    }
    rf_ascend(cx);
    return needs;
}

bool rf_needs_json(rf_context *cx, const rf_object *x) { return needs_json(cx, x, 0); }

static rf_value numbers_of(rf_context *cx, rf_object *x) {
    rf_node *node = rf_to_node(cx, x);
    rf_array array = {.dtype = node->dtype, .ndim = node->shape.ndim, .data = node->data};
    memcpy(array.dim, node->shape.dim, sizeof array.dim);
    if (!array.ndim) {
        rf_scalar number = rf_compute_now(cx, node);
        array.data = rf_arena_copy(cx->arena, &number.bits, sizeof number.bits);
    } else if (node->kind != RF_NODE_LITERAL) {
        RF_REFUSE(cx, "an array in such an attribute must be known; give it as x.tolist()");
    }
    return (rf_value){.kind = RF_VALUE_ARRAY, .array = array};
}

rf_value rf_to_json_value(rf_context *cx, rf_object *x) {
    if (x->kind == RF_OBJECT_NONE) return (rf_value){.kind = RF_VALUE_NONE};
    if (x->kind == RF_OBJECT_TEXT)
        return (rf_value){.kind = RF_VALUE_TEXT,
                          .text = rf_to_text(cx, x, "a string in an attribute")};
    bool is_dict = x->kind == RF_OBJECT_DICT;
    if (!is_dict && !rf_is_sequence(x)) return numbers_of(cx, x);
    const rf_object *listed = is_dict ? rf_items_of(cx, x) : x;
    int count = listed->count * (is_dict ? 2 : 1);
    rf_spend(cx, count * (int64_t)sizeof(rf_value));
    rf_value *items = RF_NEW(cx->arena, rf_value, count), *next = items;
    rf_descend(cx);
    for (int i = 0; i < listed->count; i++) {
        rf_object *item = listed->items[i];
        if (is_dict)
            *next++ = (rf_value){.kind = RF_VALUE_TEXT,
                                 .text = rf_to_text(cx, item, "a key in an attribute")};
        *next++ = rf_to_json_value(cx, is_dict ? rf_dict_get(cx, x, item) : item);
    }
    rf_ascend(cx);
    return (rf_value){.kind = RF_VALUE_LIST, .items = items, .count = count, .is_dict = is_dict};
}
