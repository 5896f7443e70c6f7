/* src/lang/numpy/common/groups.h: by= and groups=, which put each row in one of several groups. */
#ifndef RF_LANG_NUMPY_GROUPS_H
#define RF_LANG_NUMPY_GROUPS_H
#include "lang/lower/grouping.h"
#include "lang/object/leaves.h"

/* What groupby() gives. */

typedef struct {
    rf_leaves leaves; /* with a row for each group */
    const rf_provenance *provenance;
} rf_group_key;
typedef struct {
    const rf_grouping *grouping;
    int key_count;
    rf_group_key *keys;
} rf_groups;

rf_object *rf_new_groups(rf_context *cx, const rf_groups *groups); /* copied */
/* NULL for any other object, and for NULL. */
const rf_grouping *rf_as_grouping(const rf_object *x);
/* The same for by=, after checking that groups= goes with it. */
const rf_grouping *rf_read_by(rf_context *cx, const rf_object *by, const rf_object *groups);

/* Keys that are the numbers of their groups. */

/* A 1-D array of integers or bools, as it is. */
rf_node *rf_to_keys(rf_context *cx, rf_object *x, const char *what);

/* In these, `used` is NULL, or the mask of the rows whose keys matter. */

/* groups= as a length. Without it, one more than the largest key, which takes a pass. */
rf_node *rf_group_count(rf_context *cx, rf_object *groups, rf_node *keys, rf_node *used);
/* The keys as int64, failing at the first that is not in [0, count). */
rf_node *rf_checked_keys(rf_context *cx, rf_node *keys, rf_node *count, rf_node *used);
#endif
