#include "lang/object/object.h"

#include "lang/object/composite.h"

rf_object *rf_object_new(rf_context *cx, rf_object_kind kind) {
    rf_object *object = RF_NEW(cx->arena, rf_object, 1);
    object->kind = kind;
    return object;
}

rf_object *rf_new_numeral(rf_context *cx, rf_numeral value) {
    rf_object *object = rf_object_new(cx, RF_OBJECT_NUMBER);
    object->number = value;
    return object;
}

rf_object *rf_new_bool(rf_context *cx, bool value) {
    return rf_new_numeral(cx, (rf_numeral){.type = RF_BOOL, .integer = value});
}

rf_object *rf_new_int(rf_context *cx, rf_wide value) {
    return rf_new_numeral(cx, (rf_numeral){.type = RF_I64, .integer = value});
}

rf_object *rf_new_float(rf_context *cx, double value) {
    return rf_new_numeral(cx, (rf_numeral){.type = RF_F64, .real = value});
}

rf_object *rf_new_known_number(rf_context *cx, rf_scalar x) {
    if (x.dtype == RF_BOOL) return rf_new_bool(cx, x.b8);
    if (rf_dtype_is_float(x.dtype)) return rf_new_float(cx, rf_scalar_cast(x, RF_F64).f64);
    return rf_new_int(cx, x.dtype == RF_U64 ? (rf_wide)x.u64 : rf_scalar_cast(x, RF_I64).i64);
}

rf_object *rf_new_number(rf_context *cx, rf_node *scalar) {
    if (rf_is_const(scalar)) return rf_new_known_number(cx, scalar->value);
    rf_dtype type = rf_dtype_is_float(scalar->dtype) ? RF_F64 : RF_I64;
    if (scalar->dtype == RF_BOOL) type = RF_BOOL;
    if (scalar->dtype == RF_U64)
        scalar = rf_graph_check(cx->g, scalar, rf_with(cx, RF_OP_LE, scalar, INT64_MAX),
                                "{0} is too large for an int that depends on the data; keep it "
                                "as uint64",
                                scalar, NULL);
    rf_object *object = rf_new_numeral(cx, (rf_numeral){.type = type});
    object->node = rf_cast(cx, scalar, type);
    return object;
}

rf_object *rf_new_array(rf_context *cx, rf_node *node) {
    rf_object *object = rf_object_new(cx, RF_OBJECT_ARRAY);
    object->node = node;
    if (node->shape.ndim) object->memory = RF_NEW(cx->arena, rf_alias_set, 1);
    return object;
}

rf_object *rf_new_ndarray(rf_context *cx, rf_node *node) {
    rf_object *object = rf_new_array(cx, node);
    if (!object->memory) object->memory = RF_NEW(cx->arena, rf_alias_set, 1);
    return object;
}

rf_object *rf_new_dtype(rf_context *cx, rf_dtype dtype) {
    rf_object *object = rf_object_new(cx, RF_OBJECT_DTYPE);
    object->dtype = dtype;
    return object;
}

static void check_item_count(rf_context *cx, int count) {
    if (count > RF_MAX_ITEMS)
        RF_REFUSE(cx, "a list or tuple is limited to %d items; use an array", RF_MAX_ITEMS);
}

rf_object *rf_new_sequence(rf_context *cx, rf_object_kind kind, rf_object *const *items,
                           int count) {
    check_item_count(cx, count);
    rf_object *object = rf_object_new(cx, kind);
    size_t bytes = (size_t)count * sizeof(rf_object *);
    rf_spend(cx, (int64_t)bytes);
    object->items = rf_arena_copy(cx->arena, items, bytes);
    object->count = object->capacity = count;
    return object;
}

void rf_append(rf_context *cx, rf_object *list, rf_object *item) {
    check_item_count(cx, list->count + 1);
    rf_spend(cx, 2 * sizeof(rf_object *));
    list->items =
        rf_arena_grow(cx->arena, list->items, list->count, &list->capacity, sizeof(rf_object *));
    list->items[list->count++] = item;
}

rf_object *rf_new_pair(rf_context *cx, rf_object *first, rf_object *second) {
    return rf_new_sequence(cx, RF_OBJECT_TUPLE, (rf_object *[]){first, second}, 2);
}

static const char *describe_array(rf_context *cx, const rf_node *node) {
    const char *article = rf_dtype_is_signed(node->dtype) ? "an" : "a";
    const char *dtype = rf_dtype_name(node->dtype);
    if (!node->shape.ndim) return rf_arena_printf(cx->arena, "%s %s scalar", article, dtype);
    return rf_arena_printf(cx->arena, "%s %s array of shape %s", article, dtype,
                           rf_shape_text(cx, &node->shape));
}

const char *rf_describe(rf_context *cx, const rf_object *x) {
    switch (x->kind) {
    case RF_OBJECT_NONE: return "None";
    case RF_OBJECT_ELLIPSIS: return "'...'";
    case RF_OBJECT_NUMBER:
        return x->number.type == RF_F64   ? "a float"
               : x->number.type == RF_I64 ? "an int"
                                          : "a bool";
    case RF_OBJECT_ARRAY: return describe_array(cx, x->node);
    case RF_OBJECT_COMPOSITE: return rf_describe_composite(cx, x->composite);
    case RF_OBJECT_TEXT: return "a string";
    case RF_OBJECT_TUPLE: return "a tuple";
    case RF_OBJECT_LIST: return x->is_ndarray ? "an attribute's array" : "a list";
    case RF_OBJECT_DICT: return "a dict";
    case RF_OBJECT_SLICE: return "a slice";
    case RF_OBJECT_DTYPE: return "a dtype";
    case RF_OBJECT_TYPE: return "a dtype of strings, records, times or arrays";
    case RF_OBJECT_RANGE: return "a range";
    case RF_OBJECT_VIEW: return "a view of keys or values";
    case RF_OBJECT_ITERATOR: return "an iterator";
    case RF_OBJECT_CLOSURE:
    case RF_OBJECT_FUNCTION: return "a function";
    case RF_OBJECT_MODULE: return "a module";
    case RF_OBJECT_GROUP:
        if (!x->place->name[1]) return "a file";
        return rf_arena_printf(cx->arena, "the group %s", x->place->name);
    case RF_OBJECT_DATASET: return rf_arena_printf(cx->arena, "the dataset %s", x->place->name);
    case RF_OBJECT_AXIS: return "an axis of a dataset";
    case RF_OBJECT_ATTRIBUTES: return "a set of attributes";
    case RF_OBJECT_INSTANCE: return x->protocol->description;
    default: return "a random generator";
    }
}
