/* src/lang/lower/hits.h: finds the rows that a scatter hits. Their new values are in the order of
 * the rows, so they merge with the base as it streams by. */
#ifndef RF_LANG_LOWER_HITS_H
#define RF_LANG_LOWER_HITS_H
#include "lang/lower/context.h"

/* Where the updates go. */
typedef struct {
    const rf_rows *base;
    rf_shape given; /* of the job's index */
    rf_node *index; /* 1-D, and checked */
} rf_targets;

/* Whether to give every row of the base a cell, and not only the rows that are hit. */
bool rf_targets_are_dense(rf_context *cx, const rf_targets *t, const rf_node *cells);

/* The updates in the order of the rows that they hit. */
typedef struct {
    rf_node *order, *starts; /* an argsort, and its rf_run_starts */
    rf_node *rows;           /* of the base: each that is hit, once */
} rf_sorted_targets;
rf_sorted_targets rf_sort_targets(rf_context *cx, const rf_targets *t);

typedef struct {
    rf_node *is_hit; /* on the base's rows */
    rf_node *last;   /* for each row that is hit, the last update that hits it */
} rf_winners;
rf_winners rf_find_winners(rf_context *cx, const rf_targets *t);

/* The base, with the rows of `changed` in turn where `is_hit`. */
rf_node *rf_merge_hits(rf_context *cx, rf_node *base, rf_node *is_hit, rf_node *changed);
#endif
