/* src/lang/numpy/text/conversion.h: astype() between strings and numbers, and to NumPy's dtypes of
 * strings that name no stored type: "S", "U" and "U8". */
#ifndef RF_LANG_NUMPY_TEXT_CONVERSION_H
#define RF_LANG_NUMPY_TEXT_CONVERSION_H
#include "lang/object/object.h"

/* NULL if it is no such conversion. */
rf_object *rf_convert_text(rf_context *cx, rf_object *x, rf_object *dtype);
#endif
