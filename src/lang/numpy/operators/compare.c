#include "lang/numpy/operators/compare.h"

#include "lang/numpy/operators/operators.h"
#include "lang/object/call.h"
#include "lang/object/convert.h"
#include "lang/object/dict.h"
#include "lang/object/items.h"
#include "lang/object/protocol.h"
#include "lang/object/str.h"

/* Searching and sorting mostly meet names and counters, which need no objects or nodes to compare.
 * False for anything else. */
static bool order_quickly(rf_context *cx, const rf_object *a, const rf_object *b, int *order) {
    const char *first = rf_plain_text(a), *second = rf_plain_text(b);
    if (first && second) {
        rf_spend(cx, 16 + (int64_t)strlen(first) / 16);
        *order = strcmp(first, second);
        return true;
    }
    if (!rf_is_const_int(a) || !rf_is_const_int(b)) return false;
    rf_spend(cx, 16);
    *order = (a->number.integer > b->number.integer) - (a->number.integer < b->number.integer);
    return true;
}

rf_node *rf_items_equal(rf_context *cx, rf_object *a, rf_object *b) {
    int order;
    if (order_quickly(cx, a, b, &order)) return rf_bool(cx, order == 0);
    rf_count_step(cx);
    if (a == b) return rf_bool(cx, true);
    return rf_to_truth(cx, rf_operate(cx, RF_EQUAL, a, b));
}

static bool is_false(const rf_node *x) { return rf_is_const(x) && !x->value.b8; }

rf_node *rf_containers_equal(rf_context *cx, rf_object *a, rf_object *b) {
    const rf_object *ours = rf_items_of(cx, a), *theirs = rf_items_of(cx, b);
    rf_node *equal = rf_bool(cx, ours->count == theirs->count);
    rf_descend(cx);
    for (int i = 0; i < ours->count && !is_false(equal); i++) {
        rf_object *first = ours->items[i], *second = theirs->items[i];
        if (a->kind == RF_OBJECT_DICT) {
            second = rf_dict_find(cx, b, first);
            first = rf_dict_find(cx, a, first);
        }
        rf_node *same = second ? rf_items_equal(cx, first, second) : rf_bool(cx, false);
        equal = is_false(same) ? same : rf_binary(cx, RF_OP_AND, equal, same);
    }
    rf_ascend(cx);
    return equal;
}

rf_object *rf_order_sequences(rf_context *cx, rf_operator op, rf_object *a, rf_object *b) {
    for (int i = 0; i < a->count && i < b->count; i++) {
        if (rf_compute_now(cx, rf_items_equal(cx, a->items[i], b->items[i])).b8) continue;
        rf_descend(cx);
        rf_object *result = rf_operate(cx, op, a->items[i], b->items[i]);
        rf_ascend(cx);
        return result;
    }
    return rf_new_bool(cx, rf_order_satisfies(op, a->count - b->count));
}

bool rf_precedes(rf_context *cx, rf_object *a, rf_object *b) {
    int order;
    if (order_quickly(cx, a, b, &order)) return order < 0;
    rf_count_step(cx);
    return rf_to_flag(cx, rf_operate(cx, RF_LESS, a, b), false);
}

rf_node *rf_contains(rf_context *cx, rf_object *x, rf_object *item) {
    if (rf_protocol_of(x)->contains) return rf_ask_contains(cx, x, item);
    item = rf_to_sought_item(cx, item);
    if (rf_is_array(x) || rf_protocol_of(x)->operate) {
        rf_object *matches = rf_operate(cx, RF_EQUAL, x, item);
        if (!rf_is_array(matches)) matches = RF_NUMPY(cx, "ravel", matches);
        rf_node *equal = rf_flatten(cx, rf_to_node(cx, matches));
        return rf_with(cx, RF_OP_NE, rf_graph_count(cx->g, equal), 0);
    }
    rf_node *found = rf_bool(cx, false);
    rf_iterator *iterator = rf_is_sequence(x) ? NULL : rf_iterate(cx, x);
    for (int i = 0;; i++) {
        rf_object *candidate = iterator ? rf_next(cx, iterator) : i < x->count ? x->items[i] : NULL;
        if (!candidate) return found;
        rf_node *same = rf_items_equal(cx, candidate, item);
        if (!rf_is_const(same))
            found = rf_binary(cx, RF_OP_OR, found, same);
        else if (same->value.b8)
            return same;
    }
}

bool rf_order_satisfies(rf_operator op, int order) {
    switch (op) {
    case RF_EQUAL: return order == 0;
    case RF_UNEQUAL: return order != 0;
    case RF_LESS: return order < 0;
    case RF_AT_MOST: return order <= 0;
    case RF_GREATER: return order > 0;
    default: return order >= 0;
    }
}
