/* src/lang/lower/radix_keys.h: the keys of radix_select.h, and how they are cut into digits. */
#ifndef RF_LANG_LOWER_RADIX_KEYS_H
#define RF_LANG_LOWER_RADIX_KEYS_H
#include "lang/lower/radix_select.h"

/* A histogram of 2^this many bins fits a GPU's shared memory, and is quick to scan on the host. */
enum { RF_SMALL_HISTOGRAM_BITS = 13 };

/* How many bits the keys of a dtype take. float16 is ordered as float32. */
static inline int rf_order_bits(rf_dtype dtype) {
    return dtype == RF_F16 ? 32 : 8 * rf_dtype_size(dtype);
}

/* uint64, in the order of the values, and below 2^rf_selection_key_bits. */
static inline rf_node *rf_selection_keys(rf_context *cx, rf_node *values) {
    return values->dtype == RF_U64 ? values : rf_unary(cx, RF_OP_MAX_KEY, values);
}
static inline int rf_selection_key_bits(rf_dtype dtype) {
    return dtype == RF_BOOL ? 1 : rf_order_bits(dtype);
}
static inline rf_node *rf_selection_values(rf_context *cx, rf_node *keys, rf_dtype dtype) {
    return rf_graph_map_to(cx->g, RF_OP_FROM_MAX_KEY, dtype, keys, NULL, NULL);
}

/* The leading bits of wide integers and of float64 are mostly alike. Rounding to float32 keeps the
 * order and tells them apart sooner, so candidates are found by the keys of that. */
static inline bool rf_selection_starts_rounded(const rf_population *from) {
    rf_dtype dtype = from->values->dtype;
    return !from->is_spread && dtype != RF_F32 && rf_dtype_size(dtype) >= 4;
}

/* The width of the next digit: as few digits as `widest` allows, and all about as wide. */
static inline int rf_selection_digit_bits(int bits_left, int widest) {
    return (int)rf_ceil_div(bits_left, rf_ceil_div(bits_left, widest));
}
#endif
