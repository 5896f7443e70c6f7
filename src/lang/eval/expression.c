#include "lang/eval/expression.h"

#include "lang/eval/comprehension.h"
#include "lang/eval/names.h"
#include "lang/numpy/operators.h"
#include "lang/object/call.h"
#include "lang/object/compare.h"
#include "lang/object/convert.h"
#include "lang/object/dict.h"
#include "lang/object/items.h"
#include "lang/object/protocol.h"
#include "lang/object/str.h"

bool rf_may_fail_since(const rf_interpreter *in, int node_count) {
    for (int i = node_count; i < in->g->nodes.count; i++)
        if (in->g->nodes.at[i]->kind == RF_NODE_CHECK) return true;
    return false;
}

/* Evaluates a part, and then points at the whole again. */
static rf_object *part(rf_interpreter *in, const rf_expr *whole, int index) {
    rf_object *value = rf_evaluate(in, whole->parts.at[index]);
    rf_point_at(in, whole->at);
    return value;
}

static rf_object **all_parts(rf_interpreter *in, const rf_expr *expr) {
    rf_object **values = RF_NEW(in->arena, rf_object *, expr->parts.count);
    for (int i = 0; i < expr->parts.count; i++) values[i] = part(in, expr, i);
    return values;
}

static rf_object *sequence(rf_interpreter *in, const rf_expr *expr, rf_object_kind kind) {
    rf_object *result = rf_new_sequence(in, kind, NULL, 0);
    for (int i = 0; i < expr->parts.count; i++) {
        rf_object *value = part(in, expr, i);
        if (expr->parts.at[i]->kind == RF_EXPR_STAR)
            rf_extend(in, result, value);
        else
            rf_append(in, result, value);
    }
    return result;
}

static rf_object *mapping(rf_interpreter *in, const rf_expr *double_star) {
    rf_object *value = part(in, double_star, 0);
    if (!rf_protocol_of(value)->is_mapping)
        RF_REFUSE(in, "** unpacks a dict, a group or attributes, not %s", rf_describe(in, value));
    return value;
}

static rf_object *dict(rf_interpreter *in, const rf_expr *expr) {
    rf_object *result = rf_new_dict(in);
    for (int i = 0; i < expr->parts.count; i++) {
        rf_object *first = part(in, expr, i);
        if (expr->parts.at[i]->kind == RF_EXPR_DOUBLE_STAR)
            rf_dict_update(in, result, first);
        else
            rf_dict_set(in, result, first, part(in, expr, ++i));
    }
    return result;
}

static rf_object *dict_of(rf_interpreter *in, const rf_expr *expr) {
    rf_object *result = rf_new_dict(in);
    rf_dict_update(in, result, part(in, expr, 0));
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
    if (has_axes(in, x))
        RF_REFUSE(in, "'not' does not work on arrays; write %s",
                  rf_to_node(in, x)->dtype == RF_BOOL ? "~mask" : "logical_not(x)");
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
        rf_point_at(in, step->at);
        if (has_axes(in, result))
            RF_REFUSE(
                in,
                "'%s' does not work on arrays; write logical_%s(a, b), or for two masks (a) %s (b)",
                rf_operator_spelling(step->op), rf_operator_spelling(step->op),
                step->op == RF_OR ? "|" : "&");
        if (short_circuits(in, step->op, result)) break;
        int node_count = in->g->nodes.count;
        result = connect(in, step->op, result, part(in, step, 0), node_count);
    }
    return result;
}

static rf_object *compare(rf_interpreter *in, rf_operator op, rf_object *left, rf_object *right) {
    if (op != RF_IN && op != RF_NOT_IN) return rf_operate(in, op, left, right);
    rf_node *found = rf_contains(in, right, left);
    return rf_new_number(in, op == RF_IN ? found : rf_unary(in, RF_OP_NOT, found));
}

static rf_object *comparison(rf_interpreter *in, const rf_expr *expr) {
    rf_object *left = part(in, expr, 0), *result = NULL;
    for (int i = 1; i < expr->parts.count; i++) {
        const rf_expr *step = expr->parts.at[i];
        rf_point_at(in, step->at);
        if (result && has_axes(in, result))
            RF_REFUSE(in, "comparisons of arrays cannot be chained; write (a < x) & (x < b), with "
                          "the parentheses");
        if (result && short_circuits(in, RF_AND, result)) break;
        int node_count = in->g->nodes.count;
        rf_object *right = part(in, step, 0), *holds = compare(in, step->op, left, right);
        result = result ? connect(in, RF_AND, result, holds, node_count) : holds;
        left = right;
    }
    return result;
}

static rf_object *subscript(rf_interpreter *in, const rf_expr *expr) {
    rf_object *owner = part(in, expr, 0);
    return rf_get_item(in, owner, part(in, expr, 1));
}

bool rf_evaluate_condition(rf_interpreter *in, const rf_expr *condition) {
    rf_object *value = rf_evaluate(in, condition);
    const rf_node *node = rf_is_array(value) ? rf_to_node(in, value) : NULL;
    if (node && node->shape.ndim && (node->shape.dim[0] != 1 || rf_shape_width(&node->shape) != 1))
        RF_REFUSE(in, "an array is neither true nor false; to choose element by element, write "
                      "where(condition, a, b)");
    return rf_decide(in, rf_to_truth(in, value),
                     "choose between values with where(condition, a, b), or check it with assert");
}

static rf_object *conditional(rf_interpreter *in, const rf_expr *expr) {
    return part(in, expr, rf_evaluate_condition(in, expr->parts.at[1]) ? 0 : 2);
}

typedef struct {
    RF_LIST(rf_argument) list;
    rf_map keywords;
} arguments;

/* The argument is at g->at. */
static void add_argument(rf_interpreter *in, arguments *all, const char *keyword,
                         rf_object *value) {
    rf_spend(in, sizeof(rf_argument));
    if (keyword) {
        void **taken = rf_map_slot(in->arena, &all->keywords, keyword, strlen(keyword));
        if (*taken) RF_REFUSE(in, "the argument '%s' is given twice", keyword);
        *taken = value;
    }
    RF_PUSH(in->arena, all->list, (rf_argument){keyword, value, in->g->at});
}

static void add_arguments(rf_interpreter *in, arguments *all, const rf_expr *source) {
    rf_object *value = rf_evaluate(in, source);
    if (source->kind != RF_EXPR_STAR && source->kind != RF_EXPR_DOUBLE_STAR) {
        add_argument(in, all, source->kind == RF_EXPR_KEYWORD ? source->text : NULL, value);
        return;
    }
    rf_iterator *iterator = rf_iterate(in, value);
    for (rf_object *item; (item = rf_next(in, iterator));) {
        if (source->kind == RF_EXPR_STAR) {
            add_argument(in, all, NULL, rf_intact(in, item));
            continue;
        }
        const char *keyword = rf_to_text(in, item, "each key after **");
        add_argument(in, all, keyword, rf_intact(in, rf_get_item(in, value, item)));
    }
}

/* Positional arguments come first, even a *list that is written after a keyword. */
static rf_object *call(rf_interpreter *in, const rf_expr *expr) {
    rf_object *callee = part(in, expr, 0);
    arguments all = {0};
    for (int keywords = 0; keywords < 2; keywords++)
        for (int i = 1; i < expr->parts.count; i++) {
            rf_expr_kind kind = expr->parts.at[i]->kind;
            if (keywords == (kind == RF_EXPR_KEYWORD || kind == RF_EXPR_DOUBLE_STAR))
                add_arguments(in, &all, expr->parts.at[i]);
        }
    rf_point_at(in, expr->at);
    return rf_call_object(in, callee, all.list.at, all.list.count);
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
    case RF_EXPR_CONDITIONAL: return conditional(in, expr);
    case RF_EXPR_GENERATOR: return rf_start_comprehension(in, expr);
    case RF_EXPR_LIST_OF: return rf_items_of(in, part(in, expr, 0));
    case RF_EXPR_DICT_OF: return dict_of(in, expr);
    case RF_EXPR_DOUBLE_STAR: return mapping(in, expr);
    case RF_EXPR_STAR:
    case RF_EXPR_FOR:
    case RF_EXPR_STEP:
    case RF_EXPR_KEYWORD: break;
    }
    return part(in, expr, 0);
}

rf_object *rf_evaluate(rf_interpreter *in, const rf_expr *expr) {
    rf_point_at(in, expr->at);
    rf_step(in);
    rf_object *value = dispatch(in, expr);
    rf_point_at(in, expr->at);
    return rf_intact(in, value);
}
