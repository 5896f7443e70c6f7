#include "lang/eval/statement.h"

#include "lang/eval/closure.h"
#include "lang/eval/expression.h"
#include "lang/eval/interpreter.h"
#include "lang/eval/scope.h"
#include "lang/numpy/operators/operators.h"
#include "lang/object/convert.h"
#include "lang/object/dict.h"
#include "lang/object/items.h"
#include "lang/object/list.h"
#include "lang/object/pending.h"
#include "lang/object/set.h"
#include "lang/object/str.h"
#include "lang/python/list_methods.h"

static void unpack(rf_context *cx, const rf_expr *target, rf_object *value) {
    int star = -1, names = target->parts.count;
    for (int i = 0; i < names; i++)
        if (target->parts.at[i]->kind == RF_EXPR_STAR) star = i;
    rf_point_at(cx, target->at);
    rf_object *all = rf_new_list(cx); /* a copy, since the targets may be items of the value */
    rf_extend(cx, all, value);
    if (star < 0 ? all->count != names : all->count < names - 1)
        RF_REFUSE(cx, "cannot unpack %d value%s into %d%s", all->count, all->count == 1 ? "" : "s",
                  names - (star >= 0), star >= 0 ? " or more" : "");
    rf_object **next = all->items;
    for (int i = 0; i < names; i++) {
        const rf_expr *part = target->parts.at[i];
        int taken = i == star ? all->count - (names - 1) : 1;
        if (i == star)
            rf_assign(cx, part->parts.at[0], rf_new_sequence(cx, RF_OBJECT_LIST, next, taken));
        else
            rf_assign(cx, part, *next);
        next += taken;
    }
}

void rf_assign(rf_context *cx, const rf_expr *target, rf_object *value) {
    if (target->kind == RF_EXPR_NAME) {
        rf_bind_name(cx, target->text, value);
    } else if (target->kind == RF_EXPR_INDEX) {
        rf_object *owner = rf_evaluate(cx, target->parts.at[0]);
        rf_object *index = rf_evaluate(cx, target->parts.at[1]);
        rf_set_item(cx, owner, index, value);
    } else {
        unpack(cx, target, value);
    }
}

static void augment(rf_context *cx, const rf_statement *statement) {
    const rf_expr *target = statement->targets.at[0];
    rf_object *owner = NULL, *index = NULL;
    if (target->kind == RF_EXPR_INDEX) {
        owner = rf_evaluate(cx, target->parts.at[0]);
        index = rf_evaluate(cx, target->parts.at[1]);
    }
    rf_object *old = owner ? rf_get_item(cx, owner, index) : rf_evaluate(cx, target);
    rf_object *operand = rf_evaluate(cx, statement->value);
    rf_point_at(cx, statement->at);
    rf_object *result = old->kind == RF_OBJECT_LIST
                            ? rf_list_operate_in_place(cx, statement->op, old, operand)
                        : rf_is_set(old) ? rf_set_operate_in_place(cx, statement->op, old, operand)
                                         : rf_operate_in_place(cx, statement->op, old, operand);
    if (owner)
        rf_set_item(cx, owner, index, result);
    else
        rf_bind_name(cx, target->text, result);
}

static void assertion(rf_context *cx, const rf_statement *statement) {
    rf_node *holds = rf_to_truth(cx, rf_evaluate(cx, statement->value));
    if (rf_is_const(holds) && holds->value.b8) return;
    int node_count = cx->g->nodes.count;
    rf_object *message = rf_new_text(cx, "assertion failed");
    if (statement->message) {
        rf_object *detail = rf_format_object(cx, rf_evaluate(cx, statement->message), 's', "");
        message = rf_join_texts(cx, (rf_object *[]){message, rf_new_text(cx, ": "), detail}, 3);
    }
    rf_point_at(cx, statement->at);
    if (!rf_is_const(holds) && !rf_may_fail_since(cx, node_count)) {
        rf_assertion pending = {.holds = holds, .message = rf_to_pending(cx, message)};
        RF_PUSH(cx->arena, cx->g->effects.assertions, pending);
    } else if (!rf_compute_now(cx, holds).b8) {
        rf_raise(cx->arena, RF_BECAUSE(RF_ERR_DATA, RF_CAUSE_ASSERTION), cx->g->at, "%s",
                 rf_to_text(cx, message, "a message"));
    }
}

static const struct {
    const char *name;
    rf_cause cause;
} exceptions[] = {
    {"Exception", RF_CAUSE_NONE},
    {"ValueError", RF_CAUSE_NONE},
    {"RuntimeError", RF_CAUSE_NONE},
    {"IndexError", RF_CAUSE_INDEX},
    {"KeyError", RF_CAUSE_KEY},
    {"TypeError", RF_CAUSE_TYPE},
    {"AttributeError", RF_CAUSE_ATTRIBUTE},
    {"OverflowError", RF_CAUSE_OVERFLOW},
    {"ZeroDivisionError", RF_CAUSE_ZERO_DIVISION},
    {"AssertionError", RF_CAUSE_ASSERTION},
    {"NotImplementedError", RF_CAUSE_UNSUPPORTED},
    {"FileNotFoundError", RF_CAUSE_NO_FILE},
    {"FileExistsError", RF_CAUSE_FILE_EXISTS},
    {"OSError", RF_CAUSE_FILE},
    {"IOError", RF_CAUSE_FILE},
};

/* It ends the job as a failed assertion does. */
static _Noreturn void raise_exception(rf_context *cx, const rf_statement *statement) {
    const rf_expr *call = statement->value;
    const char *name = (call->kind == RF_EXPR_CALL ? call->parts.at[0] : call)->text;
    size_t row = 0, rows = sizeof exceptions / sizeof *exceptions;
    while (row < rows && strcmp(exceptions[row].name, name) != 0) row++;
    if (row == rows)
        RF_REFUSE(cx, "'%s' is not an exception that a job can raise; write ValueError", name);
    const char *message = name;
    for (int i = 1; i < call->parts.count; i++) {
        rf_object *detail = rf_format_object(cx, rf_evaluate(cx, call->parts.at[i]), 's', "");
        message = rf_arena_printf(cx->arena, "%s%s%s", message, i == 1 ? ": " : ", ",
                                  rf_to_text(cx, detail, "a message"));
    }
    rf_point_at(cx, statement->at);
    rf_raise(cx->arena, RF_BECAUSE(RF_ERR_DATA, exceptions[row].cause), cx->g->at, "%s", message);
}

static void delete_target(rf_context *cx, const rf_expr *target) {
    rf_point_at(cx, target->at);
    if (target->kind == RF_EXPR_NAME) {
        rf_unbind_name(cx, target->text);
        return;
    }
    rf_object *owner = rf_evaluate(cx, target->parts.at[0]);
    rf_object *index = rf_evaluate(cx, target->parts.at[1]);
    if (owner->kind == RF_OBJECT_DICT) {
        rf_dict_get(cx, owner, index); /* raises if it is missing */
        rf_dict_remove(cx, owner, index);
    } else if (owner->kind == RF_OBJECT_LIST) {
        rf_list_delete(cx, owner, index);
    } else {
        RF_REFUSE_AS(cx, TYPE, "an item of %s cannot be deleted", rf_describe(cx, owner));
    }
}

/* np.errstate() gives None. */
static void check_context_manager(rf_context *cx, const rf_object *x) {
    if (x->kind != RF_OBJECT_NONE && (x->kind != RF_OBJECT_GROUP || x->place->name[1]))
        RF_REFUSE_AS(cx, TYPE, "'with' takes a file, not %s", rf_describe(cx, x));
}

/* Why a block ended. */
typedef enum { ENDED, BROKE, CONTINUED, RETURNED } ending;

static ending run_block(rf_context *cx, const rf_block *block, rf_object **result);

static ending branch(rf_context *cx, const rf_statement *statement, rf_object **result) {
    for (int i = 0; i < statement->branches.count; i++) {
        const rf_branch *choice = &statement->branches.at[i];
        if (rf_evaluate_condition(cx, choice->condition))
            return run_block(cx, &choice->body, result);
    }
    return run_block(cx, &statement->otherwise, result);
}

/* Starts another turn of a loop, if it has one. A `while` has no iterator. */
static bool start_turn(rf_context *cx, const rf_statement *statement, rf_iterator *iterator) {
    if (!iterator) return rf_evaluate_condition(cx, statement->value);
    rf_object *item = rf_next(cx, iterator);
    if (item) rf_assign(cx, statement->targets.at[0], item);
    return item;
}

static ending loop(rf_context *cx, const rf_statement *statement, rf_object **result) {
    rf_iterator *iterator = statement->kind == RF_STATEMENT_FOR
                                ? rf_iterate(cx, rf_evaluate(cx, statement->value))
                                : NULL;
    while (start_turn(cx, statement, iterator)) {
        ending why = run_block(cx, &statement->body, result);
        if (why == BROKE) return ENDED;
        if (why == RETURNED) return RETURNED;
        rf_point_at(cx, statement->value->at);
    }
    return run_block(cx, &statement->otherwise, result);
}

static ending execute(rf_context *cx, const rf_statement *statement, rf_object **result) {
    rf_point_at(cx, statement->at);
    switch (statement->kind) {
    case RF_STATEMENT_AUGMENT: augment(cx, statement); return ENDED;
    case RF_STATEMENT_ASSERT: assertion(cx, statement); return ENDED;
    case RF_STATEMENT_IF: return branch(cx, statement, result);
    case RF_STATEMENT_RAISE: raise_exception(cx, statement);
    case RF_STATEMENT_DELETE:
        for (int i = 0; i < statement->targets.count; i++)
            delete_target(cx, statement->targets.at[i]);
        return ENDED;
    case RF_STATEMENT_WHILE:
    case RF_STATEMENT_FOR: return loop(cx, statement, result);
    case RF_STATEMENT_BREAK: return BROKE;
    case RF_STATEMENT_CONTINUE: return CONTINUED;
    case RF_STATEMENT_DEF:
        rf_bind_name(cx, statement->definition->name, rf_new_closure(cx, statement->definition));
        return ENDED;
    case RF_STATEMENT_RETURN:
        if (statement->value) *result = rf_evaluate(cx, statement->value);
        return RETURNED;
    case RF_STATEMENT_EXPRESSION:
    case RF_STATEMENT_ASSIGN:
    case RF_STATEMENT_WITH:
    case RF_STATEMENT_IMPORT: break;
    }
    rf_object *value = rf_evaluate(cx, statement->value);
    if (statement->kind == RF_STATEMENT_WITH) check_context_manager(cx, value);
    for (int i = 0; i < statement->targets.count; i++)
        rf_assign(cx, statement->targets.at[i], value);
    return ENDED;
}

static ending run_block(rf_context *cx, const rf_block *block, rf_object **result) {
    ending why = ENDED;
    for (int i = 0; i < block->count && why == ENDED; i++) why = execute(cx, &block->at[i], result);
    return why;
}

rf_object *rf_run_body(rf_context *cx, const rf_block *body) {
    rf_object *result = NULL;
    run_block(cx, body, &result);
    return result ? result : rf_object_new(cx, RF_OBJECT_NONE);
}
