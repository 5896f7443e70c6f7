/* Selection of many ranks at once. Each rank of each cell is a target. Targets whose digits agree
 * so far share a slot, which is a histogram of the next digit. After each pass a table gives the
 * next slot of every bin, so an element's cost does not grow with the number of targets. */
#include "lang/selection_keys.h"

#include "graph/move.h"
#include "lang/axes.h"
#include "lang/shape.h"
#include "lang/sums.h"
#include "lang/tables.h"

enum {
    NARROWEST_DIGIT = 6, /* with narrower ones, sorting is quicker than all the passes */
    USUAL_DIGIT = 11,
    MOST_BINS = 1 << 22,
    ELEMENTS_PER_BIN = 8, /* at least, so that the bins cost less than the elements */
    ROOM_PER_BIN = 256,   /* for its counts and tables, over all the digits */
    SPARSE_BITS = 10,     /* this many for each target leave few enough candidates to keep */
};

/* The order is by these, one after another. */
typedef enum { ROUNDED_KEY, KEY, ROW } part;

typedef struct {
    rf_node *values, *rows;
    rf_node *slot; /* counted from 1, so that 0 is none; NULL while all are in the first */
} elements;

typedef struct {
    elements from;
    rf_node *slot, *rank; /* of each target; its rank is within its slot */
    int64_t slots, targets, most_bins;
    int bits_left;    /* over all parts */
    int bits_to_keep; /* still to be found before the candidates are few */
    bool is_kept;
} search;

static int bits_to_count(int64_t count) {
    return count > 1 ? 64 - __builtin_clzll((uint64_t)count - 1) : 0;
}

static rf_dtype unsigned_holding(int64_t most) {
    return most <= UINT8_MAX ? RF_U8 : most <= UINT16_MAX ? RF_U16 : RF_U32;
}

static int64_t most_bins(rf_interpreter *in, const rf_shape *shape) {
    int64_t rows = rf_rows_at_most(shape->rows), bins = MOST_BINS;
    if (rows != RF_UNKNOWN) bins = RF_MIN(bins, rows * rf_shape_width(shape) / ELEMENTS_PER_BIN);
    if (in->g->room) bins = RF_MIN(bins, in->g->room / ROOM_PER_BIN);
    return RF_MAX(bins, 1 << RF_SMALL_HISTOGRAM_BITS);
}

static int widest_digit(const search *s, int64_t slots) {
    int small = RF_SMALL_HISTOGRAM_BITS - bits_to_count(slots);
    if (small >= USUAL_DIGIT - 1) return small;
    return RF_MIN(bits_to_count(s->most_bins / slots + 1) - 1, USUAL_DIGIT);
}

static rf_node *bin_of(rf_interpreter *in, const elements *e, part which, int shift, int bits) {
    rf_node *number = which == ROW   ? e->rows
                      : which == KEY ? rf_selection_keys(in, e->values)
                                     : rf_selection_keys(in, rf_cast(in, e->values, RF_F32));
    int64_t digits = (int64_t)1 << bits;
    rf_node *digit =
        rf_with(in, RF_OP_AND, rf_with(in, RF_OP_SHIFT_RIGHT, number, shift), digits - 1);
    digit = rf_cast(in, digit, RF_I64);
    if (!e->slot) return digit;
    rf_node *slot = rf_with(in, RF_OP_SUB, rf_cast(in, e->slot, RF_I64), 1);
    return rf_binary(in, RF_OP_OR, rf_with(in, RF_OP_SHIFT_LEFT, slot, bits), digit);
}

static elements candidates_of(rf_interpreter *in, const elements *e) {
    rf_node *slot = rf_flatten(in, e->slot), *mask = rf_with(in, RF_OP_NE, slot, 0);
    return (elements){.values = rf_graph_filter(in->g, rf_flatten(in, e->values), mask),
                      .rows = e->rows ? rf_graph_filter(in->g, e->rows, mask) : NULL,
                      .slot = rf_graph_filter(in->g, slot, mask)};
}

static elements kept(rf_interpreter *in, const elements *e) {
    return (elements){.values = rf_graph_stored(in->g, e->values),
                      .rows = e->rows ? rf_graph_stored(in->g, e->rows) : NULL,
                      .slot = rf_graph_stored(in->g, e->slot)};
}

/* Gives each bin that holds a target the slot of one of them. */
static rf_node *assign_slots(rf_interpreter *in, search *s, rf_node *bin, const rf_shape *bins) {
    rf_node *own = rf_with(in, RF_OP_ADD, rf_graph_flat_index(in->g, &bin->shape), 1);
    rf_dtype dtype = unsigned_holding(s->targets);
    rf_node *table = rf_graph_reduce(in->g, &(rf_reduction){.what = RF_MAX,
                                                            .x = rf_cast(in, own, dtype),
                                                            .dtype = dtype,
                                                            .key = bin,
                                                            .shape = *bins});
    s->slot = rf_with(in, RF_OP_SUB, rf_cast(in, rf_graph_lookup(in->g, table, bin), RF_I64), 1);
    s->slots = s->targets;
    return table;
}

/* Returns the digit of each target. */
static rf_node *find_digit(rf_interpreter *in, search *s, part which, int shift, int bits) {
    rf_graph *g = in->g;
    bool keeps = !s->is_kept && s->bits_to_keep <= 0 && s->bits_left > bits;
    if (keeps) s->from = candidates_of(in, &s->from);
    rf_node *counts = rf_sum_by_key(in, bin_of(in, &s->from, which, shift, bits),
                                    rf_int(in, s->slots << bits), NULL);
    if (keeps) s->from = kept(in, &s->from);
    s->is_kept |= keeps;
    s->bits_to_keep -= bits;
    s->bits_left -= bits;

    rf_node *before = rf_graph_scan(g, RF_SUM, counts, RF_I64, true);
    rf_node *first_bin = rf_with(in, RF_OP_SHIFT_LEFT, s->slot, bits);
    rf_node *place = rf_binary(in, RF_OP_ADD, rf_graph_lookup(g, before, first_bin), s->rank);
    rf_node *bin = rf_with(in, RF_OP_SUB, rf_graph_search(g, before, place, rf_int(in, 0)), 1);
    s->rank = rf_binary(in, RF_OP_SUB, place, rf_graph_lookup(g, before, bin));
    s->from.slot = rf_graph_lookup(g, assign_slots(in, s, bin, &counts->shape),
                                   bin_of(in, &s->from, which, shift, bits));
    return rf_with(in, RF_OP_AND, bin, ((int64_t)1 << bits) - 1);
}

/* Bits [lowest, lowest + count) of that part of each target, as int64. */
static rf_node *find_part(rf_interpreter *in, search *s, part which, int lowest, int count) {
    rf_node *found = rf_int(in, 0);
    while (count) {
        int bits = rf_selection_digit_bits(count, widest_digit(s, s->slots));
        count -= bits;
        found = rf_binary(in, RF_OP_ADD, rf_with(in, RF_OP_SHIFT_LEFT, found, bits),
                          find_digit(in, s, which, lowest + count, bits));
    }
    return found;
}

static rf_threshold by_digits(rf_interpreter *in, const rf_population *from, search *s) {
    int key_bits = rf_selection_key_bits(from->values->dtype), row_bits = 0;
    if (s->from.rows) {
        int64_t rows = rf_rows_at_most(from->values->shape.rows);
        row_bits = RF_MAX(bits_to_count(rows == RF_UNKNOWN ? INT64_MAX : rows), 1);
    }
    if (from->cell) s->from.slot = rf_with(in, RF_OP_ADD, from->cell, 1);
    s->bits_to_keep = SPARSE_BITS + bits_to_count(s->targets / from->cell_count);
    s->bits_left = key_bits + row_bits;
    if (rf_selection_starts_rounded(from)) {
        int first = widest_digit(s, s->slots), later = widest_digit(s, s->targets);
        int bits = first + (int)rf_round_up(RF_MAX(s->bits_to_keep - first, 0), later);
        bits = RF_MIN(bits, 32);
        s->bits_left += bits;
        find_part(in, s, ROUNDED_KEY, 32 - bits, bits);
    }
    rf_node *key = rf_cast(in, find_part(in, s, KEY, 0, key_bits), RF_U64);
    return (rf_threshold){key, row_bits ? find_part(in, s, ROW, 0, row_bits) : NULL};
}

/* x in the order of (cell, key, row). */
static rf_node *in_order(rf_interpreter *in, const rf_population *from, rf_node *keys, rf_node *x) {
    if (!from->cell) return rf_graph_sort(in->g, x, keys);
    rf_node *cell = rf_flatten(in, from->cell);
    int key_bits = rf_selection_key_bits(from->values->dtype);
    int cell_bits = bits_to_count(from->cell_count);
    if (key_bits + cell_bits > 64) {
        cell = rf_cast(in, cell, cell_bits > 32 ? RF_U64 : RF_U32);
        return rf_graph_sort(in->g, rf_graph_sort(in->g, x, keys),
                             rf_graph_sort(in->g, cell, keys));
    }
    rf_node *both = rf_binary(in, RF_OP_OR, keys,
                              rf_with(in, RF_OP_SHIFT_LEFT, rf_cast(in, cell, RF_U64), key_bits));
    return rf_graph_sort(in->g, x, rf_cast(in, both, key_bits + cell_bits > 32 ? RF_U64 : RF_U32));
}

static rf_threshold by_sorting(rf_interpreter *in, const rf_population *from, const search *s) {
    rf_node *sizes = from->cell_sizes, *values = rf_flatten(in, from->values);
    rf_node *start = sizes->shape.ndim
                         ? rf_lay_out(in, rf_graph_scan(in->g, RF_SUM, sizes, RF_I64, true),
                                      (int[]){0}, &s->rank->shape)
                         : rf_binary(in, RF_OP_MUL, s->slot, sizes);
    rf_node *last = rf_with(in, RF_OP_SUB, rf_dim(in, values, 0), 1);
    rf_node *place = rf_binary(in, RF_OP_MINIMUM, rf_binary(in, RF_OP_ADD, start, s->rank), last);
    place = rf_with(in, RF_OP_MAXIMUM, place, 0);
    rf_node *keys = rf_selection_keys(in, values), *rows = s->from.rows;
    return (rf_threshold){
        rf_selection_keys(in, rf_table_at(in, in_order(in, from, keys, values), place)),
        rows ? rf_table_at(in, in_order(in, from, keys, rows), place) : NULL};
}

/* The key of each rank, and its row if `rows` numbers the values. */
static rf_threshold find(rf_interpreter *in, const rf_population *from, rf_node *ranks,
                         rf_node *rows) {
    search s = {.from = {.values = from->values, .rows = rows},
                .slot = rf_graph_iota(in->g, &ranks->shape, 0),
                .rank = ranks,
                .slots = from->cell_count,
                .targets = from->cell_count * rf_shape_width(&ranks->shape),
                .most_bins = most_bins(in, &from->values->shape)};
    bool has_histograms = s.targets <= s.most_bins >> NARROWEST_DIGIT;
    return has_histograms ? by_digits(in, from, &s) : by_sorting(in, from, &s);
}

rf_node *rf_select_in_cells(rf_interpreter *in, const rf_population *from, rf_node *ranks) {
    return rf_selection_values(in, find(in, from, ranks, NULL).key, from->values->dtype);
}

rf_threshold rf_select_thresholds(rf_interpreter *in, const rf_population *from, rf_node *k) {
    rf_node *rank = rf_with(in, RF_OP_MAXIMUM, rf_with(in, RF_OP_SUB, k, 1), 0);
    rf_threshold last = find(in, from, rank, rf_graph_iota(in->g, &from->values->shape, 0));
    rf_node *takes_any = rf_at_least(in, k, 1);
    return (rf_threshold){
        rf_choose(in, takes_any, last.key, rf_int_as(in, 0, RF_U64)),
        rf_choose(in, takes_any, rf_with(in, RF_OP_ADD, last.row, 1), rf_int(in, 0))};
}
