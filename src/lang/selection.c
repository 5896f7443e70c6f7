#include "lang/selection.h"

#include "lang/sums.h"

enum { FIRST_DIGIT_BITS = 12, DIGIT_BITS = 13 };
_Static_assert((64 - FIRST_DIGIT_BITS) % DIGIT_BITS == 0, "the digits make up a key");

typedef struct {
    rf_node *prefix; /* uint64: the threshold's digits so far */
    rf_node *wanted; /* how many to take of the keys that start with it */
    int bits_left;
} search;

static rf_node *sum_where(rf_interpreter *in, rf_node *mask, rf_node *x) {
    rf_reduction sum = {
        .what = RF_SUM, .x = rf_choose(in, mask, x, rf_int(in, 0)), .dtype = RF_I64};
    return rf_graph_reduce(in->g, &sum);
}

static rf_node *has_prefix(rf_interpreter *in, const search *s, rf_node *keys) {
    return rf_binary(in, RF_OP_EQ, rf_with(in, RF_OP_SHIFT_RIGHT, keys, s->bits_left), s->prefix);
}

/* Counts the keys by their next digit. Those with another prefix fall outside the cells. */
static void find_digit(rf_interpreter *in, search *s, rf_node *keys, int bits) {
    s->bits_left -= bits;
    rf_node *base = rf_with(in, RF_OP_SHIFT_LEFT, s->prefix, bits);
    rf_node *digit =
        rf_binary(in, RF_OP_SUB, rf_with(in, RF_OP_SHIFT_RIGHT, keys, s->bits_left), base);
    rf_node *counts = rf_sum_by_key(in, rf_cast(in, digit, RF_I64), rf_int(in, 1 << bits), NULL);
    rf_node *passed =
        rf_binary(in, RF_OP_LT, rf_graph_scan(in->g, RF_SUM, counts, RF_I64, false), s->wanted);
    s->prefix = rf_binary(in, RF_OP_ADD, base, rf_cast(in, rf_graph_count(in->g, passed), RF_U64));
    s->wanted = rf_binary(in, RF_OP_SUB, s->wanted, sum_where(in, passed, counts));
}

rf_threshold rf_select_threshold(rf_interpreter *in, rf_node *keys, rf_node *k) {
    rf_graph *g = in->g;
    search s = {.prefix = rf_int_as(in, 0, RF_U64), .wanted = k, .bits_left = 64};
    find_digit(in, &s, keys, FIRST_DIGIT_BITS);

    rf_node *is_candidate = has_prefix(in, &s, keys);
    rf_node *rows =
        rf_graph_stored(g, rf_graph_filter(g, rf_graph_iota(g, &keys->shape, 0), is_candidate));
    rf_node *candidates = rf_graph_stored(g, rf_graph_filter(g, keys, is_candidate));
    while (s.bits_left) find_digit(in, &s, candidates, DIGIT_BITS);

    rf_node *ties = has_prefix(in, &s, candidates);
    rf_node *place = rf_graph_scan(g, RF_SUM, ties, RF_I64, false);
    rf_node *is_last = rf_binary(in, RF_OP_AND, ties, rf_binary(in, RF_OP_EQ, place, s.wanted));
    return (rf_threshold){s.prefix, sum_where(in, is_last, rf_with(in, RF_OP_ADD, rows, 1))};
}

rf_node *rf_select_mask(rf_interpreter *in, rf_node *keys, rf_threshold threshold) {
    rf_node *is_early =
        rf_binary(in, RF_OP_LT, rf_graph_iota(in->g, &keys->shape, 0), threshold.row);
    rf_node *wins_tie =
        rf_binary(in, RF_OP_AND, rf_binary(in, RF_OP_EQ, keys, threshold.key), is_early);
    return rf_binary(in, RF_OP_OR, rf_binary(in, RF_OP_LT, keys, threshold.key), wins_tie);
}
