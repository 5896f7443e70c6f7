/* Years are counted from March, which puts the leap day last and gives the months a pattern: five
 * of them take 153 days. */
#include "lang/lower/calendar.h"

#include <ctype.h>
#include <strings.h>

enum {
    DAYS_IN_4_YEARS = 1461,
    DAYS_IN_400_YEARS = 146097,
    /* From 1 March of the year 0 to 1 January 1970. */
    GREGORIAN_DAYS_TO_1970 = 719468,
    JULIAN_DAYS_TO_1970 = 719470,
    DAYS_FROM_MARCH_TO_JANUARY = 306,
};

struct rf_calendar {
    const char *names[2];
    int days_in_year; /* 0 with leap years */
    bool starts_julian;
};

static const rf_calendar calendars[] = {
    {{"standard", "gregorian"}, 0, true},
    {{"proleptic_gregorian"}, 0, false},
    {{"noleap", "365_day"}, 365, false},
    {{"all_leap", "366_day"}, 366, false},
    {{"360_day"}, 360, false},
};

const rf_calendar *rf_calendar_named(const char *name) {
    for (size_t i = 0; i < sizeof calendars / sizeof *calendars; i++)
        for (int k = 0; k < 2 && calendars[i].names[k]; k++)
            if (!strcasecmp(name, calendars[i].names[k])) return &calendars[i];
    return NULL;
}

const char *rf_calendar_usual_name(const rf_calendar *calendar) { return calendar->names[0]; }

bool rf_calendars_agree(const rf_calendar *a, const rf_calendar *b) {
    return a->days_in_year == b->days_in_year;
}

static int64_t floor_div(int64_t a, int64_t b) { return a / b - (a % b < 0); }

/* For years of equal length. */
static int64_t days_to_1970(const rf_calendar *calendar) {
    return 1969 * calendar->days_in_year + DAYS_FROM_MARCH_TO_JANUARY;
}

/* The month may be 13, and the day past the month's end. */
static int64_t day_of_date(const rf_calendar *calendar, int64_t year, int64_t month, int64_t day,
                           bool julian) {
    if (calendar->days_in_year == 360) return (year - 1970) * 360 + (month - 1) * 30 + day - 1;
    year -= month < 3;
    int64_t in_year = (153 * (month < 3 ? month + 9 : month - 3) + 2) / 5 + day - 1;
    if (calendar->days_in_year)
        return year * calendar->days_in_year + in_year - days_to_1970(calendar);
    int64_t days = floor_div(year * DAYS_IN_4_YEARS, 4) + in_year;
    if (julian) return days - JULIAN_DAYS_TO_1970;
    return days - floor_div(year, 100) + floor_div(year, 400) - GREGORIAN_DAYS_TO_1970;
}

/* These move *text past what they accept. */

static void skip_spaces(const char **text) { *text += strspn(*text, " \t"); }

static bool accept(const char **text, const char *word) {
    bool found = !strncasecmp(*text, word, strlen(word));
    if (found) *text += strlen(word);
    return found;
}

static bool read_digits(const char **text, int most, int64_t *out) {
    int count = 0;
    for (*out = 0; count < most && isdigit((unsigned char)**text); count++)
        *out = *out * 10 + *(*text)++ - '0';
    return count > 0;
}

static bool read_unit(const char **text, rf_time_units *out) {
    static const struct {
        const char *names[4]; /* each may take an s */
        double multiplier, divisor;
    } units[] = {
        {{"day", "d"}, 86400, 1},
        {{"hour", "hr", "h"}, 3600, 1},
        {{"minute", "min"}, 60, 1},
        {{"second", "sec", "s"}, 1, 1},
        {{"millisecond", "millisec", "msec", "ms"}, 1, 1e3},
        {{"microsecond", "microsec", "usec", "us"}, 1, 1e6},
        {{"nanosecond", "nanosec", "nsec", "ns"}, 1, 1e9},
    };
    for (size_t i = 0; i < sizeof units / sizeof *units; i++)
        for (int k = 0; k < 4 && units[i].names[k]; k++) {
            const char *rest = *text;
            if (!accept(&rest, units[i].names[k])) continue;
            if (!accept(&rest, " ") && !accept(&rest, "s ")) continue;
            *out = (rf_time_units){units[i].multiplier, units[i].divisor, 0};
            *text = rest;
            return true;
        }
    return false;
}

/* date = ["-"] year ["-" month ["-" day]] | yyyymmdd */
static bool read_date(const char **text, const rf_calendar *calendar, int64_t *days) {
    int64_t year, month = 1, day = 1;
    bool negative = accept(text, "-"), is_packed = strspn(*text, "0123456789") == 8;
    if (!read_digits(text, is_packed ? 4 : 5, &year) ||
        (!is_packed && isdigit((unsigned char)**text)))
        return false;
    if ((is_packed || accept(text, "-")) && !read_digits(text, 2, &month)) return false;
    if ((is_packed || accept(text, "-")) && !read_digits(text, 2, &day)) return false;
    if (month < 1 || month > 12 || day < 1 || (calendar->starts_julian && !year)) return false;
    if (negative) year = calendar->starts_julian - year; /* there, 1 BC is -1 */

    bool julian = calendar->starts_julian && (year * 100 + month) * 100 + day < 15821015;
    *days = day_of_date(calendar, year, month, day, julian);
    if (julian && *days >= RF_FIRST_GREGORIAN_DAY) return false;
    return *days < day_of_date(calendar, year, month + 1, 1, julian);
}

/* clock = hours [[":"] minutes [[":"] seconds ["." digits]]] */
static bool read_clock(const char **text, double *out) {
    int64_t parts[3] = {0}, fraction = 0, denominator = 1;
    if (!read_digits(text, 2, &parts[0])) return false;
    for (int i = 1; i < 3; i++) {
        bool promised = accept(text, ":");
        if (!read_digits(text, 2, &parts[i]) && promised) return false;
    }
    if (accept(text, "."))
        for (int64_t digit; read_digits(text, 1, &digit);)
            if (denominator < 1000000000000) {
                fraction = fraction * 10 + digit;
                denominator *= 10;
            }
    *out = (double)(parts[0] * 3600 + parts[1] * 60 + parts[2]) +
           (double)fraction / (double)denominator;
    return parts[0] < 24 && parts[1] < 60 && parts[2] < 60;
}

/* zone = ["Z" | "UTC" | "GMT"] [["+" | "-"] clock] */
static bool read_zone(const char **text, double *ahead) {
    skip_spaces(text);
    if (accept(text, "Z") || accept(text, "UTC") || accept(text, "GMT")) skip_spaces(text);
    bool behind = accept(text, "-");
    *ahead = 0;
    if (!behind && !accept(text, "+") && !isdigit((unsigned char)**text)) return true;
    if (!read_clock(text, ahead)) return false;
    if (behind) *ahead = -*ahead;
    return true;
}

const char *rf_read_time_units(const char *text, const rf_calendar *calendar, rf_time_units *out) {
    skip_spaces(&text);
    if (!strcasestr(text, " since ")) return "they are not of the form \"days since 1970-01-01\"";
    if (!read_unit(&text, out)) return "the unit must be one from nanoseconds to days";
    skip_spaces(&text);
    if (!accept(&text, "since ")) return "\"since\" must follow the unit";
    skip_spaces(&text);
    int64_t days;
    double clock = 0, ahead;
    if (!read_date(&text, calendar, &days))
        return "the date is not a year-month-day that its calendar has";
    skip_spaces(&text);
    if ((accept(&text, "T") || isdigit((unsigned char)*text)) && !read_clock(&text, &clock))
        return "the time of day is not hours:minutes:seconds";
    bool has_zone = read_zone(&text, &ahead);
    skip_spaces(&text);
    if (!has_zone || *text) return "the time zone must be UTC, or an offset such as +02:00";
    out->epoch = (double)days * 86400 + clock - ahead;
    return NULL;
}

/* How many whole periods lie before a day, and which day of its own period it is. */
typedef struct {
    rf_node *periods, *day;
} division;

static division divide(rf_context *cx, rf_node *day, int64_t days_in_period) {
    return (division){rf_with(cx, RF_OP_FLOOR_DIV, day, days_in_period),
                      rf_with(cx, RF_OP_MOD, day, days_in_period)};
}

static rf_node *scaled(rf_context *cx, rf_node *x, int64_t factor, int64_t addend) {
    return rf_with(cx, RF_OP_ADD, rf_with(cx, RF_OP_MUL, x, factor), addend);
}

/* For periods of which every fourth has one more day. */
static division divide_in_fours(rf_context *cx, rf_node *day, int64_t days_in_four) {
    division quarters = divide(cx, scaled(cx, day, 4, 3), days_in_four);
    return (division){quarters.periods, rf_with(cx, RF_OP_SHIFT_RIGHT, quarters.day, 2)};
}

static division years_from_march(rf_context *cx, const rf_calendar *calendar, rf_node *day) {
    if (calendar->days_in_year)
        return divide(cx, rf_with(cx, RF_OP_ADD, day, days_to_1970(calendar)),
                      calendar->days_in_year);
    division centuries =
        divide_in_fours(cx, rf_with(cx, RF_OP_ADD, day, GREGORIAN_DAYS_TO_1970), DAYS_IN_400_YEARS);
    if (calendar->starts_julian) {
        rf_node *julian = rf_with(cx, RF_OP_LT, day, RF_FIRST_GREGORIAN_DAY);
        centuries.periods = rf_choose(cx, julian, rf_int(cx, 0), centuries.periods);
        centuries.day =
            rf_choose(cx, julian, rf_with(cx, RF_OP_ADD, day, JULIAN_DAYS_TO_1970), centuries.day);
    }
    division years = divide_in_fours(cx, centuries.day, DAYS_IN_4_YEARS);
    years.periods =
        rf_binary(cx, RF_OP_ADD, years.periods, rf_with(cx, RF_OP_MUL, centuries.periods, 100));
    return years;
}

rf_date rf_date_of_day(rf_context *cx, const rf_calendar *calendar, rf_node *day) {
    if (calendar->days_in_year == 360) {
        division years = divide(cx, day, 360), months = divide(cx, years.day, 30);
        return (rf_date){rf_with(cx, RF_OP_ADD, years.periods, 1970),
                         rf_with(cx, RF_OP_ADD, months.periods, 1),
                         rf_with(cx, RF_OP_ADD, months.day, 1)};
    }
    division years = years_from_march(cx, calendar, day);
    division fifths = divide(cx, scaled(cx, years.day, 5, 2), 153);
    rf_node *in_next_year = rf_cast(cx, rf_at_least(cx, fifths.periods, 10), RF_I64);
    rf_node *year = rf_binary(cx, RF_OP_ADD, years.periods, in_next_year);
    if (calendar->starts_julian) /* it has no year 0 */
        year = rf_binary(cx, RF_OP_SUB, year, rf_cast(cx, rf_with(cx, RF_OP_LT, year, 1), RF_I64));
    return (rf_date){year,
                     rf_binary(cx, RF_OP_ADD, fifths.periods, scaled(cx, in_next_year, -12, 3)),
                     rf_with(cx, RF_OP_ADD, rf_with(cx, RF_OP_FLOOR_DIV, fifths.day, 5), 1)};
}
