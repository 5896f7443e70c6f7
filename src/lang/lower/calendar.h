/* src/lang/lower/calendar.h: CF's units of time, and the dates of arrays of days (base/calendar.h).
 */
#ifndef RF_LANG_LOWER_CALENDAR_H
#define RF_LANG_LOWER_CALENDAR_H
#include "base/calendar.h"
#include "lang/lower/context.h"

/* A count stands for count * multiplier / divisor + epoch seconds since 1970, in UTC. */
typedef struct {
    double multiplier, divisor, epoch;
    __int128 exact_epoch; /* in nanoseconds */
} rf_time_units;
/* From text such as "days since 1850-1-1 00:00 +02:00". Returns NULL, or what is wrong with it. */
const char *rf_read_time_units(const char *text, rf_calendar calendar, rf_time_units *out);

typedef struct {
    rf_node *year, *month, *day;
} rf_date;
/* All of these take and give int64. */
rf_date rf_date_of_day(rf_context *cx, rf_calendar calendar, rf_node *day);
rf_node *rf_day_in_year(rf_context *cx, rf_calendar calendar, rf_node *day);    /* from 1 */
rf_node *rf_weekday_of_day(rf_context *cx, rf_calendar calendar, rf_node *day); /* Monday is 0 */
/* In the proleptic calendar, of months since 1970. */
rf_node *rf_first_day_of_month(rf_context *cx, rf_node *month);
#endif
