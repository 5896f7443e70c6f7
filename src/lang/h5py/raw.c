#include "lang/h5py/raw.h"

#include "base/numpy_text.h"
#include "lang/object/convert.h"
#include "lang/object/dtypes.h"
#include "lang/object/str.h"
#include "lang/object/types.h"

#include <inttypes.h>

static const char *shape_text(rf_context *cx, rf_object *shape) {
    int64_t dim[RF_MAX_DIMS] = {0};
    bool is_one = !rf_is_sequence(shape);
    int ndim = is_one ? 1 : shape->count;
    if (ndim > RF_MAX_DIMS) RF_REFUSE(cx, "a shape is limited to %d axes", RF_MAX_DIMS);
    for (int axis = 0; axis < ndim; axis++) {
        dim[axis] = rf_to_computed_integer(cx, is_one ? shape : shape->items[axis], "a length");
        if (dim[axis] < -1) RF_REFUSE(cx, "a length cannot be %" PRId64, dim[axis]);
    }
    return rf_numpy_shape(cx->arena, ndim, dim);
}

static bool has_fixed_size(const rf_type *type) {
    for (int i = 0; i < type->member_count; i++)
        if (!has_fixed_size(type->members[i].type)) return false;
    return !type->obstacle && type->kind != RF_TYPE_SEQUENCE &&
           (type->kind != RF_TYPE_STRING || type->length) && !type->time.calendar;
}

static const char *descr_of(rf_context *cx, rf_object *dtype);

static const char *field_text(rf_context *cx, rf_object *field) {
    if (field->kind != RF_OBJECT_TUPLE || field->count < 2 || field->count > 3)
        RF_REFUSE_AS(cx, TYPE,
                     "a field of a dtype is (name, dtype) or (name, dtype, shape), not %s",
                     rf_describe(cx, field));
    const char *parts[3] = {
        rf_numpy_quote(cx->arena, rf_to_text(cx, field->items[0], "a field's name"))};
    parts[1] = descr_of(cx, field->items[1]);
    if (field->count == 3) parts[2] = shape_text(cx, field->items[2]);
    return rf_arena_printf(cx->arena, "(%s)", rf_join_items(cx->arena, parts, field->count));
}

/* A job's own dtypes have no byte order and no padding, so type strings are passed on as they are.
 */
static const char *descr_of(rf_context *cx, rf_object *dtype) {
    if (dtype->kind == RF_OBJECT_LIST) {
        rf_descend(cx);
        rf_spend(cx, dtype->count * (int64_t)sizeof(rf_object));
        const char **fields = RF_NEW(cx->arena, const char *, dtype->count);
        for (int i = 0; i < dtype->count; i++) fields[i] = field_text(cx, dtype->items[i]);
        rf_ascend(cx);
        return rf_arena_printf(cx->arena, "[%s]", rf_join_items(cx->arena, fields, dtype->count));
    }
    const char *text = dtype->kind == RF_OBJECT_TEXT ? rf_to_text(cx, dtype, "dtype") : "";
    if (*text && strchr("<>|=UV", *text)) return rf_numpy_quote(cx->arena, text);
    const rf_type *type = rf_try_type(cx, dtype);
    if (!type) type = rf_type_of_numbers(cx, rf_to_dtype(cx, dtype, RF_F64));
    if (!has_fixed_size(type) || type->ndim)
        RF_REFUSE_AS(cx, TYPE, "a raw file cannot hold elements of the dtype %s",
                     rf_type_text(cx, type));
    return rf_numpy_descr(cx->arena, type, NULL);
}

const char *rf_raw_name(rf_context *cx, rf_object *dtype, rf_object *shape, rf_object *offset,
                        rf_object *order) {
    const char *letter = order ? rf_to_text(cx, order, "order") : "C";
    if (strcmp(letter, "C") != 0 && strcmp(letter, "F") != 0)
        RF_REFUSE(cx, "order must be \"C\" or \"F\", not \"%s\"", letter);
    int64_t start = offset ? rf_to_computed_integer(cx, offset, "offset") : 0;
    if (start < 0) RF_REFUSE(cx, "offset cannot be negative");
    const char *descr = descr_of(cx, dtype), *axes = shape ? shape_text(cx, shape) : "(-1,)";
    return rf_arena_printf(
        cx->arena, RF_RAW_NAME_START "%s, 'shape': %s%s%s}", descr, axes,
        *letter == 'F' ? ", 'fortran_order': True" : "",
        offset ? rf_arena_printf(cx->arena, ", " RF_RAW_OFFSET_KEY "%" PRId64, start) : "");
}
