/* src/base/calendar.h: the calendars of the CF conventions. Days count from 1970-01-01 of the same
 * calendar, and there are no leap seconds. */
#ifndef RF_BASE_CALENDAR_H
#define RF_BASE_CALENDAR_H
#include <stdbool.h>
#include <stdint.h>

typedef enum {
    RF_NO_CALENDAR, /* where one is needed, it is taken as RF_PROLEPTIC, which is NumPy's */
    RF_STANDARD,    /* Julian before RF_FIRST_GREGORIAN_DAY */
    RF_PROLEPTIC,
    RF_NO_LEAP,
    RF_ALL_LEAP,
    RF_360_DAY,
    RF_JULIAN,
} rf_calendar;

enum {
    RF_FIRST_GREGORIAN_DAY = -141427, /* 15 October 1582, which followed 4 October */
    RF_JULIAN_LAG = 13,               /* the days by which the Julian 1970 begins later */
    RF_DAYS_IN_4_YEARS = 1461,
    RF_DAYS_IN_400_YEARS = 146097,
    RF_DAYS_FROM_MARCH_TO_JANUARY = 306,
};

/* RF_NO_CALENDAR if it is not supported. */
rf_calendar rf_calendar_named(const char *name);
const char *rf_calendar_usual_name(rf_calendar calendar);

/* 0 with leap years. The others are those of models, whose days are no real ones. */
static inline int rf_days_in_year(rf_calendar calendar) {
    return calendar == RF_NO_LEAP    ? 365
           : calendar == RF_ALL_LEAP ? 366
           : calendar == RF_360_DAY  ? 360
                                     : 0;
}
/* Otherwise 1 BC is the year -1. */
static inline bool rf_has_year_zero(rf_calendar calendar) {
    return calendar != RF_STANDARD && calendar != RF_JULIAN;
}
/* Whether they give the same dates from RF_FIRST_GREGORIAN_DAY on. */
static inline bool rf_calendars_agree(rf_calendar a, rf_calendar b) {
    return a == b || (a <= RF_PROLEPTIC && b <= RF_PROLEPTIC);
}

/* The days to 1970 from 1 March of the year 0, of the Julian calendar if `julian`. */
int64_t rf_days_to_1970(rf_calendar calendar, bool julian);

typedef struct {
    __int128 year;
    int month, day;
} rf_civil_date;

/* False if the calendar has no such date. */
bool rf_day_of_civil_date(rf_calendar calendar, rf_civil_date date, __int128 *day);
rf_civil_date rf_civil_date_of_day(rf_calendar calendar, __int128 day);

static inline __int128 rf_floor_quotient(__int128 a, __int128 positive) {
    return a / positive - (a % positive < 0);
}
#endif
