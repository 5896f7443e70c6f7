/* src/lang/numpy/composite/time_fields.h: the parts of times, such as t.month and t.hour. */
#ifndef RF_LANG_NUMPY_TIME_FIELDS_H
#define RF_LANG_NUMPY_TIME_FIELDS_H
#include "lang/object/composite.h"

/* NULL if there is no such field, as for any durations. */
rf_object *rf_time_field(rf_context *cx, const rf_composite *times, const char *name);
#endif
