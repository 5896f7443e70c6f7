#include "lang/numpy/tables/nulls.h"

#include "lang/numpy/composite/records.h"
#include "lang/numpy/ragged/array.h"
#include "lang/object/convert.h"
#include "lang/object/dataset.h"
#include "lang/object/dict.h"
#include "lang/object/dtypes.h"
#include "lang/object/fields.h"
#include "lang/object/items.h"
#include "lang/object/lists.h"
#include "lang/object/str.h"
#include "lang/object/strings.h"
#include "lang/object/times.h"
#include "lang/object/types.h"
#include "lang/strings/functions.h"

rf_object *rf_without_nulls(rf_context *cx, rf_object *x, rf_nullable *nulls) {
    if (rf_is_ragged(x)) return rf_without_null_rows(cx, x, nulls);
    *nulls = (rf_nullable){0};
    if (rf_has_times(cx, x)) return x;
    if (!rf_holds_strings(cx, x)) {
        *nulls = rf_split_nulls(rf_to_node(cx, x));
        return nulls->valid ? rf_new_array(cx, nulls->values) : x;
    }
    const rf_composite *strings = rf_to_strings(cx, x, "x");
    rf_strings s = rf_coded_leaf(cx, strings, 0);
    *nulls = s.dictionary ? rf_split_nulls(s.node) : rf_split_string_nulls(cx, s.node);
    s.node = nulls->values;
    return rf_new_composite(cx, rf_composite_of_strings(cx, strings->type, s));
}

static const rf_composite *as_records(rf_context *cx, rf_object *x) {
    const rf_composite *composite = rf_is_ragged(x) ? NULL : rf_as_composite(cx, x);
    return composite && composite->type->kind == RF_TYPE_RECORD ? composite : NULL;
}

static rf_object *field_of(rf_context *cx, const rf_composite *records, int i) {
    return rf_select_fields(cx, records, rf_new_text(cx, records->type->members[i].name));
}

static bool has_own_nulls(rf_context *cx, rf_object *x) {
    return rf_has_times(cx, x) ||
           (!rf_holds_strings(cx, x) && rf_dtype_is_float(rf_to_node(cx, x)->dtype));
}

/* False everywhere. It is computed from x, so that a null which went into x still fails. */
static rf_node *none_of(rf_context *cx, rf_object *x) {
    const rf_ragged_array *ragged = rf_as_ragged(cx, x);
    const rf_composite *strings = ragged ? NULL : rf_as_strings(cx, x);
    rf_node *node = ragged    ? ragged->rows.lengths
                    : strings ? rf_string_sizes(cx, rf_coded_leaf(cx, strings, 0))
                              : rf_to_node(cx, x);
    if (node->kind == RF_NODE_SOURCE) return rf_graph_full(cx->g, &node->shape, rf_bool(cx, false));
    return rf_binary(cx, RF_OP_NE, node, node);
}

static rf_object *is_null(rf_context *cx, rf_object *x) {
    const rf_composite *records = as_records(cx, x);
    if (records) {
        int count = records->type->member_count;
        rf_argument *fields = RF_NEW(cx->arena, rf_argument, count + 1);
        fields[0] = (rf_argument){NULL, rf_new_int(cx, records->shape.ndim), cx->g->at};
        for (int i = 0; i < count; i++)
            fields[i + 1] = (rf_argument){records->type->members[i].name,
                                          is_null(cx, field_of(cx, records, i)), cx->g->at};
        return rf_call_builtin(cx, "records_of", fields, count + 1);
    }
    if (!rf_is_ragged(x) && has_own_nulls(cx, x))
        return RF_NUMPY(cx, rf_has_times(cx, x) ? "isnat" : "isnan", x);
    rf_nullable nulls;
    x = rf_without_nulls(cx, x, &nulls);
    return rf_new_array(cx, nulls.valid ? rf_unary(cx, RF_OP_NOT, nulls.valid) : none_of(cx, x));
}

static rf_object *fill_null(rf_context *cx, rf_object *x, rf_object *value);

static bool is_empty_list(const rf_object *x) { return rf_is_sequence(x) && !x->count; }

/* Whether one value that is given for all the fields of records is meant for a field. */
static bool suits(rf_context *cx, const rf_type *type, rf_object *value) {
    if (type->obstacle) return false;
    if (type->kind == RF_TYPE_LIST)
        return is_empty_list(value) || suits(cx, type->members->type, value);
    if (type->kind == RF_TYPE_RECORD) return true;
    if (is_empty_list(value)) return false;
    if (rf_time_type_of(value))
        return type->kind == RF_TYPE_TIME &&
               type->time.is_duration == rf_time_type_of(value)->is_duration;
    if (rf_holds_strings(cx, value)) return type->kind == RF_TYPE_STRING;
    return type->kind == RF_TYPE_NUMBER &&
           (type->dtype == RF_BOOL) == (rf_own_dtype(cx, rf_to_operand(cx, value)) == RF_BOOL);
}

/* The other fields stay as they are, and unread. */
static rf_object *fill_records(rf_context *cx, const rf_composite *x, rf_object *value) {
    bool is_by_name = value->kind == RF_OBJECT_DICT;
    rf_iterator *names = is_by_name ? rf_iterate_mapping(cx, value) : NULL;
    for (rf_object *name; names && (name = rf_next(cx, names));) rf_field_type(cx, x->type, name);
    rf_record_layout l = {0};
    const rf_field_array *leaves = x->leaves;
    for (int i = 0; i < x->type->member_count; i++) {
        rf_member member = x->type->members[i];
        rf_object *own = is_by_name ? rf_dict_find(cx, value, rf_new_text(cx, member.name))
                         : suits(cx, member.type, value) ? value
                                                         : NULL;
        const rf_composite *filled =
            own ? rf_to_field(cx, fill_null(cx, field_of(cx, x, i), own)) : NULL;
        if (filled)
            member.type = rf_type_with_axes(cx, filled->type, member.type->ndim, member.type->dim);
        rf_record_add_member(cx, &l, member);
        for (int k = 0; k < rf_leaf_count(member.type); k++) {
            rf_field_array leaf = *leaves++;
            if (filled && member.type->kind == RF_TYPE_RECORD) {
                leaf = filled->leaves[k];
            } else if (filled) {
                rf_strings s = rf_coded_leaf(cx, filled, k);
                leaf = (rf_field_array){s.node, .after = x->last_step, .dictionary = s.dictionary};
            }
            RF_PUSH(cx->arena, l.leaves, leaf);
        }
    }
    return rf_with_record_layout(cx, *x, &l);
}

/* An empty list is for the rows, and any other value for what they hold. */
static rf_object *fill_ragged(rf_context *cx, rf_object *x, rf_object *value) {
    if (is_empty_list(value)) return rf_without_null_rows(cx, x, &(rf_nullable){0});
    if (rf_is_sequence(value))
        RF_REFUSE_AS(cx, UNSUPPORTED, "a list that is null can only become [], the empty list");
    const rf_ragged_array *rows = rf_as_ragged(cx, x);
    return rf_new_ragged(cx, fill_null(cx, rows->values, value), rows->rows);
}

static rf_object *fill_null(rf_context *cx, rf_object *x, rf_object *value) {
    if (rf_is_ragged(x)) return fill_ragged(cx, x, value);
    const rf_composite *records = as_records(cx, x);
    if (records) return fill_records(cx, records, value);
    rf_nullable nulls;
    rf_object *values = rf_without_nulls(cx, x, &nulls);
    if (!rf_as_composite(cx, x) && rf_is_const_int(value)) /* where() would wrap it around */
        value = rf_new_array(cx, rf_to_node_as(cx, value, rf_to_node(cx, x)->dtype));
    /* The result has one dtype, whether or not this input has nulls. */
    rf_shape shape = rf_array_shape(cx, x);
    rf_object *missing = nulls.valid || has_own_nulls(cx, x)
                             ? is_null(cx, x)
                             : rf_new_array(cx, rf_graph_full(cx->g, &shape, rf_bool(cx, false)));
    rf_object *filled = RF_NUMPY(cx, "where", missing, value, values);
    const rf_composite *before = rf_as_composite(cx, values), *after = rf_as_composite(cx, filled);
    if (!before || !after ||
        !rf_types_alike(cx, rf_type_with_axes(cx, before->type, 0, NULL),
                        rf_type_with_axes(cx, after->type, 0, NULL)))
        return filled;
    rf_composite same = *after; /* text stays text, and a time keeps its zone */
    same.type = before->type;
    return rf_new_composite(cx, &same);
}

static rf_object *call_is_null(rf_context *cx, const rf_call *call) {
    return is_null(cx, call->arg[0]);
}

static rf_object *call_fill_null(rf_context *cx, const rf_call *call) {
    return fill_null(cx, call->arg[0], call->arg[1]);
}

static rf_object *call_nullable_of(rf_context *cx, const rf_call *call) {
    enum { VALUES, VALID, COLUMN };
    rf_object *x = call->arg[VALUES];
    rf_node *valid = rf_to_node_as(cx, call->arg[VALID], RF_BOOL);
    const char *column = rf_to_text(cx, call->arg[COLUMN], "column");
    if (rf_is_ragged(x))
        return rf_with_null_rows(
            cx, x,
            rf_split_nulls(rf_with_nulls(cx, rf_as_ragged(cx, x)->rows.ends, valid, column)));
    const rf_composite *strings = rf_as_strings(cx, x);
    rf_strings s = strings ? rf_coded_leaf(cx, strings, 0) : (rf_strings){rf_to_node(cx, x), NULL};
    s.node = rf_with_nulls(cx, s.node, valid, column);
    return strings ? rf_new_composite(cx, rf_composite_of_strings(cx, strings->type, s))
                   : rf_new_ndarray(cx, s.node);
}

static bool has_arrow_type(rf_context *cx, rf_object *x) {
    const rf_composite *own = rf_is_ragged(x) ? NULL : rf_as_composite(cx, x);
    return own && (own->type->is_utc || own->type->is_binary);
}

static bool exceeds_leaves(rf_context *cx, rf_object *x) {
    const rf_composite *records = as_records(cx, x);
    for (int i = 0; records && i < records->type->member_count; i++)
        if (exceeds_leaves(cx, field_of(cx, records, i))) return true;
    if (records) return false;
    rf_nullable nulls;
    rf_without_nulls(cx, x, &nulls);
    return nulls.valid || rf_is_ragged(x) || has_arrow_type(cx, x);
}

static rf_object *call_exceeds_leaves(rf_context *cx, const rf_call *call) {
    return rf_new_bool(cx, exceeds_leaves(cx, call->arg[0]));
}

static rf_object *call_split_column(rf_context *cx, const rf_call *call) {
    rf_nullable nulls;
    rf_object *values = rf_without_nulls(cx, call->arg[0], &nulls);
    rf_object *items[] = {
        values, nulls.valid ? rf_new_ndarray(cx, nulls.valid) : rf_object_new(cx, RF_OBJECT_NONE),
        rf_new_text(cx, rf_column_of_nulls(cx, nulls)),
        rf_new_bool(cx, has_arrow_type(cx, values))};
    return rf_new_sequence(cx, RF_OBJECT_TUPLE, items, sizeof items / sizeof(rf_object *));
}

const rf_function rf_null_functions[] = {
    {"is_null", "x", RF_BARE | RF_ON_ARRAY, call_is_null, 0},
    {"fill_null", "x value", RF_BARE | RF_ON_ARRAY, call_fill_null, 0},
    {"nullable_of", "values valid column", RF_FOR_PROGRAMS, call_nullable_of, 0},
    {"exceeds_leaves", "x", RF_FOR_PROGRAMS, call_exceeds_leaves, 0},
    {"split_column", "x", RF_FOR_PROGRAMS, call_split_column, 0},
    {0},
};
