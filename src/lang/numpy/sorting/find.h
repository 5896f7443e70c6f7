/* src/lang/numpy/sorting/find.h: finds keys among the rows of a table of any size. One that fits in
 * memory gets a hash index (graph/find.h), and a larger one is sorted together with the keys.
 * Tables and keys are integers of one dtype with the same later axes, and rows that are not empty.
 */
#ifndef RF_LANG_NUMPY_FIND_H
#define RF_LANG_NUMPY_FIND_H
#include "lang/lower/context.h"

/* Opens the devices, to make as large tables as their memory allows (graph/find.h). */
void rf_learn_room_for_joins(rf_context *cx);
/* The table as rf_graph_find can take it, or NULL if it is too large. To learn its length may cost
 * passes, and moves it to another row set. */
rf_node *rf_indexable(rf_context *cx, rf_node *table);

/* Where the rows that equal each key are. All is int64, and only what is used gets computed. */
typedef struct {
    /* On the keys' row set: */
    rf_node *first; /* the first of them, or the table's length */
    rf_node *count;
    rf_node *start; /* in `order`; any value if the count is 0 */
    rf_node *order; /* the table's row numbers, with those of equal rows together and ascending */
} rf_matches;

rf_matches rf_match_rows(rf_context *cx, rf_node *table, rf_node *keys);
/* The `first` of those. */
rf_node *rf_find_rows(rf_context *cx, rf_node *table, rf_node *keys);
/* A scalar that is true only if no two of the table's rows are equal. For a table that cannot be
 * indexed, equal hashes make it false too. */
rf_node *rf_rows_are_distinct(rf_context *cx, rf_node *table);
#endif
