/* The left side takes the types of the right, which is the one that gets indexed. */
#include "lang/numpy/joins/keys.h"

#include "lang/lower/bytes.h"
#include "lang/lower/promotion.h"
#include "lang/lower/string_bytes.h"
#include "lang/numpy/sorting/sort_keys.h"
#include "lang/numpy/sorting/string_keys.h"
#include "lang/object/convert.h"
#include "lang/object/fields.h"
#include "lang/object/str.h"
#include "lang/object/strings.h"
#include "lang/object/times.h"

typedef RF_LIST(rf_object *) object_list;
typedef RF_LIST(rf_node *) node_list;

static const char *const side_names[] = {"left", "right"};

/* A list of numbers or of strings is one key, as it would be one array to NumPy. */
static void list_keys(rf_context *cx, rf_object *x, object_list *keys) {
    const rf_composite *records = rf_as_composite(cx, x);
    bool are_several = x->kind == RF_OBJECT_TUPLE || (x->kind == RF_OBJECT_LIST && x->count);
    for (int i = 0; are_several && i < x->count; i++)
        are_several = rf_is_sequence(x->items[i]) ||
                      (rf_is_array(x->items[i]) && rf_array_shape(cx, x->items[i]).ndim);
    rf_descend(cx);
    if (are_several) {
        for (int i = 0; i < x->count; i++) list_keys(cx, x->items[i], keys);
    } else if (records && records->type->kind == RF_TYPE_RECORD) {
        for (int i = 0; i < records->type->member_count; i++) {
            rf_object *name = rf_new_text(cx, records->type->members[i].name);
            list_keys(cx, rf_select_fields(cx, records, name), keys);
        }
    } else {
        rf_count_step(cx);
        RF_PUSH(cx->arena, *keys, x);
    }
    rf_ascend(cx);
}

static rf_key_pair read_pair(rf_context *cx, rf_object *given[RF_SIDES]) {
    rf_key_pair pair = {0};
    rf_unify_times(cx, given, RF_SIDES, "join()");
    rf_replace_by_keys(cx, given, RF_SIDES);
    bool are_strings[RF_SIDES];
    for (int side = 0; side < RF_SIDES; side++) {
        rf_sortable key = rf_to_sortable(cx, given[side], "join");
        if (key.ndim != 1)
            RF_REFUSE(cx, "join() takes 1-D keys, or a tuple of them, but the %s side has %s",
                      side_names[side], rf_describe(cx, given[side]));
        pair.of[side] = key.node;
        are_strings[side] = key.strings != NULL;
    }
    if (are_strings[RF_LEFT] != are_strings[RF_RIGHT])
        RF_REFUSE_AS(cx, TYPE, "join() cannot compare %s with %s", rf_describe(cx, given[RF_LEFT]),
                     rf_describe(cx, given[RF_RIGHT]));
    pair.are_strings = are_strings[RF_LEFT];
    pair.times = rf_time_type_of(given[RF_RIGHT]);
    return pair;
}

rf_key_pairs rf_read_join_keys(rf_context *cx, rf_object *left, rf_object *right) {
    object_list given[RF_SIDES] = {{0}};
    list_keys(cx, left, &given[RF_LEFT]);
    list_keys(cx, right, &given[RF_RIGHT]);
    int count = given[RF_LEFT].count;
    if (count != given[RF_RIGHT].count)
        RF_REFUSE(
            cx,
            "join() needs as many keys on each side, but has %d on the left and %d on the right",
            count, given[RF_RIGHT].count);
    if (!count) RF_REFUSE(cx, "join() needs at least one key");
    rf_key_pairs pairs = {0};
    for (int i = 0; i < count; i++)
        RF_PUSH(cx->arena, pairs,
                read_pair(cx, (rf_object *[]){given[RF_LEFT].at[i], given[RF_RIGHT].at[i]}));
    rf_node **nodes = RF_NEW(cx->arena, rf_node *, count);
    for (int side = 0; side < RF_SIDES; side++) {
        for (int i = 0; i < count; i++) nodes[i] = pairs.at[i].of[side];
        rf_align_all(cx, nodes, count);
        for (int i = 0; i < count; i++) pairs.at[i].of[side] = nodes[i];
    }
    return pairs;
}

static rf_node *both(rf_context *cx, rf_node *a, rf_node *b) {
    return a ? rf_binary(cx, RF_OP_AND, a, b) : b;
}

/* Sets the left key to the right's type, and returns the mask of the rows that keep their values
 * in it, or NULL if all do. */
static rf_node *convert_left(rf_context *cx, rf_key_pair *key) {
    rf_node *left = key->of[RF_LEFT], *right = key->of[RF_RIGHT];
    if (key->are_strings) {
        int64_t kept = right->shape.dim[1], cut = left->shape.dim[1] - kept;
        key->of[RF_LEFT] = rf_resize_strings(cx, left, kept);
        if (cut <= 0) return NULL;
        rf_node *rest = rf_take_range(cx, left, 1, kept, 1, cut);
        return rf_with(cx, RF_OP_EQ, rf_graph_row_reduce(cx->g, RF_MAX, rest, rf_axis(1)), 0);
    }
    key->of[RF_LEFT] = rf_cast(cx, left, right->dtype);
    bool may_round = rf_dtype_is_integer(left->dtype) && rf_dtype_size(left->dtype) == 8;
    if (left->dtype == right->dtype ||
        (rf_promote(left->dtype, right->dtype) == right->dtype && !may_round))
        return NULL;
    return rf_cast_is_exact(cx, left, key->of[RF_LEFT]);
}

static rf_node *as_integers(rf_context *cx, rf_node *x) {
    if (!rf_dtype_is_float(x->dtype)) return x;
    return rf_cast(cx, rf_order_key(cx, x), x->dtype == RF_F64 ? RF_U64 : RF_U32);
}

/* Numbers share words where they fit, and a string has words of its own. */
static rf_node *packed(rf_context *cx, const rf_key_pair *keys, int count, int side) {
    if (count == 1) return as_integers(cx, keys->of[side]);
    node_list words = {0}, parts = {0};
    int used = 0;
    for (const rf_key_pair *key = keys; key < keys + count; key++) {
        rf_node *x = key->of[side];
        if (key->are_strings) {
            x = rf_resize_strings(cx, x, rf_round_up(x->shape.dim[1], 8));
            RF_PUSH(cx->arena, parts, rf_reinterpret(cx, x, RF_U64));
            continue;
        }
        int bits = rf_order_bits(x->dtype);
        if (!words.count || used + bits > 64) {
            RF_PUSH(cx->arena, words, rf_order_key(cx, x));
            used = bits;
            continue;
        }
        rf_node **last = &words.at[words.count - 1];
        *last = rf_binary(cx, RF_OP_OR, rf_with(cx, RF_OP_SHIFT_LEFT, *last, bits),
                          rf_order_key(cx, x));
        used += bits;
    }
    if (words.count == 1 && !parts.count)
        return rf_cast(cx, words.at[0], used > 32 ? RF_U64 : RF_U32);
    for (int i = 0; i < words.count; i++)
        RF_PUSH(cx->arena, parts, rf_insert_axis(cx, words.at[i], 1));
    return rf_graph_concat(cx->g, parts.at, parts.count, 1);
}

rf_join_words rf_equal_keys(rf_context *cx, const rf_key_pair *keys, int count) {
    rf_key_pair *alike = rf_arena_copy(cx->arena, keys, (size_t)count * sizeof *keys);
    rf_node *can_match = NULL;
    for (rf_key_pair *key = alike; key < alike + count; key++) {
        rf_node *is_kept = convert_left(cx, key);
        if (is_kept) can_match = both(cx, can_match, is_kept);
    }
    return (rf_join_words){packed(cx, alike, count, RF_LEFT), packed(cx, alike, count, RF_RIGHT),
                           can_match};
}
