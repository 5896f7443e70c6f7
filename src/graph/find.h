/* src/graph/find.h: looks keys up in a broadcast table, through a hash index that each pass builds
 * for itself. A key is a row, and keys are equal if their bits are. The rules of graph.h hold. */
#ifndef RF_GRAPH_FIND_H
#define RF_GRAPH_FIND_H
#include "graph/graph.h"

/* The broadcast threshold counts on a small GPU. Once the real budget is known, this lets each
 * table of a join take so many bytes instead. */
void rf_graph_make_room_for_joins(rf_graph *g, int64_t bytes);

/* Whether the table and its index together are sure to fit. */
bool rf_graph_can_index(rf_graph *g, const rf_node *table);
/* For each row of `keys`, the first row of such a table that equals it, or else the table's length:
 * 1-D int64. Both have the same dtype and later axes, and their rows are not empty. */
rf_node *rf_graph_find(rf_graph *g, rf_node *table, rf_node *keys);

/* Declares that no two rows are equal in all of these arrays, with NaN equal to NaN. */
void rf_graph_note_distinct(rf_graph *g, rf_node *const *keys, int count);
/* Whether that is certain of them. */
bool rf_graph_are_distinct(rf_graph *g, rf_node *const *keys, int count);

/* Declares that a join has found the row numbers `j`, of either side. */
void rf_graph_note_partners(rf_graph *g, const rf_node *j);
/* Whether the index is such row numbers, perhaps filtered, checked or clamped. */
bool rf_graph_lists_partners(rf_graph *g, const rf_node *index);
/* Whether x can be a table to gather partners from. A join may have any number of columns, so they
 * share a limit, and a yes counts against it. */
bool rf_graph_admit_joined_table(rf_graph *g, const rf_node *x);
#endif
