#include "lang/object/times.h"

#include "lang/lower/iso_text.h"
#include "lang/object/convert.h"
#include "lang/object/str.h"
#include "lang/object/strings.h"
#include "lang/object/types.h"

const rf_type *rf_type_of_times(rf_context *cx, rf_time_type time) {
    rf_type type = {.kind = RF_TYPE_TIME,
                    .dtype = time.calendar ? RF_F64 : RF_I64,
                    .leaf_count = 1,
                    .time = time};
    return rf_arena_copy(cx->arena, &type, sizeof type);
}

bool rf_try_time_type(rf_context *cx, rf_object *dtype, rf_time_type *out) {
    if (!dtype) return false;
    if (dtype->kind == RF_OBJECT_TEXT)
        return rf_time_type_named(rf_to_text(cx, dtype, "dtype"), out);
    if (dtype->kind == RF_OBJECT_FUNCTION) return rf_time_type_named(dtype->function->name, out);
    if (dtype->kind != RF_OBJECT_TYPE || dtype->type->kind != RF_TYPE_TIME || dtype->type->ndim)
        return false;
    *out = dtype->type->time;
    return true;
}

/* This builds no node, so asking leaves every other job's graph as it is. */
const rf_time_type *rf_time_type_of(const rf_object *x) {
    if (!x) return NULL;
    if (x->kind == RF_OBJECT_DATASET && x->place->is_output)
        return rf_time_type_of(x->place->contents);
    const rf_type *type = x->kind == RF_OBJECT_COMPOSITE ? x->composite->type
                          : x->kind == RF_OBJECT_DATASET ? x->place->entry.type
                                                         : NULL;
    return type && type->kind == RF_TYPE_TIME ? &type->time : NULL;
}

static const rf_time_type *first_time_type(rf_context *cx, const rf_object *x, int depth) {
    if (!x || !rf_is_sequence(x)) return rf_time_type_of(x);
    const rf_time_type *found = NULL;
    for (int i = 0; i < x->count && !found && depth <= RF_MAX_DIMS; i++) {
        if (rf_is_sequence(x->items[i])) rf_spend(cx, 1 + x->items[i]->count);
        found = first_time_type(cx, x->items[i], depth + 1);
    }
    return found;
}

bool rf_has_times(rf_context *cx, const rf_object *x) { return first_time_type(cx, x, 0); }

rf_object *rf_new_times(rf_context *cx, rf_times x) {
    rf_node *leaf = x.type.calendar ? rf_seconds_of_ticks(cx, x.ticks) : x.ticks;
    rf_composite *times = rf_composite_of_leaf(cx, rf_type_of_times(cx, x.type), leaf);
    times->is_scalar = !leaf->shape.ndim;
    return rf_new_composite(cx, times);
}

static rf_node *leaf_of(rf_context *cx, rf_object *array) {
    return rf_leaf_node(cx, rf_as_composite(cx, array), 0);
}

static rf_times times_of_array(rf_context *cx, rf_object *x) {
    rf_times times = {leaf_of(cx, x), *rf_time_type_of(x)};
    if (times.type.calendar) times.ticks = rf_ticks_of_seconds(cx, times.ticks);
    return times;
}

/* A type with no unit is given that of the text. */
static int64_t read_text(rf_context *cx, rf_object *x, rf_time_type *type) {
    const char *text = rf_to_text(cx, x, "a time");
    int64_t ticks;
    const char *fault = rf_read_time(text, type, &ticks);
    if (!fault) return ticks;
    rf_raise(cx->arena,
             RF_BECAUSE(RF_ERR_JOB, strstr(fault, "overflows") ? RF_CAUSE_OVERFLOW : RF_CAUSE_NONE),
             cx->g->at, "cannot read \"%s\" as %s: %s", text, rf_time_type_name(cx->arena, *type),
             fault);
}

static void check_same_kind(rf_context *cx, rf_time_type a, rf_time_type b, const char *what) {
    if (a.is_duration != b.is_duration)
        RF_REFUSE_AS(cx, TYPE,
                     "%s cannot mix %s and %s; add a duration to a time, or subtract two times",
                     what, rf_time_type_name(cx->arena, a), rf_time_type_name(cx->arena, b));
}

/* The search for the type that holds some values. */
typedef struct {
    rf_time_type type;
    bool takes_numbers; /* any, as ticks; otherwise only integers, and only beside durations */
    const char *what;
} promotion;

static bool holds_integers(rf_context *cx, rf_object *x) {
    if (x->kind == RF_OBJECT_NUMBER) return x->number.type != RF_F64;
    return rf_is_array(x) && !rf_as_composite(cx, x) &&
           !rf_dtype_is_float(rf_to_node(cx, x)->dtype);
}

static void promote_with(rf_context *cx, promotion *p, rf_object *x) {
    rf_spend(cx, 32);
    if (rf_is_sequence(x)) {
        rf_descend(cx);
        for (int i = 0; i < x->count; i++) promote_with(cx, p, x->items[i]);
        rf_ascend(cx);
    } else if (rf_time_type_of(x)) {
        check_same_kind(cx, p->type, *rf_time_type_of(x), p->what);
        p->type = rf_promote_times(cx, p->type, *rf_time_type_of(x));
    } else if (x->kind == RF_OBJECT_TEXT) {
        if (p->type.calendar || p->type.is_duration) return;
        rf_time_type own = rf_datetime_in(RF_NO_UNIT);
        read_text(cx, x, &own);
        p->type = rf_promote_times(cx, p->type, own);
    } else if (rf_as_strings(cx, x)) {
        RF_REFUSE_AS(cx, TYPE,
                     "%s needs the unit of the times in %s; write astype(\"datetime64[s]\")",
                     p->what, rf_describe(cx, x));
    } else if (x->kind != RF_OBJECT_NONE && !p->takes_numbers &&
               !(p->type.is_duration && holds_integers(cx, x))) {
        RF_REFUSE_AS(cx, TYPE, "%s cannot mix %s and %s; %s", p->what,
                     rf_time_type_name(cx->arena, p->type), rf_describe(cx, x),
                     p->type.is_duration
                         ? "give a duration such as np.timedelta64(5, \"m\")"
                         : "give a time such as \"2024-01-05\", or take the times' .seconds");
    }
}

static rf_node *parsed(rf_context *cx, rf_object *strings, rf_time_type type) {
    if (type.is_duration || type.calendar)
        RF_REFUSE_AS(cx, TYPE, "an array of strings converts to datetime64, not to %s",
                     rf_time_type_name(cx->arena, type));
    return rf_parse_iso(cx, leaf_of(cx, strings), type);
}

/* x, with an int64 in the place of each value. */
static rf_object *as_ticks(rf_context *cx, rf_object *x, rf_time_type type) {
    rf_spend(cx, 32);
    if (rf_is_sequence(x)) {
        rf_object *list = rf_new_sequence(cx, RF_OBJECT_LIST, x->items, x->count);
        rf_descend(cx);
        for (int i = 0; i < x->count; i++) list->items[i] = as_ticks(cx, x->items[i], type);
        rf_ascend(cx);
        return list;
    }
    if (rf_time_type_of(x)) {
        check_same_kind(cx, *rf_time_type_of(x), type, "a conversion");
        return rf_new_array(cx, rf_convert_ticks(cx, times_of_array(cx, x), type));
    }
    if (x->kind == RF_OBJECT_NONE) return rf_new_int(cx, RF_NAT);
    x = rf_scalar_string_as_text(cx, x);
    if (x->kind == RF_OBJECT_TEXT) return rf_new_int(cx, read_text(cx, x, &type));
    if (rf_as_strings(cx, x)) return rf_new_array(cx, parsed(cx, x, type));
    if (!type.unit && !type.is_duration)
        RF_REFUSE(cx, "a number is a time only with a unit, as in \"datetime64[s]\"");
    if (type.calendar)
        RF_REFUSE_AS(cx, TYPE, "%s cannot be a decoded time; give a time such as \"2024-01-05\"",
                     rf_describe(cx, x));
    return rf_is_const_int(x) ? x
                              : rf_new_array(cx, rf_ticks_of_numbers(cx, rf_to_node(cx, x), type));
}

rf_times rf_cast_to_times(rf_context *cx, rf_object *x, rf_time_type type) {
    promotion p = {type, .takes_numbers = true, .what = "a conversion"};
    if (!type.unit) promote_with(cx, &p, x);
    if (!type.unit) p.type.calendar = RF_NO_CALENDAR;
    return (rf_times){rf_to_node_as(cx, as_ticks(cx, x, p.type), RF_I64), p.type};
}

static bool has_type(const rf_object *x, rf_time_type type) {
    return rf_time_type_of(x) && rf_time_types_equal(*rf_time_type_of(x), type);
}

rf_node *rf_time_leaf(rf_context *cx, rf_object *value, rf_time_type type) {
    if (has_type(value, type)) return leaf_of(cx, value);
    rf_times times = rf_cast_to_times(cx, value, type);
    if (!type.unit && times.type.unit)
        RF_REFUSE_AS(
            cx, TYPE,
            "this array has no unit, so it cannot take %s; make it with a dtype such as \"%s\"",
            rf_describe(cx, value), rf_time_type_name(cx->arena, times.type));
    return leaf_of(cx, rf_new_times(cx, times));
}

bool rf_unify_times(rf_context *cx, rf_object **objects, int count, const char *what) {
    const rf_time_type *first = NULL;
    for (int i = 0; i < count && !first; i++) first = first_time_type(cx, objects[i], 0);
    if (!first) return false;
    promotion p = {*first, .what = what};
    for (int i = 0; i < count; i++)
        if (objects[i]) promote_with(cx, &p, objects[i]);
    for (int i = 0; i < count; i++)
        if (objects[i] && !has_type(objects[i], p.type))
            objects[i] = rf_new_times(cx, rf_cast_to_times(cx, objects[i], p.type));
    return true;
}

rf_times rf_to_times(rf_context *cx, rf_object *x) {
    if (rf_is_sequence(x)) rf_unify_times(cx, &x, 1, "a list");
    return times_of_array(cx, x);
}

rf_node *rf_duration_in(rf_context *cx, rf_object *duration, rf_time_type times, const char *what) {
    const rf_time_type *type = rf_time_type_of(duration);
    if (!type || !type->is_duration)
        RF_REFUSE_AS(cx, TYPE,
                     "for times, %s must be a duration such as np.timedelta64(5, \"m\"), not %s",
                     what, rf_describe(cx, duration));
    rf_time_type ticks = {times.unit, times.count, true, RF_NO_CALENDAR};
    rf_promote_times(cx, *type, ticks); /* refuses months beside days */
    return rf_convert_ticks(cx, times_of_array(cx, duration), ticks);
}

rf_node *rf_times_as_read(rf_context *cx, const rf_type *type, rf_node *stored) {
    if (!type || !type->has_cf_units) return stored;
    rf_times times = {stored, type->time};
    rf_cf_ticks(type->time, &times.type);
    return rf_convert_ticks(cx, times, type->time);
}
