/* src/lang/lower/bytes.h: arrays as their little-endian bytes. A computed NaN has the bytes that
 * it would be stored with. */
#ifndef RF_LANG_LOWER_BYTES_H
#define RF_LANG_LOWER_BYTES_H
#include "lang/lower/context.h"

/* NumPy's x.view(dtype): another item size changes the length of the last axis, and is refused if
 * that does not divide. Any byte but 0 is a true bool. */
rf_node *rf_reinterpret(rf_context *cx, rf_node *x, rf_dtype dtype);
/* How many items of `size` bytes x's last axis holds. The job fails if bytes are left over. */
rf_node *rf_count_items(rf_context *cx, const rf_node *x, int64_t size);

/* XXH64 (uint64) of what lies at each index of x's first `ndim` axes, perhaps without the zero
 * bytes at its end. The seed is uint64: a scalar, or of the result's shape. */
rf_node *rf_hash_bytes(rf_context *cx, rf_node *x, int ndim, bool drops_padding, rf_node *seed);
#endif
