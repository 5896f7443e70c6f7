/* src/plan/read_weights.h: how much a pass reads beside one array, of what may need blocks
 * (graph/blocks.h). Such reads share the memory for those. Call inside a guard of the arena. */
#ifndef RF_PLAN_READ_WEIGHTS_H
#define RF_PLAN_READ_WEIGHTS_H
#include "graph/graph.h"

/* Start as {arena, effects}. The nodes that the effects need are gone through at the first call. */
typedef struct {
    rf_arena *arena;
    const rf_effects *effects;
    bool is_measured;
    rf_map visited, row_bytes; /* by node; by row set */
} rf_read_weights;

/* The bytes of all such reads on the node's row set, for each of its own. At least 1. */
double rf_read_weight(rf_read_weights *weights, const rf_node *read);
#endif
