/* Selection of many ranks at once. Each rank of each cell is a target. Targets whose digits agree
 * so far share a slot, which is a histogram of the next digit. After each pass a table gives the
 * next slot of every bin, so an element's cost does not grow with the number of targets. */
#include "lang/lower/radix_keys.h"

#include "graph/move.h"
#include "lang/lower/key_sums.h"
#include "lang/lower/lookup.h"
#include "lang/lower/shape.h"

enum {
    NARROWEST_DIGIT = 6, /* with narrower ones, sorting is quicker than all the passes */
    USUAL_DIGIT = 11,
    MOST_LATER_DIGITS = 7, /* with more, it is quicker to sort the candidates */
    MOST_BINS = 1 << 22,
    CHEAP_BINS = 1 << 16, /* few enough for a pass over the candidates alone */
    BYTES_PER_BIN = 256,  /* for its counts and tables, over all the digits */
    /* A bin costs about as much as this many elements do in a pass. */
    ELEMENTS_PER_BIN = 8,
    /* This many bits for each target leave few enough candidates to keep. */
    SPARSE_BITS = 10,
    SPARSE_BITS_IF_SPREAD = 7,
};

typedef struct {
    rf_node *values, *rows;
    rf_node *slot; /* counted from 1, so that 0 is none; NULL while all are in the first */
} elements;

typedef struct {
    elements from;
    rf_node *slot, *rank; /* of each target; its rank is within its slot */
    int64_t slots, targets;
    int64_t bins;     /* that are worth their cost */
    int bits_to_keep; /* still to be found before the candidates are few */
    bool is_kept;
} search;

/* Bits [shift, shift + bits) of the values' keys, or of those of the values rounded to float32. */
typedef struct {
    bool is_rounded;
    int shift, bits;
} digit;

static int bits_to_count(int64_t count) {
    return count > 1 ? 64 - __builtin_clzll((uint64_t)count - 1) : 0;
}

static rf_dtype unsigned_holding(int64_t most) {
    return most <= UINT8_MAX ? RF_U8 : most <= UINT16_MAX ? RF_U16 : RF_U32;
}

/* How many bins fit in memory and cost at most so many eighths of a pass over the values. */
static int64_t affordable_bins(rf_context *cx, const rf_node *values, int eighths) {
    int64_t rows = rf_rows_at_most(values->shape.rows), bins = MOST_BINS;
    if (rows != RF_UNKNOWN)
        bins = RF_MIN(bins, rows * rf_shape_width(&values->shape) / ELEMENTS_PER_BIN * eighths / 8);
    if (cx->g->broadcast_threshold) bins = RF_MIN(bins, cx->g->broadcast_threshold / BYTES_PER_BIN);
    return RF_MAX(bins, 1 << RF_SMALL_HISTOGRAM_BITS);
}

static int widest_digit(const search *s, bool of_candidates) {
    int small = RF_SMALL_HISTOGRAM_BITS - bits_to_count(s->slots);
    if (small >= USUAL_DIGIT - 1) return small;
    int64_t bins = of_candidates ? RF_MIN(s->bins, CHEAP_BINS) : s->bins;
    return RF_MAX(RF_MIN(bits_to_count(bins / s->slots + 1) - 1, USUAL_DIGIT), NARROWEST_DIGIT);
}

static rf_node *bin_of(rf_context *cx, const elements *e, digit d) {
    rf_node *keys =
        rf_selection_keys(cx, d.is_rounded ? rf_cast(cx, e->values, RF_F32) : e->values);
    rf_node *bin = rf_cast(cx, rf_with(cx, RF_OP_SHIFT_RIGHT, keys, d.shift), RF_I64);
    bin = rf_with(cx, RF_OP_AND, bin, ((int64_t)1 << d.bits) - 1);
    if (!e->slot) return bin;
    rf_node *slot = rf_with(cx, RF_OP_SUB, rf_cast(cx, e->slot, RF_I64), 1);
    return rf_binary(cx, RF_OP_OR, rf_with(cx, RF_OP_SHIFT_LEFT, slot, d.bits), bin);
}

static elements candidates_of(rf_context *cx, const elements *e) {
    rf_node *slot = rf_flatten(cx, e->slot), *mask = rf_with(cx, RF_OP_NE, slot, 0);
    return (elements){.values = rf_graph_filter(cx->g, rf_flatten(cx, e->values), mask),
                      .rows = e->rows ? rf_graph_filter(cx->g, e->rows, mask) : NULL,
                      .slot = rf_graph_filter(cx->g, slot, mask)};
}

static elements kept(rf_context *cx, const elements *e) {
    return (elements){.values = rf_graph_stored(cx->g, e->values),
                      .rows = e->rows ? rf_graph_stored(cx->g, e->rows) : NULL,
                      .slot = rf_graph_stored(cx->g, e->slot)};
}

/* Gives each bin that holds a target the slot of one of them. Returns the table of those. */
static rf_node *assign_slots(rf_context *cx, search *s, rf_node *bin, const rf_shape *bins) {
    rf_node *own = rf_with(cx, RF_OP_ADD, rf_graph_flat_index(cx->g, &bin->shape), 1);
    own = rf_cast(cx, own, unsigned_holding(s->targets));
    rf_node *table = rf_graph_reduce(
        cx->g,
        &(rf_reduction){.what = RF_MAX, .x = own, .dtype = own->dtype, .key = bin, .shape = *bins});
    s->slot = rf_with(cx, RF_OP_SUB, rf_cast(cx, rf_graph_lookup(cx->g, table, bin), RF_I64), 1);
    s->slots = s->targets;
    return table;
}

/* Returns that digit of each target. Its pass keeps the candidates, once they are few. */
static rf_node *find_digit(rf_context *cx, search *s, digit d) {
    rf_graph *g = cx->g;
    bool keeps = !s->is_kept && s->bits_to_keep <= 0 && d.shift > 0;
    if (keeps) s->from = candidates_of(cx, &s->from);
    rf_node *counts =
        rf_sum_by_key(cx, bin_of(cx, &s->from, d), rf_int(cx, s->slots << d.bits), NULL);
    if (keeps) s->from = kept(cx, &s->from);
    s->is_kept |= keeps;
    s->bits_to_keep -= d.bits;

    rf_node *before = rf_graph_scan(g, RF_SUM, counts, RF_I64, true);
    rf_node *first_bin = rf_with(cx, RF_OP_SHIFT_LEFT, s->slot, d.bits);
    rf_node *place = rf_binary(cx, RF_OP_ADD, rf_graph_lookup(g, before, first_bin), s->rank);
    rf_node *bin = rf_with(cx, RF_OP_SUB, rf_graph_search(g, before, place, rf_int(cx, 0)), 1);
    s->rank = rf_binary(cx, RF_OP_SUB, place, rf_graph_lookup(g, before, bin));
    rf_node *slots = assign_slots(cx, s, bin, &counts->shape);
    s->from.slot = rf_graph_lookup(g, slots, bin_of(cx, &s->from, d));
    return rf_with(cx, RF_OP_AND, bin, ((int64_t)1 << d.bits) - 1);
}

/* Finds leading digits until the candidates are few. */
static void thin_out(rf_context *cx, search *s, bool is_rounded) {
    digit d = {is_rounded, rf_selection_key_bits(is_rounded ? RF_F32 : s->from.values->dtype), 0};
    while (s->bits_to_keep > 0 && d.shift > 0) {
        d.bits = RF_MIN(d.shift, widest_digit(s, s->is_kept));
        d.shift -= d.bits;
        find_digit(cx, s, d);
    }
}

static rf_node *find_values(rf_context *cx, search *s) {
    rf_dtype dtype = s->from.values->dtype;
    rf_node *key = rf_int(cx, 0);
    for (digit d = {.shift = rf_selection_key_bits(dtype)}; d.shift > 0;) {
        d.bits = s->bits_to_keep > 0
                     ? RF_MIN(d.shift, widest_digit(s, s->is_kept))
                     : rf_selection_digit_bits(d.shift, widest_digit(s, s->is_kept));
        d.shift -= d.bits;
        key = rf_binary(cx, RF_OP_ADD, rf_with(cx, RF_OP_SHIFT_LEFT, key, d.bits),
                        find_digit(cx, s, d));
    }
    return rf_selection_values(cx, rf_cast(cx, key, RF_U64), dtype);
}

/* The 1-D x, in the order of (slot, value, row). */
static rf_node *in_order(rf_context *cx, const search *s, rf_node *x) {
    rf_graph *g = cx->g;
    rf_node *keys = rf_selection_keys(cx, rf_flatten(cx, s->from.values));
    int key_bits = rf_selection_key_bits(s->from.values->dtype),
        slot_bits = bits_to_count(s->slots);
    if (s->from.slot) {
        rf_node *slot =
            rf_with(cx, RF_OP_SUB, rf_cast(cx, rf_flatten(cx, s->from.slot), RF_U64), 1);
        if (key_bits + slot_bits > 64) {
            slot = rf_cast(cx, slot, slot_bits > 32 ? RF_U64 : RF_U32);
            return rf_graph_sort(g, rf_graph_sort(g, x, keys), rf_graph_sort(g, slot, keys));
        }
        keys = rf_binary(cx, RF_OP_OR, keys, rf_with(cx, RF_OP_SHIFT_LEFT, slot, key_bits));
    }
    return rf_graph_sort(g, x, rf_cast(cx, keys, key_bits + slot_bits > 32 ? RF_U64 : RF_U32));
}

/* The element of x that goes with each target, given where that one's slot starts in the order. */
static rf_node *find_by_sorting(rf_context *cx, const search *s, rf_node *start, rf_node *x) {
    x = rf_flatten(cx, x);
    rf_node *place = rf_binary(cx, RF_OP_MINIMUM, rf_binary(cx, RF_OP_ADD, start, s->rank),
                               rf_with(cx, RF_OP_SUB, rf_dim(cx, x, 0), 1));
    return rf_table_at(cx, in_order(cx, s, x), rf_with(cx, RF_OP_MAXIMUM, place, 0));
}

static rf_node *cell_starts(rf_context *cx, const search *s, rf_node *sizes) {
    if (!sizes->shape.ndim) return rf_binary(cx, RF_OP_MUL, s->slot, sizes);
    return rf_lay_out(cx, rf_graph_scan(cx->g, RF_SUM, sizes, RF_I64, true), (int[]){0},
                      &s->rank->shape);
}

static search start_search(rf_context *cx, const rf_population *from, rf_node *ranks) {
    int64_t in_each_cell = rf_shape_width(&ranks->shape);
    return (search){.from = {.values = from->values,
                             .slot = from->cell ? rf_with(cx, RF_OP_ADD, from->cell, 1) : NULL},
                    .slot = rf_graph_iota(cx->g, &ranks->shape, 0),
                    .rank = ranks,
                    .slots = from->cell_count,
                    .targets = from->cell_count * in_each_cell,
                    .bins = affordable_bins(cx, from->values, 1),
                    .bits_to_keep = (from->is_spread ? SPARSE_BITS_IF_SPREAD : SPARSE_BITS) +
                                    bits_to_count(in_each_cell)};
}

static bool has_histograms(rf_context *cx, const search *s, const rf_population *from) {
    return s->targets <= affordable_bins(cx, from->values, from->shuns_sorts ? 32 : 8) >>
           NARROWEST_DIGIT;
}

/* Keeps the candidates, to sort them. Returns where each target's slot then starts. */
static rf_node *candidate_starts(rf_context *cx, search *s) {
    elements few = candidates_of(cx, &s->from);
    rf_node *slot = rf_with(cx, RF_OP_SUB, rf_cast(cx, few.slot, RF_I64), 1);
    rf_node *sizes = rf_sum_by_key(cx, slot, rf_int(cx, s->slots), NULL);
    s->from = kept(cx, &few);
    return rf_graph_lookup(cx->g, rf_graph_scan(cx->g, RF_SUM, sizes, RF_I64, true), s->slot);
}

rf_node *rf_select_in_cells(rf_context *cx, const rf_population *from, rf_node *ranks) {
    search s = start_search(cx, from, ranks);
    if (!has_histograms(cx, &s, from))
        return find_by_sorting(cx, &s, cell_starts(cx, &s, from->cell_sizes), from->values);
    if (!rf_selection_starts_rounded(from)) return find_values(cx, &s);
    thin_out(cx, &s, true);
    int key_bits = rf_selection_key_bits(from->values->dtype);
    if (key_bits <= MOST_LATER_DIGITS * widest_digit(&s, true)) return find_values(cx, &s);
    rf_node *start = candidate_starts(cx, &s);
    return find_by_sorting(cx, &s, start, s.from.values);
}

/* Ties go by row, and a stable sort of the few candidates orders those with all other digits. */
rf_threshold rf_select_thresholds(rf_context *cx, const rf_population *from, rf_node *k) {
    search s = start_search(cx, from, rf_with(cx, RF_OP_MAXIMUM, rf_with(cx, RF_OP_SUB, k, 1), 0));
    s.from.rows = rf_graph_iota(cx->g, &from->values->shape, 0);
    rf_node *start = cell_starts(cx, &s, from->cell_sizes);
    if (has_histograms(cx, &s, from)) {
        thin_out(cx, &s, rf_selection_starts_rounded(from));
        start = candidate_starts(cx, &s);
    }
    rf_node *key = rf_selection_keys(cx, find_by_sorting(cx, &s, start, s.from.values));
    rf_node *past_row = rf_with(cx, RF_OP_ADD, find_by_sorting(cx, &s, start, s.from.rows), 1);
    rf_node *takes_any = rf_at_least(cx, k, 1);
    return (rf_threshold){rf_choose(cx, takes_any, key, rf_int_as(cx, 0, RF_U64)),
                          rf_choose(cx, takes_any, past_row, rf_int(cx, 0))};
}
