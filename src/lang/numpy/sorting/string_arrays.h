/* src/lang/numpy/sorting/string_arrays.h: functions of arrays of strings (object/strings.h), which
 * are compared byte by byte. */
#ifndef RF_LANG_NUMPY_STRING_ARRAYS_H
#define RF_LANG_NUMPY_STRING_ARRAYS_H
#include "lang/common/operator.h"
#include "lang/lower/string_bytes.h"
#include "lang/object/string_values.h"

/* a op b, where at least one is a composite. It refuses all but comparisons and + of strings. */
rf_object *rf_composite_operate(rf_context *cx, rf_operator op, rf_object *a, rf_object *b);
/* Whether each of the padded strings starts, or ends, with the text. It fuses with other work. */
rf_object *rf_has_affix(rf_context *cx, const rf_composite *strings, const char *text, bool at_end);
#endif
