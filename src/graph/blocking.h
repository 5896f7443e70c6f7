/* src/graph/blocking.h: chooses the shapes of the blocks, pieces and batches of graph/blocks.h.
 * Sizes are in elements. Private to this folder. */
#ifndef RF_GRAPH_BLOCKING_H
#define RF_GRAPH_BLOCKING_H
#include "graph/lattice.h"

enum { RF_SMALL_BATCH = 1 << 20 }; /* bytes; any thread's share of a batch has so many */

static inline bool rf_node_is_chunked(const rf_node *origin) {
    return origin->dataset && rf_dataset_chunk(origin->dataset);
}
/* Those need no decoding. */
static inline bool rf_node_has_raw_chunks(const rf_node *origin) {
    return origin->dataset && origin->dataset->raw_chunk[0];
}

/* Lengths along the lattice's axes. A block is a whole number of pieces. */
typedef struct {
    int64_t block[RF_MOST_LOOPS], piece[RF_MOST_LOOPS];
    int64_t batch;  /* visits of the second read */
    bool by_strips; /* the blocks follow each other along the first axis */
    rf_axes sliced; /* along which the pieces are single indices, and follow each other */
} rf_blocking;

/* Blocks and batches have about `most`. An axis that one block spans loses its phase. */
rf_blocking rf_blocking_of(rf_lattice *l, const rf_node *origin, double most, double most_in_piece);
/* At most so many visits, for a direct read. A batch that ends within a turn of some loop leaves
 * short runs, so it is made an even share of one where that costs at most half. */
int64_t rf_even_batch(const rf_lattice *l, double most);
#endif
