#include "lang/object/out.h"

#include "lang/object/composite.h"
#include "lang/object/convert.h"
#include "lang/object/dtypes.h"
#include "lang/object/index.h"
#include "lang/object/str.h"
#include "lang/object/strings.h"
#include "lang/object/times.h"
#include "lang/object/update.h"
#include "lang/object/views.h"

rf_dtype rf_dtype_beside(rf_context *cx, rf_object *value, rf_object *array) {
    value = rf_to_operand(cx, value);
    if (value->kind != RF_OBJECT_NUMBER) return value->node->dtype;
    return rf_result_type(cx, (rf_object *[]){array, value}, 2);
}

bool rf_may_cast(rf_context *cx, rf_dtype from, rf_dtype to, const char *rule) {
    if (!strcmp(rule, "no") || !strcmp(rule, "equiv")) return from == to;
    if (!strcmp(rule, "safe")) return rf_promote(from, to) == to;
    if (!strcmp(rule, "same_kind")) return rf_casts_within_kind(from, to);
    if (!strcmp(rule, "unsafe")) return true;
    RF_REFUSE(cx, "casting must be 'no', 'equiv', 'safe', 'same_kind' or 'unsafe', not '%s'", rule);
}

void rf_check_cast(rf_context *cx, const char *name, rf_dtype from, rf_dtype to, const char *rule) {
    if (!rf_may_cast(cx, from, to, rule))
        RF_REFUSE_AS(cx, TYPE,
                     "%s() cannot cast %s to %s by the rule '%s'; convert one with astype", name,
                     rf_dtype_name(from), rf_dtype_name(to), rule);
}

/* A length that only the data can tell is checked when the two are aligned. */
static void check_shape(rf_context *cx, const char *name, rf_object *array, rf_object *value) {
    rf_shape wanted = rf_array_shape(cx, array);
    rf_shape found = rf_is_array(value) ? rf_array_shape(cx, value) : (rf_shape){0};
    bool agree = wanted.ndim == found.ndim;
    for (int axis = 0; agree && axis < wanted.ndim; axis++)
        agree = wanted.dim[axis] == found.dim[axis] || wanted.dim[axis] == RF_UNKNOWN ||
                found.dim[axis] == RF_UNKNOWN;
    if (!agree)
        RF_REFUSE(cx, "%s() gives the shape %s, but out= has the shape %s", name,
                  rf_shape_text(cx, &found), rf_shape_text(cx, &wanted));
}

static rf_object *copy_one(rf_context *cx, const rf_destination *to, rf_object *array,
                           rf_object *value) {
    if (array->kind == RF_OBJECT_NONE) return value;
    rf_check_changeable(cx, array);
    if (!to->broadcasts) check_shape(cx, to->name, array, value);
    const rf_time_type *times = rf_time_type_of(array);
    if (times && !rf_is_texts(value)) {
        rf_object *rule = to->casting ? to->casting : rf_new_text(cx, "same_kind");
        if (!rf_to_flag(cx, RF_NUMPY(cx, "can_cast", RF_NUMPY(cx, "asarray", value), array, rule),
                        false))
            RF_REFUSE_AS(cx, TYPE,
                         "%s() cannot cast %s to %s by the rule '%s'; convert one with astype",
                         to->name, rf_describe(cx, value), rf_time_type_name(cx->arena, *times),
                         rf_to_text(cx, rule, "casting"));
    }
    if (times && to->where)
        value = RF_NUMPY(cx, "where", to->where,
                         rf_new_times(cx, rf_cast_to_times(cx, value, *times)), array);
    if (times || (rf_as_composite(cx, array) && !to->where)) {
        rf_set_array_item(cx, array, rf_object_new(cx, RF_OBJECT_ELLIPSIS), value);
        return array;
    }
    rf_node *x = rf_to_node(cx, array);
    rf_check_cast(cx, to->name, rf_dtype_beside(cx, value, array), x->dtype,
                  to->casting ? rf_to_text(cx, to->casting, "casting") : "same_kind");
    if (to->forbids_wrapping && rf_dtype_is_integer(x->dtype) &&
        rf_dtype_is_integer(rf_own_dtype(cx, value)))
        value = rf_new_array(
            cx, rf_cast_exactly(cx, rf_to_node(cx, value), x->dtype,
                                rf_arena_printf(cx->arena,
                                                "%s() gives {0}, which does not fit the %s of out=",
                                                to->name, rf_dtype_name(x->dtype))));
    rf_node *numbers = rf_filling(cx, &x->shape, rf_to_node_as(cx, value, x->dtype));
    if (to->where) {
        rf_node *mask = rf_filling(cx, &x->shape, rf_to_node_as(cx, to->where, RF_BOOL));
        numbers = rf_choose(cx, mask, numbers, x);
    }
    return rf_overwrite(cx, array, rf_new_ndarray(cx, numbers));
}

rf_object *rf_copy_out(rf_context *cx, const rf_destination *to, rf_object *result) {
    bool has_several = result->kind == RF_OBJECT_TUPLE && to->out->kind == RF_OBJECT_TUPLE;
    if (to->out->kind != RF_OBJECT_TUPLE) return copy_one(cx, to, to->out, result);
    int count = has_several ? result->count : 1;
    if (to->out->count != count)
        RF_REFUSE(cx, "out= needs one array for each result of %s(), which has %d", to->name,
                  count);
    if (!has_several) return copy_one(cx, to, to->out->items[0], result);
    rf_object *all = rf_new_sequence(cx, RF_OBJECT_TUPLE, NULL, 0);
    for (int i = 0; i < count; i++) {
        if (cx->written && to->out->items[i]->kind != RF_OBJECT_NONE)
            RF_REFUSE_AS(cx, UNSUPPORTED, "here one call changes one array; use copyto() for each");
        rf_append(cx, all, copy_one(cx, to, to->out->items[i], result->items[i]));
    }
    return all;
}
