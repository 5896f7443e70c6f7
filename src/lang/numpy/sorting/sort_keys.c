#include "lang/numpy/sorting/sort_keys.h"

#include "graph/layout.h"
#include "graph/move.h"
#include "graph/strips.h"
#include "lang/lower/gather.h"
#include "lang/lower/range_analysis.h"
#include "lang/lower/shape.h"
#include "lang/object/composite.h"
#include "lang/object/convert.h"
#include "lang/object/dataset.h"
#include "lang/object/strings.h"
#include "lang/object/times.h"

enum {
    MOST_KEY_WORDS = 256,
    /* Ranking takes the square of the length, but fuses, and streams on rows of any width. */
    LONGEST_FUSED_AXIS = 3,
    LONGEST_RANKED_AXIS = 16,
};

rf_sortable rf_to_sortable(rf_context *cx, rf_object *x, const char *name) {
    const rf_composite *composite = rf_as_composite(cx, x);
    if (composite && composite->type->kind == RF_TYPE_RECORD)
        RF_REFUSE_AS(cx, UNSUPPORTED,
                     "%s() cannot compare records; give it a field, as in t[argsort(t[\"a\"])], "
                     "or give several to lexsort()",
                     name);
    rf_sortable sortable = {0};
    if (rf_unify_times(cx, &x, 1, name)) {
        sortable.node = rf_keys_of_ticks(cx, rf_to_times(cx, x).ticks);
        sortable.times = rf_time_type_of(x);
    } else if (rf_holds_strings(cx, x)) {
        composite = rf_to_strings(cx, x, "this");
        sortable.node = rf_leaf_node(cx, composite, 0);
        sortable.strings = composite->type;
    } else {
        sortable.node = rf_to_node(cx, x);
    }
    sortable.ndim = sortable.node->shape.ndim - (sortable.strings != NULL);
    sortable.provenance = rf_contents(cx, x)->provenance;
    return sortable;
}

rf_sortable rf_flatten_sortable(rf_context *cx, rf_sortable x) {
    x.node = x.ndim ? rf_merge_axes(cx, x.node, x.ndim) : rf_insert_axis(cx, x.node, 0);
    x.ndim = 1;
    return x;
}

rf_object *rf_from_sortable(rf_context *cx, const rf_sortable *like, rf_node *node) {
    rf_object *result =
        like->times     ? rf_new_times(cx, (rf_times){rf_ticks_of_keys(cx, node), *like->times})
        : like->strings ? rf_new_composite(cx, rf_composite_of_leaf(cx, like->strings, node))
                        : rf_new_array(cx, node);
    if (!like->provenance) return result;
    rf_provenance part = *like->provenance;
    part.is_whole = false;
    result->provenance = rf_arena_copy(cx->arena, &part, sizeof part);
    return result;
}

typedef struct {
    rf_node *value; /* 1-D uint64 */
    int bits;
} key_word;
typedef RF_LIST(key_word) sort_key; /* the most significant first */

static void append_word(rf_context *cx, sort_key *key, rf_node *value, int bits) {
    key_word *last = key->count ? &key->at[key->count - 1] : NULL;
    if (last && last->bits + bits <= 64) {
        last->value =
            rf_binary(cx, RF_OP_OR, rf_with(cx, RF_OP_SHIFT_LEFT, last->value, bits), value);
        last->bits += bits;
        return;
    }
    if (key->count == MOST_KEY_WORDS)
        RF_REFUSE_AS(cx, UNSUPPORTED,
                     "rows can be sorted by at most %d bytes of keys; sort by a part of each, as "
                     "with astype(\"S64\") for strings",
                     8 * MOST_KEY_WORDS);
    RF_PUSH(cx->arena, *key, (key_word){value, bits});
}

static void append_rows(rf_context *cx, sort_key *key, rf_node *x) {
    int bits = rf_order_bits(x->dtype);
    if (x->shape.ndim == 1) {
        append_word(cx, key, rf_order_key(cx, x), bits);
        return;
    }
    int64_t width = rf_shape_width(&x->shape);
    for (int64_t start = 0, count; start < width; start += count) {
        count = RF_MIN(width - start, 64 / bits);
        rf_node *part =
            rf_order_key(cx, rf_take_range(cx, rf_as_matrix(cx, x), 1, start, 1, count));
        rf_node *following =
            rf_binary(cx, RF_OP_SUB, rf_int(cx, count - 1), rf_graph_iota(cx->g, &part->shape, 1));
        rf_node *shift = rf_cast(cx, rf_with(cx, RF_OP_MUL, following, bits), RF_U64);
        rf_node *placed = rf_binary(cx, RF_OP_SHIFT_LEFT, part, shift);
        append_word(cx, key, rf_graph_row_reduce(cx->g, RF_SUM, placed, rf_axis(1)),
                    (int)count * bits);
    }
}

/* Sorts by each word in turn, from the least significant. `rows` has the key's rows. */
static rf_node *order_by(rf_context *cx, const sort_key *key, const rf_node *rows) {
    rf_node *numbers = rf_row_numbers(cx, rows), *order = numbers;
    for (int i = key->count - 1; i >= 0; i--) {
        rf_node *word = rf_cast(cx, key->at[i].value, key->at[i].bits <= 32 ? RF_U32 : RF_U64);
        order = order == numbers ? rf_graph_argsort(cx->g, word)
                                 : rf_graph_sort(cx->g, order, rf_graph_gather(cx->g, word, order));
    }
    return rf_declare_value_range(cx, order,
                                  (rf_value_range){0, rf_value_range_of(cx, numbers).most, false});
}

rf_node *rf_order_of_rows(rf_context *cx, rf_node *x) {
    sort_key key = {0};
    append_rows(cx, &key, x);
    return order_by(cx, &key, x);
}

/* Stays within the row: an element's place is the number of those that come before it. */
static rf_node *order_by_ranking(rf_context *cx, rf_node *x, int axis) {
    rf_node *keys = rf_order_key(cx, x);
    rf_node *pair[] = {rf_insert_axis(cx, keys, axis + 1), rf_insert_axis(cx, keys, axis)};
    rf_shape pairs = rf_broadcast(cx, pair, 2);
    rf_node *own = rf_graph_iota(cx->g, &pairs, axis);
    rf_node *other = rf_graph_iota(cx->g, &pairs, axis + 1);
    rf_node *comes_before = rf_choose(cx, rf_binary(cx, RF_OP_LT, other, own),
                                      rf_binary(cx, RF_OP_LE, pair[1], pair[0]),
                                      rf_binary(cx, RF_OP_LT, pair[1], pair[0]));
    rf_node *place =
        rf_graph_row_reduce(cx->g, RF_SUM, rf_cast(cx, comes_before, RF_I64), rf_axis(axis + 1));
    place = rf_broadcast_to(cx, rf_insert_axis(cx, place, axis), &pairs);
    rf_node *source = rf_choose(cx, rf_binary(cx, RF_OP_EQ, place, own), other, rf_int(cx, 0));
    return rf_graph_row_reduce(cx->g, RF_SUM, source, rf_axis(axis + 1));
}

static rf_node *swapped_with_last(rf_context *cx, rf_node *x, int axis) {
    rf_shape shape = x->shape;
    int place[RF_MAX_DIMS] = {0}, last = shape.ndim - 1;
    for (int k = 1; k <= last; k++) {
        place[k] = k == axis ? last : k == last ? axis : k;
        shape.dim[place[k]] = x->shape.dim[k];
    }
    return rf_lay_out(cx, x, place, &shape);
}

static rf_node *order_in_lines(rf_context *cx, rf_node *x, int axis) {
    rf_node *keys =
        rf_cast(cx, rf_order_key(cx, x), rf_order_bits(x->dtype) > 32 ? RF_U64 : RF_U32);
    rf_node *order = rf_graph_row_order(cx->g, swapped_with_last(cx, keys, axis));
    return rf_declare_value_range(cx, swapped_with_last(cx, order, axis),
                                  (rf_value_range){0, x->shape.dim[axis] - 1, false});
}

/* A lane is the elements that differ only in their position on the axis. One sort of the whole
 * array, by lane first, sorts them all. */
static rf_node *order_by_lanes(rf_context *cx, const rf_sortable *keys, int count, int axis,
                               const rf_shape *shape) {
    rf_node *lane = rf_int(cx, 0);
    int64_t inner = 1;
    for (int k = 0; k < shape->ndim; k++) {
        if (k == axis) continue;
        lane = rf_binary(cx, RF_OP_ADD, rf_with(cx, RF_OP_MUL, lane, k ? shape->dim[k] : 0),
                         rf_graph_iota(cx->g, shape, k));
        if (k > axis) inner *= shape->dim[k];
    }
    sort_key key = {0};
    lane = rf_flatten(cx, lane);
    append_word(cx, &key, rf_cast(cx, lane, RF_U64),
                64 - __builtin_clzll((uint64_t)rf_value_range_of(cx, lane).most | 1));
    for (int i = 0; i < count; i++) append_rows(cx, &key, rf_flatten_sortable(cx, keys[i]).node);

    rf_node *order = order_by(cx, &key, lane), *length = rf_dim(cx, keys[0].node, axis);
    order = rf_binary(cx, RF_OP_MOD, rf_with(cx, RF_OP_FLOOR_DIV, order, inner), length);
    if (inner > 1) { /* the lanes lie one after another, and have to be interleaved again */
        rf_node *at = rf_row_numbers(cx, order);
        lane = rf_binary(cx, RF_OP_FLOOR_DIV, at, length);
        rf_node *outer =
            rf_binary(cx, RF_OP_MUL, rf_with(cx, RF_OP_FLOOR_DIV, lane, inner), length);
        rf_node *row = rf_binary(cx, RF_OP_ADD, outer, rf_binary(cx, RF_OP_MOD, at, length));
        order = rf_graph_place(cx->g, order,
                               rf_binary(cx, RF_OP_ADD, rf_with(cx, RF_OP_MUL, row, inner),
                                         rf_with(cx, RF_OP_MOD, lane, inner)));
    }
    return rf_graph_regroup(cx->g, order, shape);
}

/* NULL unless the first key is walked in strips. An order there has no pass of its own and takes no
 * scratch, which repays longer lines. */
static rf_node *order_in_strips(rf_context *cx, const rf_sortable *keys, int count, int axis) {
    rf_node *first = keys[0].node;
    const rf_strips *s = rf_strips_holding(cx->g, first, rf_axis(axis));
    rf_sortable *laid = RF_NEW(cx->arena, rf_sortable, count);
    for (int i = 0; i < count; i++) {
        if (!s || keys[i].strings) return NULL;
        laid[i] = keys[i];
        laid[i].node = rf_to_strips(cx->g, s, keys[i].node);
        laid[i].ndim = laid[i].node->shape.ndim;
    }
    int along = axis ? axis : 1;
    int64_t length = first->shape.dim[axis];
    bool in_lines = count == 1 && length <= RF_LONGEST_ORDERED_LINE &&
                    rf_graph_holds_rows(cx->g, &laid->node->shape);
    rf_node *order =
        in_lines ? order_in_lines(cx, laid->node, along) : rf_order_along(cx, laid, count, along);
    return rf_declare_value_range(cx, rf_from_strips(cx->g, s, order, &first->shape, 0),
                                  (rf_value_range){0, length - 1, false});
}

rf_node *rf_order_along(rf_context *cx, const rf_sortable *keys, int count, int axis) {
    rf_node *first = keys[0].node;
    rf_shape shape = rf_shape_of(first->shape.rows, keys[0].ndim, first->shape.dim);
    if (shape.ndim == 1) {
        sort_key key = {0};
        for (int i = 0; i < count; i++) append_rows(cx, &key, keys[i].node);
        return order_by(cx, &key, first);
    }
    if (!rf_shape_width(&shape)) return rf_graph_full(cx->g, &shape, rf_int(cx, 0));
    rf_node *in_strips = order_in_strips(cx, keys, count, axis);
    if (in_strips) return in_strips;
    int64_t length = shape.dim[axis];
    bool by_one_number = axis && count == 1 && !keys[0].strings;
    if (by_one_number && length > LONGEST_FUSED_AXIS && length <= RF_QUICKLY_ORDERED_LINE &&
        rf_graph_holds_rows(cx->g, &shape))
        return order_in_lines(cx, first, axis);
    if (by_one_number && length <= LONGEST_RANKED_AXIS && shape.ndim < RF_MAX_DIMS)
        return order_by_ranking(cx, first, axis);
    return order_by_lanes(cx, keys, count, axis, &shape);
}

rf_node *rf_declare_sorted(rf_context *cx, rf_node *x) {
    rf_value_range range = rf_value_range_of(cx, x);
    range.ascends = true;
    return rf_declare_value_range(cx, x, range);
}
