#include "lang/object/compare.h"

#include "lang/numpy/operators.h"
#include "lang/object/convert.h"
#include "lang/object/dict.h"
#include "lang/object/items.h"
#include "lang/object/str.h"

static const char ordering_advice[] =
    "compare such values with minimum(a, b), max([a, b, c]) or where(condition, a, b)";

/* Searching and sorting mostly meet names and counters, which need no objects or nodes to compare.
 * False for anything else. */
static bool order_quickly(rf_interpreter *in, const rf_object *a, const rf_object *b, int *order) {
    const char *first = rf_plain_text(a), *second = rf_plain_text(b);
    if (first && second) {
        rf_spend(in, 16 + (int64_t)strlen(first) / 16);
        *order = strcmp(first, second);
        return true;
    }
    if (!rf_is_known_int(a) || !rf_is_known_int(b)) return false;
    rf_spend(in, 16);
    *order = (a->number.integer > b->number.integer) - (a->number.integer < b->number.integer);
    return true;
}

rf_node *rf_items_equal(rf_interpreter *in, rf_object *a, rf_object *b) {
    int order;
    if (order_quickly(in, a, b, &order)) return rf_bool(in, order == 0);
    rf_step(in);
    if (a == b) return rf_bool(in, true);
    return rf_to_truth(in, rf_operate(in, RF_EQUAL, a, b));
}

static bool is_false(const rf_node *x) { return rf_is_known(x) && !x->value.b8; }

rf_node *rf_containers_equal(rf_interpreter *in, rf_object *a, rf_object *b) {
    const rf_object *ours = rf_items_of(in, a), *theirs = rf_items_of(in, b);
    rf_node *equal = rf_bool(in, ours->count == theirs->count);
    rf_descend(in);
    for (int i = 0; i < ours->count && !is_false(equal); i++) {
        rf_object *first = ours->items[i], *second = theirs->items[i];
        if (a->kind == RF_OBJECT_DICT) {
            second = rf_dict_find(in, b, first);
            first = rf_dict_find(in, a, first);
        }
        rf_node *same = second ? rf_items_equal(in, first, second) : rf_bool(in, false);
        equal = is_false(same) ? same : rf_binary(in, RF_OP_AND, equal, same);
    }
    rf_ascend(in);
    return equal;
}

rf_object *rf_order_sequences(rf_interpreter *in, rf_operator op, rf_object *a, rf_object *b) {
    for (int i = 0; i < a->count && i < b->count; i++) {
        if (rf_decide(in, rf_items_equal(in, a->items[i], b->items[i]), ordering_advice)) continue;
        rf_descend(in);
        rf_object *result = rf_operate(in, op, a->items[i], b->items[i]);
        rf_ascend(in);
        return result;
    }
    return rf_new_bool(in, rf_order_satisfies(op, a->count - b->count));
}

bool rf_decide(rf_interpreter *in, rf_node *condition, const char *advice) {
    if (condition->from_data)
        RF_REFUSE(in, "this depends on the data, but is decided before any row is read; %s",
                  advice);
    return rf_settle(in, condition).b8;
}

bool rf_precedes(rf_interpreter *in, rf_object *a, rf_object *b) {
    int order;
    if (order_quickly(in, a, b, &order)) return order < 0;
    rf_step(in);
    return rf_decide(in, rf_to_truth(in, rf_operate(in, RF_LESS, a, b)), ordering_advice);
}
