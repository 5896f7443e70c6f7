/* decode_time(), which makes an array of times, and its inverse. */
#include "lang/h5py/cf_time.h"

#include "lang/h5py/cf_unpack.h"
#include "lang/lower/calendar.h"
#include "lang/object/times.h"

#define REFUSE_DATA(cx, ...) rf_raise((cx)->arena, RF_ERR_DATA, (cx)->g->at, __VA_ARGS__)

static rf_calendar common_calendar(rf_context *cx, const rf_packed *x) {
    const rf_meaning *first = x->parts.at[0];
    rf_calendar calendar = rf_calendar_named(rf_calendar_name(first));
    for (int i = 0; i < x->parts.count; i++) {
        const rf_meaning *part = x->parts.at[i];
        rf_calendar own = rf_calendar_named(rf_calendar_name(part));
        if (!own)
            REFUSE_DATA(cx,
                        "the calendar '%s' of %s in %s is not supported; there are standard, "
                        "proleptic_gregorian, noleap, all_leap, 360_day and julian",
                        rf_calendar_name(part), part->name, part->file);
        if (!rf_calendars_agree(calendar, own))
            REFUSE_DATA(cx,
                        "%s has the calendar '%s' in %s but '%s' in %s; decode each of src.files",
                        part->name, rf_calendar_name(first), first->file, rf_calendar_name(part),
                        part->file);
    }
    return calendar;
}

/* Files may mix the standard and the proleptic calendar, as long as their dates are the same. */
static rf_node *checked_for_mixed_calendars(rf_context *cx, const rf_packed *x,
                                            rf_calendar calendar, rf_node *seconds) {
    bool mixed = false;
    for (int i = 0; i < x->parts.count; i++)
        mixed |= rf_calendar_named(rf_calendar_name(x->parts.at[i])) != calendar;
    if (!mixed) return seconds;
    rf_node *too_early = rf_with(cx, RF_OP_LT, seconds, (int64_t)RF_FIRST_GREGORIAN_DAY * 86400);
    return rf_graph_check(cx->g, seconds, rf_unary(cx, RF_OP_NOT, too_early),
                          "the files mix the standard and proleptic_gregorian calendars, which "
                          "disagree on a time before 1582-10-15",
                          NULL, NULL);
}

static rf_time_units units_of(rf_context *cx, const rf_meaning *part) {
    const rf_value *text = part->values[RF_CF_UNITS];
    if (text->kind != RF_VALUE_TEXT)
        REFUSE_DATA(cx, "%s in %s needs an attribute 'units', such as \"days since 1970-01-01\"",
                    part->name, part->file);
    rf_time_units units;
    const char *fault =
        rf_read_time_units(text->text, rf_calendar_named(rf_calendar_name(part)), &units);
    if (fault)
        REFUSE_DATA(cx, "cannot decode the units \"%s\" of %s in %s: %s", text->text, part->name,
                    part->file, fault);
    return units;
}

static rf_node *decoded_seconds(rf_context *cx, rf_packed x, rf_calendar calendar) {
    int count = x.parts.count;
    rf_scalar *multipliers = RF_NEW(cx->arena, rf_scalar, count);
    rf_scalar *divisors = RF_NEW(cx->arena, rf_scalar, count);
    rf_scalar *epochs = RF_NEW(cx->arena, rf_scalar, count);
    for (int i = 0; i < count; i++) {
        rf_time_units units = units_of(cx, x.parts.at[i]);
        multipliers[i] = (rf_scalar){.dtype = RF_F64, .f64 = units.multiplier};
        divisors[i] = (rf_scalar){.dtype = RF_F64, .f64 = units.divisor};
        epochs[i] = (rf_scalar){.dtype = RF_F64, .f64 = units.epoch};
    }
    rf_node *seconds = rf_unpacked(cx, &x);
    seconds = rf_binary(cx, RF_OP_MUL, seconds, rf_by_part(cx, &x, multipliers));
    seconds = rf_binary(cx, RF_OP_DIV, seconds, rf_by_part(cx, &x, divisors));
    seconds = rf_binary(cx, RF_OP_ADD, seconds, rf_by_part(cx, &x, epochs));
    return checked_for_mixed_calendars(cx, &x, calendar, seconds);
}

static int64_t nanoseconds_in(rf_time_unit unit) {
    return (int64_t)(rf_tick_length(rf_datetime_in(unit)) / 1000000000);
}

static int64_t step_of(rf_time_units units) {
    return (int64_t)(units.multiplier * 1e9 / units.divisor);
}

static bool holds_plain_integers(rf_context *cx, const rf_packed *x) {
    for (int i = 0; i < x->parts.count; i++) {
        rf_packing packing = rf_packing_of(cx, x->parts.at[i]);
        if (packing.scale != RF_NO_SCALE || packing.offset != RF_NO_OFFSET ||
            packing.dtype != x->parts.at[i]->type->dtype)
            return false;
    }
    return rf_dtype_is_integer(x->stored->dtype);
}

/* The coarsest, from `unit` on, that holds the step and the epoch. */
static rf_time_unit unit_that_holds(rf_time_units units, rf_time_unit unit) {
    while (step_of(units) % nanoseconds_in(unit) || units.exact_epoch % nanoseconds_in(unit))
        unit++;
    return unit;
}

/* Integers in a real calendar, in the coarsest unit that holds every part's step and epoch. */
static rf_times exact_times(rf_context *cx, const rf_packed *x, rf_calendar calendar,
                            rf_node *missing) {
    int count = x->parts.count;
    rf_time_unit unit = RF_DAYS;
    for (int i = 0; i < count; i++) unit = unit_that_holds(units_of(cx, x->parts.at[i]), unit);
    rf_time_type type = rf_datetime_in(unit);
    rf_scalar *steps = RF_NEW(cx->arena, rf_scalar, count),
              *epochs = RF_NEW(cx->arena, rf_scalar, count);
    for (int i = 0; i < count; i++) {
        rf_time_units units = units_of(cx, x->parts.at[i]);
        if (calendar == RF_JULIAN) units.exact_epoch += RF_JULIAN_LAG * nanoseconds_in(RF_DAYS);
        __int128 epoch = units.exact_epoch / nanoseconds_in(unit);
        if (epoch <= RF_NAT || epoch > INT64_MAX)
            RF_REFUSE_AS(
                cx, OVERFLOW, "the date in the units of %s in %s overflows %s; leave out dtype=",
                x->parts.at[i]->name, x->parts.at[i]->file, rf_time_type_name(cx->arena, type));
        steps[i] = (rf_scalar){.dtype = RF_I64, .i64 = step_of(units) / nanoseconds_in(unit)};
        epochs[i] = (rf_scalar){.dtype = RF_I64, .i64 = (int64_t)epoch};
    }
    rf_node *counts = rf_choose(cx, missing, rf_int_as(cx, 0, x->stored->dtype), x->stored);
    rf_node *ticks = rf_nat_where(cx, missing, rf_ticks_of_numbers(cx, counts, type));
    ticks = rf_multiply_ticks(cx, ticks, rf_by_part(cx, x, steps), type);
    return (rf_times){rf_add_ticks(cx, ticks, rf_by_part(cx, x, epochs), type), type};
}

rf_time_counts rf_encode_times(rf_context *cx, const rf_meaning *model, rf_times x) {
    rf_calendar calendar = rf_calendar_named(rf_calendar_name(model));
    rf_calendar own = x.type.calendar ? x.type.calendar : RF_PROLEPTIC;
    if (!calendar || !rf_calendars_agree(calendar, own))
        REFUSE_DATA(cx, "%s in %s has the calendar '%s', but these times have '%s'", model->name,
                    model->file, rf_calendar_name(model), rf_calendar_usual_name(own));
    rf_time_units units = units_of(cx, model);
    x.type.calendar = RF_NO_CALENDAR;
    rf_time_type type =
        rf_promote_times(cx, x.type, rf_datetime_in(unit_that_holds(units, RF_DAYS)));
    __int128 nanosecond = rf_tick_length(rf_datetime_in(RF_NANOSECONDS));
    __int128 epoch = units.exact_epoch * nanosecond / rf_tick_length(type);
    __int128 step = step_of(units) * nanosecond / rf_tick_length(type);
    if (epoch <= RF_NAT || epoch > INT64_MAX || step > INT64_MAX)
        RF_REFUSE_AS(cx, OVERFLOW,
                     "the units of %s in %s overflow %s; give the times a coarser unit with astype",
                     model->name, model->file, rf_time_type_name(cx->arena, type));
    return (rf_time_counts){
        rf_subtract_ticks(cx, rf_convert_ticks(cx, x, type), rf_int(cx, (int64_t)epoch), type),
        (int64_t)step};
}

static rf_object *call_decode_time(rf_context *cx, const rf_call *call) {
    enum { DATASET, VALID_RANGE, DTYPE };
    rf_object *times = call->arg[DATASET], *dtype = call->arg[DTYPE];
    rf_time_type wanted;
    if (dtype && (!rf_try_time_type(cx, dtype, &wanted) || wanted.is_duration))
        RF_REFUSE_AS(cx, TYPE, "the dtype of decode_time() must be one such as \"datetime64[ns]\"");
    if (!rf_time_type_of(times) || rf_time_type_of(times)->is_duration) {
        rf_packed x = rf_to_packed(cx, call->name, times, call->arg[VALID_RANGE], true);
        rf_calendar calendar = common_calendar(cx, &x);
        rf_node *seconds = decoded_seconds(cx, x, calendar);
        const rf_type *type = rf_type_of_times(cx, rf_decoded_in(calendar));
        times = rf_new_composite(cx, rf_composite_of_leaf(cx, type, seconds));
        if (!dtype) return times;
        if (!rf_days_in_year(calendar) && holds_plain_integers(cx, &x))
            times =
                rf_new_times(cx, exact_times(cx, &x, calendar, rf_unary(cx, RF_OP_ISNAN, seconds)));
    }
    return dtype ? rf_new_times(cx, rf_cast_to_times(cx, times, wanted))
                 : rf_copy_composite(cx, times);
}

const rf_function rf_time_functions[] = {
    {"decode_time", "d valid_range? dtype?", RF_BARE, call_decode_time, 0},
    {0},
};
