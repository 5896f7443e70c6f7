/* src/lang/numpy/string_arrays.h: arrays of strings. Their leaf, `bytes`, is uint8 with one more
 * axis, padded with zeros. Strings are compared byte by byte, and Python's are taken as UTF-8. */
#ifndef RF_LANG_NUMPY_STRING_ARRAYS_H
#define RF_LANG_NUMPY_STRING_ARRAYS_H
#include "lang/common/operator.h"
#include "lang/object/composite.h"

/* Whether x is a TEXT, or a list or tuple of them that is not empty. */
bool rf_is_texts(const rf_object *x);
/* NULL unless x is an array or a dataset of strings. */
const rf_composite *rf_as_strings(rf_context *cx, rf_object *x);
/* From that, or from such texts. */
const rf_composite *rf_to_strings(rf_context *cx, rf_object *x, const char *what);
/* Cut or padded to that many bytes. */
rf_node *rf_resize_strings(rf_context *cx, rf_node *bytes, int64_t length);

/* These return any other object as it is. Strings that are still to be read cost passes. */

/* A dataset or array that is one string, as a TEXT. */
rf_object *rf_scalar_string_as_text(rf_context *cx, rf_object *x);
/* That, or a small array of strings as nested lists. */
rf_object *rf_strings_as_python(rf_context *cx, rf_object *x);

/* a op b, where at least one is a composite. It refuses all but == and != on strings. */
rf_object *rf_composite_operate(rf_context *cx, rf_operator op, rf_object *a, rf_object *b);
#endif
