/* Selection of one rank, or of two neighbours. The state is a few scalars, so that only one small
 * scan on the host lies between two passes. */
#include "lang/lower/radix_keys.h"

#include "lang/lower/key_sums.h"
#include "lang/lower/lookup.h"
#include "lang/lower/shape.h"

typedef struct {
    rf_node *values, *rows; /* the candidates, and their rows if those are wanted */
    rf_node *prefix[2];     /* uint64: each answer's digits so far */
    rf_node *rank;          /* of the first answer, among the keys that have its prefix */
    rf_node *gap;           /* NULL, or the second answer's rank less the first's: 0 or 1 */
    int bits_left;
} search;

static rf_node *sum_where(rf_context *cx, rf_node *mask, rf_node *x) {
    return rf_graph_reduce(cx->g,
                           &(rf_reduction){.what = RF_SUM, .x = x, .dtype = RF_I64, .where = mask});
}

static rf_node *digits_so_far(rf_context *cx, const search *s, rf_node *values) {
    return rf_with(cx, RF_OP_SHIFT_RIGHT, rf_selection_keys(cx, values), s->bits_left);
}

static bool has_two_prefixes(const search *s) { return s->prefix[0] != s->prefix[1]; }

static int widest_digit(const search *s) { return RF_SMALL_HISTOGRAM_BITS - has_two_prefixes(s); }

/* Counts the keys by their next digit. Once the answers have parted, the second's digits have bins
 * of their own, after the first's. Other keys fall outside the bins, or above both answers. */
static void find_digit(rf_context *cx, search *s, rf_node *values, int bits) {
    s->bits_left -= bits;
    int64_t digits = (int64_t)1 << bits;
    rf_node *bin = digits_so_far(cx, s, values), *base[2];
    for (int i = 0; i < 2; i++) base[i] = rf_with(cx, RF_OP_SHIFT_LEFT, s->prefix[i], bits);
    if (has_two_prefixes(s)) {
        rf_node *second = rf_choose(cx, rf_binary(cx, RF_OP_EQ, base[0], base[1]), base[0],
                                    rf_with(cx, RF_OP_SUB, base[1], digits));
        bin = rf_binary(cx, RF_OP_SUB, bin,
                        rf_choose(cx, rf_binary(cx, RF_OP_LT, bin, base[1]), base[0], second));
    } else if (!rf_is_const(base[0])) {
        bin = rf_binary(cx, RF_OP_SUB, bin, base[0]);
    }
    rf_node *counts = rf_sum_by_key(cx, rf_cast(cx, bin, RF_I64),
                                    rf_int(cx, digits << has_two_prefixes(s)), NULL);
    rf_node *through = rf_graph_scan(cx->g, RF_SUM, counts, RF_I64, false), *passed[2];
    for (int i = 0; i < 2; i++) {
        rf_node *rank = i && s->gap ? rf_binary(cx, RF_OP_ADD, s->rank, s->gap) : s->rank;
        passed[i] = rf_binary(cx, RF_OP_LE, through, rank);
        rf_node *digit = rf_with(cx, RF_OP_AND, rf_graph_count(cx->g, passed[i]), digits - 1);
        s->prefix[i] = rf_binary(cx, RF_OP_ADD, base[i], rf_cast(cx, digit, RF_U64));
    }
    s->rank = rf_binary(cx, RF_OP_SUB, s->rank, sum_where(cx, passed[0], counts));
}

static void start_keys(rf_context *cx, search *s, rf_dtype dtype) {
    s->prefix[0] = s->prefix[1] = rf_int_as(cx, 0, RF_U64);
    s->bits_left = rf_selection_key_bits(dtype);
}

static void find_next_digit(rf_context *cx, search *s, rf_node *values) {
    find_digit(cx, s, values, rf_selection_digit_bits(s->bits_left, widest_digit(s)));
}

/* Whether each key has the digits so far of an answer. No key lies between the two. */
static rf_node *is_candidate(rf_context *cx, const search *s, rf_node *values) {
    return rf_binary(cx, RF_OP_LE,
                     rf_binary(cx, RF_OP_SUB, digits_so_far(cx, s, values), s->prefix[0]),
                     rf_binary(cx, RF_OP_SUB, s->prefix[1], s->prefix[0]));
}

static void find_keys(rf_context *cx, search *s, const rf_population *from) {
    rf_graph *g = cx->g;
    bool starts_rounded = rf_selection_starts_rounded(from);
    rf_node *leading = starts_rounded ? rf_cast(cx, s->values, RF_F32) : s->values;
    start_keys(cx, s, leading->dtype);
    find_digit(cx, s, leading, RF_MIN(s->bits_left, RF_SMALL_HISTOGRAM_BITS));
    if (s->bits_left > widest_digit(s)) {
        rf_node *mask = is_candidate(cx, s, leading);
        rf_node *candidates = rf_graph_filter(g, s->values, mask);
        if (starts_rounded) start_keys(cx, s, candidates->dtype);
        find_next_digit(cx, s, candidates); /* in the pass that keeps them */
        s->values = rf_graph_stored(g, candidates);
        if (s->rows) s->rows = rf_graph_stored(g, rf_graph_filter(g, s->rows, mask));
    }
    while (s->bits_left) find_next_digit(cx, s, s->values);
}

void rf_select_neighbours(rf_context *cx, const rf_population *from, rf_node *const ranks[2],
                          rf_node *found[2]) {
    search s = {.values = rf_flatten(cx, from->values), .rank = ranks[0]};
    if (ranks[1] && ranks[1] != ranks[0]) s.gap = rf_binary(cx, RF_OP_SUB, ranks[1], ranks[0]);
    find_keys(cx, &s, from);
    for (int i = 0; i < 2; i++) found[i] = rf_selection_values(cx, s.prefix[i], s.values->dtype);
}

rf_threshold rf_select_threshold(rf_context *cx, const rf_population *from, rf_node *k) {
    search s = {.values = from->values,
                .rows = rf_graph_iota(cx->g, &from->values->shape, 0),
                .rank = rf_with(cx, RF_OP_SUB, k, 1)};
    find_keys(cx, &s, from);
    rf_node *ties = is_candidate(cx, &s, s.values);
    rf_node *ties_before = rf_graph_scan(cx->g, RF_SUM, ties, RF_I64, true);
    rf_node *is_last = rf_binary(cx, RF_OP_AND, ties, rf_binary(cx, RF_OP_EQ, ties_before, s.rank));
    return (rf_threshold){s.prefix[0], sum_where(cx, is_last, rf_with(cx, RF_OP_ADD, s.rows, 1))};
}

rf_node *rf_select_mask(rf_context *cx, const rf_population *from, rf_threshold threshold) {
    if (from->cell)
        threshold = (rf_threshold){rf_table_at(cx, threshold.key, from->cell),
                                   rf_table_at(cx, threshold.row, from->cell)};
    rf_node *keys = rf_selection_keys(cx, from->values);
    rf_node *is_early =
        rf_binary(cx, RF_OP_LT, rf_graph_iota(cx->g, &keys->shape, 0), threshold.row);
    rf_node *wins_tie =
        rf_binary(cx, RF_OP_AND, rf_binary(cx, RF_OP_EQ, keys, threshold.key), is_early);
    return rf_binary(cx, RF_OP_OR, rf_binary(cx, RF_OP_LT, keys, threshold.key), wins_tie);
}
