#include "lang/registry/builtin_reductions.h"

#include "lang/numpy/operators/compare.h"
#include "lang/numpy/operators/operators.h"
#include "lang/object/composite.h"
#include "lang/object/convert.h"
#include "lang/object/items.h"
#include "lang/object/set.h"
#include "lang/python/list_methods.h"
#include "lang/registry/registry.h"

static rf_object *call_sum(rf_context *cx, const rf_call *call) {
    rf_object *total = call->arg[1] ? call->arg[1] : rf_new_int(cx, 0);
    rf_iterator *iterator = rf_iterate(cx, call->arg[0]);
    for (rf_object *item; (item = rf_next(cx, iterator));)
        total = rf_operate(cx, RF_PLUS, total, item);
    return total;
}

static bool is_scalar(const rf_object *x) {
    return x->kind == RF_OBJECT_NUMBER || rf_is_numpy_scalar(x);
}

static bool fit_one_node(const rf_object *a, const rf_object *b) {
    if (a->kind != b->kind) return false;
    if (a->kind == RF_OBJECT_ARRAY) return a->node->dtype == b->node->dtype;
    return a->number.type == b->number.type && rf_dtype_holds(RF_I64, a->number.integer) &&
           rf_dtype_holds(RF_I64, b->number.integer);
}

/* The scalar b if `holds`, and else a. The type of the result must be known, so between scalars of
 * different types this has the data decide now. */
static rf_object *pick_scalar(rf_context *cx, rf_object *holds, rf_object *a, rf_object *b) {
    rf_node *truth = rf_to_truth(cx, holds);
    if (rf_is_const(truth) || !fit_one_node(a, b)) return rf_compute_now(cx, truth).b8 ? b : a;
    rf_node *picked = rf_choose(cx, truth, rf_to_node(cx, b), rf_to_node(cx, a));
    return a->kind == RF_OBJECT_ARRAY ? rf_new_array(cx, picked) : rf_new_number(cx, picked);
}

/* The variant is true for max(). */
static rf_object *call_extreme(rf_context *cx, const rf_call *call) {
    rf_object *best = NULL, *best_key = NULL, *items = call->arg[0];
    rf_iterator *iterator = rf_iterate(cx, items);
    for (rf_object *item; (item = rf_next(cx, iterator));) {
        if (best && !call->arg[1] && is_scalar(best) && is_scalar(item)) {
            rf_object *beats = rf_operate(cx, call->variant ? RF_GREATER : RF_LESS, item, best);
            best = best_key = pick_scalar(cx, beats, best, item);
            continue;
        }
        rf_object *key = rf_sort_key(cx, call->arg[1], item);
        if (best &&
            !(call->variant ? rf_precedes(cx, best_key, key) : rf_precedes(cx, key, best_key)))
            continue;
        best = item;
        best_key = key;
    }
    if (best) return best;
    if (!call->given[2]) RF_REFUSE(cx, "%s() found no items; give it default=", call->name);
    return call->arg[2] ? call->arg[2] : rf_object_new(cx, RF_OBJECT_NONE);
}

/* The variant is true for all(). */
static rf_object *call_quantifier(rf_context *cx, const rf_call *call) {
    rf_node *result = rf_bool(cx, call->variant);
    rf_iterator *iterator = rf_iterate(cx, call->arg[0]);
    for (rf_object *item; (item = rf_next(cx, iterator));) {
        rf_node *truth = rf_to_truth(cx, item);
        if (!rf_is_const(truth))
            result = rf_binary(cx, call->variant ? RF_OP_AND : RF_OP_OR, result, truth);
        else if (truth->value.b8 != call->variant)
            return rf_new_number(cx, truth);
    }
    return rf_new_number(cx, result);
}

static const rf_function python_reductions[] = {
    {"sum", "iterable start?", RF_ITERATES, call_sum, 0},
    {"min", "iterable* key? default?", RF_ITERATES, call_extreme, false},
    {"max", "iterable* key? default?", RF_ITERATES, call_extreme, true},
    {"any", "iterable", RF_ITERATES, call_quantifier, false},
    {"all", "iterable", RF_ITERATES, call_quantifier, true},
    {0},
};

/* What a list can hold, as bits. */
enum { NUMBERS = 1, NUMPY_SCALARS = 2, ARRAYS = 4, SEQUENCES = 8, OTHERS = 16 };

static unsigned kind_of_item(rf_context *cx, rf_object *item) {
    if (item->kind == RF_OBJECT_NUMBER) return NUMBERS;
    if (rf_is_sequence(item) || item->kind == RF_OBJECT_RANGE) return SEQUENCES;
    if (!rf_is_array(item)) return OTHERS;
    return rf_array_shape(cx, item).ndim ? ARRAYS : NUMPY_SCALARS;
}

static unsigned kinds_in(rf_context *cx, const rf_object *list) {
    if (list->kind == RF_OBJECT_RANGE) return NUMBERS;
    unsigned kinds = 0;
    rf_spend(cx, list->count);
    for (int i = 0; i < list->count; i++) kinds |= kind_of_item(cx, list->items[i]);
    return kinds;
}

static bool is_list(const rf_object *x) { return rf_is_sequence(x) || x->kind == RF_OBJECT_RANGE; }

static bool means_nothing_to_numpy(const rf_object *x) {
    if (rf_is_sequence(x)) return x->count && x->items[0]->kind == RF_OBJECT_TEXT;
    return x->kind == RF_OBJECT_ITERATOR || x->kind == RF_OBJECT_VIEW || rf_is_set(x) ||
           x->kind == RF_OBJECT_DICT || x->kind == RF_OBJECT_TEXT;
}

static bool is_pythons_keyword(const char *keyword) {
    return keyword &&
           (!strcmp(keyword, "key") || !strcmp(keyword, "default") || !strcmp(keyword, "start"));
}

/* For a bare call f(a, b, ...). NumPy would take b as an axis. */
static bool takes_several(rf_context *cx, const rf_function *python, const rf_argument *arguments,
                          int count) {
    const char *name = python->name;
    bool on_list = is_list(arguments[0].value);
    if (python->lower == call_sum && on_list)
        RF_REFUSE(cx, "sum(a, b) is ambiguous on a list; write sum(a, start=b) to add b, or "
                      "np.sum(a, axis=b) to reduce an axis");
    if (python->lower != call_extreme) return false;
    bool on_numbers = true;
    for (int i = 0; i < count; i++)
        on_numbers &=
            !arguments[i].keyword && kind_of_item(cx, arguments[i].value) <= NUMPY_SCALARS;
    if (on_numbers) return true;
    if (on_list)
        RF_REFUSE(cx,
                  "%s(a, b) is ambiguous on a list; write %s(iter([a, b])) to pick one of them, "
                  "%simum(a, b) to compare elements, or np.%s(a, axis=b) to reduce an axis",
                  name, name, name, name);
    RF_REFUSE(cx,
              "%s(a, b) is ambiguous; write %simum(a, b) to compare, or %s(a, axis=b) to reduce",
              name, name, name);
}

/* For a bare call f(list). */
static bool takes_list(rf_context *cx, const rf_function *python, const rf_object *list) {
    unsigned kinds = kinds_in(cx, list);
    if (kinds & OTHERS || !(kinds & ~NUMBERS)) return true;
    /* To Python an array is neither true nor false, so there any() and all() have one meaning. */
    if (kinds & SEQUENCES || (kinds & ARRAYS && python->lower != call_quantifier))
        RF_REFUSE(cx,
                  "%s() is ambiguous on a list of arrays, lists or tuples; write "
                  "%s(item for item in items) to take each item whole, as Python does, or "
                  "np.%s(items) to take all their elements, with axis=0 to go across the items",
                  python->name, python->name, python->name);
    return false;
}

static bool is_pythons(rf_context *cx, const rf_function *python, const rf_call *call) {
    const rf_argument *arguments = call->arguments;
    int count = call->argument_count;
    bool is_bare = call->variant;
    if (!call->positional_count) return false;
    if (means_nothing_to_numpy(arguments[0].value)) return true;
    for (int i = 1; i < count; i++)
        if (is_pythons_keyword(arguments[i].keyword)) return true;
    if (!is_bare) return false;
    if (call->positional_count > 1) return takes_several(cx, python, arguments, count);
    return count == 1 && is_list(arguments[0].value) && takes_list(cx, python, arguments[0].value);
}

static const rf_function *find_python_reduction(const char *name) {
    for (const rf_function *row = python_reductions; row->name; row++)
        if (!strcmp(row->name, name)) return row;
    return NULL;
}

/* The variant is true if the function was named without a module. */
static rf_object *call_either(rf_context *cx, const rf_call *call) {
    const rf_function *function = find_python_reduction(call->name);
    if (!is_pythons(cx, function, call))
        function = rf_find_builtin(cx, RF_IN_NUMPY, call->name)->function;
    return rf_call_function(cx, function, NULL, call->arguments, call->argument_count);
}

rf_object *rf_overload_reduction(rf_context *cx, rf_object *x, bool is_bare) {
    if (x->kind != RF_OBJECT_FUNCTION || x->self || !find_python_reduction(x->function->name))
        return x;
    rf_function either = {x->function->name, NULL, RF_ITERATES, call_either, is_bare};
    return rf_new_function(cx, rf_arena_copy(cx->arena, &either, sizeof either), NULL);
}
