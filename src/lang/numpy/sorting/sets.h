/* src/lang/numpy/sorting/sets.h: unique() and intersect1d(). Sorting brings equal values together,
 * in runs.
 */
#ifndef RF_LANG_NUMPY_SETS_H
#define RF_LANG_NUMPY_SETS_H
#include "lang/numpy/sorting/sort_keys.h"

/* For two arrays of strings, int64 arrays of their shapes that compare as they do. */
void rf_rank_strings(rf_context *cx, const rf_sortable given[2], rf_node *ranks[2]);
#endif
