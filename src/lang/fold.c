#include "lang/fold.h"

#include "lang/compare.h"
#include "lang/convert.h"
#include "lang/items.h"
#include "lang/lists.h"
#include "lang/operators.h"

static rf_object *call_sum(rf_interpreter *in, const rf_call *call) {
    rf_object *total = call->arg[1] ? call->arg[1] : rf_new_int(in, 0);
    rf_iterator *iterator = rf_iterate(in, call->arg[0]);
    for (rf_object *item; (item = rf_next(in, iterator));)
        total = rf_operate(in, RF_PLUS, total, item);
    return total;
}

/* The variant is true for max(). */
static rf_object *call_extreme(rf_interpreter *in, const rf_call *call) {
    rf_object *best = NULL, *best_key = NULL, *items = call->arg[0];
    rf_iterator *iterator = rf_iterate(in, items);
    for (rf_object *item; (item = rf_next(in, iterator));) {
        rf_object *key = rf_sort_key(in, call->arg[1], item);
        if (best &&
            !(call->variant ? rf_precedes(in, best_key, key) : rf_precedes(in, key, best_key)))
            continue;
        best = item;
        best_key = key;
    }
    if (best) return best;
    if (!call->given[2]) RF_REFUSE(in, "%s() found no items; give it default=", call->name);
    return call->arg[2] ? call->arg[2] : rf_object_new(in, RF_OBJECT_NONE);
}

/* The variant is true for all(). */
static rf_object *call_quantifier(rf_interpreter *in, const rf_call *call) {
    rf_node *result = rf_bool(in, call->variant);
    rf_iterator *iterator = rf_iterate(in, call->arg[0]);
    for (rf_object *item; (item = rf_next(in, iterator));) {
        rf_node *truth = rf_to_truth(in, item);
        if (!rf_is_known(truth))
            result = rf_binary(in, call->variant ? RF_OP_AND : RF_OP_OR, result, truth);
        else if (truth->value.b8 != call->variant)
            return rf_new_number(in, truth);
    }
    return rf_new_number(in, result);
}

static const rf_function folds[] = {
    {"sum", "iterable start?", RF_ITERATES, call_sum, 0},
    {"min", "iterable* key? default?", RF_ITERATES, call_extreme, false},
    {"max", "iterable* key? default?", RF_ITERATES, call_extreme, true},
    {"any", "iterable", RF_ITERATES, call_quantifier, false},
    {"all", "iterable", RF_ITERATES, call_quantifier, true},
    {0},
};

static bool is_for_python(const rf_argument *arguments, int count) {
    if (!count || arguments[0].keyword) return false;
    for (int i = 1; i < count; i++) {
        const char *keyword = arguments[i].keyword;
        if (keyword && (!strcmp(keyword, "key") || !strcmp(keyword, "default"))) return true;
    }
    const rf_object *x = arguments[0].value;
    if (rf_is_sequence(x)) return x->count && x->items[0]->kind == RF_OBJECT_TEXT;
    return x->kind == RF_OBJECT_ITERATOR || x->kind == RF_OBJECT_VIEW || x->kind == RF_OBJECT_DICT;
}

const rf_function *rf_choose_fold(const rf_function *function, const rf_argument *arguments,
                                  int count) {
    if (!is_for_python(arguments, count)) return function;
    for (const rf_function *row = folds; row->name; row++)
        if (!strcmp(row->name, function->name)) return row;
    return function;
}
