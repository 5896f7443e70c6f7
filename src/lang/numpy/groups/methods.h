/* src/lang/numpy/groups/methods.h: the ways to find groups, among which distinct.c chooses.
 * Each fills in a grouping that starts as zero, and gives the parts of each group. */
#ifndef RF_LANG_NUMPY_GROUP_METHODS_H
#define RF_LANG_NUMPY_GROUP_METHODS_H
#include "lang/lower/grouping.h"
#include "lang/numpy/groups/key_words.h"

/* A sort of all the rows, unless they are known to ascend. It works at any size. `are_small`
 * says that most groups may have only a few rows. */
rf_key_parts rf_group_by_sorting(rf_context *cx, rf_grouping *by, rf_key_parts parts,
                                 bool are_small);

/* For one word that is below `cells`: a count for each of its values. */
rf_key_parts rf_group_by_counting(rf_context *cx, rf_grouping *by, rf_node *word, int64_t cells);

/* For a grouping with cells: the same groups, whose rows need no arranging if a look at them now
 * shows that they are in order already. */
const rf_grouping *rf_learn_if_arranged(rf_context *cx, const rf_grouping *by);
/* A few thousand, which tell much and cost no pass; or NULL if they would. */
rf_node *rf_first_rows(rf_context *cx, rf_node *x);
/* By one pass now: about how many groups there are, but never under a thousand. It also learns
 * whether a lone word ascends (lower/range_analysis.h). */
int64_t rf_estimate_groups(rf_context *cx, rf_key_parts parts);
/* Whether rf_group_by_lookup has room for so many. */
bool rf_can_look_up(rf_context *cx, rf_key_parts parts, int64_t estimate);
/* Sorts only the distinct keys, and finds each row's among them. `rows` is their number. */
rf_key_parts rf_group_by_lookup(rf_context *cx, rf_grouping *by, rf_key_parts parts, int64_t rows,
                                int64_t estimate);
#endif
