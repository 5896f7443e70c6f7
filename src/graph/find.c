#include "graph/find.h"

#include "graph/intern.h"
#include "graph/move.h"
#include "kernels/math/key_index.h"

#include <assert.h>

enum {
    LIMITS_FOR_ALL_COLUMNS = 2,
    TRACED_STEPS = 8, /* from an index back to the join that it came from */
};

typedef struct {
    int64_t limit, admitted_bytes;
    rf_map partners, admitted; /* by node id */
    rf_map distinct;           /* lists of nodes that end with NULL, by the id of the first */
} joins;

static joins *joins_of(rf_graph *g) {
    void **slot = rf_map_slot(g->arena, &g->moved, "joins", sizeof "joins");
    if (!*slot) *slot = RF_NEW(g->arena, joins, 1);
    return *slot;
}

static int64_t limit_of(rf_graph *g) {
    if (!g->broadcast_threshold) return INT64_MAX / LIMITS_FOR_ALL_COLUMNS;
    return RF_MAX(g->broadcast_threshold, joins_of(g)->limit);
}

void rf_graph_make_room_for_joins(rf_graph *g, int64_t bytes) { joins_of(g)->limit = bytes; }

bool rf_graph_can_index(rf_graph *g, const rf_node *table) {
    int64_t rows = rf_rows_at_most(table->shape.rows);
    if (rows == RF_UNKNOWN || rows > RF_MOST_INDEXED_ROWS || rf_node_is_wide(table)) return false;
    return rows * rf_node_row_bytes(table) + rf_index_bytes(rows) <= limit_of(g);
}

rf_node *rf_graph_find(rf_graph *g, rf_node *table, rf_node *keys) {
    assert(table->dtype == keys->dtype && table->shape.ndim && keys->shape.ndim);
    assert(rf_node_row_bytes(table) && rf_node_row_bytes(table) == rf_node_row_bytes(keys));
    return rf_graph_intern(g, (rf_node){.kind = RF_NODE_FIND,
                                        .dtype = RF_I64,
                                        .shape = rf_shape_of(keys->shape.rows, 1, NULL),
                                        RF_OPERANDS(table, keys)});
}

static void **slot_for(rf_graph *g, rf_map *map, const rf_node *x) {
    return rf_map_slot(g->arena, map, &x->id, sizeof x->id);
}

void rf_graph_note_distinct(rf_graph *g, rf_node *const *keys, int count) {
    rf_node **list = RF_NEW(g->arena, rf_node *, count + 1);
    memcpy(list, keys, (size_t)count * sizeof(rf_node *));
    *slot_for(g, &joins_of(g)->distinct, keys[0]) = list;
}

static bool is_among(const rf_node *x, rf_node *const *keys, int count) {
    for (int i = 0; i < count; i++)
        if (keys[i] == x) return true;
    return false;
}

bool rf_graph_are_distinct(rf_graph *g, rf_node *const *keys, int count) {
    for (int i = 0; i < count; i++) {
        if (keys[i]->kind == RF_NODE_IOTA && !keys[i]->axis) return true;
        rf_node **needed = *slot_for(g, &joins_of(g)->distinct, keys[i]);
        while (needed && *needed && is_among(*needed, keys, count)) needed++;
        if (needed && !*needed) return true;
    }
    return false;
}

void rf_graph_note_partners(rf_graph *g, const rf_node *j) {
    *slot_for(g, &joins_of(g)->partners, j) = g;
}

static bool leads_to_partners(rf_graph *g, rf_map *partners, const rf_node *index, int steps) {
    if (*slot_for(g, partners, index)) return true;
    bool passes_on =
        index->kind == RF_NODE_FILTER || index->kind == RF_NODE_CHECK || index->kind == RF_NODE_MAP;
    for (int i = 0; passes_on && steps && i < index->arg_count; i++)
        if (index->args[i]->dtype == RF_I64 && index->args[i]->shape.ndim &&
            leads_to_partners(g, partners, index->args[i], steps - 1))
            return true;
    return false;
}

bool rf_graph_lists_partners(rf_graph *g, const rf_node *index) {
    rf_map *partners = &joins_of(g)->partners;
    return partners->count && leads_to_partners(g, partners, index, TRACED_STEPS);
}

bool rf_graph_admit_joined_table(rf_graph *g, const rf_node *x) {
    joins *all = joins_of(g);
    void **is_admitted = slot_for(g, &all->admitted, x);
    int64_t rows = rf_rows_at_most(x->shape.rows), row_bytes = RF_MAX(rf_node_row_bytes(x), 1);
    int64_t room = RF_MIN(limit_of(g), LIMITS_FOR_ALL_COLUMNS * limit_of(g) - all->admitted_bytes);
    if (*is_admitted || rows == RF_UNKNOWN || rows > room / row_bytes) return *is_admitted;
    all->admitted_bytes += rows * row_bytes;
    *is_admitted = g;
    return true;
}
