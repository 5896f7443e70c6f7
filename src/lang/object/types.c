#include "lang/object/types.h"

#include "lang/object/convert.h"
#include "lang/object/dtypes.h"
#include "lang/object/fields.h"
#include "lang/object/provenance.h"
#include "lang/object/str.h"
#include "lang/object/times.h"
#include "lang/object/views.h"

#include <inttypes.h>

rf_object *rf_new_type(rf_context *cx, const rf_type *type) {
    if (type->kind == RF_TYPE_NUMBER && !type->ndim && !type->obstacle)
        return rf_new_dtype(cx, type->dtype);
    rf_object *object = rf_object_new(cx, RF_OBJECT_TYPE);
    object->type = type;
    return object;
}

const rf_type *rf_type_of_numbers(rf_context *cx, rf_dtype dtype) {
    rf_type type = {.kind = RF_TYPE_NUMBER, .dtype = dtype, .leaf_count = 1};
    return rf_arena_copy(cx->arena, &type, sizeof type);
}

const rf_type *rf_type_of_strings(rf_context *cx, int64_t length) {
    rf_type type = {.kind = RF_TYPE_STRING, .dtype = RF_U8, .length = length, .leaf_count = 1};
    return rf_arena_copy(cx->arena, &type, sizeof type);
}

const rf_type *rf_type_as_text(rf_context *cx, const rf_type *strings) {
    rf_type *copy = rf_arena_copy(cx->arena, strings, sizeof *strings);
    copy->is_text = true;
    return copy;
}

const rf_type *rf_type_with_axes(rf_context *cx, const rf_type *type, int ndim,
                                 const int64_t *dim) {
    if (!ndim && !type->ndim) return type;
    rf_type *copy = rf_arena_copy(cx->arena, type, sizeof *type);
    copy->ndim = ndim;
    for (int axis = 0; axis < RF_MAX_DIMS; axis++) copy->dim[axis] = axis < ndim ? dim[axis] : 0;
    return copy;
}

bool rf_type_has_obstacle(const rf_type *type) {
    for (int i = 0; i < type->member_count; i++)
        if (rf_type_has_obstacle(type->members[i].type)) return true;
    return type->obstacle;
}

static rf_object *axes_tuple(rf_context *cx, const rf_type *type) {
    rf_object *lengths[RF_MAX_DIMS] = {0};
    for (int axis = 0; axis < type->ndim; axis++) lengths[axis] = rf_new_int(cx, type->dim[axis]);
    return rf_new_sequence(cx, RF_OBJECT_TUPLE, lengths, type->ndim);
}

static const char *text_of(rf_context *cx, rf_object *x) {
    return rf_to_text(cx, rf_format_object(cx, x, 's', ""), "a dtype");
}

static const char *element_text(rf_context *cx, const rf_type *type) {
    if (type->obstacle || (type->kind == RF_TYPE_STRING && !type->length)) return "object";
    if (type->kind == RF_TYPE_LIST)
        return rf_arena_printf(cx->arena, "list[%s]", rf_type_text(cx, type->members->type));
    if (type->kind == RF_TYPE_TIME) return rf_time_type_name(cx->arena, type->time);
    if (type->kind == RF_TYPE_NUMBER) return rf_dtype_name(type->dtype);
    if (type->kind == RF_TYPE_STRING) return rf_arena_printf(cx->arena, "|S%" PRId64, type->length);
    rf_object **fields = RF_NEW(cx->arena, rf_object *, type->member_count);
    for (int i = 0; i < type->member_count; i++) {
        const rf_member *member = &type->members[i];
        fields[i] = rf_new_pair(cx, rf_new_text(cx, member->name),
                                rf_new_text(cx, rf_type_text(cx, member->type)));
    }
    return text_of(cx, rf_new_sequence(cx, RF_OBJECT_LIST, fields, type->member_count));
}

const char *rf_type_text(rf_context *cx, const rf_type *type) {
    const char *element = element_text(cx, type);
    if (!type->ndim) return element;
    return rf_arena_printf(cx->arena, "(%s, %s)", element, text_of(cx, axes_tuple(cx, type)));
}

/* (name, dtype), or (name, dtype, shape). */
static rf_member read_member(rf_context *cx, const rf_object *x) {
    if (x->kind != RF_OBJECT_TUPLE || x->count < 2 || x->count > 3)
        RF_REFUSE_AS(cx, TYPE,
                     "a field of a dtype is (name, dtype) or (name, dtype, shape), not %s",
                     rf_describe(cx, x));
    rf_member m = {rf_to_text(cx, x->items[0], "a field's name"), rf_try_type(cx, x->items[1])};
    if (!m.type) m.type = rf_type_of_numbers(cx, rf_to_dtype(cx, x->items[1], RF_F64));
    rf_shape own = rf_to_shape(cx, x->count > 2 ? x->items[2] : NULL, "a size");
    if (own.ndim) own.dim[0] = rf_compute_now(cx, own.rows->length).i64;
    if (!*m.name || (own.ndim && !(own.dim[0] && rf_shape_width(&own))))
        RF_REFUSE(cx, "a field needs a name, and at least one element");
    if (own.ndim) m.type = rf_type_with_axes(cx, m.type, own.ndim, own.dim);
    return m;
}

static const rf_type *type_of_fields(rf_context *cx, const rf_object *list) {
    enum { MOST_LEAVES = 4096 };
    rf_record_layout l = {0};
    rf_type type = {.kind = RF_TYPE_RECORD, .member_count = list->count};
    rf_descend(cx);
    for (int i = 0; i < list->count; i++) {
        rf_record_add_member(cx, &l, read_member(cx, list->items[i]));
        type.leaf_count += rf_leaf_count(l.members.at[i].type);
        if (type.leaf_count > MOST_LEAVES)
            RF_REFUSE(cx, "a record is limited to 4,096 fields, with those of its inner records");
    }
    rf_ascend(cx);
    type.members = l.members.at;
    return rf_arena_copy(cx->arena, &type, sizeof type);
}

const rf_type *rf_try_type(rf_context *cx, rf_object *x) {
    if (x->kind == RF_OBJECT_LIST && x->count && x->items[0]->kind == RF_OBJECT_TUPLE)
        return type_of_fields(cx, x);
    if (x->kind == RF_OBJECT_TYPE) return x->type;
    rf_time_type time;
    if (rf_try_time_type(cx, x, &time)) return rf_type_of_times(cx, time);
    const char *name = x->kind == RF_OBJECT_FUNCTION ? x->function->name
                       : x->kind == RF_OBJECT_TEXT   ? rf_to_text(cx, x, "dtype")
                                                     : "";
    if (!strcmp(name, "str")) return rf_type_as_text(cx, rf_type_of_strings(cx, 0));
    if (!strcmp(name, "object") || !strcmp(name, "O")) return rf_type_of_strings(cx, 0);
    name += *name == '|';
    rf_wide length;
    bool is_fixed = *name == 'S' && rf_numeral_read_integer(cx->arena, name + 1, &length) &&
                    length > 0 && length <= RF_MAX_ITEMS;
    return is_fixed ? rf_type_of_strings(cx, (int64_t)length) : NULL;
}

bool rf_types_alike(rf_context *cx, const rf_type *a, const rf_type *b) {
    return a && b && !strcmp(rf_type_text(cx, a), rf_type_text(cx, b));
}

bool rf_types_equal(rf_context *cx, rf_object *a, rf_object *b) {
    return rf_types_alike(cx, rf_try_type(cx, a), rf_try_type(cx, b));
}

static const char *kind_letter(const rf_type *type) {
    if (type->obstacle || type->kind == RF_TYPE_LIST) return "O";
    if (type->ndim || type->kind == RF_TYPE_RECORD) return "V";
    if (type->kind == RF_TYPE_STRING) return type->length ? "S" : "O";
    if (type->kind == RF_TYPE_TIME) return type->time.is_duration ? "m" : "M";
    if (rf_dtype_is_integer(type->dtype)) return rf_dtype_is_signed(type->dtype) ? "i" : "u";
    return type->dtype == RF_BOOL ? "b" : "f";
}

static rf_object *field_names(rf_context *cx, const rf_type *type) {
    if (type->kind != RF_TYPE_RECORD || type->ndim || type->obstacle)
        return rf_object_new(cx, RF_OBJECT_NONE);
    rf_spend(cx, type->member_count * (int64_t)sizeof(rf_object));
    rf_object **names = RF_NEW(cx->arena, rf_object *, type->member_count);
    for (int i = 0; i < type->member_count; i++) names[i] = rf_new_text(cx, type->members[i].name);
    return rf_new_sequence(cx, RF_OBJECT_TUPLE, names, type->member_count);
}

static rf_object *type_attribute(rf_context *cx, rf_object *x, const char *name) {
    const rf_type *type = x->kind == RF_OBJECT_TYPE ? x->type : rf_type_of_numbers(cx, x->dtype);
    if (!strcmp(name, "names")) return field_names(cx, type);
    if (!strcmp(name, "kind")) return rf_new_text(cx, kind_letter(type));
    if (!strcmp(name, "shape")) return axes_tuple(cx, type);
    if (x->kind == RF_OBJECT_DTYPE) {
        int size = rf_dtype_size(x->dtype);
        if (!strcmp(name, "type")) return rf_new_dtype(cx, x->dtype);
        if (!strcmp(name, "char"))
            return rf_new_text(cx, rf_arena_printf(cx->arena, "%c", "?bhilBHILefd"[x->dtype]));
        if (!strcmp(name, "str"))
            return rf_new_text(cx, rf_arena_printf(cx->arena, "%c%s%d", size > 1 ? '<' : '|',
                                                   kind_letter(type), size));
    }
    if (!strcmp(name, "base")) return rf_new_type(cx, rf_type_with_axes(cx, type, 0, NULL));
    if (type->kind == RF_TYPE_TIME && !type->ndim) {
        if (!strcmp(name, "name")) return rf_new_text(cx, rf_type_text(cx, type));
        if (!strcmp(name, "itemsize")) return rf_new_int(cx, sizeof(int64_t));
    }
    bool is_fixed_string = *kind_letter(type) == 'S';
    return is_fixed_string && !strcmp(name, "itemsize") ? rf_new_int(cx, type->length) : NULL;
}

static rf_object *type_of_field(rf_context *cx, rf_object *x, rf_object *name) {
    return rf_field_type(cx, x->type, name);
}

/* float32(x) */
static rf_object *call_dtype(rf_context *cx, rf_object *callee, const rf_argument *arguments,
                             int count) {
    if (count != 1 || arguments[0].keyword)
        RF_REFUSE_AS(cx, TYPE, "%s() takes one value, to convert", rf_dtype_name(callee->dtype));
    rf_object *x = arguments[0].value;
    if (rf_protocol_of(x)->serve) return RF_NUMPY(cx, "astype", x, callee);
    rf_node *node = rf_read_as(cx, x, callee->dtype);
    bool is_view = node == x->node && node->shape.ndim;
    return rf_converted(cx, is_view ? rf_new_alias(cx, node, x) : rf_new_array(cx, node), x);
}

const rf_protocol rf_dtype_protocol = {.call = call_dtype, .attribute = type_attribute};
const rf_protocol rf_type_protocol = {.get_item = type_of_field, .attribute = type_attribute};
