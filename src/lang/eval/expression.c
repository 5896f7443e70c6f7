#include "lang/eval/expression.h"

#include "lang/eval/closure.h"
#include "lang/eval/comprehension.h"
#include "lang/eval/interpreter.h"
#include "lang/eval/names.h"
#include "lang/numpy/operators/operators.h"
#include "lang/object/call.h"
#include "lang/object/convert.h"
#include "lang/object/dict.h"
#include "lang/object/items.h"
#include "lang/object/protocol.h"
#include "lang/object/set.h"
#include "lang/object/str.h"
#include "lang/object/views.h"

bool rf_may_fail_since(const rf_context *cx, int node_count) {
    for (int i = node_count; i < cx->g->nodes.count; i++)
        if (cx->g->nodes.at[i]->kind == RF_NODE_CHECK) return true;
    return false;
}

/* Evaluates a part, and then points at the whole again. */
static rf_object *part(rf_context *cx, const rf_expr *whole, int index) {
    rf_object *value = rf_evaluate(cx, whole->parts.at[index]);
    rf_point_at(cx, whole->at);
    return value;
}

static rf_object **all_parts(rf_context *cx, const rf_expr *expr) {
    rf_object **values = RF_NEW(cx->arena, rf_object *, expr->parts.count);
    for (int i = 0; i < expr->parts.count; i++) values[i] = part(cx, expr, i);
    return values;
}

static rf_object *sequence(rf_context *cx, const rf_expr *expr, rf_object_kind kind) {
    rf_object *result = rf_new_sequence(cx, kind, NULL, 0);
    for (int i = 0; i < expr->parts.count; i++) {
        rf_object *value = part(cx, expr, i);
        if (expr->parts.at[i]->kind == RF_EXPR_STAR)
            rf_extend(cx, result, value);
        else
            rf_append(cx, result, value);
    }
    return result;
}

static rf_object *mapping(rf_context *cx, const rf_expr *double_star) {
    rf_object *value = part(cx, double_star, 0);
    if (!rf_protocol_of(value)->is_mapping)
        RF_REFUSE(cx, "** unpacks a dict, a group or attributes, not %s", rf_describe(cx, value));
    return value;
}

static rf_object *dict(rf_context *cx, const rf_expr *expr) {
    rf_object *result = rf_new_dict(cx);
    for (int i = 0; i < expr->parts.count; i++) {
        rf_object *first = part(cx, expr, i);
        if (expr->parts.at[i]->kind == RF_EXPR_DOUBLE_STAR)
            rf_dict_update(cx, result, first);
        else
            rf_dict_set(cx, result, first, part(cx, expr, ++i));
    }
    return result;
}

static rf_object *dict_of(rf_context *cx, const rf_expr *expr) {
    rf_object *result = rf_new_dict(cx);
    rf_dict_update(cx, result, part(cx, expr, 0));
    return result;
}

static rf_object *field(rf_context *cx, const rf_expr *expr) {
    rf_object *value = part(cx, expr, 0);
    const char *spec = expr->parts.count > 1 ? rf_to_text(cx, part(cx, expr, 1), "a format") : "";
    return rf_format_object(cx, value, expr->conversion, spec);
}

static rf_object *arithmetic(rf_context *cx, const rf_expr *expr) {
    rf_object *result = part(cx, expr, 0);
    for (int i = 1; i < expr->parts.count; i++) {
        const rf_expr *step = expr->parts.at[i];
        result = rf_operate(cx, step->op, result, part(cx, step, 0));
    }
    return result;
}

static bool is_bool_scalar(const rf_object *x) {
    if (x->kind == RF_OBJECT_NUMBER) return x->number.type == RF_BOOL;
    return x->kind == RF_OBJECT_ARRAY && x->node->dtype == RF_BOOL && !x->node->shape.ndim;
}

/* Whether `left and ...` or `left or ...` is known to be `left`. */
static bool short_circuits(rf_context *cx, rf_operator op, rf_object *left) {
    const rf_node *truth = rf_to_truth(cx, left);
    return rf_is_const(truth) && truth->value.b8 == (op == RF_OR);
}

/* `left op right`, where evaluating `right` began when the graph had `node_count` nodes. */
static rf_object *connect(rf_context *cx, rf_operator op, rf_object *left, rf_object *right,
                          int node_count) {
    rf_node *truth = rf_to_truth(cx, left);
    if (rf_is_const(truth) || !is_bool_scalar(left) || !is_bool_scalar(right) ||
        rf_may_fail_since(cx, node_count))
        return rf_compute_now(cx, truth).b8 == (op == RF_OR) ? left : right;
    return rf_operate(cx, op == RF_OR ? RF_BIT_OR : RF_BIT_AND, left, right);
}

static rf_object *logic(rf_context *cx, const rf_expr *expr) {
    rf_object *result = part(cx, expr, 0);
    for (int i = 1; i < expr->parts.count; i++) {
        const rf_expr *step = expr->parts.at[i];
        rf_point_at(cx, step->at);
        if (rf_has_axes(cx, result))
            RF_REFUSE(
                cx,
                "'%s' does not work on arrays; write logical_%s(a, b), or for two masks (a) %s (b)",
                rf_operator_spelling(step->op), rf_operator_spelling(step->op),
                step->op == RF_OR ? "|" : "&");
        if (short_circuits(cx, step->op, result)) break;
        int node_count = cx->g->nodes.count;
        result = connect(cx, step->op, result, part(cx, step, 0), node_count);
    }
    return result;
}

static rf_object *comparison(rf_context *cx, const rf_expr *expr) {
    rf_object *left = part(cx, expr, 0), *result = NULL;
    for (int i = 1; i < expr->parts.count; i++) {
        const rf_expr *step = expr->parts.at[i];
        rf_point_at(cx, step->at);
        if (result && rf_has_axes(cx, result))
            RF_REFUSE(cx, "comparisons of arrays cannot be chained; write (a < x) & (x < b), with "
                          "the parentheses");
        if (result && short_circuits(cx, RF_AND, result)) break;
        int node_count = cx->g->nodes.count;
        rf_object *right = part(cx, step, 0), *holds = rf_operate(cx, step->op, left, right);
        result = result ? connect(cx, RF_AND, result, holds, node_count) : holds;
        left = right;
    }
    return result;
}

static rf_object *subscript(rf_context *cx, const rf_expr *expr) {
    rf_object *owner = part(cx, expr, 0);
    return rf_get_item(cx, owner, part(cx, expr, 1));
}

bool rf_evaluate_condition(rf_context *cx, const rf_expr *condition) {
    rf_object *value = rf_evaluate(cx, condition);
    const rf_node *node = rf_is_array(value) ? rf_to_node(cx, value) : NULL;
    if (node && node->shape.ndim && (node->shape.dim[0] != 1 || rf_shape_width(&node->shape) != 1))
        RF_REFUSE(cx, "an array is neither true nor false; to choose element by element, write "
                      "where(condition, a, b)");
    return rf_to_flag(cx, value, false);
}

static rf_object *conditional(rf_context *cx, const rf_expr *expr) {
    return part(cx, expr, rf_evaluate_condition(cx, expr->parts.at[1]) ? 0 : 2);
}

typedef struct {
    RF_LIST(rf_argument) list;
    rf_map keywords;
} arguments;

/* The argument is at g->at. */
static void add_argument(rf_context *cx, arguments *all, const char *keyword, rf_object *value) {
    rf_spend(cx, sizeof(rf_argument));
    if (keyword) {
        void **taken = rf_map_slot(cx->arena, &all->keywords, keyword, strlen(keyword));
        if (*taken) RF_REFUSE(cx, "the argument '%s' is given twice", keyword);
        *taken = value;
    }
    RF_PUSH(cx->arena, all->list, (rf_argument){keyword, value, cx->g->at});
}

static void add_arguments(rf_context *cx, arguments *all, const rf_expr *source) {
    rf_object *value = rf_evaluate(cx, source);
    if (source->kind != RF_EXPR_STAR && source->kind != RF_EXPR_DOUBLE_STAR) {
        add_argument(cx, all, source->kind == RF_EXPR_KEYWORD ? source->text : NULL, value);
        return;
    }
    rf_iterator *iterator = rf_iterate(cx, value);
    for (rf_object *item; (item = rf_next(cx, iterator));) {
        if (source->kind == RF_EXPR_STAR) {
            add_argument(cx, all, NULL, rf_up_to_date(cx, item));
            continue;
        }
        const char *keyword = rf_to_text(cx, item, "each key after **");
        add_argument(cx, all, keyword, rf_up_to_date(cx, rf_get_item(cx, value, item)));
    }
}

/* Positional arguments come first, even a *list that is written after a keyword. */
static rf_object *call(rf_context *cx, const rf_expr *expr) {
    rf_object *callee = part(cx, expr, 0);
    arguments all = {0};
    for (int keywords = 0; keywords < 2; keywords++)
        for (int i = 1; i < expr->parts.count; i++) {
            rf_expr_kind kind = expr->parts.at[i]->kind;
            if (keywords == (kind == RF_EXPR_KEYWORD || kind == RF_EXPR_DOUBLE_STAR))
                add_arguments(cx, &all, expr->parts.at[i]);
        }
    rf_point_at(cx, expr->at);
    return rf_call_object(cx, callee, all.list.at, all.list.count);
}

static rf_object *dispatch(rf_context *cx, const rf_expr *expr) {
    switch (expr->kind) {
    case RF_EXPR_NONE: return rf_object_new(cx, RF_OBJECT_NONE);
    case RF_EXPR_ELLIPSIS: return rf_object_new(cx, RF_OBJECT_ELLIPSIS);
    case RF_EXPR_NUMBER: return rf_new_numeral(cx, *expr->number);
    case RF_EXPR_NAME: return rf_lookup_name(cx, expr->text);
    case RF_EXPR_TEXT: return rf_new_text(cx, expr->text);
    case RF_EXPR_JOINED: return rf_join_texts(cx, all_parts(cx, expr), expr->parts.count);
    case RF_EXPR_FIELD: return field(cx, expr);
    case RF_EXPR_TUPLE: return sequence(cx, expr, RF_OBJECT_TUPLE);
    case RF_EXPR_LIST: return sequence(cx, expr, RF_OBJECT_LIST);
    case RF_EXPR_SLICE: return sequence(cx, expr, RF_OBJECT_SLICE);
    case RF_EXPR_DICT: return dict(cx, expr);
    case RF_EXPR_UNARY: return rf_operate(cx, expr->op, part(cx, expr, 0), NULL);
    case RF_EXPR_ARITHMETIC: return arithmetic(cx, expr);
    case RF_EXPR_COMPARISON: return comparison(cx, expr);
    case RF_EXPR_LOGIC: return logic(cx, expr);
    case RF_EXPR_ATTRIBUTE: return rf_lookup_dotted_name(cx, part(cx, expr, 0), expr->text);
    case RF_EXPR_INDEX: return subscript(cx, expr);
    case RF_EXPR_CALL: return call(cx, expr);
    case RF_EXPR_CONDITIONAL: return conditional(cx, expr);
    case RF_EXPR_GENERATOR: return rf_start_comprehension(cx, expr);
    case RF_EXPR_LIST_OF: return rf_items_of(cx, part(cx, expr, 0));
    case RF_EXPR_DICT_OF: return dict_of(cx, expr);
    case RF_EXPR_SET: return rf_new_set(cx, part(cx, expr, 0), false);
    case RF_EXPR_LAMBDA: return rf_new_closure(cx, expr->definition);
    case RF_EXPR_DOUBLE_STAR: return mapping(cx, expr);
    case RF_EXPR_STAR:
    case RF_EXPR_FOR:
    case RF_EXPR_STEP:
    case RF_EXPR_KEYWORD: break;
    }
    return part(cx, expr, 0);
}

rf_object *rf_evaluate(rf_context *cx, const rf_expr *expr) {
    rf_point_at(cx, expr->at);
    rf_count_step(cx);
    rf_object *value = dispatch(cx, expr);
    rf_point_at(cx, expr->at);
    return rf_up_to_date(cx, value);
}
