/* Years are counted from March, which puts the leap day last and gives the months a pattern: five
 * of them take 153 days. */
#include "lang/lower/calendar.h"

#include <ctype.h>
#include <math.h>
#include <strings.h>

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
            *out = (rf_time_units){.multiplier = units[i].multiplier, .divisor = units[i].divisor};
            *text = rest;
            return true;
        }
    return false;
}

/* date = ["-"] year ["-" month ["-" day]] | yyyymmdd */
static bool read_date(const char **text, rf_calendar calendar, int64_t *days) {
    int64_t year, month = 1, day = 1;
    bool negative = accept(text, "-"), is_packed = strspn(*text, "0123456789") == 8;
    if (!read_digits(text, is_packed ? 4 : 5, &year) ||
        (!is_packed && isdigit((unsigned char)**text)))
        return false;
    if ((is_packed || accept(text, "-")) && !read_digits(text, 2, &month)) return false;
    if ((is_packed || accept(text, "-")) && !read_digits(text, 2, &day)) return false;
    __int128 found = 0;
    rf_civil_date date = {negative ? -year : year, (int)month, (int)day};
    bool exists = rf_day_of_civil_date(calendar, date, &found);
    *days = (int64_t)found;
    return exists;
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

const char *rf_read_time_units(const char *text, rf_calendar calendar, rf_time_units *out) {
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
    out->exact_epoch = (__int128)days * 86400 * 1000000000 + llround((clock - ahead) * 1e9);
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

static division years_from_march(rf_context *cx, rf_calendar calendar, rf_node *day) {
    bool is_julian = calendar == RF_JULIAN;
    rf_node *since_march = rf_with(cx, RF_OP_ADD, day, rf_days_to_1970(calendar, is_julian));
    if (rf_days_in_year(calendar)) return divide(cx, since_march, rf_days_in_year(calendar));
    if (is_julian) return divide_in_fours(cx, since_march, RF_DAYS_IN_4_YEARS);
    division centuries = divide_in_fours(cx, since_march, RF_DAYS_IN_400_YEARS);
    if (calendar == RF_STANDARD) {
        rf_node *julian = rf_with(cx, RF_OP_LT, day, RF_FIRST_GREGORIAN_DAY);
        centuries.periods = rf_choose(cx, julian, rf_int(cx, 0), centuries.periods);
        centuries.day =
            rf_choose(cx, julian, rf_with(cx, RF_OP_ADD, day, rf_days_to_1970(calendar, true)),
                      centuries.day);
    }
    division years = divide_in_fours(cx, centuries.day, RF_DAYS_IN_4_YEARS);
    years.periods =
        rf_binary(cx, RF_OP_ADD, years.periods, rf_with(cx, RF_OP_MUL, centuries.periods, 100));
    return years;
}

rf_date rf_date_of_day(rf_context *cx, rf_calendar calendar, rf_node *day) {
    if (calendar == RF_360_DAY) {
        division years = divide(cx, day, 360), months = divide(cx, years.day, 30);
        return (rf_date){rf_with(cx, RF_OP_ADD, years.periods, 1970),
                         rf_with(cx, RF_OP_ADD, months.periods, 1),
                         rf_with(cx, RF_OP_ADD, months.day, 1)};
    }
    division years = years_from_march(cx, calendar, day);
    division fifths = divide(cx, scaled(cx, years.day, 5, 2), 153);
    rf_node *in_next_year = rf_cast(cx, rf_at_least(cx, fifths.periods, 10), RF_I64);
    rf_node *year = rf_binary(cx, RF_OP_ADD, years.periods, in_next_year);
    if (!rf_has_year_zero(calendar))
        year = rf_binary(cx, RF_OP_SUB, year, rf_cast(cx, rf_with(cx, RF_OP_LT, year, 1), RF_I64));
    return (rf_date){year,
                     rf_binary(cx, RF_OP_ADD, fifths.periods, scaled(cx, in_next_year, -12, 3)),
                     rf_with(cx, RF_OP_ADD, rf_with(cx, RF_OP_FLOOR_DIV, fifths.day, 5), 1)};
}

rf_node *rf_day_in_year(rf_context *cx, rf_calendar calendar, rf_node *day) {
    enum { DAYS_IN_FIRST_GREGORIAN_YEAR = 78, DAYS_SKIPPED = 10 };
    if (rf_days_in_year(calendar))
        return rf_with(cx, RF_OP_ADD, rf_with(cx, RF_OP_MOD, day, rf_days_in_year(calendar)), 1);
    division years = years_from_march(cx, calendar, day);
    rf_node *every = rf_int(cx, 3); /* a year is leap if it has none of these bits */
    if (calendar != RF_JULIAN) {
        rf_node *is_century = rf_with(cx, RF_OP_EQ, rf_with(cx, RF_OP_MOD, years.periods, 100), 0);
        if (calendar == RF_STANDARD)
            is_century =
                rf_binary(cx, RF_OP_AND, is_century, rf_at_least(cx, day, RF_FIRST_GREGORIAN_DAY));
        every = rf_choose(cx, is_century, rf_int(cx, 15), every);
    }
    rf_node *is_leap = rf_with(cx, RF_OP_EQ, rf_binary(cx, RF_OP_AND, years.periods, every), 0);
    rf_node *before_march = rf_with(cx, RF_OP_ADD, rf_cast(cx, is_leap, RF_I64), 31 + 28);
    if (calendar == RF_STANDARD) {
        rf_node *since = rf_cast(cx, rf_with(cx, RF_OP_SUB, day, RF_FIRST_GREGORIAN_DAY), RF_U64);
        before_march = rf_choose(cx, rf_with(cx, RF_OP_LT, since, DAYS_IN_FIRST_GREGORIAN_YEAR),
                                 rf_int(cx, 31 + 28 - DAYS_SKIPPED), before_march);
    }
    rf_node *shift = rf_choose(cx, rf_at_least(cx, years.day, RF_DAYS_FROM_MARCH_TO_JANUARY),
                               rf_int(cx, -RF_DAYS_FROM_MARCH_TO_JANUARY), before_march);
    return rf_with(cx, RF_OP_ADD, rf_binary(cx, RF_OP_ADD, years.day, shift), 1);
}

/* The models' weeks are those of cftime. */
rf_node *rf_weekday_of_day(rf_context *cx, rf_calendar calendar, rf_node *day) {
    int first = calendar == RF_ALL_LEAP                           ? 6
                : calendar == RF_360_DAY || calendar == RF_JULIAN ? 2
                                                                  : 3;
    return rf_with(cx, RF_OP_MOD, rf_with(cx, RF_OP_ADD, day, first), 7);
}

rf_node *rf_first_day_of_month(rf_context *cx, rf_node *month) {
    division years = divide(cx, rf_with(cx, RF_OP_ADD, month, 1970 * 12 - 2), 12);
    rf_node *centuries = rf_with(cx, RF_OP_FLOOR_DIV, years.periods, 100);
    rf_node *skipped =
        rf_binary(cx, RF_OP_SUB, centuries, rf_with(cx, RF_OP_SHIFT_RIGHT, centuries, 2));
    rf_node *march = rf_with(cx, RF_OP_SHIFT_RIGHT,
                             rf_with(cx, RF_OP_MUL, years.periods, RF_DAYS_IN_4_YEARS), 2);
    rf_node *in_year = rf_with(cx, RF_OP_FLOOR_DIV, scaled(cx, years.day, 153, 2), 5);
    rf_node *day = rf_binary(cx, RF_OP_ADD, rf_binary(cx, RF_OP_SUB, march, skipped), in_year);
    return rf_with(cx, RF_OP_SUB, day, rf_days_to_1970(RF_PROLEPTIC, false));
}
