#include "lang/numpy/times/overloads.h"

#include "lang/numpy/composite/composite_methods.h"
#include "lang/numpy/operators/operators.h"
#include "lang/numpy/operators/time_operators.h"
#include "lang/object/convert.h"
#include "lang/object/index.h"
#include "lang/object/str.h"
#include "lang/object/types.h"
#include "lang/object/views.h"

/* A method that reads its own arguments still has its array first. */
static const char *parameters_of(const rf_function *function) {
    return function->parameters ? function->parameters : "a";
}

rf_object **rf_time_argument(rf_time_call *c, const char *name) {
    int slot = rf_place_in(parameters_of(c->function), name, strlen(name));
    return slot < 0 ? NULL : &c->call.arg[slot];
}

static const char *caller(rf_context *cx, const rf_time_call *c) {
    return rf_arena_printf(cx->arena, "%s()", c->call.name);
}

static rf_time_type unify(rf_context *cx, rf_time_call *c) {
    rf_object *operands[RF_MAX_PARAMETERS];
    for (int i = 0; i < c->count; i++) operands[i] = *rf_time_operand(c, i);
    rf_unify_times(cx, operands, c->count, caller(cx, c));
    rf_time_type type = {0};
    for (int i = 0; i < c->count; i++)
        if ((*rf_time_operand(c, i) = operands[i])) type = *rf_time_type_of(operands[i]);
    return type;
}

rf_time_type rf_unwrap_operands(rf_context *cx, rf_time_call *c, bool as_keys) {
    rf_object **initial = rf_time_argument(c, "initial");
    if (initial && rf_has_times(cx, *initial) && rf_has_times(cx, c->call.arg[0])) /* as in NumPy */
        *initial =
            rf_new_times(cx, rf_cast_to_times(cx, *initial, rf_to_times(cx, c->call.arg[0]).type));
    rf_time_type type = unify(cx, c);
    for (int i = 0; i < c->count; i++) {
        rf_object **operand = rf_time_operand(c, i);
        if (!*operand) continue;
        rf_node *ticks = rf_to_times(cx, *operand).ticks;
        *operand = rf_new_array(cx, as_keys ? rf_keys_of_ticks(cx, ticks) : ticks);
    }
    return type;
}

rf_object *rf_call_for_times(rf_context *cx, const rf_time_call *c, rf_time_type type) {
    rf_node *ticks = rf_to_node(cx, rf_call_plainly(cx, c));
    if (ticks->dtype != RF_I64)
        RF_REFUSE_AS(cx, TYPE, "%s takes no dtype= with times; convert with astype", caller(cx, c));
    return rf_new_times(cx, (rf_times){ticks, type});
}

void rf_check_durations(rf_context *cx, const rf_time_call *c, rf_time_type type) {
    if (!type.is_duration)
        RF_REFUSE_AS(cx, TYPE, "%s takes durations, not %s; subtract a time first", caller(cx, c),
                     rf_time_type_name(cx->arena, type));
}

/* Operators. */

static rf_object *operate(rf_context *cx, rf_time_call *c) {
    rf_object **dtype = rf_time_argument(c, "dtype");
    if (dtype && *dtype)
        RF_REFUSE_AS(cx, UNSUPPORTED, "%s takes no dtype= with times; convert with astype",
                     caller(cx, c));
    return rf_time_operate(cx, (rf_operator)c->variant, c->call.arg[0],
                           c->count > 1 ? c->call.arg[1] : NULL);
}

static rf_object *divide_with_remainder(rf_context *cx, rf_time_call *c) {
    rf_object *quotient = rf_time_operate(cx, RF_FLOOR_DIVIDE, c->call.arg[0], c->call.arg[1]);
    return rf_new_pair(cx, quotient,
                       rf_time_operate(cx, RF_MODULO, c->call.arg[0], c->call.arg[1]));
}

static rf_object *between(rf_context *cx, rf_time_call *c) {
    unify(cx, c);
    rf_object *above = rf_time_operate(cx, RF_AT_LEAST, c->call.arg[0], c->call.arg[1]);
    return rf_operate(cx, RF_BIT_AND, above,
                      rf_time_operate(cx, RF_AT_MOST, c->call.arg[0], c->call.arg[2]));
}

/* abs() and sign(). The least int64 is its own absolute value. */
static rf_object *of_duration(rf_context *cx, rf_time_call *c) {
    rf_times x = rf_to_times(cx, c->call.arg[0]);
    rf_check_durations(cx, c, x.type);
    x.ticks = rf_unary(cx, (rf_op)c->variant, x.ticks);
    return rf_new_times(cx, x);
}

/* Tests. */

static rf_node *is_missing(rf_context *cx, rf_object *x) {
    const rf_time_type *type = rf_time_type_of(x);
    if (type && type->calendar)
        return rf_unary(cx, RF_OP_ISNAN, rf_leaf_node(cx, rf_as_composite(cx, x), 0));
    return rf_is_nat(cx, rf_to_times(cx, x).ticks);
}

static rf_object *classify(rf_context *cx, rf_time_call *c) {
    rf_node *missing = is_missing(cx, c->call.arg[0]);
    if (c->variant == RF_OP_ISINF)
        return rf_new_array(cx, rf_graph_full(cx->g, &missing->shape, rf_bool(cx, false)));
    return rf_new_array(cx, c->variant == RF_OP_ISNAN ? missing : rf_unary(cx, RF_OP_NOT, missing));
}

static rf_object *is_scalar(rf_context *cx, rf_time_call *c) {
    const rf_object *x = c->call.arg[0];
    return rf_new_bool(cx, x->kind == RF_OBJECT_COMPOSITE && x->composite->is_scalar);
}

static rf_object *array_equal(rf_context *cx, rf_time_call *c) {
    rf_unwrap_operands(cx, c, false);
    rf_object *equal = rf_call_plainly(cx, c);
    if (rf_to_flag(cx, *rf_time_argument(c, "equal_nan"), false)) return equal;
    rf_node *has_nat =
        rf_to_node(cx, RF_NUMPY(cx, "any", rf_new_array(cx, rf_is_nat(cx, c->call.arg[0]->node))));
    return rf_new_number(
        cx, rf_binary(cx, RF_OP_AND, rf_to_truth(cx, equal), rf_unary(cx, RF_OP_NOT, has_nat)));
}

/* NaT is in no set. */
static rf_object *is_in(rf_context *cx, rf_time_call *c) {
    rf_unwrap_operands(cx, c, false);
    rf_node *missing = rf_is_nat(cx, c->call.arg[0]->node);
    bool inverts = rf_to_flag(cx, *rf_time_argument(c, "invert"), false);
    return rf_operate(cx, inverts ? RF_BIT_OR : RF_BIT_AND, rf_call_plainly(cx, c),
                      rf_new_array(cx, inverts ? missing : rf_unary(cx, RF_OP_NOT, missing)));
}

static rf_object *intersect(rf_context *cx, rf_time_call *c) {
    rf_time_type type = rf_unwrap_operands(cx, c, false);
    rf_object *result = rf_call_plainly(cx, c);
    rf_object **parts = rf_is_sequence(result) ? result->items : &result;
    rf_object *kept = rf_new_array(cx, rf_with(cx, RF_OP_NE, parts[0]->node, RF_NAT));
    for (int i = 0; i < (rf_is_sequence(result) ? result->count : 1); i++)
        parts[i] = rf_index_array(cx, parts[i], kept);
    parts[0] = rf_new_times(cx, (rf_times){parts[0]->node, type});
    return result;
}

/* Functions that choose or order. Ticks put NaT first, and keys last. */
enum { ON_KEYS = 1, GIVES_TIMES = 2 };

static rf_object *through_numbers(rf_context *cx, rf_time_call *c) {
    rf_time_type type = rf_unwrap_operands(cx, c, c->variant & ON_KEYS);
    if (!(c->variant & GIVES_TIMES)) return rf_call_plainly(cx, c);
    if (!(c->variant & ON_KEYS)) return rf_call_for_times(cx, c, type);
    return rf_new_times(
        cx, (rf_times){rf_ticks_of_keys(cx, rf_to_node(cx, rf_call_plainly(cx, c))), type});
}

static rf_object *among_known(rf_context *cx, rf_time_call *c) {
    rf_unwrap_operands(cx, c, false);
    rf_object *known = rf_new_array(cx, rf_with(cx, RF_OP_NE, c->call.arg[0]->node, RF_NAT)),
              **where = rf_time_argument(c, "where");
    *where = *where ? RF_NUMPY(cx, "logical_and", *where, known) : known;
    return rf_call_plainly(cx, c);
}

/* For a function that takes times, but only of one type. */
static rf_object *in_one_type(rf_context *cx, rf_time_call *c) {
    unify(cx, c);
    return rf_call_plainly(cx, c);
}

/* For a function that gives a view, through which a write must reach the times. */
static rf_object *through_view(rf_context *cx, rf_time_call *c) {
    rf_time_type type = unify(cx, c);
    c->call.arg[0] = rf_view_as(cx, c->call.arg[0], rf_new_dtype(cx, RF_I64));
    return rf_view_as(cx, rf_call_plainly(cx, c), rf_new_type(cx, rf_type_of_times(cx, type)));
}

static rf_object *test_durations(rf_context *cx, rf_time_call *c) {
    rf_check_durations(cx, c, rf_unwrap_operands(cx, c, false));
    return rf_call_plainly(cx, c);
}

static rf_object *clip(rf_context *cx, rf_time_call *c) {
    unify(cx, c);
    rf_object *x = rf_copy_composite(cx, c->call.arg[0]);
    for (int i = 1; i < c->count; i++)
        if (*rf_time_operand(c, i))
            x = RF_NUMPY(cx, i % 2 ? "maximum" : "minimum", x, *rf_time_operand(c, i));
    return x;
}

/* Puts ticks of one type, which it returns, in the place of a list's items. */
static rf_time_type unwrap_items(rf_context *cx, const rf_time_call *c, rf_object *list) {
    rf_unify_times(cx, list->items, list->count, caller(cx, c));
    rf_time_type type = *rf_time_type_of(list->items[0]);
    for (int i = 0; i < list->count; i++)
        list->items[i] = rf_new_array(cx, rf_to_times(cx, list->items[i]).ticks);
    return type;
}

static rf_object *choose(rf_context *cx, rf_time_call *c) {
    rf_object **choices = rf_time_operand(c, 0);
    if (!rf_is_sequence(*choices)) return through_numbers(cx, c);
    *choices = rf_new_sequence(cx, RF_OBJECT_LIST, (*choices)->items, (*choices)->count);
    return rf_call_for_times(cx, c, unwrap_items(cx, c, *choices));
}

static rf_object *select_times(rf_context *cx, rf_time_call *c) {
    rf_object **choices = rf_time_operand(c, 0), **otherwise = rf_time_operand(c, 1);
    if (!rf_is_sequence(*choices)) return rf_call_plainly(cx, c); /* which refuses it */
    rf_object *all = rf_new_sequence(cx, RF_OBJECT_LIST, (*choices)->items, (*choices)->count);
    rf_append(cx, all, *otherwise ? *otherwise : rf_new_int(cx, 0));
    rf_time_type type = unwrap_items(cx, c, all);
    *otherwise = all->items[--all->count];
    *choices = all;
    return rf_call_for_times(cx, c, type);
}

/* The other operands go into the first, and so take its type. */
enum { IN_PLACE = 1 };

static rf_object *put_into_first(rf_context *cx, rf_time_call *c) {
    rf_object *target = *rf_time_operand(c, 0);
    if (!rf_has_times(cx, target)) return rf_call_plainly(cx, c); /* which refuses it */
    if (c->variant == IN_PLACE) rf_check_changeable(cx, target);
    rf_times x = rf_to_times(cx, target);
    rf_object *numbers = *rf_time_operand(c, 0) = rf_new_ndarray(cx, x.ticks);
    for (int i = 1; i < c->count; i++) {
        rf_object **value = rf_time_operand(c, i);
        if (*value) *value = rf_new_array(cx, rf_cast_to_times(cx, *value, x.type).ticks);
    }
    if (c->variant != IN_PLACE) return rf_call_for_times(cx, c, x.type);
    bool keeps_objects = cx->keeps_objects; /* `numbers` is no front end's */
    cx->keeps_objects = false;
    rf_object *result = rf_call_plainly(cx, c);
    cx->keeps_objects = keeps_objects;
    rf_overwrite(cx, target, rf_new_times(cx, (rf_times){rf_to_node(cx, numbers), x.type}));
    return result;
}

static const rf_time_overload elementwise_overloads[] = {
    {"add", "x1 x2", operate, RF_PLUS},
    {"subtract", "x1 x2", operate, RF_MINUS},
    {"multiply", "x1 x2", operate, RF_TIMES},
    {"divide true_divide", "x1 x2", operate, RF_DIVIDE},
    {"floor_divide", "x1 x2", operate, RF_FLOOR_DIVIDE},
    {"mod remainder", "x1 x2", operate, RF_MODULO},
    {"negative", "x", operate, RF_NEGATE},
    {"positive", "x", operate, RF_POSITIVE},
    {"equal", "x1 x2", operate, RF_EQUAL},
    {"not_equal", "x1 x2", operate, RF_UNEQUAL},
    {"less", "x1 x2", operate, RF_LESS},
    {"less_equal", "x1 x2", operate, RF_AT_MOST},
    {"greater", "x1 x2", operate, RF_GREATER},
    {"greater_equal", "x1 x2", operate, RF_AT_LEAST},
    {"divmod", "x1 x2", divide_with_remainder, 0},
    {"between", "x lo hi", between, 0},
    {"abs absolute", "x", of_duration, RF_OP_ABS},
    {"sign", "x", of_duration, RF_OP_SIGN},
    {"isnat isnan", "x", classify, RF_OP_ISNAN},
    {"isinf", "x", classify, RF_OP_ISINF},
    {"isfinite", "x", classify, RF_OP_ISFINITE},
    {"isscalar", "element", is_scalar, 0},
    {"array_equal", "a1 a2", array_equal, 0},
    {"isin", "element test_elements", is_in, 0},
    {"intersect1d", "ar1 ar2", intersect, 0},
    {"searchsorted", "a v", in_one_type, 0},
    {"digitize topk", "x bins", through_numbers, ON_KEYS},
    {"real", "val", through_view, 0},
    {"imag", "val", through_numbers, GIVES_TIMES},
    {"where", "x y", through_numbers, GIVES_TIMES},
    {"min amin minimum cummin nanmax fmax", "a x1 x2 initial", through_numbers, GIVES_TIMES},
    {"max amax maximum cummax nanmin fmin", "a x1 x2 initial", through_numbers,
     GIVES_TIMES | ON_KEYS},
    {"argmin", "a", through_numbers, 0},
    {"argmax", "a", through_numbers, ON_KEYS},
    {"nanargmin nanargmax", "a", among_known, 0},
    {"any all count_nonzero nonzero flatnonzero argwhere", "a", test_durations, 0},
    {"clip", "a a_min a_max min max", clip, 0},
    {"choose", "choices", choose, GIVES_TIMES},
    {"select", "choicelist default", select_times, 0},
    {"pad insert put_rows", "array arr base constant_values values rows", put_into_first, 0},
    {"put putmask put_along_axis fill_diagonal", "a arr v values val", put_into_first, IN_PLACE},
    {0},
};

static const rf_time_overload *overload_of(const char *name) {
    static const rf_time_overload *const tables[] = {
        elementwise_overloads, rf_time_creation_overloads, rf_time_type_overloads,
        rf_time_statistics_overloads};
    for (size_t i = 0; i < sizeof tables / sizeof *tables; i++)
        for (const rf_time_overload *row = tables[i]; row->names; row++)
            if (rf_place_in(row->names, name, strlen(name)) >= 0) return row;
    return NULL;
}

static bool names_times(rf_context *cx, rf_object *dtype) {
    for (int i = 0; rf_is_sequence(dtype) && i < dtype->count; i++)
        if (rf_try_time_type(cx, dtype->items[i], &(rf_time_type){0})) return true;
    return rf_try_time_type(cx, dtype, &(rf_time_type){0});
}

static bool concerns_times(rf_context *cx, rf_object *x, const char *parameter, size_t length) {
    bool is_dtype = rf_place_in("dtype arrays_and_dtypes from_ to", parameter, length) >= 0;
    return x && (rf_has_times(cx, x) || (is_dtype && names_times(cx, x)));
}

rf_object *rf_call_on_times(rf_context *cx, const rf_function *function, const rf_call *call) {
    bool is_numpys = call->is_method
                         ? rf_is_array(call->arg[0]) || call->arg[0]->kind == RF_OBJECT_FUNCTION
                         : function->spellings & RF_FUNCTION;
    const char *dot = strchr(call->name, '.'); /* as in add.reduce */
    const rf_time_overload *row = is_numpys ? overload_of(dot ? dot + 1 : call->name) : NULL;
    if (!row) return NULL;
    rf_time_call c = {function, *call, .variant = row->variant};
    bool applies = false;
    for (const char *name = row->operands; *name; name += strspn(name, " ")) {
        size_t length = strcspn(name, " ");
        int slot = rf_place_in(parameters_of(function), name, length);
        if (slot >= 0) {
            c.slots[c.count++] = slot;
            applies |= concerns_times(cx, call->arg[slot], name, length);
        }
        name += length;
    }
    return applies ? row->lower(cx, &c) : NULL;
}
