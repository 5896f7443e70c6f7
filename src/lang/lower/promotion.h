/* src/lang/lower/promotion.h: how NumPy 2 combines dtypes, what they can hold, and casts that do
 * not wrap. */
#ifndef RF_LANG_LOWER_PROMOTION_H
#define RF_LANG_LOWER_PROMOTION_H
#include "lang/common/numeral.h"
#include "lang/lower/context.h"

rf_dtype rf_promote(rf_dtype a, rf_dtype b);
/* NumPy's casting="same_kind". */
bool rf_casts_within_kind(rf_dtype from, rf_dtype to);

/* Of bool and the integers. */
rf_wide rf_dtype_least(rf_dtype dtype);
rf_wide rf_dtype_greatest(rf_dtype dtype);
static inline bool rf_dtype_holds(rf_dtype dtype, rf_wide value) {
    return value >= rf_dtype_least(dtype) && value <= rf_dtype_greatest(dtype);
}

/* Casts as libhdf5 converts for h5py: an integer that does not fit becomes the nearest that does.
 */
rf_node *rf_cast_saturating(rf_context *cx, rf_node *x, rf_dtype dtype);
/* Casts integers, failing where one does not fit. In the message, {0} stands for it. */
rf_node *rf_cast_exactly(rf_context *cx, rf_node *x, rf_dtype dtype, const char *message);
/* Whether `cast`, which is x in another dtype, has x's value. */
rf_node *rf_cast_is_exact(rf_context *cx, rf_node *x, rf_node *cast);
#endif
