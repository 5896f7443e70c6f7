#include "lang/object/object.h"

#include "lang/object/composite.h"

#include <inttypes.h>

rf_object *rf_object_new(rf_interpreter *in, rf_object_kind kind) {
    rf_object *object = RF_NEW(in->arena, rf_object, 1);
    object->kind = kind;
    return object;
}

rf_object *rf_new_numeral(rf_interpreter *in, rf_numeral value) {
    rf_object *object = rf_object_new(in, RF_OBJECT_NUMBER);
    object->number = value;
    return object;
}

rf_object *rf_new_bool(rf_interpreter *in, bool value) {
    return rf_new_numeral(in, (rf_numeral){.type = RF_BOOL, .integer = value});
}

rf_object *rf_new_int(rf_interpreter *in, rf_wide value) {
    return rf_new_numeral(in, (rf_numeral){.type = RF_I64, .integer = value});
}

rf_object *rf_new_float(rf_interpreter *in, double value) {
    return rf_new_numeral(in, (rf_numeral){.type = RF_F64, .real = value});
}

rf_object *rf_new_number(rf_interpreter *in, rf_node *scalar) {
    rf_dtype type = rf_dtype_is_float(scalar->dtype) ? RF_F64 : RF_I64;
    if (scalar->dtype == RF_BOOL) type = RF_BOOL;
    if (rf_is_known(scalar)) {
        rf_scalar value = rf_scalar_cast(scalar->value, type);
        if (type == RF_F64) return rf_new_float(in, value.f64);
        if (type == RF_BOOL) return rf_new_bool(in, value.b8);
        return rf_new_int(in, scalar->dtype == RF_U64 ? (rf_wide)value.u64 : (rf_wide)value.i64);
    }
    if (scalar->dtype == RF_U64)
        scalar = rf_graph_check(in->g, scalar, rf_with(in, RF_OP_LE, scalar, INT64_MAX),
                                "{0} is too large for an int that depends on the data; keep it "
                                "as uint64",
                                scalar, NULL);
    rf_object *object = rf_new_numeral(in, (rf_numeral){.type = type});
    object->node = rf_cast(in, scalar, type);
    return object;
}

rf_object *rf_new_array(rf_interpreter *in, rf_node *node) {
    rf_object *object = rf_object_new(in, RF_OBJECT_ARRAY);
    object->node = node;
    if (node->shape.ndim) object->memory = RF_NEW(in->arena, rf_memory, 1);
    return object;
}

rf_object *rf_new_ndarray(rf_interpreter *in, rf_node *node) {
    rf_object *object = rf_new_array(in, node);
    if (!object->memory) object->memory = RF_NEW(in->arena, rf_memory, 1);
    return object;
}

rf_object *rf_new_view(rf_interpreter *in, rf_node *node, const rf_object *base) {
    if (rf_is_numpy_scalar(base)) return rf_new_array(in, node);
    rf_object *object = rf_new_ndarray(in, node);
    if (base->kind == RF_OBJECT_ARRAY) object->memory = base->memory;
    return object;
}

rf_object *rf_new_dtype(rf_interpreter *in, rf_dtype dtype) {
    rf_object *object = rf_object_new(in, RF_OBJECT_DTYPE);
    object->dtype = dtype;
    return object;
}

static void check_item_count(rf_interpreter *in, int count) {
    if (count > RF_MAX_ITEMS)
        RF_REFUSE(in, "a list or tuple is limited to %d items; use an array", RF_MAX_ITEMS);
}

rf_object *rf_new_sequence(rf_interpreter *in, rf_object_kind kind, rf_object *const *items,
                           int count) {
    check_item_count(in, count);
    rf_object *object = rf_object_new(in, kind);
    size_t bytes = (size_t)count * sizeof(rf_object *);
    rf_spend(in, (int64_t)bytes);
    object->items = rf_arena_copy(in->arena, items, bytes);
    object->count = object->capacity = count;
    return object;
}

void rf_append(rf_interpreter *in, rf_object *list, rf_object *item) {
    check_item_count(in, list->count + 1);
    rf_spend(in, 2 * sizeof(rf_object *));
    list->items =
        rf_arena_grow(in->arena, list->items, list->count, &list->capacity, sizeof(rf_object *));
    list->items[list->count++] = item;
}

rf_object *rf_new_pair(rf_interpreter *in, rf_object *first, rf_object *second) {
    return rf_new_sequence(in, RF_OBJECT_TUPLE, (rf_object *[]){first, second}, 2);
}

const char *rf_shape_text(rf_interpreter *in, const rf_shape *shape) {
    if (!shape->ndim) return "()";
    const char *text = "rows";
    if (shape->dim[0] != RF_UNKNOWN) text = rf_wide_text(in->arena, shape->dim[0]);
    for (int axis = 1; axis < shape->ndim; axis++)
        text = rf_arena_printf(in->arena, "%s, %" PRId64, text, shape->dim[axis]);
    return rf_arena_printf(in->arena, "(%s%s)", text, shape->ndim == 1 ? "," : "");
}

static const char *describe_array(rf_interpreter *in, const rf_node *node) {
    const char *article = rf_dtype_is_signed(node->dtype) ? "an" : "a";
    const char *dtype = rf_dtype_name(node->dtype);
    if (!node->shape.ndim) return rf_arena_printf(in->arena, "%s %s scalar", article, dtype);
    return rf_arena_printf(in->arena, "%s %s array of shape %s", article, dtype,
                           rf_shape_text(in, &node->shape));
}

const char *rf_describe(rf_interpreter *in, const rf_object *x) {
    switch (x->kind) {
    case RF_OBJECT_NONE: return "None";
    case RF_OBJECT_ELLIPSIS: return "'...'";
    case RF_OBJECT_NUMBER:
        return x->number.type == RF_F64   ? "a float"
               : x->number.type == RF_I64 ? "an int"
                                          : "a bool";
    case RF_OBJECT_ARRAY: return describe_array(in, x->node);
    case RF_OBJECT_COMPOSITE: return rf_describe_composite(in, x->composite);
    case RF_OBJECT_TEXT: return "a string";
    case RF_OBJECT_TUPLE: return "a tuple";
    case RF_OBJECT_LIST: return x->is_ndarray ? "an attribute's array" : "a list";
    case RF_OBJECT_DICT: return "a dict";
    case RF_OBJECT_SLICE: return "a slice";
    case RF_OBJECT_DTYPE: return "a dtype";
    case RF_OBJECT_TYPE: return "a dtype of strings, records or arrays";
    case RF_OBJECT_RANGE: return "a range";
    case RF_OBJECT_VIEW: return "a view of keys or values";
    case RF_OBJECT_ITERATOR: return "an iterator";
    case RF_OBJECT_CLOSURE:
    case RF_OBJECT_FUNCTION: return "a function";
    case RF_OBJECT_MODULE: return "a module";
    case RF_OBJECT_GROUP:
        if (!x->place->name[1]) return "a file";
        return rf_arena_printf(in->arena, "the group %s", x->place->name);
    case RF_OBJECT_DATASET: return rf_arena_printf(in->arena, "the dataset %s", x->place->name);
    case RF_OBJECT_AXIS: return "an axis of a dataset";
    case RF_OBJECT_ATTRIBUTES: return "a set of attributes";
    default: return "a random generator";
    }
}

void rf_check_intact(rf_interpreter *in, const rf_memory *memory) {
    if (memory && memory->overwritten)
        rf_raise(in->arena, RF_ERR_JOB, memory->at,
                 "in NumPy this would also change a value that line %d uses under another name, "
                 "but arrays are values here; write x = x + y and not x += y",
                 in->g->at.line_no);
}

rf_object *rf_intact(rf_interpreter *in, rf_object *x) {
    rf_check_intact(in, x->memory);
    return x;
}
