/* src/lang/numpy/common/groups.h: by= and groups=, which put each row in one of several groups. */
#ifndef RF_LANG_NUMPY_GROUPS_H
#define RF_LANG_NUMPY_GROUPS_H
#include "lang/object/object.h"

/* A 1-D array of integers or bools, as it is. */
rf_node *rf_to_keys(rf_context *cx, rf_object *x, const char *what);

/* In these, `used` is NULL, or the mask of the rows whose keys matter. */

/* groups= as a length. Without it, one more than the largest key, which takes a pass. */
rf_node *rf_group_count(rf_context *cx, rf_object *groups, rf_node *keys, rf_node *used);
/* The keys as int64, failing at the first that is not in [0, count). */
rf_node *rf_checked_keys(rf_context *cx, rf_node *keys, rf_node *count, rf_node *used);
#endif
