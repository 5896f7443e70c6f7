/* src/lang/object/string_values.h: the strings of an array as Python's own, which planning can use
 * as names. Unless they are literals, that costs passes. */
#ifndef RF_LANG_OBJECT_STRING_VALUES_H
#define RF_LANG_OBJECT_STRING_VALUES_H
#include "lang/object/strings.h"

/* One string as a TEXT, an array of them as nested lists, and any other object as it is. */
rf_object *rf_strings_as_python(rf_context *cx, rf_object *x);
/* x[index] as a TEXT, if x is strings with one axis and the index a known integer in range, and
 * otherwise NULL. It fetches the rows around that one too, so a loop takes few passes. */
rf_object *rf_string_at(rf_context *cx, rf_object *x, const rf_object *index);
#endif
