/* src/plan/crops.h: the rewrite that reads only part of a dataset's rows, where views are all that
 * take anything from them (graph/crop.h). Call inside a guard of the new graph's arena. */
#ifndef RF_PLAN_CROPS_H
#define RF_PLAN_CROPS_H
#include "graph/copy.h"
#include "graph/crop.h"
#include "plan/memo.h"

typedef struct rf_crops rf_crops;

/* Goes through the plain nodes that the effects need. The result lives in `arena`. */
rf_crops *rf_crops_find(rf_arena *arena, rf_graph *g, const rf_memo *memo,
                        const rf_effects *effects);
/* As a rewrite: the node of the new graph, or NULL. */
rf_node *rf_crops_rewrite(rf_crops *crops, rf_copier *copier, const rf_node *plain);
#endif
