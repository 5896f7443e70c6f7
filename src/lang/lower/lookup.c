#include "lang/lower/lookup.h"

#include "graph/layout.h"
#include "graph/move.h"
#include "lang/lower/gather.h"
#include "lang/lower/key_sums.h"
#include "lang/lower/shape.h"

rf_node *rf_table_at(rf_context *cx, rf_node *table, rf_node *index) {
    if (rf_graph_fits(cx->g, table)) return rf_graph_lookup(cx->g, table, index);
    return rf_refill(cx, rf_take_rows(cx, table, rf_flatten(cx, index)), &index->shape);
}

/* Searches take 64-bit keys. */
static bool can_search(rf_context *cx, rf_node *table) {
    return rf_graph_fits(cx->g, rf_cast(cx, table, RF_U64));
}

static rf_node *search(rf_context *cx, rf_node *table, rf_node *keys) {
    return rf_graph_search(cx->g, rf_cast(cx, table, RF_U64), rf_cast(cx, keys, RF_U64),
                           rf_int(cx, 0));
}

/* A table's entries and the sought keys in one order, in which entries come before equal keys. */
typedef struct {
    rf_node *sought;
    rf_node *keys;
    rf_node *origin; /* the index of a sought key; negative for an entry */
    rf_node *is_entry, *entries_so_far;
} merged;

static merged merge(rf_context *cx, rf_node *table, rf_node *sought) {
    rf_node *both = rf_graph_concat_rows(cx->g, (rf_node *[]){table, rf_flatten(cx, sought)}, 2);
    merged m = {.sought = sought, .keys = rf_graph_sort(cx->g, both, both)};
    m.origin = rf_binary(cx, RF_OP_SUB, rf_graph_argsort(cx->g, both), rf_dim(cx, table, 0));
    m.is_entry = rf_with(cx, RF_OP_LT, m.origin, 0);
    m.entries_so_far = rf_graph_scan(cx->g, RF_SUM, m.is_entry, RF_I64, false);
    return m;
}

/* Takes the answers of the sought keys back to where those came from. */
static rf_node *unmerge(rf_context *cx, const merged *m, rf_node *answers) {
    rf_node *is_sought = rf_unary(cx, RF_OP_NOT, m->is_entry);
    rf_node *placed = rf_graph_place(cx->g, rf_graph_filter(cx->g, answers, is_sought),
                                     rf_graph_filter(cx->g, m->origin, is_sought));
    return rf_refill(cx, placed, &m->sought->shape);
}

/* With few keys the roles change: the table streams past them, and is counted between them. */
static rf_node *count_in_passing(rf_context *cx, rf_node *table, rf_node *keys) {
    rf_node *flat = rf_flatten(cx, keys), *sorted = rf_graph_sort(cx->g, flat, flat);
    rf_node *gap = rf_count_below(cx, sorted, table, rf_bool(cx, false));
    rf_node *counts = rf_sum_by_key(cx, gap, rf_dim(cx, flat, 0), NULL);
    return rf_graph_lookup(cx->g, rf_graph_scan(cx->g, RF_SUM, counts, RF_I64, false),
                           rf_with(cx, RF_OP_SUB, search(cx, sorted, keys), 1));
}

static rf_node *count_at_most(rf_context *cx, rf_node *table, rf_node *keys) {
    if (!keys->shape.ndim) return rf_graph_count(cx->g, rf_binary(cx, RF_OP_LE, table, keys));
    if (can_search(cx, table)) return search(cx, table, keys);
    if (!rf_shape_width(&keys->shape)) return rf_graph_full(cx->g, &keys->shape, rf_int(cx, 0));
    if (can_search(cx, keys)) return count_in_passing(cx, table, keys);
    merged m = merge(cx, table, keys);
    return unmerge(cx, &m, m.entries_so_far);
}

rf_node *rf_count_below(rf_context *cx, rf_node *table, rf_node *keys, rf_node *inclusive) {
    if (rf_is_const(inclusive) && inclusive->value.b8) return count_at_most(cx, table, keys);
    rf_node *less = rf_cast(cx, rf_unary(cx, RF_OP_NOT, inclusive), keys->dtype);
    return rf_choose(cx, rf_binary(cx, RF_OP_LT, keys, less), rf_int(cx, 0),
                     count_at_most(cx, table, rf_binary(cx, RF_OP_SUB, keys, less)));
}

/* Whether the last of the `count` entries that are at most the key is the key. */
static rf_node *ends_with(rf_context *cx, rf_node *count, rf_node *last, rf_node *keys) {
    return rf_binary(cx, RF_OP_AND, rf_at_least(cx, count, 1), rf_binary(cx, RF_OP_EQ, last, keys));
}

rf_node *rf_table_has(rf_context *cx, rf_node *table, bool is_sorted, rf_node *keys) {
    if (!keys->shape.ndim)
        return rf_at_least(cx, rf_graph_count(cx->g, rf_binary(cx, RF_OP_EQ, table, keys)), 1);
    if (!rf_shape_width(&keys->shape))
        return rf_graph_full(cx->g, &keys->shape, rf_bool(cx, false));
    if (can_search(cx, table)) {
        table = rf_cast(cx, is_sorted ? table : rf_graph_sort(cx->g, table, table), RF_U64);
        keys = rf_cast(cx, keys, RF_U64);
        rf_node *count = search(cx, table, keys);
        return ends_with(cx, count, rf_graph_lookup(cx->g, table, rf_with(cx, RF_OP_SUB, count, 1)),
                         keys);
    }
    merged m = merge(cx, table, keys);
    rf_node *entries = rf_choose(cx, m.is_entry, m.keys, rf_int_as(cx, 0, keys->dtype));
    rf_node *last = rf_graph_scan(cx->g, RF_MAX, entries, keys->dtype, false);
    return unmerge(cx, &m, ends_with(cx, m.entries_so_far, last, m.keys));
}
