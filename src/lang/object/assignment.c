#include "lang/object/assignment.h"

#include "lang/object/convert.h"
#include "lang/object/dataset.h"
#include "lang/object/fields.h"
#include "lang/object/selection.h"
#include "lang/object/str.h"
#include "lang/object/strings.h"
#include "lang/object/times.h"
#include "lang/object/update.h"

#include <math.h>

/* Python's floats go through int(), where those of an array are just cast. */
static void check_converts_to_integer(rf_context *cx, double value, rf_dtype dtype) {
    if (isnan(value))
        RF_REFUSE(cx, "cannot assign NaN to an array of %s; convert that with astype first",
                  rf_dtype_name(dtype));
    if (fabs(value) >= 0x1p64 || !rf_dtype_holds(dtype, (rf_wide)value))
        RF_REFUSE_AS(cx, OVERFLOW, "the float is out of bounds for %s", rf_dtype_name(dtype));
}

rf_node *rf_assigned_numbers(rf_context *cx, rf_object *value, rf_dtype dtype) {
    if (rf_is_const_number(value) && value->number.type == RF_F64 && rf_dtype_is_integer(dtype))
        check_converts_to_integer(cx, value->number.real, dtype);
    return rf_to_node_as(cx, value, dtype);
}

/* An assignment to each leaf of a composite in turn. */
typedef struct {
    const rf_composite *x;
    const rf_selection *selection;
    rf_field_array *leaves;
    int next;
} leaf_walk;

/* A value with fewer axes of its own than the leaf has is repeated along the others. */
static void assign_leaf(rf_context *cx, leaf_walk *w, rf_strings old, rf_node *value,
                        int own_axes) {
    rf_node *leaf = old.node;
    int missing = leaf->shape.ndim - w->x->shape.ndim - own_axes;
    while (missing-- > 0 && value->shape.ndim > own_axes)
        value = rf_insert_axis(cx, value, value->shape.ndim - own_axes);
    bool is_as_it_was = !rf_selects_copy(w->selection) &&
                        rf_apply_selection(cx, w->selection, leaf) == value &&
                        leaf == rf_coded_leaf(cx, w->x, w->next).node;
    if (!is_as_it_was)
        w->leaves[w->next] =
            (rf_field_array){.node = rf_update(cx, w->selection, leaf, value, NULL),
                             .after = w->x->last_step,
                             .dictionary = old.dictionary};
    w->next++;
}

/* Strings of varying length grow to fit. */
static void assign_strings(rf_context *cx, leaf_walk *w, const rf_type *type, rf_object *value,
                           int own_axes) {
    rf_strings pair[] = {
        rf_coded_leaf(cx, w->x, w->next),
        rf_coded_leaf(cx, rf_to_strings(cx, value, "what is assigned to strings"), 0)};
    rf_fit_strings(cx, pair, type->length);
    assign_leaf(cx, w, pair[0], pair[1].node, own_axes + !pair[0].dictionary);
}

/* `own_axes` of the value's last axes stand for those of array members. */
static void assign_leaves(rf_context *cx, leaf_walk *w, const rf_type *type, rf_object *value,
                          int own_axes);

/* As in NumPy, records and tuples give their items in order, and anything else goes to all. */
static void assign_members(rf_context *cx, leaf_walk *w, const rf_type *type, rf_object *value,
                           int own_axes) {
    const rf_composite *records = rf_as_composite(cx, value);
    if (records && records->type->kind != RF_TYPE_RECORD) records = NULL;
    bool is_tuple = value->kind == RF_OBJECT_TUPLE;
    if (value->kind == RF_OBJECT_LIST && value->count && value->items[0]->kind == RF_OBJECT_TUPLE)
        RF_REFUSE_AS(cx, UNSUPPORTED,
                     "a list of tuples cannot be assigned to records; build them with record()");
    int given = records    ? records->type->member_count
                : is_tuple ? value->count
                           : type->member_count;
    if (given != type->member_count)
        RF_REFUSE(cx, "cannot assign %d fields to records that have %d", given, type->member_count);
    for (int i = 0; i < given; i++) {
        const rf_type *member = type->members[i].type;
        if (records) {
            const rf_member *from = &records->type->members[i];
            assign_leaves(cx, w, member, rf_select_fields(cx, records, rf_new_text(cx, from->name)),
                          own_axes + from->type->ndim);
        } else {
            assign_leaves(cx, w, member, is_tuple ? value->items[i] : value,
                          own_axes + (is_tuple ? member->ndim : 0));
        }
    }
}

static void assign_leaves(rf_context *cx, leaf_walk *w, const rf_type *type, rf_object *value,
                          int own_axes) {
    if (type->kind == RF_TYPE_RECORD && !type->obstacle) {
        assign_members(cx, w, type, value, own_axes);
    } else if (type->kind == RF_TYPE_STRING) {
        assign_strings(cx, w, type, value, own_axes);
    } else {
        rf_node *leaf = rf_leaf_node(cx, w->x, w->next);
        rf_node *given = type->kind == RF_TYPE_TIME ? rf_time_leaf(cx, value, type->time)
                                                    : rf_assigned_numbers(cx, value, leaf->dtype);
        assign_leaf(cx, w, (rf_strings){.node = leaf}, given, own_axes);
    }
}

static rf_object *assigned_elements(rf_context *cx, const rf_composite *x, rf_object *index,
                                    rf_object *value) {
    rf_composite changed = *x;
    rf_field_array *leaves = rf_own_leaves(cx, &changed);
    rf_node *stand_in = rf_graph_flat_index(cx->g, &x->shape);
    leaf_walk w = {x, rf_read_selection(cx, stand_in, index), .leaves = leaves};
    assign_leaves(cx, &w, x->type, value, 0);
    return rf_new_composite(cx, &changed);
}

static rf_object *assigned_fields(rf_context *cx, const rf_composite *x, rf_object *names,
                                  rf_object *index, rf_object *value) {
    rf_object *part = rf_select_fields(cx, x, names);
    part = rf_assigned(cx, part, index ? index : rf_object_new(cx, RF_OBJECT_ELLIPSIS), value);
    rf_field_array numbers = {.node = part->node, .after = x->last_step};
    return rf_with_fields(cx, x, names, part->node ? &numbers : part->composite->leaves);
}

rf_object *rf_assigned(rf_context *cx, rf_object *x, rf_object *index, rf_object *value) {
    const rf_composite *composite = rf_as_composite(cx, x);
    if (composite) {
        rf_object *names = rf_split_fields(cx, &index);
        return names ? assigned_fields(cx, composite, names, index, value)
                     : assigned_elements(cx, composite, index, value);
    }
    rf_node *old = rf_to_node(cx, x);
    const rf_selection *selection = rf_read_selection(cx, old, index);
    rf_node *numbers = rf_assigned_numbers(cx, value, old->dtype);
    return rf_new_ndarray(cx, rf_update(cx, selection, old, numbers, NULL));
}
