/* src/lang/numpy/sorting/string_arrays.h: functions of arrays of strings (object/strings.h), which
 * are compared byte by byte. */
#ifndef RF_LANG_NUMPY_STRING_ARRAYS_H
#define RF_LANG_NUMPY_STRING_ARRAYS_H
#include "lang/common/operator.h"
#include "lang/lower/string_bytes.h"
#include "lang/object/strings.h"

/* One string as a TEXT, a small array of them as nested lists, and any other object as it is.
 * Strings that are still to be read cost passes. */
rf_object *rf_strings_as_python(rf_context *cx, rf_object *x);

/* a op b, where at least one is a composite. It refuses all but == and != on strings. */
rf_object *rf_composite_operate(rf_context *cx, rf_operator op, rf_object *a, rf_object *b);
#endif
