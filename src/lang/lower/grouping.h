/* src/lang/lower/grouping.h: rows that are divided into groups, and work within those. How the
 * groups were found (numpy/groups/distinct.h) decides the way, and never a result. */
#ifndef RF_LANG_LOWER_GROUPING_H
#define RF_LANG_LOWER_GROUPING_H
#include "lang/lower/context.h"

/* Up to this many sorts carry an array along. With more, it is gathered once. */
enum { RF_MOST_CARRYING_SORTS = 3 };

/* The groups are numbered in the order of their keys, and none is empty. */
typedef struct {
    const rf_rows *groups;
    rf_node *index; /* each row's group: int64 */

    /* A cheaper numbering in the same order, which may have gaps: each row's cell (int64), and for
     * each of a known number of cells whether it is a group. NULL if the rows had to be sorted. */
    rf_node *cell, *occupied;

    /* Rows are arranged, or put in the order of their groups, by these sorts in turn. Each key is
     * in the order that the sorts before it leave. Without any, it takes the gather by `order`. */
    rf_node *sort_keys[RF_MOST_CARRYING_SORTS];
    int sort_count;
    rf_node *order;  /* the row numbers, arranged */
    rf_node *starts; /* the mask of each group's first arranged row */
    /* NULL, unless the groups may be nearly as many as the rows. Then they are the arranged rows
     * that this mask keeps: the last of each. */
    rf_node *ends;
} rf_grouping;

/* x's rows by their groups, and within each in their own order. */
rf_node *rf_arrange(rf_context *cx, const rf_grouping *by, rf_node *x);
/* The inverse of that. */
rf_node *rf_unarrange(rf_context *cx, const rf_grouping *by, rf_node *arranged);
/* For arranged rows, how many of its group come before each. */
rf_node *rf_places_in_runs(rf_context *cx, rf_node *starts);

/* rf_graph_reduce, for a reduction whose key is by->index. */
rf_node *rf_reduce_groups(rf_context *cx, const rf_grouping *by, const rf_reduction *reduction);
/* by->index, for a use that has to know the number of groups now. That may spare finding them
 * again. */
rf_node *rf_measured_index(rf_context *cx, const rf_grouping *by);
/* How many rows each group has: int64. */
rf_node *rf_group_sizes(rf_context *cx, const rf_grouping *by);
#endif
