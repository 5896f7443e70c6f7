#include "lang/object/set.h"

#include "lang/object/convert.h"
#include "lang/object/dict.h"
#include "lang/object/list.h"
#include "lang/object/str.h"

#include <math.h>
#include <stdlib.h>

/* A set's state is a dict whose keys are its items. */
static const rf_protocol set_protocol, frozen_protocol;

bool rf_is_set(const rf_object *x) {
    return rf_protocol_of(x) == &set_protocol || rf_protocol_of(x) == &frozen_protocol;
}

bool rf_is_frozen_set(const rf_object *x) { return rf_protocol_of(x) == &frozen_protocol; }

static bool has(rf_context *cx, rf_object *set, rf_object *item) {
    return rf_dict_find(cx, set->state, item) != NULL;
}

static void add(rf_context *cx, rf_object *set, rf_object *item) {
    rf_dict_set(cx, set->state, item, item);
}

rf_object *rf_new_set(rf_context *cx, rf_object *items, bool is_frozen) {
    rf_object *set =
        rf_new_with_protocol(cx, RF_OBJECT_INSTANCE, is_frozen ? &frozen_protocol : &set_protocol);
    set->state = rf_new_dict(cx);
    if (!items) return set;
    rf_iterator *iterator = rf_iterate(cx, rf_is_set(items) ? items->state : items);
    for (rf_object *item; (item = rf_next(cx, iterator));) add(cx, set, item);
    return set;
}

static rf_object *length(rf_context *cx, rf_object *set) { return rf_length_of(cx, set->state); }

typedef struct {
    enum { A_NUMBER, A_STRING, ANOTHER } sort;
    long double number;
    const char *text;
    int position;
    rf_object *item;
} ranked;

static ranked rank(rf_context *cx, rf_object *item, int position) {
    ranked r = {ANOTHER, .text = "", .position = position, .item = item};
    if (item->kind == RF_OBJECT_TEXT) {
        r.sort = A_STRING;
        r.text = rf_to_text(cx, item, "an item");
    } else if (item->kind == RF_OBJECT_NUMBER || item->kind == RF_OBJECT_ARRAY) {
        item = rf_to_scalar(cx, item, "an item");
        if (item->node)
            item = rf_new_number(cx, rf_graph_const(cx->g, rf_compute_now(cx, item->node)));
        long double number =
            item->number.type == RF_F64 ? item->number.real : (long double)item->number.integer;
        if (!isnan(number)) r = (ranked){A_NUMBER, number, "", position, r.item};
    }
    return r;
}

static int compare_ranked(const void *first, const void *second) {
    const ranked *a = first, *b = second;
    if (a->sort != b->sort) return (int)a->sort - (int)b->sort;
    if (a->number != b->number) return a->number < b->number ? -1 : 1;
    int order = strcmp(a->text, b->text);
    return order ? order : a->position - b->position;
}

static rf_object *items_in_order(rf_context *cx, rf_object *set) {
    rf_object *items = rf_items_of(cx, set->state);
    rf_spend(cx, items->count * (int64_t)sizeof(ranked));
    ranked *all = RF_NEW(cx->arena, ranked, items->count);
    for (int i = 0; i < items->count; i++) all[i] = rank(cx, items->items[i], i);
    qsort(all, (size_t)items->count, sizeof *all, compare_ranked);
    for (int i = 0; i < items->count; i++) items->items[i] = all[i].item;
    return items;
}

/* Adds to `result` the items of `from` that are in `other`, or those that are not. */
static void add_chosen(rf_context *cx, rf_object *result, rf_object *from, rf_object *other,
                       bool shared) {
    rf_iterator *iterator = rf_iterate(cx, from->state);
    for (rf_object *item; (item = rf_next(cx, iterator));)
        if (has(cx, other, item) == shared) add(cx, result, item);
}

/* For | & - and ^, on two sets. */
static rf_object *combine(rf_context *cx, rf_operator op, rf_object *a, rf_object *b) {
    rf_object *result = rf_new_set(cx, op == RF_BIT_OR ? a : NULL, rf_is_frozen_set(a));
    if (op != RF_BIT_OR) add_chosen(cx, result, a, b, op == RF_BIT_AND);
    if (op == RF_BIT_OR || op == RF_BIT_XOR) add_chosen(cx, result, b, a, false);
    return result;
}

/* The same in place. A union costs only the items of `other`. */
static void update(rf_context *cx, rf_operator op, rf_object *set, rf_object *other) {
    if (op == RF_BIT_OR)
        add_chosen(cx, set, other, set, false);
    else
        set->state = combine(cx, op, set, other)->state;
}

static bool is_empty(rf_context *cx, rf_object *set) { return !length(cx, set)->number.integer; }

static bool is_within(rf_context *cx, rf_object *a, rf_object *b) {
    return length(cx, a)->number.integer <= length(cx, b)->number.integer &&
           is_empty(cx, combine(cx, RF_MINUS, a, b));
}

static bool compare(rf_context *cx, rf_operator op, rf_object *a, rf_object *b) {
    bool is_subset = is_within(cx, a, b), is_superset = is_within(cx, b, a);
    switch (op) {
    case RF_EQUAL: return is_subset && is_superset;
    case RF_UNEQUAL: return !is_subset || !is_superset;
    case RF_LESS: return is_subset && !is_superset;
    case RF_AT_MOST: return is_subset;
    case RF_GREATER: return is_superset && !is_subset;
    default: return is_superset;
    }
}

static rf_object *as_set(rf_context *cx, rf_object *x) {
    return rf_is_set(x) ? x : rf_new_set(cx, x, false);
}

static bool is_set_like(const rf_object *x) { return rf_is_set(x) || rf_is_keys_view(x); }

rf_object *rf_set_operate(rf_context *cx, rf_operator op, rf_object *a, rf_object *b) {
    bool both = is_set_like(a) && is_set_like(b);
    if (both && rf_operator_compares(op))
        return rf_new_bool(cx, compare(cx, op, as_set(cx, a), as_set(cx, b)));
    bool combines = op == RF_BIT_OR || op == RF_BIT_AND || op == RF_MINUS || op == RF_BIT_XOR;
    if (!combines || !(both || rf_is_keys_view(a) || rf_is_keys_view(b))) return NULL;
    return combine(cx, op, as_set(cx, a), as_set(cx, b));
}

rf_object *rf_set_operate_in_place(rf_context *cx, rf_operator op, rf_object *set,
                                   rf_object *operand) {
    if (op == RF_BIT_OR && is_set_like(operand) && !rf_is_frozen_set(set)) {
        update(cx, op, set, as_set(cx, operand));
        return set;
    }
    rf_object *result = rf_set_operate(cx, op, set, operand);
    if (!result)
        RF_REFUSE_AS(cx, TYPE, "cannot apply %s= to a set and %s", rf_operator_spelling(op),
                     rf_describe(cx, operand));
    if (rf_is_frozen_set(set)) return result;
    set->state = result->state;
    return set;
}

/* In these the variant is the operator. */

static rf_object *updated(rf_context *cx, const rf_call *call, rf_object *set) {
    for (int i = 0; i < call->positional_count; i++)
        update(cx, (rf_operator)call->variant, set, as_set(cx, call->arguments[i].value));
    return set;
}

static rf_object *call_combine(rf_context *cx, const rf_call *call) {
    return updated(cx, call, rf_new_set(cx, call->arg[0], rf_is_frozen_set(call->arg[0])));
}

static rf_object *call_update(rf_context *cx, const rf_call *call) {
    updated(cx, call, call->arg[0]);
    return rf_object_new(cx, RF_OBJECT_NONE);
}

static rf_object *call_compare(rf_context *cx, const rf_call *call) {
    return rf_set_operate(cx, (rf_operator)call->variant, call->arg[0], as_set(cx, call->arg[1]));
}

static rf_object *call_isdisjoint(rf_context *cx, const rf_call *call) {
    return rf_new_bool(cx, is_empty(cx, call_combine(cx, call)));
}

static rf_object *call_add(rf_context *cx, const rf_call *call) {
    add(cx, call->arg[0], call->arg[1]);
    return rf_object_new(cx, RF_OBJECT_NONE);
}

/* The variant is true if the item must be there. */
static rf_object *call_remove(rf_context *cx, const rf_call *call) {
    if (!rf_dict_remove(cx, call->arg[0]->state, call->arg[1]) && call->variant)
        RF_REFUSE_AS(cx, KEY, "the set has no item %s",
                     rf_to_text(cx, rf_format_object(cx, call->arg[1], 'r', ""), "an item"));
    return rf_object_new(cx, RF_OBJECT_NONE);
}

static rf_object *call_pop(rf_context *cx, const rf_call *call) {
    const rf_object *items = items_in_order(cx, call->arg[0]);
    if (!items->count) RF_REFUSE_AS(cx, KEY, "pop() from an empty set");
    rf_dict_remove(cx, call->arg[0]->state, items->items[0]);
    return items->items[0];
}

static rf_object *call_clear(rf_context *cx, const rf_call *call) {
    call->arg[0]->state = rf_new_dict(cx);
    return rf_object_new(cx, RF_OBJECT_NONE);
}

enum { CHANGING_METHODS = 9 }; /* the first ones, which a frozen set lacks */
static const rf_function methods[] = {
    {"add", "set item", RF_ITERATES, call_add, 0},
    {"remove", "set item", RF_ITERATES, call_remove, true},
    {"discard", "set item", RF_ITERATES, call_remove, false},
    {"pop", "set", 0, call_pop, 0},
    {"clear", "set", 0, call_clear, 0},
    {"update", "set others*?", RF_ITERATES, call_update, RF_BIT_OR},
    {"intersection_update", "set others*?", RF_ITERATES, call_update, RF_BIT_AND},
    {"difference_update", "set others*?", RF_ITERATES, call_update, RF_MINUS},
    {"symmetric_difference_update", "set other", RF_ITERATES, call_update, RF_BIT_XOR},
    {"copy", "set", 0, call_combine, RF_BIT_OR},
    {"union", "set others*?", RF_ITERATES, call_combine, RF_BIT_OR},
    {"intersection", "set others*?", RF_ITERATES, call_combine, RF_BIT_AND},
    {"difference", "set others*?", RF_ITERATES, call_combine, RF_MINUS},
    {"symmetric_difference", "set other", RF_ITERATES, call_combine, RF_BIT_XOR},
    {"issubset", "set other", RF_ITERATES, call_compare, RF_AT_MOST},
    {"issuperset", "set other", RF_ITERATES, call_compare, RF_AT_LEAST},
    {"isdisjoint", "set other", RF_ITERATES, call_isdisjoint, RF_BIT_AND},
    {0},
};

static const rf_protocol set_protocol = {.class_name = "set",
                                         .description = "a set",
                                         .items = items_in_order,
                                         .length = length,
                                         .contains = has,
                                         .methods = methods};
static const rf_protocol frozen_protocol = {.class_name = "frozenset",
                                            .description = "a frozen set",
                                            .items = items_in_order,
                                            .length = length,
                                            .contains = has,
                                            .methods = methods + CHANGING_METHODS};
