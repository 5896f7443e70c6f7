/* src/lang/times.h: decode_time(), and the arrays of times that it gives. */
#ifndef RF_LANG_TIMES_H
#define RF_LANG_TIMES_H
#include "lang/composite.h"

/* .seconds, .year, .month or .day; otherwise NULL. */
rf_object *rf_times_attribute(rf_interpreter *in, const rf_composite *times, const char *name);
#endif
