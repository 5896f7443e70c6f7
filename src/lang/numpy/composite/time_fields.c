#include "lang/numpy/composite/time_fields.h"

#include "lang/lower/calendar.h"
#include "lang/lower/ticks.h"

#include <math.h>

enum { SECONDS_IN_DAY = 86400 };

/* Those from WEEKDAY on count from 0, so they are -1 where a time is missing. The others are 0. */
typedef enum { YEAR, MONTH, DAY, DAY_OF_YEAR, WEEKDAY, HOUR, MINUTE, SECOND, FIELD_COUNT } field;
static const char *const names[FIELD_COUNT] = {"year",    "month", "day",    "dayofyear",
                                               "weekday", "hour",  "minute", "second"};

static rf_time_unit unit_of(field which) {
    return which < HOUR ? RF_DAYS : RF_HOURS + (which - HOUR);
}

/* From the count since 1970 of unit_of(which). */
static rf_node *field_of(rf_context *cx, rf_calendar calendar, field which, rf_node *count) {
    if (which >= HOUR) return rf_with(cx, RF_OP_MOD, count, which == HOUR ? 24 : 60);
    if (which == WEEKDAY) return rf_weekday_of_day(cx, calendar, count);
    if (which == DAY_OF_YEAR) return rf_day_in_year(cx, calendar, count);
    rf_date date = rf_date_of_day(cx, calendar, count);
    return which == YEAR ? date.year : which == MONTH ? date.month : date.day;
}

static rf_node *if_missing(rf_context *cx, field which) {
    return rf_int(cx, which < WEEKDAY ? 0 : -1);
}

static rf_node *decoded_field(rf_context *cx, rf_calendar calendar, field which, rf_node *seconds) {
    /* To the nearest microsecond, so that a rounding error cannot put midnight in the day before.
     */
    rf_node *nudged = rf_binary(cx, RF_OP_ADD, seconds, rf_float_as(cx, 0.5e-6, RF_F64));
    rf_node *whole = rf_cast(cx, rf_unary(cx, RF_OP_FLOOR, nudged), RF_I64);
    int length = which < HOUR ? SECONDS_IN_DAY : which == HOUR ? 3600 : which == MINUTE ? 60 : 1;
    rf_node *part = field_of(cx, calendar, which, rf_with(cx, RF_OP_FLOOR_DIV, whole, length));
    rf_node *is_time = rf_with(cx, RF_OP_LT, rf_unary(cx, RF_OP_ABS, seconds), INT64_MAX);
    return rf_choose(cx, is_time, part, if_missing(cx, which));
}

/* In two steps, since the factor from the finest units to days overflows. */
static rf_node *count_in(rf_context *cx, rf_times x, rf_time_unit unit) {
    if (x.type.unit > RF_NANOSECONDS)
        x = (rf_times){rf_convert_ticks(cx, x, rf_datetime_in(RF_SECONDS)),
                       rf_datetime_in(RF_SECONDS)};
    return unit == RF_DAYS ? rf_calendar_days(cx, x)
                           : rf_convert_ticks(cx, x, rf_datetime_in(unit));
}

static rf_node *seconds_of(rf_context *cx, rf_times x) {
    rf_node *seconds = rf_cast(cx, count_in(cx, x, RF_SECONDS), RF_F64);
    if (x.type.unit > RF_SECONDS) {
        int64_t per_second = (int64_t)(rf_tick_length(rf_datetime_in(RF_SECONDS)) /
                                       rf_tick_length(rf_datetime_in(x.type.unit)));
        rf_node *rest = rf_with(cx, RF_OP_MOD, rf_convert_ticks(cx, x, rf_datetime_in(x.type.unit)),
                                per_second);
        seconds = rf_binary(cx, RF_OP_ADD, seconds,
                            rf_with(cx, RF_OP_DIV, rf_cast(cx, rest, RF_F64), per_second));
    }
    return rf_choose(cx, rf_is_nat(cx, x.ticks), rf_float_as(cx, NAN, RF_F64), seconds);
}

rf_object *rf_time_field(rf_context *cx, const rf_composite *times, const char *name) {
    rf_time_type type = times->type->time;
    field which = YEAR;
    while (which < FIELD_COUNT && strcmp(name, names[which]) != 0) which++;
    if (type.is_duration || (which == FIELD_COUNT && strcmp(name, "seconds") != 0)) return NULL;
    rf_times x = {rf_leaf_node(cx, times, 0), type};
    if (which == FIELD_COUNT) return rf_new_array(cx, type.calendar ? x.ticks : seconds_of(cx, x));
    if (type.calendar) return rf_new_array(cx, decoded_field(cx, type.calendar, which, x.ticks));
    rf_node *part = field_of(cx, RF_PROLEPTIC, which, count_in(cx, x, unit_of(which)));
    return rf_new_array(cx, rf_choose(cx, rf_is_nat(cx, x.ticks), if_missing(cx, which), part));
}
