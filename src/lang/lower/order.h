/* src/lang/lower/order.h: compares numbers and rows in NumPy's order, with NaN last and -0 equal to
 * +0. */
#ifndef RF_LANG_LOWER_ORDER_H
#define RF_LANG_LOWER_ORDER_H
#include "lang/lower/context.h"

/* uint64 keys in the order of x's numbers, below 2 ** rf_order_bits(x's dtype). */
rf_node *rf_order_key(rf_context *cx, rf_node *x);
/* The numbers that have those keys. */
rf_node *rf_of_order_key(rf_context *cx, rf_node *keys, rf_dtype dtype);
/* x with its later axes made one. */
rf_node *rf_as_matrix(rf_context *cx, rf_node *x);
/* For sorted rows: the mask of those that differ from the one before, and of row 0. */
rf_node *rf_run_starts(rf_context *cx, rf_node *sorted);
/* The mask of each run's last row, from that. */
rf_node *rf_run_ends(rf_context *cx, rf_node *starts);
#endif
