/* src/lang/h5py/cf_time.h: decode_time(), and the arrays of times that it gives. */
#ifndef RF_LANG_H5PY_CF_TIME_H
#define RF_LANG_H5PY_CF_TIME_H
#include "lang/h5py/meaning.h"
#include "lang/object/composite.h"

/* The one that a file names, or else the default. */
const char *rf_calendar_name(const rf_meaning *part);
/* .seconds, .year, .month or .day; otherwise NULL. */
rf_object *rf_times_attribute(rf_context *cx, const rf_composite *times, const char *name);
#endif
