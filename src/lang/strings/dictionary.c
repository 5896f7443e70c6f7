#include "lang/strings/dictionary.h"

#include "graph/move.h"
#include "lang/lower/gather.h"
#include "lang/lower/shape.h"
#include "lang/lower/string_bytes.h"
#include "lang/strings/functions.h"

#include <assert.h>

enum {
    ALWAYS_PADDED_WIDTH = 32,
    NEVER_PADDED_WIDTH = 64 << 10,
    TRIFLING_BYTES = 64 << 10,
    MOST_WASTE = 6, /* a padded byte takes about that much less work than one in a dictionary */
    ASSUMED_ROWS = 1 << 20,
};

bool rf_lengths_are_uneven(const rf_context *cx, double count, double bytes, int64_t longest) {
    double padded = count * (double)longest;
    if (rf_graph_edition(cx->g) < 3 || longest <= ALWAYS_PADDED_WIDTH || count < 2) return false;
    return longest > NEVER_PADDED_WIDTH ||
           (padded > TRIFLING_BYTES && padded > MOST_WASTE * (bytes + count * sizeof(int64_t)));
}

rf_shape rf_strings_shape(rf_strings s) {
    const rf_shape *shape = &s.node->shape;
    return rf_shape_of(shape->rows, shape->ndim - !s.dictionary, shape->dim);
}

static rf_node *codes_in_order(rf_context *cx, const rf_shape *shape) {
    return shape->ndim ? rf_graph_flat_index(cx->g, shape) : rf_int(cx, 0);
}

rf_strings rf_strings_of_rows(rf_context *cx, rf_ragged rows, const rf_shape *shape) {
    return (rf_strings){codes_in_order(cx, shape), rf_arena_copy(cx->arena, &rows, sizeof rows)};
}

static bool is_whole_dictionary(rf_context *cx, rf_strings s) {
    return s.node == codes_in_order(cx, &s.node->shape) &&
           rf_size(cx, &s.node->shape) == rf_dim(cx, s.dictionary->lengths, 0);
}

enum { IN_ANY_ORDER, CONSECUTIVE, RISING }; /* as the step of rf_ragged_from_stride */

static int with_step(int order, const rf_node *step) {
    if (!order || !rf_is_const(step) || step->value.i64 < 1) return IN_ANY_ORDER;
    return step->value.i64 > 1 ? RISING : order;
}

/* What is certain of 1-D codes. */
static int order_of(const rf_node *codes) {
    if (codes->shape.dim[0] == 1 || (codes->kind == RF_NODE_IOTA && !codes->axis))
        return CONSECUTIVE;
    if (codes->kind == RF_NODE_FILTER) return order_of(codes->args[0]) ? RISING : IN_ANY_ORDER;
    if (codes->kind == RF_NODE_SLICE) return with_step(order_of(codes->args[0]), codes->args[2]);
    if (codes->kind != RF_NODE_MAP || codes->arg_count != 2 || codes->dtype != RF_I64)
        return IN_ANY_ORDER;
    int array = !codes->args[0]->shape.ndim;
    const rf_node *other = codes->args[!array];
    if (other->shape.ndim || (codes->op != RF_OP_ADD && codes->op != RF_OP_MUL))
        return IN_ANY_ORDER;
    int order = order_of(codes->args[array]);
    return codes->op == RF_OP_ADD ? order : with_step(order, other);
}

rf_ragged rf_rows_of_strings(rf_context *cx, rf_strings s) {
    int ndim = rf_strings_shape(s).ndim;
    if (!s.dictionary) {
        rf_node *bytes = ndim ? rf_merge_axes(cx, s.node, ndim) : rf_insert_axis(cx, s.node, 0);
        return rf_ragged_unpad(cx, bytes, rf_string_sizes(cx, (rf_strings){.node = bytes}));
    }
    if (is_whole_dictionary(cx, s)) return *s.dictionary;
    rf_node *codes = rf_flatten(cx, s.node);
    bool is_filter =
        codes->kind == RF_NODE_FILTER && codes->args[0] == rf_row_numbers(cx, s.dictionary->ends);
    int order = order_of(codes);
    if (is_filter || !order) return rf_ragged_take(cx, *s.dictionary, codes);
    return rf_ragged_from_stride(cx, s.dictionary->values,
                                 rf_take_rows_ascending(cx, s.dictionary->starts, codes),
                                 rf_take_rows_ascending(cx, s.dictionary->lengths, codes), order);
}

static rf_strings with_own_dictionary(rf_context *cx, rf_strings s) {
    rf_shape shape = rf_strings_shape(s);
    return rf_strings_of_rows(cx, rf_rows_of_strings(cx, s), &shape);
}

rf_strings rf_encode_strings(rf_context *cx, rf_strings s) {
    return s.dictionary ? s : with_own_dictionary(cx, s);
}

/* RF_UNKNOWN if the data decide. */
static double most_strings(rf_strings s) {
    rf_shape shape = rf_strings_shape(s);
    int64_t rows = shape.ndim ? rf_rows_at_most(shape.rows) : 1;
    return rows == RF_UNKNOWN ? RF_UNKNOWN : (double)rows * (double)rf_shape_width(&shape);
}

rf_strings rf_trim_dictionary(rf_context *cx, rf_strings s) {
    if (!s.dictionary) return s;
    double used = most_strings(s), all = (double)rf_rows_at_most(s.dictionary->ends->shape.rows);
    return used >= 0 && 2 * used <= all ? with_own_dictionary(cx, s) : s;
}

rf_node *rf_take_by_codes(rf_context *cx, rf_strings s, rf_node *x) {
    const rf_shape *codes = &s.node->shape;
    if (codes->ndim == 1 && is_whole_dictionary(cx, s)) return rf_align(cx, x, codes->rows);
    if (codes->ndim) return rf_take_rows(cx, x, s.node);
    rf_shape row = rf_graph_known_shape(cx->g, x->shape.ndim - 1, x->shape.dim + 1);
    return rf_refill(cx, rf_take_rows(cx, x, rf_flatten(cx, s.node)), &row);
}

rf_node *rf_pad_ranges(rf_context *cx, rf_node *bytes, rf_node *starts, rf_node *lengths,
                       int64_t width) {
    rf_ragged with_gaps = {bytes, starts, rf_binary(cx, RF_OP_ADD, starts, lengths), lengths};
    return rf_ragged_pad(cx, with_gaps, width, rf_int_as(cx, 0, RF_U8));
}

rf_node *rf_cut_strings(rf_context *cx, rf_strings s, int64_t width) {
    if (!s.dictionary) return rf_resize_strings(cx, s.node, width);
    s = rf_trim_dictionary(cx, s);
    return rf_take_by_codes(cx, s,
                            rf_ragged_pad(cx, *s.dictionary, width, rf_int_as(cx, 0, RF_U8)));
}

rf_node *rf_pad_strings(rf_context *cx, rf_strings s) {
    if (!s.dictionary) return s.node;
    s = with_own_dictionary(cx, s);
    rf_node *longest = rf_reduce_all(cx, RF_MAX, s.dictionary->lengths, RF_I64);
    int64_t width = rf_compute_now(cx, longest).i64;
    return rf_cut_strings(cx, s, RF_MAX(width, 1));
}

rf_strings rf_broadcast_strings(rf_context *cx, rf_strings s, const rf_shape *shape) {
    rf_shape full = *shape;
    if (!shape->ndim) return s;
    if (!s.dictionary) {
        rf_check_ndim(cx, full.ndim + 1);
        full.dim[full.ndim++] = rf_padded_width(s.node);
    }
    return (rf_strings){rf_broadcast_to(cx, s.node, &full), s.dictionary};
}

void rf_share_dictionary(rf_context *cx, rf_strings *all, int count) {
    rf_ragged *parts = RF_NEW(cx->arena, rf_ragged, count);
    rf_node **firsts = RF_NEW(cx->arena, rf_node *, count + 1);
    int distinct = 0;
    firsts[0] = rf_int(cx, 0);
    for (rf_strings *s = all; s < all + count; s++) {
        *s = rf_encode_strings(cx, *s);
        assert(s->dictionary);
        int part = 0;
        while (part < distinct && (parts[part].values != s->dictionary->values ||
                                   parts[part].ends != s->dictionary->ends))
            part++;
        if (part == distinct) {
            parts[distinct++] = *s->dictionary;
            firsts[distinct] =
                rf_binary(cx, RF_OP_ADD, firsts[part], rf_dim(cx, parts[part].ends, 0));
        }
        if (part) s->node = rf_binary(cx, RF_OP_ADD, s->node, firsts[part]);
    }
    rf_ragged joined = rf_ragged_concatenate(cx, parts, distinct);
    const rf_ragged *shared = rf_arena_copy(cx->arena, &joined, sizeof joined);
    for (int i = 0; i < count; i++) all[i].dictionary = shared;
}

void rf_store_alike(rf_context *cx, rf_strings *all, int count, bool may_vary) {
    double strings = 0, bytes = 0;
    int64_t longest = 0;
    bool any_has_codes = false;
    for (rf_strings *s = all; s < all + count; s++) {
        any_has_codes |= s->dictionary != NULL;
        if (s->dictionary) continue;
        double most = most_strings(*s) < 0 ? ASSUMED_ROWS : most_strings(*s);
        strings += most;
        bytes += most * (double)rf_padded_width(s->node);
        longest = RF_MAX(longest, rf_padded_width(s->node));
    }
    if (any_has_codes || (may_vary && rf_lengths_are_uneven(cx, strings, bytes, longest)))
        rf_share_dictionary(cx, all, count);
    for (rf_strings *s = all; s < all + count && !s->dictionary; s++)
        s->node = rf_resize_strings(cx, s->node, longest);
}

void rf_fit_strings(rf_context *cx, rf_strings pair[2], bool is_fixed) {
    if (is_fixed)
        pair[1] = (rf_strings){.node = rf_cut_strings(cx, pair[1], rf_padded_width(pair[0].node))};
    else
        rf_store_alike(cx, pair, 2, true);
}
