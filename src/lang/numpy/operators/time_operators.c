#include "lang/numpy/operators/time_operators.h"

#include "lang/numpy/operators/operators.h"
#include "lang/object/assignment.h"
#include "lang/object/convert.h"
#include "lang/object/times.h"
#include "lang/object/views.h"

#include <math.h>

typedef struct {
    rf_operator op;
    rf_object *objects[2];
    const rf_time_type *types[2]; /* NULL for what is not times */
} operation;

static _Noreturn void refuse(rf_context *cx, const operation *o, const char *advice) {
    const char *second = o->objects[1] ? rf_describe(cx, o->objects[1]) : NULL;
    RF_REFUSE_AS(cx, TYPE, "cannot apply %s to %s%s%s; %s", rf_operator_spelling(o->op),
                 rf_describe(cx, o->objects[0]), second ? " and " : "", second ? second : "",
                 advice);
}

static const char for_numbers[] =
    "for numbers, divide a duration by np.timedelta64(1, \"s\"), or take a time's .seconds";

static bool is_duration(const operation *o, int side) {
    return o->types[side] && o->types[side]->is_duration;
}

/* Both operands in one type and shape. */
static rf_time_type common_ticks(rf_context *cx, operation *o, rf_node *ticks[2]) {
    rf_unify_times(cx, o->objects, 2, rf_operator_spelling(o->op));
    for (int i = 0; i < 2; i++) ticks[i] = rf_to_times(cx, o->objects[i]).ticks;
    rf_broadcast(cx, ticks, 2);
    return *rf_time_type_of(o->objects[0]);
}

/* NaT is unequal to all, and neither before nor after any. It is the least int64, so only the side
 * that has to be less can make the comparison true by mistake. */
static rf_object *compare(rf_context *cx, operation *o) {
    rf_node *ticks[2];
    common_ticks(cx, o, ticks);
    rf_node *holds =
        rf_array_operate(cx, o->op, rf_new_array(cx, ticks[0]), rf_new_array(cx, ticks[1]));
    rf_node *missing = rf_is_nat(cx, ticks[o->op == RF_GREATER || o->op == RF_AT_LEAST]);
    if (o->op == RF_UNEQUAL) return rf_new_array(cx, rf_binary(cx, RF_OP_OR, holds, missing));
    return rf_new_array(cx, rf_binary(cx, RF_OP_AND, holds, rf_unary(cx, RF_OP_NOT, missing)));
}

/* An integer counts the other side's ticks. */
static rf_times as_term(rf_context *cx, const operation *o, int side) {
    if (o->types[side]) return rf_to_times(cx, o->objects[side]);
    rf_node *count =
        o->objects[side]->kind == RF_OBJECT_TEXT ? NULL : rf_to_node(cx, o->objects[side]);
    if (!count || rf_dtype_is_float(count->dtype) || o->types[1 - side]->calendar)
        refuse(cx, o, "give a duration such as np.timedelta64(5, \"m\")");
    return (rf_times){rf_ticks_of_numbers(cx, count, *o->types[1 - side]),
                      rf_timedelta_in(RF_NO_UNIT)};
}

static rf_object *add_or_subtract(rf_context *cx, operation *o) {
    bool subtracts = o->op == RF_MINUS;
    for (int i = 0; i < 2 && subtracts; i++) {
        if (o->objects[i]->kind != RF_OBJECT_TEXT || is_duration(o, 1 - i)) continue;
        rf_unify_times(cx, o->objects, 2, "-");
        for (int k = 0; k < 2; k++) o->types[k] = rf_time_type_of(o->objects[k]);
    }
    rf_times a = as_term(cx, o, 0), b = as_term(cx, o, 1);
    if (!b.type.is_duration && a.type.is_duration == subtracts)
        refuse(cx, o, "add a duration to a time, or subtract two times");
    rf_time_type type = rf_promote_times(cx, a.type, b.type);
    rf_time_type span = {type.unit, type.count, true, RF_NO_CALENDAR};
    rf_node *ticks[] = {rf_convert_ticks(cx, a, a.type.is_duration ? span : type),
                        rf_convert_ticks(cx, b, b.type.is_duration ? span : type)};
    rf_broadcast(cx, ticks, 2);
    if (a.type.is_duration == b.type.is_duration) type = span;
    rf_node *result = (subtracts ? rf_subtract_ticks : rf_add_ticks)(cx, ticks[0], ticks[1], type);
    return rf_new_times(cx, (rf_times){result, type});
}

/* Toward zero, as NumPy has it for both / and //. */
static rf_node *divided_by_integer(rf_context *cx, rf_node *ticks, rf_node *divisor) {
    rf_node *sizes[] = {rf_cast(cx, rf_unary(cx, RF_OP_ABS, ticks), RF_U64),
                        rf_cast(cx, rf_unary(cx, RF_OP_ABS, divisor), RF_U64)};
    rf_node *size = rf_cast(cx, rf_binary(cx, RF_OP_FLOOR_DIV, sizes[0], sizes[1]), RF_I64);
    rf_node *is_negative = rf_with(cx, RF_OP_LT, rf_binary(cx, RF_OP_XOR, ticks, divisor), 0);
    rf_node *missing =
        rf_binary(cx, RF_OP_OR, rf_is_nat(cx, ticks), rf_with(cx, RF_OP_EQ, divisor, 0));
    return rf_nat_where(cx, missing,
                        rf_choose(cx, is_negative, rf_unary(cx, RF_OP_NEG, size), size));
}

/* The duration on one side, times or over the number on the other. */
static rf_object *scale(rf_context *cx, const operation *o, int side) {
    rf_times x = rf_to_times(cx, o->objects[side]);
    rf_node *nodes[] = {x.ticks, rf_to_node(cx, o->objects[1 - side])};
    rf_broadcast(cx, nodes, 2);
    if (rf_dtype_is_float(nodes[1]->dtype)) {
        rf_node *real = rf_binary(cx, o->op == RF_TIMES ? RF_OP_MUL : RF_OP_DIV,
                                  rf_cast(cx, nodes[0], RF_F64), rf_cast(cx, nodes[1], RF_F64));
        real = rf_choose(cx, rf_is_nat(cx, nodes[0]), rf_float_as(cx, NAN, RF_F64), real);
        x.ticks = rf_ticks_of_numbers(cx, real, x.type);
    } else {
        rf_node *number = rf_ticks_of_numbers(cx, nodes[1], x.type);
        x.ticks = o->op == RF_TIMES ? rf_multiply_ticks(cx, nodes[0], number, x.type)
                                    : divided_by_integer(cx, nodes[0], number);
    }
    return rf_new_times(cx, x);
}

static rf_object *divide_durations(rf_context *cx, operation *o) {
    rf_node *ticks[2];
    rf_time_type type = common_ticks(cx, o, ticks);
    rf_node *missing = rf_either_is_nat(cx, ticks[0], ticks[1]);
    if (o->op == RF_MODULO) {
        missing = rf_binary(cx, RF_OP_OR, missing, rf_with(cx, RF_OP_EQ, ticks[1], 0));
        return rf_new_times(
            cx, (rf_times){rf_nat_where(cx, missing, rf_binary(cx, RF_OP_MOD, ticks[0], ticks[1])),
                           type});
    }
    if (o->op == RF_FLOOR_DIVIDE)
        return rf_new_array(cx, rf_choose(cx, missing, rf_int(cx, 0),
                                          rf_binary(cx, RF_OP_FLOOR_DIV, ticks[0], ticks[1])));
    rf_node *ratio =
        rf_binary(cx, RF_OP_DIV, rf_cast(cx, ticks[0], RF_F64), rf_cast(cx, ticks[1], RF_F64));
    return rf_new_array(cx, rf_choose(cx, missing, rf_float_as(cx, NAN, RF_F64), ratio));
}

rf_object *rf_time_operate(rf_context *cx, rf_operator op, rf_object *a, rf_object *b) {
    operation o = {op, {a, b}, {NULL, NULL}};
    for (int i = 0; i < 2; i++) {
        if (o.objects[i] && rf_is_sequence(o.objects[i]))
            rf_unify_times(cx, &o.objects[i], 1, "a list");
        o.types[i] = rf_time_type_of(o.objects[i]);
    }
    if ((op == RF_NEGATE || op == RF_POSITIVE) && is_duration(&o, 0)) {
        rf_times x = rf_to_times(cx, o.objects[0]);
        if (op == RF_NEGATE) x.ticks = rf_unary(cx, RF_OP_NEG, x.ticks); /* NaT wraps to itself */
        return rf_new_times(cx, x);
    }
    if (!b) refuse(cx, &o, for_numbers);
    if (rf_operator_compares(op)) return compare(cx, &o);
    if (op == RF_PLUS || op == RF_MINUS) return add_or_subtract(cx, &o);
    bool divides = op == RF_DIVIDE || op == RF_FLOOR_DIVIDE;
    if ((divides || op == RF_MODULO) && is_duration(&o, 0) && is_duration(&o, 1))
        return divide_durations(cx, &o);
    if ((divides || op == RF_TIMES) && is_duration(&o, 0) && !o.types[1]) return scale(cx, &o, 0);
    if (op == RF_TIMES && is_duration(&o, 1) && !o.types[0]) return scale(cx, &o, 1);
    if (o.types[0] && !is_duration(&o, 0) && (op == RF_FLOOR_DIVIDE || op == RF_MODULO))
        refuse(cx, &o, "to truncate times, write astype(\"datetime64[5m]\") or the like");
    refuse(cx, &o, for_numbers);
}

rf_object *rf_time_operate_in_place(rf_context *cx, rf_operator op, rf_object *a, rf_object *b) {
    rf_object *result = rf_time_operate(cx, op, a, b);
    if (a->kind == RF_OBJECT_COMPOSITE && a->composite->is_scalar) return result;
    rf_check_changeable(cx, a);
    const rf_time_type *before = rf_time_type_of(a), *after = rf_time_type_of(result);
    const char *spelling = rf_operator_spelling(op);
    if (!after || after->is_duration != before->is_duration)
        RF_REFUSE_AS(
            cx, TYPE, "%s= keeps the array's dtype, %s, but the result is %s; write x = x %s y",
            spelling, rf_time_type_name(cx->arena, *before), rf_describe(cx, result), spelling);
    return rf_overwrite(cx, a, rf_assigned(cx, a, rf_object_new(cx, RF_OBJECT_ELLIPSIS), result));
}
