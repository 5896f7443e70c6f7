/* src/lang/lower/key_sums.h: counts or sums by key, as bincount() does. */
#ifndef RF_LANG_LOWER_KEY_SUMS_H
#define RF_LANG_LOWER_KEY_SUMS_H
#include "lang/lower/context.h"

/* How many elements, or the sum of which weights, have each key below `cells`. */
rf_node *rf_sum_by_key(rf_context *cx, rf_node *key, rf_node *cells, rf_node *weights);
#endif
