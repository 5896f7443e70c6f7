/* src/graph/blocks.h: reads an array in an order that goes against the way it is stored.
 *
 * A read may have more chunks in use at once than memory holds, or take a few bytes each from very
 * many places. It then becomes two. The first takes blocks of whole chunks or long runs, and is
 * kept. Each block is laid out as small pieces, so that the second finds long runs there.
 *
 * That second read is a STRIDED node whose TABLE has two axes. Its loops give offsets in a padded
 * array that is nowhere in that order. Each row of the table is a digit of such an offset, from the
 * highest down: its base, and its stride in the origin. The highest has no bound. PICK is how many
 * elements a batch should have. A read that only needs such batches has a table of one row. */
#ifndef RF_GRAPH_BLOCKS_H
#define RF_GRAPH_BLOCKS_H
#include "graph/graph.h"

/* Whether the node takes elements from an origin in an order that may call for any of this. */
bool rf_node_may_need_blocks(const rf_node *node);
/* For such a node, itself or one with the same values. Its pass reads `weight` bytes in that way
 * for each of this one's. Nothing may be pushed down through the result. */
rf_node *rf_graph_read_in_blocks(rf_graph *g, rf_node *read, double weight);

/* The bytes of decoded chunks that a pass may have in use at once. */
static inline int64_t rf_graph_room_for_chunks(const rf_graph *g) {
    return 2 * g->broadcast_threshold;
}
/* The bytes of a batch, of which a pass holds several. */
static inline int64_t rf_graph_room_for_block(const rf_graph *g) {
    return g->broadcast_threshold / 2;
}
#endif
