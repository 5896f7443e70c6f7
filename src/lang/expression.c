#include "lang/expression.h"

#include "lang/call.h"
#include "lang/convert.h"
#include "lang/items.h"
#include "lang/names.h"
#include "lang/operators.h"
#include "lang/text.h"

bool rf_may_fail_since(const rf_interpreter *in, int node_count) {
    for (int i = node_count; i < in->g->nodes.count; i++)
        if (in->g->nodes.at[i]->kind == RF_NODE_CHECK) return true;
    return false;
}

/* Evaluates a part, and then points at the whole again. */
static rf_object *part(rf_interpreter *in, const rf_expr *whole, int index) {
    rf_object *value = rf_evaluate(in, whole->parts.at[index]);
    in->g->at = whole->at;
    return value;
}

static rf_object **all_parts(rf_interpreter *in, const rf_expr *expr) {
    rf_object **values = RF_NEW(in->arena, rf_object *, expr->parts.count);
    for (int i = 0; i < expr->parts.count; i++) values[i] = part(in, expr, i);
    return values;
}

static rf_object *sequence(rf_interpreter *in, const rf_expr *expr, rf_object_kind kind) {
    return rf_new_sequence(in, kind, all_parts(in, expr), expr->parts.count);
}

static rf_object *dict(rf_interpreter *in, const rf_expr *expr) {
    rf_object **values = all_parts(in, expr), *result = rf_new_dict(in);
    for (int i = 0; i < expr->parts.count; i += 2)
        rf_set_item(in, result, values[i], values[i + 1]);
    return result;
}

static rf_object *field(rf_interpreter *in, const rf_expr *expr) {
    rf_object *value = part(in, expr, 0);
    const char *spec = expr->parts.count > 1 ? rf_to_text(in, part(in, expr, 1), "a format") : "";
    return rf_format_object(in, value, expr->conversion, spec);
}

static bool has_axes(rf_interpreter *in, rf_object *x) {
    return rf_is_array(x) && rf_to_node(in, x)->shape.ndim;
}

static rf_object *unary(rf_interpreter *in, const rf_expr *expr) {
    rf_object *x = part(in, expr, 0);
    if (expr->op != RF_NOT) return rf_operate(in, expr->op, x, NULL);
    if (has_axes(in, x)) RF_REFUSE(in, "'not' does not work on arrays; write ~mask");
    return rf_new_number(in, rf_unary(in, RF_OP_NOT, rf_to_truth(in, x)));
}

static rf_object *arithmetic(rf_interpreter *in, const rf_expr *expr) {
    rf_object *result = part(in, expr, 0);
    for (int i = 1; i < expr->parts.count; i++) {
        const rf_expr *step = expr->parts.at[i];
        result = rf_operate(in, step->op, result, part(in, step, 0));
    }
    return result;
}

static bool is_bool_scalar(const rf_object *x) {
    if (x->kind == RF_OBJECT_NUMBER) return x->number.type == RF_BOOL;
    return x->kind == RF_OBJECT_ARRAY && x->node->dtype == RF_BOOL && !x->node->shape.ndim;
}

/* Whether `left and ...` or `left or ...` is known to be `left`. */
static bool short_circuits(rf_interpreter *in, rf_operator op, rf_object *left) {
    const rf_node *truth = rf_to_truth(in, left);
    return rf_is_known(truth) && truth->value.b8 == (op == RF_OR);
}

/* `left op right`, where evaluating `right` began when the graph had `node_count` nodes. */
static rf_object *connect(rf_interpreter *in, rf_operator op, rf_object *left, rf_object *right,
                          int node_count) {
    rf_node *truth = rf_to_truth(in, left);
    if (rf_is_known(truth) || !is_bool_scalar(left) || !is_bool_scalar(right) ||
        rf_may_fail_since(in, node_count))
        return rf_settle(in, truth).b8 == (op == RF_OR) ? left : right;
    return rf_operate(in, op == RF_OR ? RF_BIT_OR : RF_BIT_AND, left, right);
}

static rf_object *logic(rf_interpreter *in, const rf_expr *expr) {
    rf_object *result = part(in, expr, 0);
    for (int i = 1; i < expr->parts.count; i++) {
        const rf_expr *step = expr->parts.at[i];
        in->g->at = step->at;
        if (has_axes(in, result))
            RF_REFUSE(in, "'%s' does not work on arrays; write (a) %s (b)",
                      rf_operator_spelling(step->op), step->op == RF_OR ? "|" : "&");
        if (short_circuits(in, step->op, result)) break;
        int node_count = in->g->nodes.count;
        result = connect(in, step->op, result, part(in, step, 0), node_count);
    }
    return result;
}

static rf_object *comparison(rf_interpreter *in, const rf_expr *expr) {
    rf_object *left = part(in, expr, 0), *result = NULL;
    for (int i = 1; i < expr->parts.count; i++) {
        const rf_expr *step = expr->parts.at[i];
        in->g->at = step->at;
        if (result && has_axes(in, result))
            RF_REFUSE(in, "comparisons of arrays cannot be chained; write (a < x) & (x < b), with "
                          "the parentheses");
        if (result && short_circuits(in, RF_AND, result)) break;
        int node_count = in->g->nodes.count;
        rf_object *right = part(in, step, 0), *holds = rf_operate(in, step->op, left, right);
        result = result ? connect(in, RF_AND, result, holds, node_count) : holds;
        left = right;
    }
    return result;
}

static rf_object *subscript(rf_interpreter *in, const rf_expr *expr) {
    rf_object *owner = part(in, expr, 0);
    return rf_get_item(in, owner, part(in, expr, 1));
}

static rf_object *call(rf_interpreter *in, const rf_expr *expr) {
    rf_object *callee = part(in, expr, 0);
    int count = expr->parts.count - 1;
    rf_argument *arguments = RF_NEW(in->arena, rf_argument, count);
    for (int i = 0; i < count; i++) {
        const rf_expr *source = expr->parts.at[i + 1];
        arguments[i] =
            (rf_argument){.keyword = source->kind == RF_EXPR_KEYWORD ? source->text : NULL,
                          .value = part(in, expr, i + 1),
                          .at = source->at};
    }
    return rf_call_object(in, callee, arguments, count);
}

static rf_object *dispatch(rf_interpreter *in, const rf_expr *expr) {
    switch (expr->kind) {
    case RF_EXPR_NONE: return rf_object_new(in, RF_OBJECT_NONE);
    case RF_EXPR_ELLIPSIS: return rf_object_new(in, RF_OBJECT_ELLIPSIS);
    case RF_EXPR_NUMBER: return rf_new_numeral(in, *expr->number);
    case RF_EXPR_NAME: return rf_lookup_name(in, expr->text);
    case RF_EXPR_TEXT: return rf_new_text(in, expr->text);
    case RF_EXPR_JOINED: return rf_join_texts(in, all_parts(in, expr), expr->parts.count);
    case RF_EXPR_FIELD: return field(in, expr);
    case RF_EXPR_TUPLE: return sequence(in, expr, RF_OBJECT_TUPLE);
    case RF_EXPR_LIST: return sequence(in, expr, RF_OBJECT_LIST);
    case RF_EXPR_SLICE: return sequence(in, expr, RF_OBJECT_SLICE);
    case RF_EXPR_DICT: return dict(in, expr);
    case RF_EXPR_UNARY: return unary(in, expr);
    case RF_EXPR_ARITHMETIC: return arithmetic(in, expr);
    case RF_EXPR_COMPARISON: return comparison(in, expr);
    case RF_EXPR_LOGIC: return logic(in, expr);
    case RF_EXPR_ATTRIBUTE: return rf_lookup_attribute(in, part(in, expr, 0), expr->text);
    case RF_EXPR_INDEX: return subscript(in, expr);
    case RF_EXPR_CALL: return call(in, expr);
    case RF_EXPR_STEP:
    case RF_EXPR_KEYWORD: break;
    }
    return part(in, expr, 0);
}

rf_object *rf_evaluate(rf_interpreter *in, const rf_expr *expr) {
    in->g->at = expr->at;
    rf_object *value = dispatch(in, expr);
    in->g->at = expr->at;
    return rf_intact(in, value);
}
