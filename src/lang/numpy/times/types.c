/* Questions about the dtypes of times. */
#include "lang/object/types.h"
#include "lang/numpy/times/overloads.h"
#include "lang/object/dtypes.h"
#include "lang/object/str.h"

/* From an array or a dtype. */
static bool try_type(rf_context *cx, rf_object *x, rf_time_type *out) {
    const rf_time_type *own = rf_time_type_of(x);
    if (own) *out = *own;
    return own || rf_try_time_type(cx, x, out);
}

static rf_object *new_type(rf_context *cx, rf_time_type type) {
    return rf_new_type(cx, rf_type_of_times(cx, type));
}

static rf_object *name_type(rf_context *cx, rf_time_call *c) {
    rf_time_type type;
    return rf_try_time_type(cx, c->call.arg[0], &type) ? new_type(cx, type)
                                                       : rf_call_plainly(cx, c);
}

/* Integers count as durations of no unit. False for any other numbers. */
static bool try_type_or_count(rf_context *cx, rf_object *x, rf_time_type *out) {
    if (try_type(cx, x, out)) return true;
    *out = rf_timedelta_in(RF_NO_UNIT);
    rf_dtype dtype = RF_NUMPY(cx, "result_type", x)->dtype;
    return !rf_dtype_is_float(dtype) && dtype != RF_U64;
}

static rf_object *result_type(rf_context *cx, rf_time_call *c) {
    rf_time_type common = rf_timedelta_in(RF_NO_UNIT), type = common;
    for (int i = 0; i < c->call.positional_count; i++) {
        rf_object *x = c->call.arguments[i].value;
        if (!try_type_or_count(cx, x, &type))
            RF_REFUSE_AS(cx, TYPE, "no dtype holds both times and %s", rf_describe(cx, x));
        common = rf_promote_times(cx, common, type);
    }
    return new_type(cx, common);
}

/* Whether every tick of one is a whole number of the other's. */
static bool is_safe(rf_time_type from, rf_time_type to) {
    if (!from.unit || !to.unit) return !from.unit;
    if (from.unit > to.unit) return false;
    if (rf_unit_varies(from.unit) && !rf_unit_varies(to.unit)) from = rf_datetime_in(RF_DAYS);
    return rf_tick_length(from) % rf_tick_length(to) == 0;
}

static rf_object *can_cast(rf_context *cx, rf_time_call *c) {
    const char *rule = c->call.arg[2] ? rf_to_text(cx, c->call.arg[2], "casting") : "safe";
    rf_time_type from = {0}, to = {0};
    bool is_one_kind =
        try_type_or_count(cx, c->call.arg[0], &from) && try_type(cx, c->call.arg[1], &to) &&
        from.is_duration == to.is_duration &&
        (!from.unit ||
         (to.unit && (!to.is_duration || rf_unit_varies(from.unit) == rf_unit_varies(to.unit))));
    /* Numbers that are related as these are get the same answer, or the same complaint. */
    rf_dtype like = !is_one_kind                    ? RF_BOOL
                    : rf_time_types_equal(from, to) ? RF_I32
                    : is_safe(from, to)             ? RF_I64
                                                    : RF_I16;
    return RF_NUMPY(cx, "can_cast", rf_new_dtype(cx, RF_I32), rf_new_dtype(cx, like),
                    rf_new_text(cx, rule));
}

const rf_time_overload rf_time_type_overloads[] = {
    {"dtype", "dtype", name_type, 0},
    {"result_type", "arrays_and_dtypes", result_type, 0},
    {"can_cast", "from_ to", can_cast, 0},
    {0},
};
