#include "lang/strings/size_classes.h"

#include "lang/lower/gather.h"
#include "lang/lower/shape.h"

enum { SHORTEST_CLASS = 16 };

/* By class: how many rows it has, and the longest. */
static void survey(rf_context *cx, rf_node *lengths, rf_node **counts, rf_node **longest) {
    rf_graph *g = cx->g;
    int64_t bounds[RF_MOST_SIZE_CLASSES - 1];
    for (int i = 0; i < RF_MOST_SIZE_CLASSES - 1; i++)
        bounds[i] = ((int64_t)SHORTEST_CLASS << 2 * i) + 1;
    rf_node *table =
        rf_graph_literal(g, &(rf_array){RF_I64, 1, {RF_MOST_SIZE_CLASSES - 1}, bounds});
    rf_reduction by_class = {.what = RF_SUM,
                             .x = rf_graph_full(g, &lengths->shape, rf_bool(cx, true)),
                             .dtype = RF_I64,
                             .key = rf_graph_search(g, table, lengths, rf_int(cx, 0)),
                             .shape = rf_vector_shape(cx, rf_int(cx, RF_MOST_SIZE_CLASSES))};
    *counts = rf_graph_reduce(g, &by_class);
    by_class.what = RF_MAX;
    by_class.x = lengths;
    *longest = rf_graph_reduce(g, &by_class);
}

static rf_node *entry(rf_context *cx, rf_node *table, int index) {
    return rf_graph_lookup(cx->g, table, rf_int(cx, index));
}

/* The first scalar takes all the others, so they need no passes, and a checkpoint has them. */
rf_size_classes rf_find_size_classes(rf_context *cx, rf_node *lengths) {
    rf_node *counts, *longest, *bits = rf_int(cx, 0);
    survey(cx, lengths, &counts, &longest);
    for (int i = 0; i < RF_MOST_SIZE_CLASSES; i++) {
        rf_node *occurs = rf_binary(cx, RF_OP_AND, rf_at_least(cx, entry(cx, counts, i), 1),
                                    rf_at_least(cx, entry(cx, longest, i), 0));
        bits = rf_binary(cx, RF_OP_OR, bits,
                         rf_with(cx, RF_OP_SHIFT_LEFT, rf_cast(cx, occurs, RF_I64), i));
    }
    int64_t occurring = rf_compute_now(cx, bits).i64;
    rf_size_classes classes = {0};
    for (int i = 0; i < RF_MOST_SIZE_CLASSES; i++) {
        if (!(occurring >> i & 1)) continue;
        rf_size_class *c = &classes.at[classes.count++];
        c->rows = rf_compute_now(cx, entry(cx, counts, i)).i64;
        c->longest = rf_compute_now(cx, entry(cx, longest, i)).i64;
    }
    for (int i = 0; classes.count > 1 && i < classes.count; i++) {
        rf_size_class *c = &classes.at[i];
        c->mask = rf_with(cx, RF_OP_LE, lengths, c->longest);
        if (i)
            c->mask =
                rf_binary(cx, RF_OP_AND, c->mask, rf_at_least(cx, lengths, c[-1].longest + 1));
        rf_graph_promise_count(cx->g, c->mask, rf_int(cx, c->rows));
    }
    classes.count = RF_MAX(classes.count, 1);
    return classes;
}

/* A pass takes room for all the rows that a filter might keep, so these get a pass of their own. */
rf_node *rf_rows_in_class(rf_context *cx, const rf_size_class *c, rf_node *x) {
    if (!c->mask) return x;
    return rf_graph_slice(cx->g, rf_graph_filter(cx->g, x, c->mask),
                          rf_graph_rows(cx->g, rf_int(cx, c->rows)), rf_int(cx, 0), rf_int(cx, 1));
}

rf_node *rf_strings_in_class(rf_context *cx, const rf_size_class *c, const rf_ragged *dictionary,
                             int64_t width) {
    rf_node *starts = rf_rows_in_class(cx, c, dictionary->starts),
            *lengths = rf_rows_in_class(cx, c, dictionary->lengths);
    return rf_pad_ranges(cx, dictionary->values, starts, lengths, width);
}

rf_node *rf_codes_by_class(rf_context *cx, const rf_size_classes *classes, rf_strings s) {
    if (classes->count == 1) return s.node;
    rf_node *places = rf_int(cx, 0);
    int64_t first = 0;
    for (const rf_size_class *c = classes->at; c < classes->at + classes->count; first += c++->rows)
        places = rf_choose(cx, c->mask, rf_with(cx, RF_OP_ADD, rf_last_true(cx, c->mask), first),
                           places);
    return rf_take_by_codes(cx, s, places);
}

/* Each class keeps its order, so this takes no sort. */
rf_node *rf_merge_classes(rf_context *cx, const rf_size_classes *classes, rf_strings s,
                          rf_node *const *parts) {
    rf_node *merged = parts[0];
    for (int i = 0; classes->count > 1 && i < classes->count; i++) {
        rf_node *mask = classes->at[i].mask;
        rf_node *own = rf_take_rows_ascending(cx, parts[i], rf_last_true(cx, mask));
        merged = i ? rf_choose(cx, rf_extend_to(cx, mask, &own->shape), own, merged) : own;
    }
    return rf_take_by_codes(cx, s, merged);
}
