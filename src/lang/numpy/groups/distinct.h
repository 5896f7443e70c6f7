/* src/lang/numpy/groups/distinct.h: finds the distinct tuples of keys, and the group of each row.
 *
 * If the rows are many, passes over the keys choose the method while the job is planned. Keys from
 * a narrow range are counted. Others are looked up among the distinct ones, if those are few and
 * fit in memory, and otherwise sorted. */
#ifndef RF_LANG_NUMPY_DISTINCT_H
#define RF_LANG_NUMPY_DISTINCT_H
#include "lang/lower/grouping.h"

/* The keys are arrays on one row set, whose rows are compared as in lower/order.h. `distinct` gets
 * each key's row for each group, with -0 as +0. */
const rf_grouping *rf_group_rows(rf_context *cx, rf_node *const *keys, int count,
                                 rf_node **distinct);
/* The same groups, for a use that arranges their rows. Where those are in order already, as rows of
 * times or of ids often are, it may find that out now. */
const rf_grouping *rf_ready_to_arrange(rf_context *cx, const rf_grouping *by);
#endif
