/* src/graph/node_hash.h: names each node by what it is made of, so that equal expressions in
 * different graphs can be told to have equal values. Ids and places in the job are no part of it.
 */
#ifndef RF_GRAPH_NODE_HASH_H
#define RF_GRAPH_NODE_HASH_H
#include "base/hash128.h"
#include "graph/graph.h"

typedef struct {
    rf_hash128 hash;
    /* It depends on a source that has no identity, so the hash holds only within its own graph. */
    bool is_private;
} rf_node_hash;
typedef RF_LIST(rf_node_hash) rf_node_hashes; /* by node id */

/* `earlier` has those of its operands and of its length. */
rf_node_hash rf_node_hash_of(const rf_node_hashes *earlier, const rf_node *node);
/* Adds the hashes of the nodes that the graph has gained. Call inside a guard of the arena. */
void rf_node_hashes_extend(rf_arena *arena, rf_node_hashes *hashes, const rf_graph *graph);
#endif
