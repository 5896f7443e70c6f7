#include "lang/numpy/text/overloads.h"

#include "lang/lower/gather.h"
#include "lang/lower/shape.h"
#include "lang/numpy/operators/operators.h"
#include "lang/numpy/sorting/string_keys.h"
#include "lang/numpy/text/conversion.h"
#include "lang/numpy/text/operands.h"
#include "lang/object/convert.h"
#include "lang/object/items.h"
#include "lang/object/list.h"
#include "lang/object/views.h"

/* A call with keys in place of its first arguments. */
typedef struct {
    const rf_function *function;
    const rf_call *given;
    rf_call keyed;
    int variant;
} string_call;

static rf_object *convert(rf_context *cx, string_call *c) {
    rf_object *dtype = c->given->arg[1];
    rf_object *result = dtype ? rf_convert_text(cx, c->given->arg[0], dtype) : NULL;
    if (!result || !c->variant) return result;
    c->keyed.arg[0] = result; /* for the other options of array() */
    c->keyed.arg[1] = NULL;
    return c->function->lower(cx, &c->keyed);
}

static rf_object *operate(rf_context *cx, string_call *c) {
    rf_object *a = c->given->arg[0], *b = c->given->arg[1];
    if (!rf_holds_strings(cx, a) || !rf_holds_strings(cx, b)) return NULL;
    if (c->variant == RF_PLUS) return RF_NUMPY(cx, "strings.add", a, b);
    return rf_operate(cx, (rf_operator)c->variant,
                      rf_is_sequence(a) ? RF_NUMPY(cx, "asarray", a) : a,
                      rf_is_sequence(b) ? RF_NUMPY(cx, "asarray", b) : b);
}

static rf_object *choose(rf_context *cx, string_call *c) {
    rf_object *const *arg = c->given->arg;
    if (!arg[1] || !arg[2] || (!rf_holds_strings(cx, arg[1]) && !rf_holds_strings(cx, arg[2])))
        return NULL;
    rf_string_operand a = rf_to_string_operand(cx, arg[1], "what is chosen beside strings");
    rf_string_operand b = rf_to_string_operand(cx, arg[2], "what is chosen beside strings");
    rf_strings pair[] = {a.strings, b.strings};
    rf_node *all[3] = {rf_cast(cx, rf_to_node(cx, arg[0]), RF_BOOL)};
    for (int i = 0; i < 2; i++) {
        rf_shape shape = rf_strings_shape(pair[i]);
        all[1 + i] = rf_graph_full(cx->g, &shape, rf_bool(cx, true));
    }
    rf_shape shape = rf_broadcast(cx, all, 3);
    bool is_fixed = rf_combine_to_fixed(&a, &b);
    rf_store_alike(cx, pair, 2, !is_fixed);
    for (int i = 0; i < 2; i++) pair[i] = rf_broadcast_strings(cx, pair[i], &shape);
    pair[0].node =
        rf_choose(cx, rf_extend_to(cx, all[0], &pair[0].node->shape), pair[0].node, pair[1].node);
    int64_t length = is_fixed ? rf_padded_width(pair[0].node) : 0;
    return rf_new_strings(cx, rf_type_of_result(cx, rf_combine_to_text(&a, &b), length), pair[0]);
}

static rf_object *choose_first(rf_context *cx, string_call *c) {
    const rf_object *masks = c->given->arg[0], *choices = c->given->arg[1];
    rf_object *chosen = c->given->arg[2];
    if (!rf_holds_strings(cx, chosen) || !rf_is_sequence(masks) || !rf_is_sequence(choices) ||
        masks->count != choices->count)
        return NULL;
    for (int i = masks->count - 1; i >= 0; i--)
        chosen = RF_NUMPY(cx, "where", masks->items[i], choices->items[i], chosen);
    return chosen;
}

static rf_object *fill(rf_context *cx, string_call *c) {
    rf_object *const *arg = c->given->arg;
    if (!rf_holds_strings(cx, arg[1])) return NULL;
    return RF_NUMPY(cx, "array", RF_NUMPY(cx, "broadcast_to", arg[1], arg[0]), arg[2]);
}

/* The variant is how many arguments are compared with each other. */
static rf_object *on_keys(rf_context *cx, string_call *c) {
    if (!rf_replace_by_keys(cx, c->keyed.arg, c->variant)) return NULL;
    return c->function->lower(cx, &c->keyed);
}

static rf_object *on_each_key(rf_context *cx, string_call *c) {
    if (!rf_is_sequence(c->given->arg[0])) return NULL;
    const rf_object *given = c->given->arg[0];
    rf_object *keys = c->keyed.arg[0] =
        rf_new_sequence(cx, RF_OBJECT_TUPLE, given->items, given->count);
    for (int i = 0; i < keys->count; i++) rf_replace_by_keys(cx, &keys->items[i], 1);
    return c->function->lower(cx, &c->keyed);
}

static rf_object *sort(rf_context *cx, string_call *c) {
    enum { AXIS = 1 };
    const rf_call *given = c->given;
    bool flattens = given->given[AXIS] && !given->arg[AXIS];
    if ((given->is_method && flattens) || !rf_replace_by_keys(cx, c->keyed.arg, 1)) return NULL;
    if (given->is_method) rf_check_changeable(cx, given->arg[0]);
    const rf_function *argsort = cx->lookup_builtin(cx, "argsort")->function;
    c->keyed.variant = argsort->variant;
    rf_object *axis = given->given[AXIS] ? given->arg[AXIS] : rf_new_int(cx, -1);
    rf_object *sorted =
        RF_NUMPY(cx, "take_along_axis", given->arg[0], argsort->lower(cx, &c->keyed), axis);
    if (!given->is_method) return sorted;
    rf_overwrite(cx, given->arg[0], sorted);
    return rf_object_new(cx, RF_OBJECT_NONE);
}

/* The result, or its first item, has keys where the strings at those places belong. */
static rf_object *with_values(rf_context *cx, string_call *c, rf_object *result, rf_object *places,
                              rf_object *axis) {
    rf_object *values = RF_NUMPY(cx, "take", c->given->arg[0], places, axis);
    if (!rf_is_sequence(result)) return values;
    result->items[0] = values;
    return result;
}

static rf_object *unique(rf_context *cx, string_call *c) {
    enum { AXIS = 4 };
    rf_object *result = on_keys(cx, c), *axis = c->given->arg[AXIS];
    if (!result) return NULL;
    rf_object *found =
        RF_NUMPY(cx, "unique", c->keyed.arg[0], rf_new_bool(cx, true), NULL, NULL, axis);
    return with_values(cx, c, result, found->items[1], axis);
}

static rf_object *intersect(rf_context *cx, string_call *c) {
    rf_object *result = on_keys(cx, c), *const *keys = c->keyed.arg;
    if (!result) return NULL;
    rf_object *found = RF_NUMPY(cx, "intersect1d", keys[0], keys[1], NULL, rf_new_bool(cx, true));
    return with_values(cx, c, result, found->items[1], NULL);
}

static const struct {
    const char *name;
    rf_object *(*lower)(rf_context *cx, string_call *c);
    int variant;
} overloads[] = {
    {"astype", convert, false},
    {"array", convert, true},
    {"asarray", convert, true},
    {"where", choose, 0},
    {"select", choose_first, 0},
    {"full", fill, 0},
    {"add", operate, RF_PLUS},
    {"equal", operate, RF_EQUAL},
    {"not_equal", operate, RF_UNEQUAL},
    {"less", operate, RF_LESS},
    {"less_equal", operate, RF_AT_MOST},
    {"greater", operate, RF_GREATER},
    {"greater_equal", operate, RF_AT_LEAST},
    {"argsort", on_keys, 1},
    {"searchsorted", on_keys, 2},
    {"lexsort", on_each_key, 0},
    {"sort", sort, 0},
    {"unique", unique, 1},
    {"unique_values", unique, 1},
    {"unique_counts", unique, 1},
    {"unique_inverse", unique, 1},
    {"unique_all", unique, 1},
    {"intersect1d", intersect, 2},
};

rf_object *rf_call_on_strings(rf_context *cx, const rf_function *function, const rf_call *call) {
    if (call->is_method ? !rf_is_array(call->arg[0]) : !(function->spellings & RF_FUNCTION))
        return NULL;
    for (size_t i = 0; i < sizeof overloads / sizeof *overloads; i++)
        if (!strcmp(call->name, overloads[i].name))
            return overloads[i].lower(cx,
                                      &(string_call){function, call, *call, overloads[i].variant});
    return NULL;
}
