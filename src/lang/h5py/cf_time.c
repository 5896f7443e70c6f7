/* decode_time(), which makes an array of times. */
#include "lang/h5py/cf_unpack.h"
#include "lang/lower/calendar.h"
#include "lang/object/composite.h"
#include "lang/object/types.h"

#define REFUSE_DATA(cx, ...) rf_raise((cx)->arena, RF_ERR_DATA, (cx)->g->at, __VA_ARGS__)

static const rf_calendar *common_calendar(rf_context *cx, const rf_packed *x) {
    const rf_meaning *first = x->parts.at[0];
    const rf_calendar *calendar = rf_calendar_named(rf_calendar_name(first));
    for (int i = 0; i < x->parts.count; i++) {
        const rf_meaning *part = x->parts.at[i];
        const rf_calendar *own = rf_calendar_named(rf_calendar_name(part));
        if (!own)
            REFUSE_DATA(cx,
                        "the calendar '%s' of %s in %s is not supported; there are standard, "
                        "proleptic_gregorian, noleap, all_leap and 360_day",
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
                                            const rf_calendar *calendar, rf_node *seconds) {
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

static rf_object *call_decode_time(rf_context *cx, const rf_call *call) {
    rf_packed x = rf_to_packed(cx, call->name, call->arg[0], call->arg[1], true);
    const rf_calendar *calendar = common_calendar(cx, &x);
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
    seconds = checked_for_mixed_calendars(cx, &x, calendar, seconds);
    rf_composite *times = rf_composite_of_leaf(cx, rf_type_of_numbers(cx, RF_F64), seconds);
    times->calendar = calendar;
    return rf_new_composite(cx, times);
}

const rf_function rf_time_functions[] = {
    {"decode_time", "d valid_range?", RF_BARE, call_decode_time, 0},
    {0},
};
