/* src/plan/numbering.h: numbers for the nodes and row sets that a plan uses, each after all that it
 * is made of. Ids tell when nodes were made, which differs between compilers, since C evaluates
 * arguments in any order. Numbers follow only from the graph's form, so checkpoints can hold them.
 * Call inside a guard on the graph's arena. */
#ifndef RF_PLAN_NUMBERING_H
#define RF_PLAN_NUMBERING_H
#include "graph/graph.h"

typedef struct {
    RF_LIST(const rf_node *) nodes;
    RF_LIST(const rf_rows *) row_sets;
    int *node_places, *rows_places; /* by id: 1 + the number, or 0 */
} rf_numbering;

rf_numbering rf_numbering_new(const rf_graph *graph);
void rf_numbering_add(rf_arena *arena, rf_numbering *numbering, const rf_node *node);
void rf_numbering_add_rows(rf_arena *arena, rf_numbering *numbering, const rf_rows *rows);
/* One that can be added to, while the first stays as it is. */
rf_numbering rf_numbering_copy(rf_arena *arena, const rf_graph *graph,
                               const rf_numbering *numbering);

/* These two give -1 for NULL, and need no guard. */
static inline int rf_node_number(const rf_numbering *numbering, const rf_node *node) {
    return node ? numbering->node_places[node->id] - 1 : -1;
}
static inline int rf_rows_number(const rf_numbering *numbering, const rf_rows *rows) {
    return rows ? numbering->rows_places[rows->id] - 1 : -1;
}
#endif
