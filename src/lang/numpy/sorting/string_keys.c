/* A key is a string's first bytes, its head, and then a rank. That is 0 unless the string goes on,
 * and otherwise orders it among the others that go on from the same head. */
#include "lang/numpy/sorting/string_keys.h"

#include "graph/move.h"
#include "lang/lower/gather.h"
#include "lang/lower/shape.h"
#include "lang/lower/string_bytes.h"
#include "lang/numpy/sorting/sort_keys.h"
#include "lang/object/types.h"
#include "lang/strings/size_classes.h"

enum { WORD_BYTES = 8, WIDEST_HEAD = 64, WIDEST_OWN_KEY = 2048, RARE = 16 };

static rf_node *largest(rf_context *cx, rf_node *x) {
    return rf_reduce_all(cx, RF_MAX, x, x->dtype);
}

/* For each row, 1 more than the number of distinct rows below it. */
static rf_node *dense_ranks(rf_context *cx, rf_node *x) {
    rf_node *order = rf_order_of_rows(cx, x);
    rf_node *starts = rf_run_starts(cx, rf_take_rows(cx, x, order));
    rf_node *ranks =
        rf_graph_place(cx->g, rf_graph_scan(cx->g, RF_SUM, starts, RF_I64, false), order);
    return rf_align(cx, ranks, x->shape.rows);
}

/* Whether each row equals another. */
static rf_node *repeats(rf_context *cx, rf_node *x) {
    rf_node *order = rf_order_of_rows(cx, x);
    rf_node *follows = rf_unary(cx, RF_OP_NOT, rf_run_starts(cx, rf_take_rows(cx, x, order)));
    rf_node *either = rf_binary(cx, RF_OP_OR, follows, rf_shift_rows(cx, follows, 1));
    return rf_align(cx, rf_graph_place(cx->g, either, order), x->shape.rows);
}

/* Ranks ranges of bytes that are not empty. Their words are ranked, then the pairs of those ranks,
 * and so on until each range has one. Each round has half as much to sort. */
static rf_node *rank_ranges(rf_context *cx, rf_node *bytes, rf_node *starts, rf_node *lengths,
                            int64_t longest) {
    rf_ragged words = rf_ragged_numbered(
        cx,
        rf_with(cx, RF_OP_FLOOR_DIV, rf_with(cx, RF_OP_ADD, lengths, WORD_BYTES - 1), WORD_BYTES));
    rf_node *places = rf_graph_stored(cx->g, rf_ragged_places(cx, words));
    rf_node *done = rf_with(cx, RF_OP_MUL, places, WORD_BYTES);
    rf_node *first = rf_binary(cx, RF_OP_ADD, rf_ragged_spread(cx, words, starts), done);
    rf_node *left = rf_binary(cx, RF_OP_SUB, rf_ragged_spread(cx, words, lengths), done);
    rf_node *ranks =
        dense_ranks(cx, rf_pad_ranges(cx, bytes, first,
                                      rf_with(cx, RF_OP_MINIMUM, left, WORD_BYTES), WORD_BYTES));
    rf_dtype dtype = rf_compute_now(cx, rf_dim(cx, places, 0)).i64 <= UINT32_MAX ? RF_U32 : RF_U64;
    for (int64_t covered = WORD_BYTES; covered < longest; covered *= 2) {
        ranks = rf_cast(cx, ranks, dtype);
        rf_node *goes_on = rf_binary(cx, RF_OP_LT, places, rf_shift_rows(cx, places, 1));
        rf_node *next =
            rf_choose(cx, goes_on, rf_shift_rows(cx, ranks, 1), rf_int_as(cx, 0, dtype));
        rf_node *pair[] = {rf_insert_axis(cx, ranks, 1), rf_insert_axis(cx, next, 1)};
        rf_node *leads = rf_with(cx, RF_OP_EQ, rf_with(cx, RF_OP_AND, places, 1), 0);
        ranks = dense_ranks(cx, rf_graph_filter(cx->g, rf_graph_concat(cx->g, pair, 2, 1), leads));
        places = rf_graph_stored(
            cx->g, rf_graph_filter(cx->g, rf_with(cx, RF_OP_SHIFT_RIGHT, places, 1), leads));
    }
    return rf_align(cx, ranks, starts->shape.rows);
}

/* x[k] at the kth true row of the mask, which has one, and `otherwise` at the rest. */
static rf_node *unfiltered(rf_context *cx, rf_node *x, rf_node *mask, int64_t otherwise) {
    return rf_choose(cx, mask, rf_take_rows_ascending(cx, x, rf_last_true(cx, mask)),
                     rf_int_as(cx, otherwise, x->dtype));
}

/* The ranks of a dictionary, of whose strings `longer` go on after the head. */
static rf_node *ranks_after(rf_context *cx, const rf_ragged *dictionary, int64_t head,
                            int64_t longer) {
    rf_graph *g = cx->g;
    rf_size_class class = {longer, .mask = rf_at_least(cx, dictionary->lengths, head + 1)};
    rf_node *untied = rf_cast(cx, class.mask, RF_I64);
    if (longer < 2) return untied;
    rf_node *ties = repeats(cx, rf_strings_in_class(cx, &class, dictionary, head));
    rf_node *starts =
        rf_with(cx, RF_OP_ADD, rf_rows_in_class(cx, &class, dictionary->starts), head);
    rf_node *lengths =
        rf_with(cx, RF_OP_SUB, rf_rows_in_class(cx, &class, dictionary->lengths), head);
    lengths = rf_graph_filter(g, lengths, ties);
    int64_t longest = rf_compute_now(cx, largest(cx, lengths)).i64;
    if (longest <= 0) return untied;
    rf_node *ranks =
        rank_ranges(cx, dictionary->values, rf_graph_filter(g, starts, ties), lengths, longest);
    return unfiltered(cx, unfiltered(cx, ranks, ties, 1), class.mask, 0);
}

static rf_node *big_endian(rf_context *cx, rf_node *x, int64_t size) {
    rf_shape shape = rf_shape_of(x->shape.rows, 2, (int64_t[]){0, size});
    rf_node *following =
        rf_binary(cx, RF_OP_SUB, rf_int(cx, size - 1), rf_graph_iota(cx->g, &shape, 1));
    return rf_cast(cx,
                   rf_binary(cx, RF_OP_SHIFT_RIGHT, rf_extend_to(cx, x, &shape),
                             rf_with(cx, RF_OP_MUL, following, 8)),
                   RF_U8);
}

/* The head has at least `head` bytes, and takes in all but a few of the short strings. */
static rf_node *keys_of_dictionary(rf_context *cx, const rf_ragged *dictionary, int64_t head) {
    rf_size_classes classes = rf_find_size_classes(cx, dictionary->lengths);
    const rf_size_class *c, *end = classes.at + classes.count;
    int64_t rows = 0, longer = 0;
    for (c = classes.at; c < end; c++) rows += c->rows;
    for (c = classes.at; c < end; c++)
        if (c->rows * RARE >= rows) head = RF_MAX(head, RF_MIN(c->longest, WIDEST_HEAD));
    head = RF_MAX(head, 1);
    rf_node *goes_on = rf_at_least(cx, dictionary->lengths, head + 1);
    for (c = classes.at; c < end; c++) longer += c->longest > head ? c->rows : 0;
    if (longer > 1) longer = rf_compute_now(cx, rf_graph_count(cx->g, goes_on)).i64;
    rf_node *parts[] = {rf_ragged_pad(cx, *dictionary, head, rf_int_as(cx, 0, RF_U8)), NULL};
    if (!longer) return parts[0];
    int64_t size = (64 - __builtin_clzll((uint64_t)longer) + 7) / 8;
    parts[1] = big_endian(cx, ranks_after(cx, dictionary, head, longer), size);
    return rf_graph_concat(cx->g, parts, 2, 1);
}

static bool is_own_head(rf_strings s) {
    return !s.dictionary && rf_padded_width(s.node) <= WIDEST_HEAD;
}

bool rf_string_keys(rf_context *cx, const rf_strings *all, int count, rf_node **keys) {
    bool are_own = true;
    for (int i = 0; i < count; i++) {
        keys[i] = all[i].node;
        are_own &= !all[i].dictionary &&
                   (rf_padded_width(all[i].node) <= WIDEST_OWN_KEY || rf_graph_edition(cx->g) < 3);
    }
    if (are_own) return true;
    rf_strings *coded = RF_NEW(cx->arena, rf_strings, count), *next = coded;
    int64_t head = 0;
    for (int i = 0; i < count; i++) {
        if (is_own_head(all[i]))
            head = RF_MAX(head, rf_padded_width(all[i].node));
        else
            *next++ = rf_trim_dictionary(cx, all[i]);
    }
    rf_share_dictionary(cx, coded, (int)(next - coded));
    rf_node *table = keys_of_dictionary(cx, coded->dictionary, head);
    for (int i = 0; i < count; i++)
        keys[i] = is_own_head(all[i]) ? rf_resize_strings(cx, all[i].node, rf_padded_width(table))
                                      : rf_take_by_codes(cx, *coded++, table);
    return false;
}

bool rf_replace_by_keys(rf_context *cx, rf_object **all, int count) {
    for (int i = 0; i < count; i++)
        if (!rf_is_texts(all[i]) && !rf_as_strings(cx, all[i])) return false;
    rf_strings *strings = RF_NEW(cx->arena, rf_strings, count);
    rf_node **keys = RF_NEW(cx->arena, rf_node *, count);
    for (int i = 0; i < count; i++)
        strings[i] = rf_coded_leaf(cx, rf_to_strings(cx, all[i], "this"), 0);
    if (rf_string_keys(cx, strings, count, keys)) return false;
    const rf_type *type = rf_type_of_strings(cx, rf_padded_width(keys[0]));
    for (int i = 0; i < count; i++)
        all[i] = rf_new_composite(cx, rf_composite_of_leaf(cx, type, keys[i]));
    return true;
}
