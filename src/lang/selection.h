/* src/lang/selection.h: finds the k smallest of many keys without sorting them, by radix selection.
 * Two passes see all the keys; the rest see only those that share the answer's leading digit. */
#ifndef RF_LANG_SELECTION_H
#define RF_LANG_SELECTION_H
#include "lang/interpreter.h"

/* In the order of (key, row), exactly k rows come before this. Both are scalars. */
typedef struct {
    rf_node *key; /* uint64: the k-th smallest key, or 0 if k is 0 */
    rf_node *row; /* int64 */
} rf_threshold;

/* `keys` is a 1-D uint64 array, and k an int64 scalar from 0 to its length. */
rf_threshold rf_select_threshold(rf_interpreter *in, rf_node *keys, rf_node *k);
/* The mask of the rows before the threshold. */
rf_node *rf_select_mask(rf_interpreter *in, rf_node *keys, rf_threshold threshold);
#endif
