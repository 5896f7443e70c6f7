/* src/lang/lower/calendar.h: CF's calendars and units of time. Days count from 1970-01-01 of the
 * same calendar, and there are no leap seconds. */
#ifndef RF_LANG_LOWER_CALENDAR_H
#define RF_LANG_LOWER_CALENDAR_H
#include "lang/lower/context.h"

enum { RF_FIRST_GREGORIAN_DAY = -141427 }; /* 15 October 1582, which followed 4 October */

typedef struct rf_calendar rf_calendar;

/* NULL if it is not supported. All the names of one calendar give the same pointer. */
const rf_calendar *rf_calendar_named(const char *name);
const char *rf_calendar_usual_name(const rf_calendar *calendar);

/* Whether they give the same dates from RF_FIRST_GREGORIAN_DAY on. */
bool rf_calendars_agree(const rf_calendar *a, const rf_calendar *b);

/* A count stands for count * multiplier / divisor + epoch seconds since 1970, in UTC. */
typedef struct {
    double multiplier, divisor, epoch;
} rf_time_units;
/* From text such as "days since 1850-1-1 00:00 +02:00". Returns NULL, or what is wrong with it. */
const char *rf_read_time_units(const char *text, const rf_calendar *calendar, rf_time_units *out);

typedef struct {
    rf_node *year, *month, *day;
} rf_date;
/* All are int64. */
rf_date rf_date_of_day(rf_context *cx, const rf_calendar *calendar, rf_node *day);
#endif
