#include "lang/numpy/indexing/fill.h"

#include "graph/layout.h"
#include "graph/move.h"
#include "lang/lower/gather.h"
#include "lang/lower/range_analysis.h"
#include "lang/object/convert.h"
#include "lang/object/dict.h"
#include "lang/object/fields.h"
#include "lang/object/index.h"
#include "lang/object/leaves.h"
#include "lang/object/lists.h"
#include "lang/object/str.h"
#include "lang/object/strings.h"
#include "lang/object/times.h"
#include "lang/object/types.h"

#include <inttypes.h>
#include <math.h>

/* An array's leaves, and what fills each: a scalar, or an array that broadcasts to its rows. */
typedef struct {
    rf_leaves x;
    rf_node **fills;
    int done;
} filling;

static const char *of_field(rf_context *cx, const char *field) {
    return field ? rf_arena_printf(cx->arena, " in the field '%s'", field) : "";
}

/* As in pandas, integers that are filled with NaN become floats. A record keeps its type. */
static rf_node *fill_numbers(rf_context *cx, rf_node **leaf, rf_object *value, const char *field) {
    rf_dtype dtype = (*leaf)->dtype;
    if (rf_dtype_is_float(dtype))
        return value ? rf_to_node_as(cx, value, dtype) : rf_float_as(cx, NAN, dtype);
    if (!value)
        RF_REFUSE(cx, "take() needs a fill_value for %s%s, which has no NaN; give one such as %s",
                  rf_dtype_name(dtype), of_field(cx, field),
                  rf_dtype_is_signed(dtype) ? "-1" : "0");
    rf_node *given = rf_to_node(cx, value), *fill = rf_cast(cx, given, dtype);
    rf_node *is_exact = rf_cast_is_exact(cx, given, fill);
    if (!field && rf_dtype_is_float(given->dtype) &&
        !(rf_is_const(is_exact) && is_exact->value.b8)) {
        *leaf = rf_cast(cx, *leaf, RF_F64);
        return rf_cast(cx, given, RF_F64);
    }
    return rf_graph_check(cx->g, fill, is_exact,
                          rf_arena_printf(cx->arena, "%s cannot hold the fill_value {0}%s",
                                          rf_dtype_name(dtype), field ? " of a field" : ""),
                          given, NULL);
}

/* Strings grow to hold the value, unless a record fixes their length. */
static rf_node *fill_strings(rf_context *cx, filling *f, const rf_type *type, rf_object *value,
                             const char *field) {
    if (!value && !f->x.dictionaries[f->done]) return rf_int_as(cx, 0, RF_U8);
    const rf_composite *given =
        rf_to_strings(cx, value ? value : rf_new_text(cx, ""), "the fill_value of strings");
    if (given->shape.ndim)
        RF_REFUSE(cx, "the fill_value of strings is one string, not %s", rf_describe(cx, value));
    rf_strings pair[] = {{f->x.at[f->done], f->x.dictionaries[f->done]},
                         type->length ? (rf_strings){.node = rf_leaf_node(cx, given, 0)}
                                      : rf_coded_leaf(cx, given, 0)};
    if (field && type->length && rf_padded_width(pair[1].node) > type->length)
        RF_REFUSE(cx, "the fill_value is longer than the %" PRId64 " bytes%s", type->length,
                  of_field(cx, field));
    rf_store_alike(cx, pair, 2, !type->length);
    f->x.at[f->done] = pair[0].node;
    f->x.dictionaries[f->done] = pair[0].dictionary;
    return pair[1].node;
}

static rf_node *fill_times(rf_context *cx, rf_time_type type, rf_object *value) {
    bool is_nan = value && rf_is_const_number(value) && isnan(value->number.real);
    return rf_time_leaf(cx, value && !is_nan ? value : rf_new_text(cx, "NaT"), type);
}

/* One number is for all the fields of numbers, and one string for those of strings. */
static rf_object *value_of_member(rf_context *cx, const rf_type *record, int i, rf_object *value) {
    const rf_type *type = record->members[i].type;
    rf_object *name = rf_new_text(cx, record->members[i].name);
    const rf_composite *given = rf_as_composite(cx, value);
    if (value->kind == RF_OBJECT_DICT) return rf_dict_find(cx, value, name);
    if (given && given->type->kind == RF_TYPE_RECORD) return rf_select_fields(cx, given, name);
    if (value->kind == RF_OBJECT_TUPLE && value->count != record->member_count)
        RF_REFUSE(cx, "the fill_value has %d items, but the records have %d fields", value->count,
                  record->member_count);
    if (value->kind == RF_OBJECT_TUPLE) return value->items[i];
    if (type->kind != RF_TYPE_RECORD && (type->kind == RF_TYPE_TIME || rf_time_type_of(value)))
        return type->kind == RF_TYPE_TIME && rf_time_type_of(value) ? value : NULL;
    bool is_string = rf_holds_strings(cx, value);
    return type->kind == RF_TYPE_RECORD || is_string == (type->kind == RF_TYPE_STRING) ? value
                                                                                       : NULL;
}

static void check_field_names(rf_context *cx, const rf_type *record, rf_object *dict) {
    rf_iterator *names = rf_iterate_mapping(cx, dict);
    for (rf_object *name; (name = rf_next(cx, names));) rf_field_type(cx, record, name);
}

static void choose_fills(rf_context *cx, filling *f, const rf_type *type, rf_object *value,
                         const char *field) {
    if (value && value->kind == RF_OBJECT_NONE) value = NULL;
    if (type && type->kind == RF_TYPE_RECORD) {
        if (value && value->kind == RF_OBJECT_DICT) check_field_names(cx, type, value);
        for (int i = 0; i < type->member_count; i++)
            choose_fills(cx, f, type->members[i].type,
                         value ? value_of_member(cx, type, i, value) : NULL, type->members[i].name);
        return;
    }
    f->fills[f->done] =
        type && type->kind == RF_TYPE_STRING ? fill_strings(cx, f, type, value, field)
        : type && type->kind == RF_TYPE_TIME ? fill_times(cx, type->time, value)
                                             : fill_numbers(cx, &f->x.at[f->done], value, field);
    f->done++;
}

typedef struct {
    rf_node *is_inside;
    rf_node *nearest; /* in range, if the axis is not empty */
    bool is_certain;  /* that all are inside */
} positions;

static positions find_positions(rf_context *cx, rf_node *index, rf_node *length) {
    rf_value_range range = rf_value_range_of(cx, index);
    index = rf_cast_saturating(cx, index, RF_I64);
    if (range.least < 0)
        index = rf_choose(cx, rf_with(cx, RF_OP_LT, index, 0),
                          rf_binary(cx, RF_OP_ADD, index, length), index);
    positions p = {rf_binary(cx, RF_OP_LT, rf_cast(cx, index, RF_U64), rf_cast(cx, length, RF_U64)),
                   index,
                   range.least >= 0 && rf_is_const(length) && range.most < length->value.i64};
    if (p.is_certain) return p;
    index = rf_binary(cx, RF_OP_MINIMUM, index, rf_with(cx, RF_OP_SUB, length, 1));
    p.nearest = rf_with(cx, RF_OP_MAXIMUM, index, 0);
    return p;
}

/* A table of longer rows gets the fill as one more, so that they are only copied. */
static bool takes_fill_as_row(rf_context *cx, const rf_node *leaf, const rf_node *fill,
                              const rf_node *index) {
    int64_t rows = leaf->shape.dim[0], wanted = rf_rows_at_most(index->shape.rows);
    return leaf->shape.ndim > 1 && fill->shape.ndim < leaf->shape.ndim && rows != RF_UNKNOWN &&
           rf_graph_fits(cx->g, leaf) && (wanted == RF_UNKNOWN || wanted >= rows);
}

static rf_node *take_rows(rf_context *cx, rf_node *leaf, positions p, rf_node *fill) {
    rf_shape shape = rf_taken_shape(cx, &leaf->shape, 1, &p.nearest->shape);
    if (!leaf->shape.dim[0]) return rf_broadcast_to(cx, fill, &shape);
    if (p.is_certain) return rf_take_rows(cx, leaf, p.nearest);
    if (takes_fill_as_row(cx, leaf, fill, p.nearest)) {
        rf_shape row =
            rf_shape_of(rf_graph_rows(cx->g, rf_int(cx, 1)), leaf->shape.ndim, leaf->shape.dim);
        rf_node *parts[] = {leaf, rf_broadcast_to(cx, fill, &row)};
        return rf_take_rows(cx, rf_graph_concat_rows(cx->g, parts, 2),
                            rf_choose(cx, p.is_inside, p.nearest, rf_dim(cx, leaf, 0)));
    }
    return rf_choose(cx, rf_extend_to(cx, p.is_inside, &shape), rf_take_rows(cx, leaf, p.nearest),
                     rf_broadcast_to(cx, fill, &shape));
}

static rf_node *take_within_rows(rf_context *cx, rf_node *leaf, int axis, positions p,
                                 rf_node *fill) {
    if (!leaf->shape.dim[axis]) { /* an element to ignore */
        rf_shape one = leaf->shape;
        one.dim[axis] = 1;
        leaf = rf_graph_full(cx->g, &one, rf_int_as(cx, 0, leaf->dtype));
    }
    rf_node *taken = rf_to_node(
        cx, rf_index_along(cx, rf_new_array(cx, leaf), axis, rf_new_ndarray(cx, p.nearest)));
    rf_node *is_inside = p.is_inside;
    while (axis + is_inside->shape.ndim < taken->shape.ndim)
        is_inside = rf_insert_axis(cx, is_inside, is_inside->shape.ndim);
    return rf_choose(cx, rf_broadcast_to(cx, is_inside, &taken->shape), taken,
                     rf_broadcast_to(cx, fill, &taken->shape));
}

rf_object *rf_take_or_fill(rf_context *cx, rf_object *x, int axis, rf_node *index,
                           rf_object *fill) {
    if (!index->shape.ndim)
        return rf_index_along(cx, rf_take_or_fill(cx, x, axis, rf_insert_axis(cx, index, 0), fill),
                              axis, rf_new_int(cx, 0));
    filling f = {.x = rf_to_coded_leaves(cx, x)};
    rf_refuse_lists(cx, f.x.composite);
    f.fills = RF_NEW(cx->arena, rf_node *, f.x.count);
    choose_fills(cx, &f, f.x.composite ? f.x.composite->type : NULL, fill, NULL);
    positions p = find_positions(cx, index, rf_dim(cx, f.x.at[0], axis));
    for (int i = 0; i < f.x.count; i++)
        f.x.at[i] = axis ? take_within_rows(cx, f.x.at[i], axis, p, f.fills[i])
                         : take_rows(cx, f.x.at[i], p, f.fills[i]);
    f.x.ndim += index->shape.ndim - 1;

    rf_composite longer;
    const rf_type *type = f.x.composite ? f.x.composite->type : NULL;
    int64_t width = f.x.at[0]->shape.dim[f.x.at[0]->shape.ndim - 1];
    if (type && type->kind == RF_TYPE_STRING && type->length && type->length < width) {
        longer = (rf_composite){.type = rf_type_of_strings(cx, width)};
        if (type->is_text) longer.type = rf_type_as_text(cx, longer.type);
        f.x.composite = &longer;
    }
    return rf_from_leaves(cx, &f.x);
}
