/* src/graph/epoch.h: the rows that one trainer takes in an epoch, batch after batch.
 *
 * An epoch puts all the rows in an order, and cuts that into global batches. Each of `world`
 * trainers takes a consecutive part of every batch, as numpy.array_split would cut it: 10 rows give
 * 4 trainers 3, 3, 2 and 2. These trainers are no ranks of a run, and each computes on its own. */
#ifndef RF_GRAPH_EPOCH_H
#define RF_GRAPH_EPOCH_H
#include "graph/graph.h"

typedef struct {
    int64_t rows;  /* of the arrays */
    int64_t size;  /* of a global batch; above 0 */
    int64_t start; /* the first batch to take, which may be past the last */
    int rank, world;
    bool drops_last; /* if it is short */
    bool shuffles;
    uint64_t key; /* of the permutation */
} rf_epoch;

/* These count from batch 0, whatever the start. */
int64_t rf_epoch_batches(const rf_epoch *epoch);
int64_t rf_epoch_rows_in(const rf_epoch *epoch, int64_t batch);        /* of this trainer */
int64_t rf_epoch_first_position(const rf_epoch *epoch, int64_t batch); /* of those, in the order */
/* This trainer's rows in all the batches from the start on. */
int64_t rf_epoch_own_rows(const rf_epoch *epoch);

/* Replaces each array by those rows of it, of which there must be some. The arrays have epoch->rows
 * rows, and are on one row set unless it shuffles. So are the results. The rules of graph.h hold.
 */
void rf_graph_take_epoch(rf_graph *g, const rf_epoch *epoch, rf_node **arrays, int count);

/* For that function. A position is a place in the epoch's order, and both are 1-D int64 arrays. */

/* The position of each of the trainer's own rows, given by their numbers. */
rf_node *rf_epoch_position(rf_graph *g, const rf_epoch *epoch, rf_node *own_row);
/* The inverse. It means nothing where the mask *is_own is false. */
rf_node *rf_epoch_own_row(rf_graph *g, const rf_epoch *epoch, rf_node *position, rf_node **is_own);
#endif
