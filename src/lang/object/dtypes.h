/* src/lang/object/dtypes.h: how jobs name dtypes, and how NumPy 2 combines them. */
#ifndef RF_LANG_OBJECT_DTYPES_H
#define RF_LANG_OBJECT_DTYPES_H
#include "lang/object/object.h"

/* From a dtype, Python's bool, int or float, or a string such as "f4". */
bool rf_try_dtype(rf_context *cx, rf_object *x, rf_dtype *out);
/* The same, or `fallback` for NULL. */
rf_dtype rf_to_dtype(rf_context *cx, rf_object *x, rf_dtype fallback);

rf_dtype rf_promote(rf_dtype a, rf_dtype b);
/* Of operands (convert.h), among which Python's numbers are weak. NULLs are skipped. */
rf_dtype rf_result_type(rf_context *cx, rf_object *const *operands, int count);
/* The dtype that an operand has when it is made an array by itself. */
rf_dtype rf_own_dtype(rf_context *cx, const rf_object *operand);
/* NumPy's casting="same_kind". */
bool rf_casts_within_kind(rf_dtype from, rf_dtype to);

/* Of bool and the integers. */
rf_wide rf_dtype_least(rf_dtype dtype);
rf_wide rf_dtype_greatest(rf_dtype dtype);
static inline bool rf_dtype_holds(rf_dtype dtype, rf_wide value) {
    return value >= rf_dtype_least(dtype) && value <= rf_dtype_greatest(dtype);
}
#endif
