/* src/plan/memo.h: the values that are known for the nodes of one plain graph. They are those that
 * its earlier plans have found, and those that other graphs have left in a cache.
 * Every call is local. Ranks that make the same calls know the same values, and so plan alike. */
#ifndef RF_PLAN_MEMO_H
#define RF_PLAN_MEMO_H
#include "graph/node_hash.h"
#include "plan/value_cache.h"

enum { RF_MEMO_ARRAY_BYTES = 64 << 10 }; /* a larger array is not kept */

/* Start with the first two fields. */
typedef struct {
    const rf_graph *graph;
    rf_value_cache *cache; /* or NULL */
    rf_value_table found;
    rf_node_hashes hashes; /* in the arena of `found` */
} rf_memo;

/* Takes in the nodes that the graph has gained. The next two need that for their node. */
rf_status rf_memo_update(rf_memo *memo, rf_error *err);
/* The node's elements, or NULL. They are borrowed until the cache next changes. */
const void *rf_memo_find(const rf_memo *memo, const rf_node *node);
/* Records the value, here and in the cache, if the node is a scalar or a small array that takes
 * work to find. Every check that the node depends on must have passed. */
rf_status rf_memo_add(rf_memo *memo, const rf_node *node, const rf_array *value, rf_error *err);
/* Frees its memory, and leaves the cache as it is. It can then be used again. */
void rf_memo_clear(rf_memo *memo);
#endif
