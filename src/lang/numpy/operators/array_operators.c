/* The operators on arrays: NumPy's choice of dtype, then one or two operations. */
#include "lang/lower/shape.h"
#include "lang/numpy/operators/compare.h"
#include "lang/numpy/operators/operators.h"
#include "lang/object/convert.h"
#include "lang/object/dtypes.h"

static rf_node *compare_nodes(rf_context *cx, rf_operator op, rf_node *a, rf_node *b) {
    switch (op) {
    case RF_EQUAL: return rf_binary(cx, RF_OP_EQ, a, b);
    case RF_UNEQUAL: return rf_binary(cx, RF_OP_NE, a, b);
    case RF_LESS: return rf_binary(cx, RF_OP_LT, a, b);
    case RF_AT_MOST: return rf_binary(cx, RF_OP_LE, a, b);
    case RF_GREATER: return rf_binary(cx, RF_OP_LT, b, a);
    default: return rf_binary(cx, RF_OP_LE, b, a);
    }
}

/* No dtype holds both uint64 and a signed integer, but a negative one decides the matter. */
static rf_node *compare_integers(rf_context *cx, rf_operator op, rf_node *a, rf_node *b) {
    rf_dtype type = rf_promote(a->dtype, b->dtype);
    if (type != RF_F64) return compare_nodes(cx, op, rf_cast(cx, a, type), rf_cast(cx, b, type));
    bool first_signed = rf_dtype_is_signed(a->dtype);
    rf_node *negative = rf_with(cx, RF_OP_LT, first_signed ? a : b, 0);
    rf_node *if_negative = rf_int_as(cx, rf_order_satisfies(op, first_signed ? -1 : 1), RF_BOOL);
    return rf_choose(cx, negative, if_negative,
                     compare_nodes(cx, op, rf_cast(cx, a, RF_U64), rf_cast(cx, b, RF_U64)));
}

/* Integers compare by value, even those that the other side's dtype cannot hold. */
static rf_node *compare(rf_context *cx, rf_operator op, rf_object *const operands[2]) {
    rf_dtype type = rf_result_type(cx, operands, 2);
    bool integers = true;
    for (int i = 0; i < 2; i++) {
        const rf_object *x = operands[i];
        integers &= !rf_dtype_is_float(x->node ? x->node->dtype : x->number.type);
        if (rf_dtype_is_float(type) || !rf_is_const_int(x) ||
            rf_dtype_holds(type, x->number.integer))
            continue;
        int order = (x->number.integer > 0) == (i == 0) ? 1 : -1;
        return rf_graph_full(cx->g, &rf_to_node(cx, operands[1 - i])->shape,
                             rf_int_as(cx, rf_order_satisfies(op, order), RF_BOOL));
    }
    rf_node *nodes[2];
    for (int i = 0; i < 2; i++)
        nodes[i] = integers && operands[i]->node ? operands[i]->node
                                                 : rf_to_node_as(cx, operands[i], type);
    rf_broadcast(cx, nodes, 2);
    return (integers ? compare_integers : compare_nodes)(cx, op, nodes[0], nodes[1]);
}

static rf_node *power(rf_context *cx, rf_node *base, rf_node *exponent) {
    if (rf_dtype_is_signed(base->dtype))
        exponent = rf_graph_check(cx->g, exponent, rf_at_least(cx, exponent, 0),
                                  "an integer needs astype(float64) to take the negative power {0}",
                                  exponent, NULL);
    if (rf_is_const(exponent)) {
        double value = rf_scalar_cast(exponent->value, RF_F64).f64;
        rf_node *one = rf_int_as(cx, 1, base->dtype);
        if (value == 2) return rf_binary(cx, RF_OP_MUL, base, base);
        if (value == 1) return base;
        if (value == 0) return rf_graph_full(cx->g, &base->shape, one);
        if (value == -1) return rf_binary(cx, RF_OP_DIV, one, base);
        /* This differs from pow at -0 and -inf, and NumPy does it for arrays only. */
        if (value == 0.5 && base->shape.ndim) return rf_unary(cx, RF_OP_SQRT, base);
    }
    return rf_binary(cx, RF_OP_POW, base, exponent);
}

static const rf_op operations[] = {
    [RF_PLUS] = RF_OP_ADD,
    [RF_MINUS] = RF_OP_SUB,
    [RF_TIMES] = RF_OP_MUL,
    [RF_DIVIDE] = RF_OP_DIV,
    [RF_FLOOR_DIVIDE] = RF_OP_FLOOR_DIV,
    [RF_MODULO] = RF_OP_MOD,
    [RF_BIT_AND] = RF_OP_AND,
    [RF_BIT_OR] = RF_OP_OR,
    [RF_BIT_XOR] = RF_OP_XOR,
    [RF_LEFT_SHIFT] = RF_OP_SHIFT_LEFT,
    [RF_RIGHT_SHIFT] = RF_OP_SHIFT_RIGHT,
    [RF_NEGATE] = RF_OP_NEG,
    [RF_INVERT] = RF_OP_NOT,
};

/* The dtype that the operator computes in, given that of its operands. */
static rf_dtype working_type(rf_context *cx, rf_operator op, rf_dtype type) {
    const char *spelling = rf_operator_spelling(op);
    bool on_bits = (op >= RF_BIT_AND && op <= RF_RIGHT_SHIFT) || op == RF_INVERT;
    if (on_bits && rf_dtype_is_float(type))
        RF_REFUSE_AS(cx, TYPE, "%s needs integers or bools, not %s; %s", spelling,
                     rf_dtype_name(type),
                     op == RF_BIT_XOR ? "for a power, write **"
                     : op == RF_LEFT_SHIFT || op == RF_RIGHT_SHIFT
                         ? "convert with astype"
                         : "put each comparison in parentheses, as in (x > 0) & (x < 1)");
    if (op == RF_DIVIDE && !rf_dtype_is_float(type)) return RF_F64;
    if (type != RF_BOOL) return type;
    if (op == RF_MINUS || op == RF_NEGATE || op == RF_POSITIVE)
        RF_REFUSE_AS(cx, TYPE, "%s is not defined on bool; write %s, or convert with astype",
                     spelling, op == RF_MINUS ? "a ^ b" : "~mask");
    bool needs_number =
        (op >= RF_FLOOR_DIVIDE && op <= RF_POWER) || op == RF_LEFT_SHIFT || op == RF_RIGHT_SHIFT;
    return needs_number ? RF_I8 : RF_BOOL;
}

rf_node *rf_array_operate(rf_context *cx, rf_operator op, rf_object *a, rf_object *b) {
    a = rf_to_operand(cx, a);
    if (!b) {
        rf_node *x = rf_to_node_as(cx, a, working_type(cx, op, rf_own_dtype(cx, a)));
        return op == RF_POSITIVE ? x : rf_unary(cx, operations[op], x);
    }
    b = rf_to_operand(cx, b);
    rf_object *operands[] = {a, b};
    if (rf_operator_compares(op)) return compare(cx, op, operands);

    /* NumPy's ** calls square() for a Python 2, which shows in the dtype of a squared mask. */
    bool squares = op == RF_POWER && rf_is_const_int(b) && b->number.integer == 2 && a->memory;
    rf_dtype type = working_type(cx, op, rf_result_type(cx, operands, squares ? 1 : 2));
    rf_node *nodes[2];
    for (int i = 0; i < 2; i++) nodes[i] = rf_to_node_as(cx, operands[i], type);
    rf_broadcast(cx, nodes, 2);
    if (op == RF_POWER) return power(cx, nodes[0], nodes[1]);
    if (type == RF_BOOL && op == RF_PLUS) op = RF_BIT_OR;
    if (type == RF_BOOL && op == RF_TIMES) op = RF_BIT_AND;
    return rf_binary(cx, operations[op], nodes[0], nodes[1]);
}
