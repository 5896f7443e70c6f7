/* src/base/times.h: the types of times and durations, and their names and texts.
 *
 * A value is an int64 count of ticks, since 1970 for a time, and the least int64 is NaT. That is
 * NumPy's datetime64 and timedelta64. What decode_time() gives also has a calendar. Its ticks are
 * microseconds, but it is held as float64 seconds. Texts live in the arena. */
#ifndef RF_BASE_TIMES_H
#define RF_BASE_TIMES_H
#include "base/arena.h"
#include "base/calendar.h"

#define RF_NAT INT64_MIN

typedef enum {
    RF_NO_UNIT, /* NumPy's generic unit, which takes that of whatever it meets */
    RF_YEARS,
    RF_MONTHS,
    RF_WEEKS,
    RF_DAYS,
    RF_HOURS,
    RF_MINUTES,
    RF_SECONDS,
    RF_MILLISECONDS,
    RF_MICROSECONDS,
    RF_NANOSECONDS,
    RF_PICOSECONDS,
    RF_FEMTOSECONDS,
    RF_ATTOSECONDS,
} rf_time_unit;

typedef struct {
    rf_time_unit unit;
    int32_t count; /* of units in a tick, as in datetime64[5m]; at least 1 */
    bool is_duration;
    rf_calendar calendar; /* of decoded times alone */
} rf_time_type;

static inline rf_time_type rf_datetime_in(rf_time_unit unit) {
    return (rf_time_type){unit, 1, false, RF_NO_CALENDAR};
}
static inline rf_time_type rf_timedelta_in(rf_time_unit unit) {
    return (rf_time_type){unit, 1, true, RF_NO_CALENDAR};
}
static inline rf_time_type rf_decoded_in(rf_calendar calendar) {
    return (rf_time_type){RF_MICROSECONDS, 1, false, calendar};
}
static inline bool rf_time_types_equal(rf_time_type a, rf_time_type b) {
    return a.unit == b.unit && a.count == b.count && a.is_duration == b.is_duration &&
           a.calendar == b.calendar;
}
/* Years and months, which are no fixed number of days. */
static inline bool rf_unit_varies(rf_time_unit unit) {
    return unit == RF_YEARS || unit == RF_MONTHS;
}
/* In attoseconds. A year is the Gregorian mean, and a month a twelfth of that. */
__int128 rf_tick_length(rf_time_type type);

const char *rf_unit_name(rf_time_unit unit); /* "m", or "" for none */
/* "5m", or "" with no unit. */
const char *rf_tick_name(rf_arena *arena, rf_time_type type);
/* "datetime64[5m]", "timedelta64", "time[noleap]". */
const char *rf_time_type_name(rf_arena *arena, rf_time_type type);
/* These read the same, and also "M8[s]" and "<m8". The first sets only the unit and the count. */
bool rf_tick_named(const char *name, rf_time_type *out);
bool rf_time_type_named(const char *name, rf_time_type *out);

/* As NumPy's str(): "2024-01-05T10:30", "5 minutes", "NaT". */
const char *rf_format_time(rf_arena *arena, rf_time_type type, int64_t ticks);
/* Reads ISO 8601 text, or the digits of a duration, and rounds it down to a tick. A type with no
 * unit is given that of the text. Returns NULL, or what is wrong. */
const char *rf_read_time(const char *text, rf_time_type *type, int64_t *ticks);

/* In a file, times are numbers with the `units` of the CF conventions, and this attribute has the
 * name of their type. */
#define RF_TIME_TYPE_ATTRIBUTE "riffle_dtype"
/* What they count there, since CF lacks years, months, weeks and multiples. False if there is
 * nothing in CF that holds every tick. */
bool rf_cf_ticks(rf_time_type type, rf_time_type *stored);
/* For such a type: "seconds since 1970-01-01", or "seconds" for durations. */
const char *rf_cf_units(rf_arena *arena, rf_time_type type);
#endif
