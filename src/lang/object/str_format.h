/* src/lang/object/str_format.h: Python's templates that are filled as the job runs, beside
 * f-strings. Each gives a TEXT, in which values that depend on the data may still be pending. */
#ifndef RF_LANG_OBJECT_STR_FORMAT_H
#define RF_LANG_OBJECT_STR_FORMAT_H
#include "lang/object/call.h"

/* template.format(arguments...) */
rf_object *rf_format_fields(rf_context *cx, const rf_call *call);
/* template % values */
rf_object *rf_format_percent(rf_context *cx, rf_object *template, rf_object *values);
#endif
