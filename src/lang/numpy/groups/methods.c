#include "lang/numpy/groups/methods.h"

#include "graph/find.h"
#include "graph/layout.h"
#include "graph/move.h"
#include "lang/lower/bytes.h"
#include "lang/lower/gather.h"
#include "lang/lower/key_sums.h"
#include "lang/lower/lookup.h"
#include "lang/lower/order.h"
#include "lang/lower/range_analysis.h"
#include "lang/lower/shape.h"
#include "lang/numpy/sorting/sort_keys.h"

#include <math.h>

static rf_key_parts new_parts(rf_context *cx, int count) {
    return (rf_key_parts){RF_NEW(cx->arena, rf_node *, count), count};
}

static rf_key_parts filtered(rf_context *cx, rf_key_parts parts, rf_node *mask) {
    rf_key_parts kept = new_parts(cx, parts.count);
    for (int i = 0; i < parts.count; i++) kept.at[i] = rf_graph_filter(cx->g, parts.at[i], mask);
    return kept;
}

/* Sorting. */

static void choose_sorts(rf_context *cx, rf_grouping *by, rf_key_parts parts) {
    rf_node *numbers = rf_row_numbers(cx, parts.at[0]);
    if (parts.at[0]->shape.ndim > 1) {
        by->order = rf_order_of_rows(cx, parts.at[0]);
    } else if (parts.count == 1 && rf_value_range_of(cx, parts.at[0]).ascends) {
        by->order = numbers;
    } else if (parts.count > RF_MOST_CARRYING_SORTS) {
        rf_sortable *keys = RF_NEW(cx->arena, rf_sortable, parts.count);
        for (int i = 0; i < parts.count; i++)
            keys[i] = (rf_sortable){.node = parts.at[i], .ndim = 1};
        by->order = rf_order_along(cx, keys, parts.count, 0);
    } else {
        rf_node *order = NULL;
        for (int i = parts.count - 1; i >= 0; i--) {
            rf_node *key = order ? rf_arrange(cx, by, parts.at[i]) : parts.at[i];
            order = order ? rf_graph_sort(cx->g, order, key) : rf_graph_argsort(cx->g, key);
            by->sort_keys[by->sort_count++] = key;
        }
        rf_value_range range = {0, rf_value_range_of(cx, numbers).most, false};
        by->order = rf_declare_value_range(cx, order, range);
    }
}

/* Fills in how rows are arranged, and gives the parts so. */
static rf_key_parts arrange_by(rf_context *cx, rf_grouping *by, rf_key_parts parts) {
    choose_sorts(cx, by, parts);
    rf_key_parts arranged = new_parts(cx, parts.count);
    for (int i = 0; i < parts.count; i++) {
        arranged.at[i] = rf_arrange(cx, by, parts.at[i]);
        if (arranged.at[i] != parts.at[i]) arranged.at[i] = rf_graph_kept(cx->g, arranged.at[i]);
        rf_node *starts = rf_run_starts(cx, arranged.at[i]);
        by->starts = i ? rf_binary(cx, RF_OP_OR, by->starts, starts) : starts;
    }
    return arranged;
}

rf_key_parts rf_group_by_sorting(rf_context *cx, rf_grouping *by, rf_key_parts parts,
                                 bool are_small) {
    rf_key_parts arranged = arrange_by(cx, by, parts);
    if (are_small) {
        rf_node *count = rf_graph_count(cx->g, by->starts);
        by->starts = rf_graph_kept(cx->g, by->starts);
        by->ends = rf_run_ends(cx, by->starts);
        rf_graph_promise_count(cx->g, by->ends, count);
    }
    rf_key_parts distinct = filtered(cx, arranged, are_small ? by->ends : by->starts);
    by->groups = distinct.at[0]->shape.rows;
    by->index = rf_unarrange(cx, by, rf_last_true(cx, by->starts));
    return distinct;
}

/* Cells. */

static void set_cells(rf_context *cx, rf_grouping *by, rf_node *cell, int64_t cells) {
    by->cell = rf_declare_value_range(cx, rf_cast(cx, cell, RF_I64),
                                      (rf_value_range){0, cells - 1, false});
    arrange_by(cx, by, (rf_key_parts){(rf_node *[]){rf_cast(cx, cell, RF_U32)}, 1});
}

rf_key_parts rf_group_by_counting(rf_context *cx, rf_grouping *by, rf_node *word, int64_t cells) {
    set_cells(cx, by, word, cells);
    by->occupied = rf_with(cx, RF_OP_NE, rf_sum_by_key(cx, by->cell, rf_int(cx, cells), NULL), 0);
    rf_node *numbers = rf_cast(cx, rf_last_true(cx, by->occupied), RF_U32);
    by->index = rf_cast(cx, rf_table_at(cx, numbers, by->cell), RF_I64);
    rf_node *values = rf_cast(cx, rf_row_numbers(cx, by->occupied), word->dtype);
    rf_key_parts distinct = filtered(cx, (rf_key_parts){&values, 1}, by->occupied);
    by->groups = distinct.at[0]->shape.rows;
    return distinct;
}

/* Lookups. */

enum {
    BUCKETS = 1024,
    GAP_BITS = 52, /* so that the buckets' sum fits a word */
    FIRST_ROWS = 4096,
    MOST_SAMPLED_FOR_A_GROUP = 16,
};

rf_node *rf_first_rows(rf_context *cx, rf_node *x) {
    if (!x->addressable || x->shape.dim[0] <= FIRST_ROWS) return NULL;
    return rf_graph_slice(cx->g, x, rf_graph_rows(cx->g, rf_int(cx, FIRST_ROWS)), rf_int(cx, 0),
                          rf_int(cx, 1));
}

static rf_node *count_descents(rf_context *cx, rf_node *word) {
    rf_node *highest = rf_graph_scan(cx->g, RF_MAX, word, word->dtype, false);
    return rf_graph_count(cx->g, rf_binary(cx, RF_OP_LT, word, highest));
}

static bool may_ascend(rf_context *cx, rf_key_parts parts) {
    if (parts.count > 1 || parts.at[0]->shape.ndim > 1) return false;
    rf_node *start = rf_first_rows(cx, parts.at[0]);
    return !start || !rf_compute_now(cx, count_descents(cx, start)).i64;
}

const rf_grouping *rf_learn_if_arranged(rf_context *cx, const rf_grouping *by) {
    rf_node *word = by->sort_keys[0];
    rf_key_parts parts = {&word, 1};
    if (!word || !may_ascend(cx, parts) || rf_compute_now(cx, count_descents(cx, word)).i64)
        return by;
    rf_grouping *arranged = RF_NEW(cx->arena, rf_grouping, 1);
    *arranged = (rf_grouping){by->groups, by->index, by->cell, .occupied = by->occupied};
    rf_declare_sorted(cx, word);
    arrange_by(cx, arranged, parts);
    return arranged;
}

/* Hashes are dealt into buckets. Of m distinct ones, the greatest falls short of the end of their
 * range by about 1/m of it, however often each occurs. The error is about 3%. */
int64_t rf_estimate_groups(rf_context *cx, rf_key_parts parts) {
    rf_graph *g = cx->g;
    rf_node *hash = rf_int_as(cx, 0, RF_U64), *word = parts.at[0];
    for (int i = 0; i < parts.count; i++) hash = rf_hash_bytes(cx, parts.at[i], 1, false, hash);
    rf_reduction greatest = {.what = RF_MAX,
                             .x = hash,
                             .dtype = RF_U64,
                             .key = rf_cast(cx, rf_with(cx, RF_OP_AND, hash, BUCKETS - 1), RF_I64),
                             .shape = rf_vector_shape(cx, rf_int(cx, BUCKETS))};
    rf_node *descents = may_ascend(cx, parts) ? count_descents(cx, word) : rf_int(cx, 1);
    rf_node *gaps = rf_with(cx, RF_OP_SHIFT_RIGHT,
                            rf_unary(cx, RF_OP_NOT, rf_graph_reduce(g, &greatest)), 64 - GAP_BITS);
    rf_node *total =
        rf_graph_reduce(g, &(rf_reduction){.what = RF_SUM, .x = gaps, .dtype = RF_U64});
    rf_node *ascends = rf_cast(cx, rf_with(cx, RF_OP_EQ, descents, 0), RF_U64);
    uint64_t both = rf_compute_now(cx, rf_binary(cx, RF_OP_ADD,
                                                 rf_with(cx, RF_OP_SHIFT_LEFT, total, 1), ascends))
                        .u64;
    if (both & 1) rf_declare_sorted(cx, word);
    return (int64_t)fmin(ldexp(BUCKETS * BUCKETS, GAP_BITS) / (double)((both >> 1) + 1), 0x1p56);
}

/* The chance that the groups are more than this is below 10^-40. */
static int64_t most_groups(int64_t estimate) { return estimate + estimate / 2; }

/* The parts as one array, which an index can take. */
static rf_node *joined(rf_context *cx, rf_key_parts parts) {
    if (parts.count == 1) return parts.at[0];
    rf_node **columns = RF_NEW(cx->arena, rf_node *, parts.count);
    for (int i = 0; i < parts.count; i++)
        columns[i] = rf_insert_axis(cx, rf_cast(cx, parts.at[i], RF_U64), 1);
    return rf_graph_concat(cx->g, columns, parts.count, 1);
}

static bool can_index(rf_context *cx, rf_key_parts parts, int64_t rows) {
    rf_node *keys = joined(cx, parts);
    rf_shape table =
        rf_shape_of(rf_graph_rows(cx->g, rf_int(cx, rows)), keys->shape.ndim, keys->shape.dim);
    return rf_graph_can_index(cx->g, rf_graph_full(cx->g, &table, rf_int_as(cx, 0, keys->dtype)));
}

bool rf_can_look_up(rf_context *cx, rf_key_parts parts, int64_t estimate) {
    return can_index(cx, parts, most_groups(estimate));
}

/* Evenly spaced rows. With s of n, a key is missed only if it is rare, and so at most about
 * n * groups / s rows are left to sort. */
static rf_key_parts sample_of(rf_context *cx, rf_key_parts parts, int64_t rows, int64_t estimate) {
    int64_t wanted =
        RF_MIN((int64_t)sqrt((double)rows * (double)estimate), MOST_SAMPLED_FOR_A_GROUP * estimate);
    while (!can_index(cx, parts, wanted)) wanted /= 2;
    int64_t step = rf_ceil_div(rows, wanted) | 1;
    while (step > 1 && !(step % 3 && step % 5)) step += 2; /* to keep clear of common periods */
    const rf_rows *sampled = rf_graph_rows(cx->g, rf_int(cx, rf_ceil_div(rows, step)));
    rf_node *is_sampled =
        rf_with(cx, RF_OP_EQ, rf_with(cx, RF_OP_MOD, rf_row_numbers(cx, parts.at[0]), step), 0);
    rf_key_parts sample = new_parts(cx, parts.count);
    for (int i = 0; i < parts.count; i++) {
        rf_node *x = parts.at[i];
        sample.at[i] = x->addressable
                           ? rf_graph_slice(cx->g, x, sampled, rf_int(cx, 0), rf_int(cx, step))
                           : rf_align(cx, rf_graph_filter(cx->g, x, is_sampled), sampled);
        sample.at[i] = rf_graph_stored(cx->g, sample.at[i]);
    }
    return sample;
}

/* Each distinct key at least once, in far fewer rows: those of a sample, and the rows it lacks. */
static rf_key_parts thinned(rf_context *cx, rf_key_parts parts, rf_key_parts sample) {
    rf_graph *g = cx->g;
    rf_node *table = joined(cx, sample);
    rf_node *is_new =
        rf_binary(cx, RF_OP_EQ, rf_graph_find(g, table, table), rf_row_numbers(cx, table));
    rf_key_parts seen = filtered(cx, sample, is_new);
    table = joined(cx, seen);
    rf_node *is_missed =
        rf_binary(cx, RF_OP_EQ, rf_graph_find(g, table, joined(cx, parts)), rf_dim(cx, table, 0));
    rf_key_parts all = filtered(cx, parts, is_missed);
    for (int i = 0; i < parts.count; i++)
        all.at[i] = rf_graph_concat_rows(g, (rf_node *[]){seen.at[i], all.at[i]}, 2);
    return all;
}

rf_key_parts rf_group_by_lookup(rf_context *cx, rf_grouping *by, rf_key_parts parts, int64_t rows,
                                int64_t estimate) {
    rf_key_parts distinct = rf_group_by_sorting(
        cx, &(rf_grouping){0}, thinned(cx, parts, sample_of(cx, parts, rows, estimate)), false);
    /* As some of a known number of cells, the groups are known to fit in memory. */
    rf_shape cells = rf_vector_shape(cx, rf_int(cx, most_groups(estimate)));
    rf_node *count = rf_dim(cx, distinct.at[0], 0);
    count = rf_graph_check(
        cx->g, count, rf_with(cx, RF_OP_LE, count, cells.dim[0]),
        "groupby() finds {0} groups, where the hashes of the keys promised at most {1}", count,
        cells.rows->length);
    by->occupied = rf_binary(cx, RF_OP_LT, rf_graph_iota(cx->g, &cells, 0), count);
    rf_graph_promise_count(cx->g, by->occupied, count);
    by->groups = rf_graph_rows(cx->g, rf_graph_count(cx->g, by->occupied));
    for (int i = 0; i < parts.count; i++) distinct.at[i] = rf_align(cx, distinct.at[i], by->groups);
    rf_node *found = rf_graph_find(cx->g, joined(cx, distinct), joined(cx, parts));
    set_cells(cx, by, rf_cast(cx, found, RF_U32), cells.dim[0]); /* in case it is kept */
    by->index = by->cell;
    return distinct;
}
