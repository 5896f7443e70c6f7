#include "lang/numpy/tables/parts.h"

#include "lang/numpy/ragged/array.h"
#include "lang/numpy/tables/nulls.h"
#include "lang/object/convert.h"
#include "lang/object/fields.h"
#include "lang/object/items.h"
#include "lang/object/list.h"
#include "lang/object/str.h"
#include "lang/object/strings.h"
#include "lang/object/times.h"

static void add_array(rf_context *cx, rf_column_parts *parts, rf_node *array) {
    RF_PUSH(cx->arena, parts->arrays, rf_graph_canonical(cx->g, array));
}

/* Arrow has days, and from seconds to nanoseconds. */
static rf_times in_arrow_unit(rf_context *cx, rf_object *x) {
    rf_time_type own = rf_to_times(cx, x).type;
    if (own.unit > RF_NANOSECONDS || (own.is_duration && rf_unit_varies(own.unit)))
        RF_REFUSE_AS(cx, TYPE, "a table cannot hold %s; convert it with astype()",
                     rf_time_type_name(cx->arena, own));
    rf_time_unit unit =
        own.unit <= RF_DAYS && !own.is_duration ? RF_DAYS : RF_MAX(own.unit, RF_SECONDS);
    return rf_cast_to_times(cx, x, (rf_time_type){unit, 1, own.is_duration, RF_NO_CALENDAR});
}

static void add_strings(rf_context *cx, rf_column_parts *parts, const rf_composite *x,
                        rf_type *layout) {
    rf_strings s = rf_coded_leaf(cx, x, 0);
    layout->kind = RF_TYPE_STRING;
    layout->is_text = x->type->is_text || x->type->is_utf8;
    if (!s.dictionary) {
        layout->length = rf_padded_width(s.node);
        layout->is_binary = x->type->is_binary && x->type->length;
        add_array(cx, parts, s.node);
        return;
    }
    rf_ragged rows = rf_rows_of_strings(cx, s);
    add_array(cx, parts, x->shape.ndim > 1 ? rf_refill(cx, rows.ends, &x->shape) : rows.ends);
    add_array(cx, parts, rows.values);
}

static const rf_type *add_parts(rf_context *cx, rf_column_parts *parts, rf_object *x, int outer);

static void add_members(rf_context *cx, rf_column_parts *parts, const rf_composite *x,
                        rf_type *layout) {
    rf_member *members = RF_NEW(cx->arena, rf_member, x->type->member_count);
    for (int i = 0; i < x->type->member_count; i++) {
        members[i].name = x->type->members[i].name;
        rf_object *field = rf_select_fields(cx, x, rf_new_text(cx, members[i].name));
        members[i].type = add_parts(cx, parts, field, x->shape.ndim);
    }
    layout->kind = RF_TYPE_RECORD;
    layout->members = members;
    layout->member_count = x->type->member_count;
}

/* The first `outer` axes of x are those of what it lies in. */
static const rf_type *add_parts(rf_context *cx, rf_column_parts *parts, rf_object *x, int outer) {
    rf_type *layout = RF_NEW(cx->arena, rf_type, 1);
    const rf_composite *composite = rf_is_ragged(x) ? NULL : rf_as_composite(cx, x);
    rf_shape shape = rf_is_ragged(x) ? (rf_shape){0} : rf_array_shape(cx, x);
    for (int axis = outer; axis < shape.ndim; axis++) {
        if (!shape.dim[axis]) RF_REFUSE(cx, "a table cannot hold rows without elements");
        layout->dim[layout->ndim++] = shape.dim[axis];
    }
    if (composite && composite->type->kind == RF_TYPE_RECORD) {
        add_members(cx, parts, composite, layout);
        return layout;
    }
    rf_nullable nulls;
    x = rf_without_nulls(cx, x, &nulls);
    layout->may_be_null = nulls.valid;
    if (nulls.valid) add_array(cx, parts, nulls.valid);
    if (rf_is_ragged(x)) {
        const rf_ragged_array *rows = rf_as_ragged(cx, x);
        add_array(cx, parts, rows->rows.ends);
        rf_member item = {"item", add_parts(cx, parts, rows->values, 1)};
        layout->kind = RF_TYPE_LIST;
        layout->members = rf_arena_copy(cx->arena, &item, sizeof item);
        layout->member_count = 1;
    } else if (rf_as_strings(cx, x)) {
        add_strings(cx, parts, rf_as_strings(cx, x), layout);
    } else if (composite) {
        rf_times times = in_arrow_unit(cx, x);
        add_array(cx, parts, times.ticks);
        layout->kind = RF_TYPE_TIME;
        layout->dtype = RF_I64;
        layout->time = times.type;
        layout->is_utc = composite->type->is_utc;
    } else {
        add_array(cx, parts, rf_to_node(cx, x));
        layout->dtype = rf_to_node(cx, x)->dtype;
    }
    return layout;
}

rf_column_parts rf_to_column_parts(rf_context *cx, rf_object *x) {
    if (!rf_is_ragged(x)) rf_unify_times(cx, &x, 1, "a list");
    if (rf_is_texts(x)) x = rf_new_composite(cx, rf_to_strings(cx, x, "a column"));
    rf_shape shape =
        rf_is_ragged(x) ? rf_as_ragged(cx, x)->rows.ends->shape : rf_array_shape(cx, x);
    if (!shape.ndim)
        RF_REFUSE_AS(cx, TYPE, "a table's column has rows, and %s has none", rf_describe(cx, x));
    rf_column_parts parts = {.rows = rf_shape_of(shape.rows, 1, shape.dim)};
    parts.layout = add_parts(cx, &parts, x, 1);
    return parts;
}

static rf_object *call_column_parts(rf_context *cx, const rf_call *call) {
    rf_column_parts parts = rf_to_column_parts(cx, call->arg[0]);
    rf_object *all = rf_new_sequence(cx, RF_OBJECT_TUPLE, NULL, 0);
    for (int i = 0; i < parts.arrays.count; i++)
        rf_append(cx, all, rf_new_array(cx, parts.arrays.at[i]));
    return all;
}

const rf_function rf_column_part_functions[] = {
    {"column_parts", "x", RF_FOR_PROGRAMS, call_column_parts, 0},
    {0},
};
