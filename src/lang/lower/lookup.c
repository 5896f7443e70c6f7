#include "lang/lower/lookup.h"

#include "graph/layout.h"
#include "graph/move.h"
#include "lang/lower/gather.h"
#include "lang/lower/shape.h"
#include "lang/numpy/sums.h"

rf_node *rf_table_at(rf_interpreter *in, rf_node *table, rf_node *index) {
    if (rf_graph_fits(in->g, table)) return rf_graph_lookup(in->g, table, index);
    return rf_refill(in, rf_take_rows(in, table, rf_flatten(in, index)), &index->shape);
}

/* Searches take 64-bit keys. */
static bool can_search(rf_interpreter *in, rf_node *table) {
    return rf_graph_fits(in->g, rf_cast(in, table, RF_U64));
}

static rf_node *search(rf_interpreter *in, rf_node *table, rf_node *keys) {
    return rf_graph_search(in->g, rf_cast(in, table, RF_U64), rf_cast(in, keys, RF_U64),
                           rf_int(in, 0));
}

/* A table's entries and the sought keys in one order, in which entries come before equal keys. */
typedef struct {
    rf_node *sought;
    rf_node *keys;
    rf_node *origin; /* the index of a sought key; negative for an entry */
    rf_node *is_entry, *entries_so_far;
} merged;

static merged merge(rf_interpreter *in, rf_node *table, rf_node *sought) {
    rf_node *joined = rf_graph_join_rows(in->g, (rf_node *[]){table, rf_flatten(in, sought)}, 2);
    merged m = {.sought = sought, .keys = rf_graph_sort(in->g, joined, joined)};
    m.origin = rf_binary(in, RF_OP_SUB, rf_graph_argsort(in->g, joined), rf_dim(in, table, 0));
    m.is_entry = rf_with(in, RF_OP_LT, m.origin, 0);
    m.entries_so_far = rf_graph_scan(in->g, RF_SUM, m.is_entry, RF_I64, false);
    return m;
}

/* Takes the answers of the sought keys back to where those came from. */
static rf_node *unmerge(rf_interpreter *in, const merged *m, rf_node *answers) {
    rf_node *is_sought = rf_unary(in, RF_OP_NOT, m->is_entry);
    rf_node *placed = rf_graph_place(in->g, rf_graph_filter(in->g, answers, is_sought),
                                     rf_graph_filter(in->g, m->origin, is_sought));
    return rf_refill(in, placed, &m->sought->shape);
}

/* With few keys the roles change: the table streams past them, and is counted between them. */
static rf_node *count_in_passing(rf_interpreter *in, rf_node *table, rf_node *keys) {
    rf_node *flat = rf_flatten(in, keys), *sorted = rf_graph_sort(in->g, flat, flat);
    rf_node *gap = rf_count_below(in, sorted, table, rf_bool(in, false));
    rf_node *counts = rf_sum_by_key(in, gap, rf_dim(in, flat, 0), NULL);
    return rf_graph_lookup(in->g, rf_graph_scan(in->g, RF_SUM, counts, RF_I64, false),
                           rf_with(in, RF_OP_SUB, search(in, sorted, keys), 1));
}

static rf_node *count_at_most(rf_interpreter *in, rf_node *table, rf_node *keys) {
    if (!keys->shape.ndim) return rf_graph_count(in->g, rf_binary(in, RF_OP_LE, table, keys));
    if (can_search(in, table)) return search(in, table, keys);
    if (!rf_shape_width(&keys->shape)) return rf_graph_full(in->g, &keys->shape, rf_int(in, 0));
    if (can_search(in, keys)) return count_in_passing(in, table, keys);
    merged m = merge(in, table, keys);
    return unmerge(in, &m, m.entries_so_far);
}

rf_node *rf_count_below(rf_interpreter *in, rf_node *table, rf_node *keys, rf_node *inclusive) {
    if (rf_is_known(inclusive) && inclusive->value.b8) return count_at_most(in, table, keys);
    rf_node *less = rf_cast(in, rf_unary(in, RF_OP_NOT, inclusive), keys->dtype);
    return rf_choose(in, rf_binary(in, RF_OP_LT, keys, less), rf_int(in, 0),
                     count_at_most(in, table, rf_binary(in, RF_OP_SUB, keys, less)));
}

/* Whether the last of the `count` entries that are at most the key is the key. */
static rf_node *ends_with(rf_interpreter *in, rf_node *count, rf_node *last, rf_node *keys) {
    return rf_binary(in, RF_OP_AND, rf_at_least(in, count, 1), rf_binary(in, RF_OP_EQ, last, keys));
}

rf_node *rf_table_has(rf_interpreter *in, rf_node *table, bool is_sorted, rf_node *keys) {
    if (!keys->shape.ndim)
        return rf_at_least(in, rf_graph_count(in->g, rf_binary(in, RF_OP_EQ, table, keys)), 1);
    if (!rf_shape_width(&keys->shape))
        return rf_graph_full(in->g, &keys->shape, rf_bool(in, false));
    if (can_search(in, table)) {
        table = rf_cast(in, is_sorted ? table : rf_graph_sort(in->g, table, table), RF_U64);
        keys = rf_cast(in, keys, RF_U64);
        rf_node *count = search(in, table, keys);
        return ends_with(in, count, rf_graph_lookup(in->g, table, rf_with(in, RF_OP_SUB, count, 1)),
                         keys);
    }
    merged m = merge(in, table, keys);
    rf_node *entries = rf_choose(in, m.is_entry, m.keys, rf_int_as(in, 0, keys->dtype));
    rf_node *last = rf_graph_scan(in->g, RF_MAX, entries, keys->dtype, false);
    return unmerge(in, &m, ends_with(in, m.entries_so_far, last, m.keys));
}
