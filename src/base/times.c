#include "base/times.h"

#include "base/prelude.h"

#include <ctype.h>
#include <errno.h>
#include <inttypes.h>
#include <stdlib.h>
#include <string.h>
#include <strings.h>

#define SECOND ((__int128)1000000000000000000)
#define DAY (86400 * SECOND)

enum { MOST_YEAR_DIGITS = 12 }; /* so that attoseconds fit in 127 bits */

static const struct {
    const char *name, *plural;
    __int128 length;
} units[] = {
    {"", "generic time units", 1},
    {"Y", "years", 31556952 * SECOND},
    {"M", "months", 2629746 * SECOND},
    {"W", "weeks", 7 * DAY},
    {"D", "days", DAY},
    {"h", "hours", 3600 * SECOND},
    {"m", "minutes", 60 * SECOND},
    {"s", "seconds", SECOND},
    {"ms", "milliseconds", 1000000000000000},
    {"us", "microseconds", 1000000000000},
    {"ns", "nanoseconds", 1000000000},
    {"ps", "picoseconds", 1000000},
    {"fs", "femtoseconds", 1000},
    {"as", "attoseconds", 1},
};

__int128 rf_tick_length(rf_time_type type) { return units[type.unit].length * type.count; }

/* Names. */

const char *rf_unit_name(rf_time_unit unit) { return units[unit].name; }

const char *rf_tick_name(rf_arena *arena, rf_time_type type) {
    const char *name = units[type.unit].name;
    return type.count == 1 ? name : rf_arena_printf(arena, "%d%s", type.count, name);
}

const char *rf_time_type_name(rf_arena *arena, rf_time_type type) {
    if (type.calendar)
        return rf_arena_printf(arena, "time[%s]", rf_calendar_usual_name(type.calendar));
    const char *name = type.is_duration ? "timedelta64" : "datetime64";
    return type.unit ? rf_arena_printf(arena, "%s[%s]", name, rf_tick_name(arena, type)) : name;
}

/* These move *text past what they accept. */

static bool accept(const char **text, const char *word) {
    bool found = !strncmp(*text, word, strlen(word));
    if (found) *text += strlen(word);
    return found;
}

/* Returns how many there were. */
static int read_digits(const char **text, int most, int64_t *out) {
    int count = 0;
    for (*out = 0; count < most && isdigit((unsigned char)**text); count++)
        *out = *out * 10 + (*(*text)++ - '0');
    return count;
}

bool rf_tick_named(const char *name, rf_time_type *out) {
    int64_t count;
    if (!read_digits(&name, 10, &count)) count = 1;
    for (rf_time_unit unit = RF_YEARS; unit <= RF_ATTOSECONDS; unit++) {
        if (strcmp(name, units[unit].name) != 0 || count < 1 || count > INT32_MAX) continue;
        out->unit = unit;
        out->count = (int32_t)count;
        return true;
    }
    return false;
}

bool rf_time_type_named(const char *name, rf_time_type *out) {
    name += *name == '<' || *name == '=';
    bool is_duration = accept(&name, "timedelta64") || accept(&name, "m8");
    bool is_decoded = !is_duration && accept(&name, "time");
    if (!is_duration && !is_decoded && !accept(&name, "datetime64") && !accept(&name, "M8"))
        return false;
    *out = (rf_time_type){RF_NO_UNIT, 1, is_duration, RF_NO_CALENDAR};
    if (!*name) return !is_decoded;
    char inside[24] = "";
    size_t length = strlen(name);
    if (*name != '[' || name[length - 1] != ']' || length > sizeof inside) return false;
    memcpy(inside, name + 1, length - 2);
    if (!is_decoded) return rf_tick_named(inside, out);
    *out = rf_decoded_in(rf_calendar_named(inside));
    return out->calendar != RF_NO_CALENDAR;
}

/* Writing. */

/* Padded with zeros to `width` characters. */
static const char *digits_of(rf_arena *arena, __int128 value, int width) {
    int64_t high = (int64_t)(value / SECOND), low = (int64_t)(value % SECOND);
    if (!high) return rf_arena_printf(arena, "%0*" PRId64, width, low);
    return rf_arena_printf(arena, "%" PRId64 "%018lld", high, llabs(low));
}

const char *rf_format_time(rf_arena *arena, rf_time_type type, int64_t ticks) {
    if (ticks == RF_NAT) return "NaT";
    __int128 count = (__int128)ticks * type.count, length = units[type.unit].length;
    if (type.is_duration || !type.unit)
        return rf_arena_printf(arena, "%s %s", digits_of(arena, count, 1), units[type.unit].plural);
    if (type.unit == RF_YEARS) return digits_of(arena, count + 1970, 4);
    if (type.unit == RF_MONTHS) {
        __int128 years = rf_floor_quotient(count, 12);
        return rf_arena_printf(arena, "%s-%02d", digits_of(arena, years + 1970, 4),
                               (int)(count - 12 * years) + 1);
    }
    __int128 day = length >= DAY ? count * (length / DAY) : rf_floor_quotient(count, DAY / length);
    rf_civil_date date = rf_civil_date_of_day(type.calendar, day);
    const char *text = rf_arena_printf(arena, "%s-%02d-%02d", digits_of(arena, date.year, 4),
                                       date.month, date.day);
    if (length >= DAY) return text;

    __int128 in_day = (count - day * (DAY / length)) * length;
    int seconds = (int)(in_day / SECOND);
    const char *clock =
        rf_arena_printf(arena, "T%02d:%02d:%02d.%018" PRId64, seconds / 3600, seconds / 60 % 60,
                        seconds % 60, (int64_t)(in_day % SECOND));
    int shown = 3 * (int)(type.unit - RF_DAYS) + (type.unit > RF_SECONDS);
    return rf_arena_printf(arena, "%s%.*s", text, shown, clock);
}

/* Reading. */

static bool read_pair(const char **text, int64_t limit, int64_t *out) {
    return read_digits(text, 2, out) == 2 && *out < limit;
}

/* zone = ["Z" | ("+" | "-") hh [[":"] mm]] */
static bool read_zone(const char **text, __int128 *time) {
    int64_t hours, minutes = 0;
    int sign = accept(text, "+") ? 1 : accept(text, "-") ? -1 : 0;
    if (!sign) return accept(text, "Z"), true;
    if (!read_pair(text, 24, &hours)) return false;
    if ((accept(text, ":") || isdigit((unsigned char)**text)) && !read_pair(text, 60, &minutes))
        return false;
    *time -= sign * (hours * 60 + minutes) * 60 * SECOND;
    return true;
}

/* clock = hh [":" mm [":" ss ["." digits]]] zone. It is added to *time. */
static bool read_clock(const char **text, __int128 *time, rf_time_unit *unit) {
    int64_t value;
    do {
        if (!read_pair(text, ++*unit == RF_HOURS ? 24 : 60, &value)) return false;
        *time += value * units[*unit].length;
    } while (*unit < RF_SECONDS && accept(text, ":"));
    if (*unit == RF_SECONDS && accept(text, ".")) {
        int digits = read_digits(text, 18, &value);
        *unit += RF_MAX((digits + 2) / 3, 1);
        while (digits++ < 18) value *= 10;
        *time += value;
    }
    return read_zone(text, time);
}

/* In attoseconds since 1970. */
static const char *read_iso(const char *text, rf_calendar calendar, __int128 *time,
                            rf_time_unit *unit) {
    const char *misspelt = "it is not of the form 2024-01-05 or 2024-01-05T10:30:00";
    int64_t year, parts[] = {1, 1};
    text += strspn(text, " \t");
    bool is_negative = accept(&text, "-");
    if (!is_negative) accept(&text, "+");
    if (!read_digits(&text, MOST_YEAR_DIGITS, &year)) return misspelt;
    for (*unit = RF_YEARS; *unit != RF_DAYS && accept(&text, "-");
         *unit = *unit == RF_YEARS ? RF_MONTHS : RF_DAYS)
        if (!read_pair(&text, 100, &parts[*unit == RF_MONTHS])) return misspelt;
    rf_civil_date date = {is_negative ? -year : year, (int)parts[0], (int)parts[1]};
    if (!rf_day_of_civil_date(calendar, date, time)) return "the calendar has no such date";
    *time *= DAY;
    if (*unit == RF_DAYS && (accept(&text, "T") || accept(&text, " ")) &&
        !read_clock(&text, time, unit))
        return "the time of day is not of the form 10:30:00, 10:30Z or 10:30+02:00";
    return text[strspn(text, " \t")] ? misspelt : NULL;
}

static const char *read_duration(const char *text, int64_t *ticks) {
    char *end;
    errno = 0;
    *ticks = strtoll(text, &end, 10);
    return *end || errno ? "a duration is a number and a unit, as in np.timedelta64(5, \"m\")"
                         : NULL;
}

const char *rf_read_time(const char *text, rf_time_type *type, int64_t *ticks) {
    *ticks = RF_NAT;
    if (!*text || !strcasecmp(text, "NaT")) return NULL;
    if (type->is_duration) return read_duration(text, ticks);
    if (!strcasecmp(text, "now") || !strcasecmp(text, "today"))
        return "ranks and resumed runs would each get another; pass the time as a parameter";
    __int128 time, count;
    rf_time_unit unit;
    const char *fault = read_iso(text, type->calendar, &time, &unit);
    if (fault) return fault;
    if (!type->unit) type->unit = unit;
    if (rf_unit_varies(type->unit)) {
        rf_civil_date date = rf_civil_date_of_day(type->calendar, rf_floor_quotient(time, DAY));
        count =
            type->unit == RF_YEARS ? date.year - 1970 : (date.year - 1970) * 12 + date.month - 1;
        count = rf_floor_quotient(count, type->count);
    } else {
        count = rf_floor_quotient(time, rf_tick_length(*type));
    }
    if (count <= RF_NAT || count > INT64_MAX) return "it overflows int64 in that unit";
    *ticks = (int64_t)count;
    return NULL;
}

/* In files. */

bool rf_cf_ticks(rf_time_type type, rf_time_type *stored) {
    *stored = type;
    stored->unit = RF_MAX(type.unit, RF_DAYS);
    stored->count = 1;
    return type.unit && type.unit <= RF_NANOSECONDS &&
           !(type.is_duration && rf_unit_varies(type.unit));
}

const char *rf_cf_units(rf_arena *arena, rf_time_type type) {
    const char *unit = units[type.calendar ? RF_SECONDS : RF_MAX(type.unit, RF_DAYS)].plural;
    return type.is_duration ? unit : rf_arena_printf(arena, "%s since 1970-01-01", unit);
}
