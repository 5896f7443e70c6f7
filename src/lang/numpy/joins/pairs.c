/* Joins on equal keys. Each left row looks its key up among the right's. */
#include "lang/numpy/joins/pairs.h"

#include "graph/find.h"
#include "graph/layout.h"
#include "graph/move.h"
#include "lang/lower/gather.h"
#include "lang/lower/key_sums.h"
#include "lang/lower/probe.h"
#include "lang/lower/range_analysis.h"
#include "lang/numpy/sorting/find.h"
#include "lang/ragged/ragged.h"

/* A right side this many times as long as the left is cut down to the keys that the left has. */
enum { LOPSIDED = 16, FEW_ROWS = 1 << 16 };

static rf_node *followed_by(rf_context *cx, rf_node *x, rf_node *scalar) {
    rf_shape one = rf_vector_shape(cx, rf_int(cx, 1));
    return rf_graph_concat_rows(cx->g, (rf_node *[]){x, rf_graph_full(cx->g, &one, scalar)}, 2);
}

/* If that pays, drops the right rows that have no partner. Then this returns the number of each
 * that is left, followed by the old length; otherwise NULL. */
static rf_node *narrow_right(rf_context *cx, rf_join_words *keys) {
    int64_t rights = rf_rows_at_most(keys->right->shape.rows);
    bool is_lopsided = rights > FEW_ROWS && rf_graph_can_index(cx->g, keys->left) &&
                       rights / LOPSIDED > rf_rows_at_most(keys->left->shape.rows);
    if (!is_lopsided && rf_indexable(cx, keys->right)) return NULL;
    rf_node *left = rf_indexable(cx, keys->left), *right = keys->right;
    if (!left || !cx->host->will_run) return NULL;
    rf_node *is_wanted =
        rf_binary(cx, RF_OP_LT, rf_graph_find(cx->g, left, right), rf_dim(cx, left, 0));
    keys->right = rf_measure(cx, rf_graph_filter(cx->g, right, is_wanted));
    rf_node *rows = rf_measure(cx, rf_graph_filter(cx->g, rf_row_numbers(cx, right), is_wanted));
    return followed_by(cx, rows, rf_dim(cx, right, 0));
}

static rf_node *unless_unmatchable(rf_context *cx, rf_join_words keys, rf_node *x, rf_node *none) {
    return keys.can_match ? rf_choose(cx, keys.can_match, x, none) : x;
}

static rf_node *first_partners(rf_context *cx, rf_join_words keys) {
    return unless_unmatchable(cx, keys, rf_find_rows(cx, keys.right, keys.left),
                              rf_dim(cx, keys.right, 0));
}

rf_node *rf_first_partners(rf_context *cx, rf_join_words keys) {
    rf_node *old_rows = narrow_right(cx, &keys), *first = first_partners(cx, keys);
    return old_rows ? rf_take_rows(cx, old_rows, first) : first;
}

static rf_pairs kept(rf_context *cx, rf_node *j, rf_node *mask) {
    return (rf_pairs){rf_graph_filter(cx->g, rf_row_numbers(cx, j), mask),
                      rf_graph_filter(cx->g, j, mask)};
}

/* Each left row gives a range of the right's rows. One past those stands for no partner. */
static rf_pairs expanded(rf_context *cx, rf_join_words keys, bool keeps_left) {
    rf_matches m = rf_match_rows(cx, keys.right, keys.left);
    rf_node *count = unless_unmatchable(cx, keys, m.count, rf_int(cx, 0));
    if (keeps_left) {
        rf_node *length = rf_dim(cx, keys.right, 0);
        m.order = followed_by(cx, m.order, length);
        m.start = rf_choose(cx, rf_at_least(cx, count, 1), m.start, length);
        count = rf_with(cx, RF_OP_MAXIMUM, count, 1);
    }
    rf_ragged partners = rf_ragged_from_ranges(cx, m.order, m.start, count);
    return (rf_pairs){rf_ragged_row_numbers(cx, partners), partners.values};
}

enum { REPEATS = -1 };

/* REPEATS unless the right's keys are distinct. Otherwise 0 if every left row is sure to be kept.
 * The same plan counts the pairs where that is cheap, since a later one would have to. */
static int64_t probe(rf_context *cx, rf_join_words keys, rf_node *has_partner, bool keeps_left) {
    bool counts = !keeps_left && rf_indexable(cx, keys.right) && rf_is_worth_reading(cx, keys.left);
    rf_node *dropped = counts ? rf_binary(cx, RF_OP_SUB, rf_dim(cx, has_partner, 0),
                                          rf_graph_count(cx->g, has_partner))
                              : rf_int(cx, !keeps_left);
    rf_node *are_distinct = rf_rows_are_distinct(cx, keys.right);
    return rf_compute_now(cx, rf_choose(cx, are_distinct, dropped, rf_int(cx, REPEATS))).i64;
}

/* Where the right's keys are distinct, the pairs stream beside the left's rows, and x[i] is
 * x[mask], or x itself. */
static rf_pairs pairs_of_left(rf_context *cx, rf_join_words keys, bool keeps_left,
                              bool is_distinct) {
    if (!is_distinct && !cx->host->will_run) return expanded(cx, keys, keeps_left);
    rf_node *j = first_partners(cx, keys);
    rf_node *has_partner = rf_binary(cx, RF_OP_LT, j, rf_dim(cx, keys.right, 0));
    int64_t dropped = is_distinct ? !keeps_left : probe(cx, keys, has_partner, keeps_left);
    if (dropped == REPEATS) return expanded(cx, keys, keeps_left);
    return dropped ? kept(cx, j, has_partner) : (rf_pairs){rf_row_numbers(cx, j), j};
}

static bool right_is_distinct(rf_context *cx, rf_key_pairs given) {
    rf_node **keys = RF_NEW(cx->arena, rf_node *, given.count);
    for (int i = 0; i < given.count; i++) keys[i] = given.at[i].of[RF_RIGHT];
    return rf_graph_are_distinct(cx->g, keys, given.count);
}

/* The right rows that no pair has come last, since the left's length is the greatest i. */
static rf_pairs with_unpaired_right(rf_context *cx, rf_pairs pairs, rf_join_words keys) {
    rf_graph *g = cx->g;
    rf_node *uses = rf_sum_by_key(cx, pairs.j, rf_dim(cx, keys.right, 0), NULL);
    rf_node *j = rf_graph_filter(g, rf_row_numbers(cx, uses), rf_with(cx, RF_OP_EQ, uses, 0));
    rf_node *i = rf_graph_full(g, &j->shape, rf_dim(cx, keys.left, 0));
    return (rf_pairs){rf_graph_concat_rows(g, (rf_node *[]){pairs.i, i}, 2),
                      rf_graph_concat_rows(g, (rf_node *[]){pairs.j, j}, 2)};
}

static void declare_rows(rf_context *cx, rf_node *rows, const rf_node *side, bool may_lack,
                         bool ascends) {
    rf_wide last = rf_value_range_of(cx, rf_row_numbers(cx, side)).most;
    rf_declare_value_range(cx, rows, (rf_value_range){0, last + may_lack, ascends});
}

rf_pairs rf_join_equal(rf_context *cx, rf_key_pairs given, rf_join_kind kind) {
    rf_join_words keys = rf_equal_keys(cx, given.at, given.count);
    bool keeps_left = kind == RF_JOIN_LEFT || kind == RF_JOIN_OUTER || kind == RF_JOIN_ANTI;
    bool keeps_right = kind == RF_JOIN_RIGHT || kind == RF_JOIN_OUTER;
    rf_pairs pairs;
    if (kind == RF_JOIN_SEMI || kind == RF_JOIN_ANTI) {
        rf_node *j = rf_first_partners(cx, keys);
        pairs = kept(cx, j,
                     rf_binary(cx, keeps_left ? RF_OP_EQ : RF_OP_LT, j, rf_dim(cx, keys.right, 0)));
    } else {
        rf_join_words narrowed = keys;
        rf_node *old_rows = narrow_right(cx, &narrowed);
        pairs = pairs_of_left(cx, narrowed, keeps_left, right_is_distinct(cx, given));
        if (old_rows) pairs.j = rf_take_rows(cx, old_rows, pairs.j);
    }
    if (keeps_right) pairs = with_unpaired_right(cx, pairs, keys);
    declare_rows(cx, pairs.i, keys.left, keeps_right, true);
    declare_rows(cx, pairs.j, keys.right, keeps_left, false);
    return pairs;
}
