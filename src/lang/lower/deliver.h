/* src/lang/lower/deliver.h: adds the effect that hands arrays to the caller. */
#ifndef RF_LANG_LOWER_DELIVER_H
#define RF_LANG_LOWER_DELIVER_H
#include "lang/lower/context.h"

/* Each array has at least one axis, and arrives with canonical NaNs. The table is copied. The
 * arrays for a callback must be equally long, or this fails as soon as their lengths are known. */
void rf_deliver(rf_context *cx, const rf_array_sink *sink, rf_node *const *arrays, int count);
#endif
