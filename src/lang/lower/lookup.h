/* src/lang/lower/lookup.h: indexing and searching 1-D arrays of any size. One within the
 * graph's broadcast threshold is replicated on every rank; a larger one is gathered from, or merged
 * with what is sought. Indices and sought keys have any shape, or none, and the results have that
 * shape. */
#ifndef RF_LANG_LOWER_LOOKUP_H
#define RF_LANG_LOWER_LOOKUP_H
#include "lang/lower/context.h"

/* table[index], for int64 indices that are in range. */
rf_node *rf_table_at(rf_context *cx, rf_node *table, rf_node *index);

/* These two take a table and keys of one dtype, uint32 or uint64. */

/* How many entries of a sorted table are below each key, or also equal to it if the bool scalar
 * `inclusive` is true. */
rf_node *rf_count_below(rf_context *cx, rf_node *table, rf_node *keys, rf_node *inclusive);
/* Whether the table has each key. */
rf_node *rf_table_has(rf_context *cx, rf_node *table, bool is_sorted, rf_node *keys);
#endif
