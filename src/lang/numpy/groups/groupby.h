/* src/lang/numpy/groups/groupby.h: groupby(), and the keys that it takes. */
#ifndef RF_LANG_NUMPY_GROUPBY_H
#define RF_LANG_NUMPY_GROUPBY_H
#include "lang/lower/grouping.h"
#include "lang/object/object.h"

typedef RF_LIST(rf_node *) rf_key_list;

/* Adds what rf_group_rows compares of a 1-D array, on behalf of the function `name`. */
void rf_append_key(rf_context *cx, rf_key_list *keys, rf_object *x, const char *name);
/* The groups of by=, for a function to which empty ones mean nothing. So it may be the result of
 * groupby(), or what that takes. */
const rf_grouping *rf_to_grouping(rf_context *cx, rf_object *by, const char *name);
#endif
