/* src/graph/roots.h: the roots of some effects are the nodes and shapes that they point to. */
#ifndef RF_GRAPH_ROOTS_H
#define RF_GRAPH_ROOTS_H
#include "graph/effects.h"

/* Each function is given a root, and returns what takes its place. */
typedef struct {
    void *context;
    rf_node *(*node)(void *context, rf_node *root);
    rf_shape (*shape)(void *context, const rf_shape *root); /* that of an output; it has axes */
} rf_root_mapping;

/* The same effects with other roots. The roots are visited in an order that follows from the
 * effects alone. Lists with no roots in them are borrowed. Call inside a guard of the arena. */
rf_effects rf_effects_map_roots(rf_arena *arena, const rf_effects *effects,
                                const rf_root_mapping *mapping);
#endif
