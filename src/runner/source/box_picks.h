/* src/runner/source/box_picks.h: the turns of a loop that goes by a table, in clusters that lie
 * close together in one chunk. A cluster is read as one box, from which its cells are picked. */
#ifndef RF_RUNNER_SOURCE_BOX_PICKS_H
#define RF_RUNNER_SOURCE_BOX_PICKS_H
#include "runner/source/box_loops.h"

enum {
    RF_CLUSTER_BYTES = 256 << 10, /* stay in a core's cache */
    RF_PICK_BYTES = 2 << 10,      /* are copied in the time that one more box takes */
};

typedef struct {
    int64_t turn;
    int64_t place; /* in its cluster's bounds, in C order */
} rf_pick;

typedef struct {
    int64_t count;     /* of picks, which follow those of the cluster before */
    int64_t low, high; /* the cells at the corners of its bounds */
} rf_cluster;

typedef struct rf_picks {
    rf_pick *at;
    rf_cluster *clusters;
    int64_t count, cluster_count;
} rf_picks;

/* Clusters the picks, which have their turns, at those turns of the other loops. `clusters` has
 * room for one for each. */
void rf_picks_cluster(rf_picks *picks, const rf_box_loops *loops, const int64_t *turn);
/* If every row has all the turns of the listed loop, gives the loops their `picks`, in the order of
 * the chunks. */
rf_status rf_picks_prepare(rf_pipeline *p, rf_box_loops *loops, rf_error *err);
#endif
