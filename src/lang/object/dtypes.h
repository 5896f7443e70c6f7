/* src/lang/object/dtypes.h: how jobs name dtypes, and the dtype of a result. */
#ifndef RF_LANG_OBJECT_DTYPES_H
#define RF_LANG_OBJECT_DTYPES_H
#include "lang/lower/promotion.h"
#include "lang/object/object.h"

/* From a dtype, Python's bool, int or float, or a string such as "f4". */
bool rf_try_dtype(rf_context *cx, rf_object *x, rf_dtype *out);
/* The same, or `fallback` for NULL. */
rf_dtype rf_to_dtype(rf_context *cx, rf_object *x, rf_dtype fallback);

/* Of operands (convert.h), among which Python's numbers are weak. NULLs are skipped. */
rf_dtype rf_result_type(rf_context *cx, rf_object *const *operands, int count);
/* The dtype that an operand has when it is made an array by itself. */
rf_dtype rf_own_dtype(rf_context *cx, const rf_object *operand);
#endif
