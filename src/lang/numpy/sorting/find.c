#include "lang/numpy/sorting/find.h"

#include "graph/find.h"
#include "graph/layout.h"
#include "graph/move.h"
#include "lang/lower/bytes.h"
#include "lang/lower/gather.h"
#include "lang/lower/key_sums.h"
#include "lang/lower/range_analysis.h"
#include "lang/lower/shape.h"
#include "lang/numpy/sorting/sort_keys.h"

void rf_learn_room_for_joins(rf_context *cx) {
    int64_t bytes;
    rf_error err = {0};
    if (!cx->host->room_for_table) return;
    if (cx->host->room_for_table(cx->host->context, &bytes, &err) != RF_OK)
        rf_reraise(cx->arena, &err, cx->g->at);
    rf_graph_make_room_for_joins(cx->g, bytes);
}

static bool can_index(rf_context *cx, rf_node **table) {
    if (!rf_graph_can_index(cx->g, *table)) rf_learn_room_for_joins(cx);
    if (rf_graph_can_index(cx->g, *table)) return true;
    rf_node *measured = cx->host->will_run ? rf_measure(cx, *table) : *table;
    if (!rf_graph_can_index(cx->g, measured)) return false;
    *table = measured;
    return true;
}

rf_node *rf_indexable(rf_context *cx, rf_node *table) {
    return can_index(cx, &table) ? table : NULL;
}

/* Equal rows are known by the first of them. A lookup beyond a table's end gives 0. */
static rf_matches match_in_index(rf_context *cx, rf_node *table, rf_node *keys, bool only_first) {
    rf_graph *g = cx->g;
    rf_matches m = {.first = rf_graph_find(g, table, keys)};
    if (only_first) return m;
    rf_node *leaders = rf_graph_find(g, table, table);
    rf_node *sizes =
        rf_sum_by_key(cx, leaders, rf_int(cx, rf_rows_at_most(table->shape.rows)), NULL);
    m.count = rf_graph_lookup(g, sizes, m.first);
    m.start = rf_graph_lookup(g, rf_graph_scan(g, RF_SUM, sizes, RF_I64, true), m.first);
    m.order = rf_graph_argsort(g, rf_cast(cx, leaders, RF_U32));
    return m;
}

/* Sorting by a row takes several exchanges for each of its words, and by its hash only one. */
static bool is_long(const rf_node *x) { return rf_node_row_bytes(x) > 8; }

static rf_node *hashes_of(rf_context *cx, rf_node *x) {
    return rf_hash_bytes(cx, x, 1, false, rf_int_as(cx, 0, RF_U64));
}

/* Of x's rows in the order of `by`. */
static rf_node *count_runs(rf_context *cx, rf_node *x, rf_node *by) {
    return rf_graph_count(cx->g, rf_run_starts(cx, rf_take_rows(cx, x, rf_order_of_rows(cx, by))));
}

/* Whether no different rows of the table turn out to have the same hash. */
static bool hashes_suffice(rf_context *cx, rf_node *table) {
    if (!is_long(table) || !cx->host->will_run) return false;
    if (rf_compute_now(cx, rf_rows_are_distinct(cx, table)).b8) return true;
    rf_node *hashes = hashes_of(cx, table);
    return rf_compute_now(cx, rf_binary(cx, RF_OP_EQ, count_runs(cx, hashes, hashes),
                                        count_runs(cx, table, hashes)))
        .b8;
}

/* Whether each row differs from the first of its run. */
static rf_node *strays(rf_context *cx, rf_node *sorted, rf_node *starts) {
    rf_node *own = rf_choose(cx, starts, rf_row_numbers(cx, starts), rf_int(cx, 0));
    rf_node *first =
        rf_take_rows_ascending(cx, sorted, rf_graph_scan(cx->g, RF_MAX, own, RF_I64, false));
    rf_node *differs = rf_as_matrix(cx, rf_binary(cx, RF_OP_NE, sorted, first));
    return rf_graph_row_reduce(cx->g, RF_MAX, differs, rf_axis(1));
}

/* The sort is stable, so in each run of equal rows the table's come first, and ascend. */
static rf_matches match_by_sorting(rf_context *cx, rf_node *table, rf_node *keys) {
    rf_graph *g = cx->g;
    rf_node *length = rf_dim(cx, table, 0);
    rf_node *both = rf_graph_concat_rows(g, (rf_node *[]){table, keys}, 2);
    rf_node *by = hashes_suffice(cx, table) ? hashes_of(cx, both) : both;
    rf_node *order = rf_order_of_rows(cx, by);
    rf_node *starts = rf_run_starts(cx, rf_take_rows(cx, by, order));
    rf_node *is_entry = rf_binary(cx, RF_OP_LT, order, length);
    rf_node *is_key = rf_unary(cx, RF_OP_NOT, is_entry);

    rf_node *from_end = rf_with(cx, RF_OP_MAXIMUM, rf_binary(cx, RF_OP_SUB, length, order), 0);
    rf_node *farthest = rf_graph_segmented_scan(g, RF_MAX, from_end, starts, RF_I64, false);
    rf_node *count = rf_graph_segmented_scan(g, RF_SUM, is_entry, starts, RF_I64, false);
    if (by != both) { /* a key may still have the hash of another */
        rf_node *is_stray = strays(cx, rf_take_rows(cx, both, order), starts);
        farthest = rf_choose(cx, is_stray, rf_int(cx, 0), farthest);
        count = rf_choose(cx, is_stray, rf_int(cx, 0), count);
    }
    rf_node *passed = rf_graph_scan(g, RF_SUM, is_entry, RF_I64, false);
    rf_node *answers[] = {rf_binary(cx, RF_OP_SUB, length, farthest), count,
                          rf_binary(cx, RF_OP_SUB, passed, count)};
    rf_node *origin = rf_graph_filter(g, rf_binary(cx, RF_OP_SUB, order, length), is_key);
    for (int i = 0; i < 3; i++)
        answers[i] = rf_align(cx, rf_graph_place(g, rf_graph_filter(g, answers[i], is_key), origin),
                              keys->shape.rows);
    return (rf_matches){answers[0], answers[1], answers[2],
                        rf_align(cx, rf_graph_filter(g, order, is_entry), table->shape.rows)};
}

static rf_matches match(rf_context *cx, rf_node *table, rf_node *keys, bool only_first) {
    rf_matches m = can_index(cx, &table) ? match_in_index(cx, table, keys, only_first)
                                         : match_by_sorting(cx, table, keys);
    rf_value_range up_to_length = {0, rf_value_range_of(cx, rf_row_numbers(cx, table)).most + 1,
                                   false};
    rf_declare_value_range(cx, m.first, up_to_length);
    if (m.count) rf_declare_value_range(cx, m.count, up_to_length);
    return m;
}

rf_matches rf_match_rows(rf_context *cx, rf_node *table, rf_node *keys) {
    return match(cx, table, keys, false);
}

rf_node *rf_find_rows(rf_context *cx, rf_node *table, rf_node *keys) {
    return match(cx, table, keys, true).first;
}

rf_node *rf_rows_are_distinct(rf_context *cx, rf_node *table) {
    if (can_index(cx, &table)) {
        rf_node *repeats =
            rf_binary(cx, RF_OP_NE, rf_graph_find(cx->g, table, table), rf_row_numbers(cx, table));
        return rf_with(cx, RF_OP_EQ, rf_graph_count(cx->g, repeats), 0);
    }
    rf_node *by = is_long(table) ? hashes_of(cx, table) : table;
    return rf_binary(cx, RF_OP_EQ, count_runs(cx, by, by), rf_dim(cx, table, 0));
}
