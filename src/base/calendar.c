/* Years are counted from March, which puts the leap day last and gives the months a pattern: five
 * of them take 153 days. */
#include "base/calendar.h"

#include <strings.h>

static const char *const names[RF_JULIAN + 1][2] = {
    [RF_STANDARD] = {"standard", "gregorian"},
    [RF_PROLEPTIC] = {"proleptic_gregorian"},
    [RF_NO_LEAP] = {"noleap", "365_day"},
    [RF_ALL_LEAP] = {"all_leap", "366_day"},
    [RF_360_DAY] = {"360_day"},
    [RF_JULIAN] = {"julian"},
};

rf_calendar rf_calendar_named(const char *name) {
    for (rf_calendar calendar = RF_STANDARD; calendar <= RF_JULIAN; calendar++)
        for (int k = 0; k < 2 && names[calendar][k]; k++)
            if (!strcasecmp(name, names[calendar][k])) return calendar;
    return RF_NO_CALENDAR;
}

const char *rf_calendar_usual_name(rf_calendar calendar) {
    return names[calendar ? calendar : RF_PROLEPTIC][0];
}

int64_t rf_days_to_1970(rf_calendar calendar, bool julian) {
    if (rf_days_in_year(calendar))
        return 1969 * rf_days_in_year(calendar) + RF_DAYS_FROM_MARCH_TO_JANUARY;
    return julian ? 719470 + (calendar == RF_JULIAN) * RF_JULIAN_LAG : 719468;
}

/* With a year 0. The month may be 13. */
static __int128 start_of_month(rf_calendar calendar, __int128 year, int month, bool julian) {
    if (calendar == RF_360_DAY) return (year - 1970) * 360 + (month - 1) * 30;
    year -= month < 3;
    __int128 day = (153 * (month < 3 ? month + 9 : month - 3) + 2) / 5;
    day -= rf_days_to_1970(calendar, julian);
    if (rf_days_in_year(calendar)) return day + year * rf_days_in_year(calendar);
    day += rf_floor_quotient(year * RF_DAYS_IN_4_YEARS, 4);
    return julian ? day : day - rf_floor_quotient(year, 100) + rf_floor_quotient(year, 400);
}

bool rf_day_of_civil_date(rf_calendar calendar, rf_civil_date date, __int128 *day) {
    bool skips_zero = !rf_has_year_zero(calendar);
    if (date.month < 1 || date.month > 12 || date.day < 1 || (skips_zero && !date.year))
        return false;
    __int128 year = date.year + (skips_zero && date.year < 0);
    bool is_early =
        calendar == RF_STANDARD && (year * 100 + date.month) * 100 + date.day < 15821015;
    bool julian = is_early || calendar == RF_JULIAN;
    *day = start_of_month(calendar, year, date.month, julian) + date.day - 1;
    if (is_early && *day >= RF_FIRST_GREGORIAN_DAY) return false;
    return *day < start_of_month(calendar, year, date.month + 1, julian);
}

rf_civil_date rf_civil_date_of_day(rf_calendar calendar, __int128 day) {
    bool julian =
        calendar == RF_JULIAN || (calendar == RF_STANDARD && day < RF_FIRST_GREGORIAN_DAY);
    __int128 in_400_years =
        start_of_month(calendar, 400, 1, julian) - start_of_month(calendar, 0, 1, julian);
    rf_civil_date date = {1971 + rf_floor_quotient(day * 400, in_400_years), 12, 1};
    while (start_of_month(calendar, date.year, 1, julian) > day) date.year--;
    while (start_of_month(calendar, date.year, date.month, julian) > day) date.month--;
    date.day += (int)(day - start_of_month(calendar, date.year, date.month, julian));
    date.year -= !rf_has_year_zero(calendar) && date.year < 1;
    return date;
}
