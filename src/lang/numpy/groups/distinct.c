#include "lang/numpy/groups/distinct.h"

#include "graph/find.h"
#include "graph/move.h"
#include "lang/lower/gather.h"
#include "lang/lower/order.h"
#include "lang/lower/range_analysis.h"
#include "lang/lower/shape.h"
#include "lang/numpy/groups/key_words.h"
#include "lang/numpy/groups/methods.h"
#include "lang/numpy/sorting/sort_keys.h"

enum {
    MOST_FIELDS = 64,      /* of a key that is packed; a longer one is first replaced by its rank */
    MANY_ROWS = 1 << 15,   /* sorting fewer costs less than looking at them first */
    FEW_CELLS = 1 << 10,   /* cost nothing, however few rows there are */
    ROWS_FOR_A_CELL = 8,   /* with so many, empty cells cost little */
    CELLS_FOR_A_GROUP = 4, /* likewise with so few */
    ROWS_FOR_A_LOOKUP = 16, /* for each group; with fewer, a sort is as quick */
    DEEPEST_LOOK = 1 << 10, /* nodes */
};

/* Whether x takes work on about `rows` rows that is too costly to do again. `budget` bounds the
 * walk. */
static bool is_costly(const rf_node *x, int64_t rows, int *budget) {
    int64_t own = x->shape.ndim ? rf_rows_at_most(x->shape.rows) : 0;
    if (own != RF_UNKNOWN && own <= rows / 2) return false;
    if (x->kind == RF_NODE_MERGE || (x->kind == RF_NODE_SCAN && x->combine == RF_COMBINE_HASH))
        return true;
    for (int i = 0; i < x->arg_count && --*budget > 0; i++)
        if (is_costly(x->args[i], rows, budget)) return true;
    return false;
}

static bool is_worth_surveying(rf_context *cx, rf_node *const *keys, int count) {
    int64_t rows = rf_rows_at_most(keys[0]->shape.rows);
    bool are_many = rows == RF_UNKNOWN || rows >= MANY_ROWS;
    for (int i = 0; i < count; i++) {
        if (is_costly(keys[i], RF_MAX(rows, 0), &(int){DEEPEST_LOOK})) return false;
        are_many |= !rf_graph_fits(cx->g, keys[i]);
    }
    cx->wants_probes |= are_many && !cx->host->will_run;
    return cx->host->will_run && are_many;
}

static bool are_small(int64_t rows, int64_t estimate) {
    return !estimate || estimate > rows / ROWS_FOR_A_LOOKUP;
}

static bool suits_lookup(rf_context *cx, rf_key_parts parts, int64_t rows, int64_t estimate) {
    bool ascends = parts.count == 1 && rf_value_range_of(cx, parts.at[0]).ascends;
    return !are_small(rows, estimate) && !ascends && rf_can_look_up(cx, parts, estimate);
}

static bool is_counted(const rf_key_words *w, int64_t most_cells) {
    return rf_possible_keys(w) <= (double)RF_MIN(most_cells, UINT32_MAX);
}

static bool is_string(const rf_node *key) { return key->shape.ndim == 2 && key->dtype == RF_U8; }

/* Whether the first rows of a lone key show that its range is far too wide to count in. */
static bool starts_sparse(rf_context *cx, rf_node *const *keys, int count) {
    rf_node *start =
        count == 1 && rf_node_row_bytes(keys[0]) >= 8 ? rf_first_rows(cx, keys[0]) : NULL;
    if (!start) return false;
    rf_key_words w = rf_key_fields(cx, &start, 1);
    rf_survey_keys(cx, &w);
    return !is_counted(&w, CELLS_FOR_A_GROUP * keys[0]->shape.dim[0]);
}

static void group_by_words(rf_context *cx, rf_grouping *by, rf_node *const *keys, int count,
                           rf_node **distinct) {
    rf_key_words w = rf_key_fields(cx, keys, count);
    bool looks = !is_counted(&w, FEW_CELLS) && is_worth_surveying(cx, keys, count);
    bool surveys = looks && !starts_sparse(cx, keys, count);
    int64_t rows = surveys ? rf_survey_keys(cx, &w) : rf_rows_at_most(keys[0]->shape.rows);
    int64_t most_cells = RF_MAX(rows / ROWS_FOR_A_CELL, FEW_CELLS), estimate = 0;
    rf_key_words bits = rf_pack_bits(cx, &w);
    /* A lone string is hashed and compared faster than it is packed. */
    bool is_raw = count == 1 && is_string(keys[0]);
    rf_key_parts sought = is_raw ? (rf_key_parts){(rf_node *[]){keys[0]}, 1} : bits.words;
    if (looks && !is_counted(&w, most_cells)) estimate = rf_estimate_groups(cx, sought);

    if (is_counted(&w, RF_MAX(most_cells, CELLS_FOR_A_GROUP * estimate))) {
        w = rf_pack_densely(cx, &w);
        int64_t cells = (int64_t)rf_possible_keys(&w);
        rf_unpack_keys(cx, &w, rf_group_by_counting(cx, by, w.words.at[0], cells), distinct);
    } else if (suits_lookup(cx, sought, rows, estimate)) {
        rf_key_parts found = rf_group_by_lookup(cx, by, sought, rows, estimate);
        if (is_raw)
            distinct[0] = found.at[0];
        else
            rf_unpack_keys(cx, &bits, found, distinct);
    } else {
        if (looks && !surveys && bits.words.count > 1) { /* fewer words take fewer sorts */
            rf_survey_keys(cx, &w);
            bits = rf_pack_bits(cx, &w);
        }
        rf_key_parts found = rf_group_by_sorting(cx, by, bits.words, are_small(rows, estimate));
        rf_unpack_keys(cx, &bits, found, distinct);
    }
}

static bool is_long(const rf_node *key) { return rf_shape_width(&key->shape) > MOST_FIELDS; }

static rf_node *group_by_long_key(rf_context *cx, rf_grouping *by, rf_node *key) {
    bool is_float = rf_dtype_is_float(key->dtype);
    rf_node *matrix = rf_as_matrix(cx, is_float ? rf_order_key(cx, key) : key);
    rf_key_parts parts = {&matrix, 1};
    int64_t estimate = is_worth_surveying(cx, &key, 1) ? rf_estimate_groups(cx, parts) : 0;
    int64_t rows = estimate ? rf_computed_dim(cx, key, 0) : 0;
    rf_node *found = suits_lookup(cx, parts, rows, estimate)
                         ? rf_group_by_lookup(cx, by, parts, rows, estimate).at[0]
                         : rf_group_by_sorting(cx, by, parts, are_small(rows, estimate)).at[0];
    if (is_float) found = rf_of_order_key(cx, found, key->dtype);
    return rf_graph_reshape(cx->g, found, key->shape.ndim, key->shape.dim);
}

static void group_by_ranks(rf_context *cx, rf_grouping *by, rf_node *const *keys, int count,
                           rf_node **distinct) {
    rf_node **short_keys = RF_NEW(cx->arena, rf_node *, count);
    rf_node **tables = RF_NEW(cx->arena, rf_node *, count);
    for (int i = 0; i < count; i++)
        short_keys[i] =
            is_long(keys[i]) ? rf_group_rows(cx, &keys[i], 1, &tables[i])->index : keys[i];
    group_by_words(cx, by, short_keys, count, distinct);
    for (int i = 0; i < count; i++)
        if (tables[i]) distinct[i] = rf_take_rows(cx, tables[i], distinct[i]);
}

const rf_grouping *rf_group_rows(rf_context *cx, rf_node *const *keys, int count,
                                 rf_node **distinct) {
    rf_grouping *by = RF_NEW(cx->arena, rf_grouping, 1);
    if (count == 1 && is_long(keys[0]))
        distinct[0] = group_by_long_key(cx, by, keys[0]);
    else
        group_by_ranks(cx, by, keys, count, distinct);
    rf_declare_length(cx, by->groups->length);
    rf_wide last = rf_value_range_of(cx, rf_row_numbers(cx, distinct[0])).most;
    rf_declare_value_range(cx, by->index, (rf_value_range){0, last, false});
    rf_declare_index_into(cx, by->index, by->groups);
    rf_declare_sorted(cx, distinct[0]);
    rf_graph_note_distinct(cx->g, distinct, count);
    return by;
}

const rf_grouping *rf_ready_to_arrange(rf_context *cx, const rf_grouping *by) {
    bool may_be_sorted = by->cell && by->cell != by->index; /* keys that are looked up are not */
    return may_be_sorted && is_worth_surveying(cx, &by->cell, 1) ? rf_learn_if_arranged(cx, by)
                                                                 : by;
}
