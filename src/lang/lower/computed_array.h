/* src/lang/lower/computed_array.h: arrays whose elements planning cannot go on without. */
#ifndef RF_LANG_LOWER_COMPUTED_ARRAY_H
#define RF_LANG_LOWER_COMPUTED_ARRAY_H
#include "lang/lower/context.h"

/* As rf_compute_now, for a node with axes that fits in memory. Asking again costs nothing. */
const rf_array *rf_compute_array_now(rf_context *cx, rf_node *array);
#endif
