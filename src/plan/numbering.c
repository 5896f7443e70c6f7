#include "plan/numbering.h"

rf_numbering rf_numbering_new(const rf_graph *graph) {
    return (rf_numbering){.node_places = RF_NEW(graph->arena, int, graph->nodes.count),
                          .rows_places = RF_NEW(graph->arena, int, graph->row_set_count)};
}

rf_numbering rf_numbering_copy(rf_arena *arena, const rf_graph *graph,
                               const rf_numbering *numbering) {
    rf_numbering copy = *numbering;
    copy.nodes.capacity = copy.nodes.count; /* so that a push moves the list */
    copy.row_sets.capacity = copy.row_sets.count;
    copy.node_places =
        rf_arena_copy(arena, copy.node_places, (size_t)graph->nodes.count * sizeof(int));
    copy.rows_places =
        rf_arena_copy(arena, copy.rows_places, (size_t)graph->row_set_count * sizeof(int));
    return copy;
}

void rf_numbering_add_rows(rf_arena *arena, rf_numbering *numbering, const rf_rows *rows) {
    if (!rows || numbering->rows_places[rows->id]) return;
    rf_numbering_add_rows(arena, numbering, rows->parent);
    if (rows->mask) rf_numbering_add(arena, numbering, rows->mask);
    rf_numbering_add(arena, numbering, rows->length);
    numbering->rows_places[rows->id] = 1 + RF_PUSH(arena, numbering->row_sets, rows);
}

void rf_numbering_add(rf_arena *arena, rf_numbering *numbering, const rf_node *node) {
    if (numbering->node_places[node->id]) return;
    for (int i = 0; i < node->arg_count; i++) rf_numbering_add(arena, numbering, node->args[i]);
    rf_numbering_add_rows(arena, numbering, node->shape.rows);
    numbering->node_places[node->id] = 1 + RF_PUSH(arena, numbering->nodes, node);
}
