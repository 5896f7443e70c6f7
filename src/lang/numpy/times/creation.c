/* The functions that make times, or convert to or from them. */
#include "lang/lower/computed_array.h"
#include "lang/lower/iso_text.h"
#include "lang/numpy/times/overloads.h"
#include "lang/object/convert.h"
#include "lang/object/dtypes.h"
#include "lang/object/str.h"
#include "lang/object/strings.h"
#include "lang/object/types.h"

enum { MOST_LISTED = RF_MAX_NODES / 2 }; /* each is a node */

static rf_time_type with_unit(rf_context *cx, rf_time_type type, rf_object *name) {
    const char *unit = name ? rf_to_text(cx, name, "a unit") : "generic";
    if (strcmp(unit, "generic") != 0 && !rf_tick_named(unit, &type))
        RF_REFUSE_AS(cx, TYPE,
                     "there is no unit '%s'; there are Y M W D h m s ms us ns ps fs as, and "
                     "multiples such as 5m",
                     unit);
    return type;
}

/* np.datetime64(value, unit) and np.timedelta64, for which the variant is true. */
static rf_object *call_scalar(rf_context *cx, const rf_call *call) {
    rf_time_type type =
        with_unit(cx, (rf_time_type){RF_NO_UNIT, 1, call->variant, RF_NO_CALENDAR}, call->arg[1]);
    rf_object *value = call->arg[0];
    if (!value)
        value = type.is_duration && !call->given[0] ? rf_new_int(cx, 0) : rf_new_text(cx, "NaT");
    bool is_float = value->kind == RF_OBJECT_NUMBER
                        ? value->number.type == RF_F64
                        : value->kind == RF_OBJECT_ARRAY && rf_dtype_is_float(value->node->dtype);
    if (is_float)
        RF_REFUSE(cx, "%s() takes an integer, not %s; use a finer unit", call->name,
                  rf_describe(cx, value));
    rf_times x = rf_cast_to_times(cx, value, type);
    if (x.ticks->shape.ndim)
        RF_REFUSE(cx, "%s() makes one value; for an array, write asarray(x, \"%s[s]\")", call->name,
                  call->name);
    return rf_new_times(cx, x);
}

static rf_object *call_isnat(rf_context *cx, const rf_call *call) {
    RF_REFUSE_AS(cx, TYPE, "isnat() takes times or durations, not %s; for numbers, write isnan(x)",
                 rf_describe(cx, call->arg[0]));
}

static rf_object *as_strings(rf_context *cx, rf_times x) {
    if (x.type.is_duration)
        RF_REFUSE_AS(cx, TYPE,
                     "durations do not convert to strings; divide them by a unit, such as "
                     "np.timedelta64(1, \"s\")");
    bool is_one = !x.ticks->shape.ndim;
    if (is_one) x.ticks = rf_insert_axis(cx, x.ticks, 0);
    const rf_type *text = rf_type_as_text(cx, rf_type_of_strings(cx, 0));
    rf_node *bytes = rf_format_iso(cx, x);
    return rf_new_composite(cx,
                            rf_composite_of_leaf(cx, text, is_one ? rf_flatten(cx, bytes) : bytes));
}

static rf_object *call_as_string(rf_context *cx, const rf_call *call) {
    if (!rf_has_times(cx, call->arg[0]))
        RF_REFUSE_AS(cx, TYPE, "datetime_as_string() takes times, not %s",
                     rf_describe(cx, call->arg[0]));
    rf_times x = rf_to_times(cx, call->arg[0]);
    if (call->arg[1] && !x.type.is_duration) {
        rf_time_type type = with_unit(cx, rf_datetime_in(RF_NO_UNIT), call->arg[1]);
        type.calendar =
            x.type.calendar; /* whose dates are wanted, though the ticks are not its own */
        x.type.calendar = RF_NO_CALENDAR;
        if (type.calendar && type.unit < RF_DAYS)
            RF_REFUSE(cx, "decoded times are written down to days, or a finer unit");
        x = (rf_times){
            rf_convert_ticks(cx, x, (rf_time_type){type.unit, type.count, false, RF_NO_CALENDAR}),
            type};
    }
    return rf_scalar_string_as_text(cx, as_strings(cx, x));
}

static rf_object *call_datetime_data(rf_context *cx, const rf_call *call) {
    rf_time_type type;
    if (!rf_try_time_type(cx, call->arg[0], &type))
        RF_REFUSE_AS(cx, TYPE, "datetime_data() takes the dtype of times or durations, not %s",
                     rf_describe(cx, call->arg[0]));
    return rf_new_pair(cx, rf_new_text(cx, type.unit ? rf_unit_name(type.unit) : "generic"),
                       rf_new_int(cx, type.count));
}

const rf_function rf_datetime_functions[] = {
    {"datetime64", "value? unit?", RF_FUNCTION | RF_CLASS, call_scalar, false},
    {"timedelta64", "value? unit?", RF_FUNCTION | RF_CLASS, call_scalar, true},
    {"datetime_as_string", "arr unit? timezone! casting!", RF_FUNCTION, call_as_string, 0},
    {"datetime_data", "dtype", RF_FUNCTION, call_datetime_data, 0},
    {"isnat", "x out!", RF_FUNCTION, call_isnat, 0}, /* times go to its overload */
    {0},
};

/* astype(), array() and asarray(). */
static rf_object *convert(rf_context *cx, rf_time_call *c) {
    rf_object **x = &c->call.arg[0], **dtype = rf_time_argument(c, "dtype");
    if (dtype && *dtype && rf_has_times(cx, *dtype))
        rf_to_dtype(cx, *dtype, RF_I64); /* refuses it */
    rf_time_type type;
    if (dtype && rf_try_time_type(cx, *dtype, &type)) {
        const rf_time_type *own = rf_time_type_of(*x);
        if (!own || !rf_time_types_equal(*own, type))
            return rf_new_times(cx, rf_cast_to_times(cx, *x, type));
    } else if (dtype && *dtype) {
        rf_times times = rf_to_times(cx, *x);
        const rf_type *other = rf_try_type(cx, *dtype);
        if (other && other->kind == RF_TYPE_STRING && (other->length || other->is_text))
            return RF_NUMPY(cx, "asarray", as_strings(cx, times), *dtype);
        if (times.type.calendar)
            RF_REFUSE_AS(cx, TYPE,
                         "decoded times have no unit to count in; take their .seconds, or convert "
                         "them with astype(\"datetime64[s]\") first");
        return rf_new_array(cx, rf_cast(cx, times.ticks, rf_to_dtype(cx, *dtype, RF_I64)));
    }
    rf_unify_times(cx, x, 1, "a list");
    if (strcmp(c->call.name, "astype") == 0) return rf_copy_composite(cx, *x);
    if (dtype) *dtype = NULL;
    return rf_call_plainly(cx, c);
}

/* A job has no datetime objects, so the items are times too, and constants. */
static rf_object *nested_times(rf_context *cx, const rf_array *ticks, int axis, int64_t *next,
                               rf_time_type type) {
    if (axis == ticks->ndim)
        return rf_new_times(
            cx, (rf_times){rf_int(cx, ((const int64_t *)ticks->data)[(*next)++]), type});
    rf_object *list = rf_new_sequence(cx, RF_OBJECT_LIST, NULL, 0);
    for (int64_t i = 0; i < ticks->dim[axis]; i++)
        rf_append(cx, list, nested_times(cx, ticks, axis + 1, next, type));
    return list;
}

static rf_object *to_list(rf_context *cx, rf_time_call *c) {
    rf_times x = rf_to_times(cx, c->call.arg[0]);
    if (!x.ticks->shape.ndim) return rf_new_times(cx, x);
    if (rf_compute_now(cx, rf_size(cx, &x.ticks->shape)).i64 > MOST_LISTED)
        RF_REFUSE(cx, "tolist() takes at most %d times; print them or write them as they are",
                  MOST_LISTED);
    return nested_times(cx, rf_compute_array_now(cx, x.ticks), 0, &(int64_t){0}, x.type);
}

/* zeros(), full() and their kin. The type is that of dtype=, or else of the array that the result
 * is like, or else of the value. */
static rf_object *fill(rf_context *cx, rf_time_call *c) {
    rf_object **dtype = rf_time_argument(c, "dtype"), **value = rf_time_argument(c, "fill_value");
    rf_object **like = strstr(c->call.name, "_like") ? &c->call.arg[0] : NULL;
    rf_time_type type = {0};
    bool gives_times = rf_try_time_type(cx, *dtype, &type);
    if (like && rf_has_times(cx, *like)) {
        rf_times model = rf_to_times(cx, *like);
        *like = rf_new_array(cx, model.ticks);
        if (!*dtype) type = model.type, gives_times = true;
    } else if (!like && !*dtype) {
        type = rf_to_times(cx, *value).type, gives_times = true;
    }
    if (!gives_times) return rf_call_plainly(cx, c);
    if (value) {
        rf_times times = rf_cast_to_times(cx, *value, type);
        *value = rf_new_array(cx, times.ticks);
        type = times.type;
    }
    *dtype = rf_new_dtype(cx, RF_I64);
    return rf_call_for_times(cx, c, type);
}

enum { START, STOP, STEP };

/* A string is a time, and an integer counts ticks. */
static rf_times range_argument(rf_context *cx, rf_object *x, rf_calendar calendar, bool is_time) {
    if (rf_is_array(x) && rf_array_shape(cx, x).ndim)
        RF_REFUSE_AS(cx, TYPE, "each argument of arange() must be one value, not %s",
                     rf_describe(cx, x));
    if (rf_time_type_of(x)) return rf_to_times(cx, x);
    if (x->kind == RF_OBJECT_TEXT && is_time)
        return rf_cast_to_times(cx, x,
                                calendar ? rf_decoded_in(calendar) : rf_datetime_in(RF_NO_UNIT));
    return (rf_times){rf_to_integer(cx, x, "what is no time or duration in arange()"),
                      rf_timedelta_in(RF_NO_UNIT)};
}

static rf_object *arange(rf_context *cx, rf_time_call *c) {
    rf_object **range = c->call.arg, **dtype = rf_time_argument(c, "dtype");
    rf_time_type asked = {0};
    if (*dtype && !rf_try_time_type(cx, *dtype, &asked))
        RF_REFUSE_AS(cx, TYPE, "arange() of times cannot make %s; convert its result with astype",
                     rf_dtype_name(rf_to_dtype(cx, *dtype, RF_I64)));
    bool has_start = range[START] && range[STOP];
    if (!range[STOP]) range[STOP] = range[START];
    if (!range[STOP]) RF_REFUSE_AS(cx, TYPE, "arange() needs the argument 'stop'");
    if (!has_start) range[START] = rf_new_int(cx, 0);
    if (!range[STEP]) range[STEP] = rf_new_int(cx, 1);

    rf_times parts[3];
    rf_time_type type = rf_timedelta_in(RF_NO_UNIT);
    for (int i = START; i <= STEP; i++) {
        parts[i] = range_argument(cx, range[i], type.calendar, i != STEP);
        type = rf_promote_times(cx, type, parts[i].type);
    }
    bool counts_ticks = *dtype && !asked.is_duration && !parts[START].type.unit; /* from 1970 */
    bool is_of_times = *dtype ? !asked.is_duration : !type.is_duration;
    if (!parts[STEP].type.is_duration || (!type.is_duration && !is_of_times) ||
        (is_of_times && (!has_start || (parts[START].type.is_duration && !counts_ticks))))
        RF_REFUSE(cx, "arange() of times needs a time as its start, a time or a duration as its "
                      "stop, and a duration as its step");
    if (asked.unit) type = asked;
    if (type.calendar && !parts[STEP].type.unit)
        RF_REFUSE(cx, "arange() of decoded times needs a step such as np.timedelta64(1, \"D\")");
    rf_time_type span = {type.unit, type.count, true, RF_NO_CALENDAR};
    for (int i = START; i <= STEP; i++) {
        rf_node *ticks = rf_convert_ticks(cx, parts[i], parts[i].type.is_duration ? span : type);
        ticks = rf_graph_check(cx->g, ticks, rf_with(cx, RF_OP_NE, ticks, RF_NAT),
                               "arange() cannot take NaT", NULL, NULL);
        if (i == STOP && is_of_times && parts[i].type.is_duration && !counts_ticks)
            ticks = rf_add_ticks(cx, range[START]->node, ticks, type);
        range[i] = rf_new_array(cx, ticks);
    }
    *dtype = NULL;
    return rf_call_for_times(cx, c, type);
}

const rf_time_overload rf_time_creation_overloads[] = {
    {"astype array asarray copy", "x object a dtype", convert, 0},
    {"tolist", "a", to_list, 0},
    {"empty zeros ones full empty_like zeros_like ones_like full_like",
     "prototype a fill_value dtype", fill, 0},
    {"arange", "start stop step dtype", arange, 0},
    {0},
};
