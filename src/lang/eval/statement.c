#include "lang/eval/statement.h"

#include "lang/eval/advice.h"
#include "lang/eval/closure.h"
#include "lang/eval/expression.h"
#include "lang/eval/parameters.h"
#include "lang/eval/scope.h"
#include "lang/numpy/operators.h"
#include "lang/object/convert.h"
#include "lang/object/items.h"
#include "lang/object/list.h"
#include "lang/object/str.h"

static void unpack(rf_interpreter *in, const rf_expr *target, rf_object *value) {
    int star = -1, names = target->parts.count;
    for (int i = 0; i < names; i++)
        if (target->parts.at[i]->kind == RF_EXPR_STAR) star = i;
    rf_point_at(in, target->at);
    rf_object *all = rf_new_list(in); /* a copy, since the targets may be items of the value */
    rf_extend(in, all, value);
    if (star < 0 ? all->count != names : all->count < names - 1)
        RF_REFUSE(in, "cannot unpack %d value%s into %d%s", all->count, all->count == 1 ? "" : "s",
                  names - (star >= 0), star >= 0 ? " or more" : "");
    rf_object **next = all->items;
    for (int i = 0; i < names; i++) {
        const rf_expr *part = target->parts.at[i];
        int taken = i == star ? all->count - (names - 1) : 1;
        if (i == star)
            rf_assign(in, part->parts.at[0], rf_new_sequence(in, RF_OBJECT_LIST, next, taken));
        else
            rf_assign(in, part, *next);
        next += taken;
    }
}

void rf_assign(rf_interpreter *in, const rf_expr *target, rf_object *value) {
    if (target->kind == RF_EXPR_NAME) {
        rf_bind_name(in, target->text, value);
    } else if (target->kind == RF_EXPR_INDEX) {
        rf_object *owner = rf_evaluate(in, target->parts.at[0]);
        rf_object *index = rf_evaluate(in, target->parts.at[1]);
        rf_set_item(in, owner, index, value);
    } else {
        unpack(in, target, value);
    }
}

static void augment(rf_interpreter *in, const rf_statement *statement) {
    const rf_expr *target = statement->targets.at[0];
    rf_object *owner = NULL, *index = NULL;
    if (target->kind == RF_EXPR_INDEX) {
        owner = rf_evaluate(in, target->parts.at[0]);
        index = rf_evaluate(in, target->parts.at[1]);
    }
    rf_object *old = owner ? rf_get_item(in, owner, index) : rf_evaluate(in, target);
    rf_object *operand = rf_evaluate(in, statement->value);
    rf_point_at(in, statement->at);
    if (owner && rf_is_array(owner))
        rf_refuse_assignment(in, owner, index, &statement->op, operand);
    rf_object *result = old->kind == RF_OBJECT_LIST
                            ? rf_list_operate_in_place(in, statement->op, old, operand)
                            : rf_operate_in_place(in, statement->op, old, operand);
    if (owner)
        rf_set_item(in, owner, index, result);
    else
        rf_bind_name(in, target->text, result);
}

static void assertion(rf_interpreter *in, const rf_statement *statement) {
    rf_node *holds = rf_to_truth(in, rf_evaluate(in, statement->value));
    if (rf_is_known(holds) && holds->value.b8) return;
    int node_count = in->g->nodes.count;
    rf_object *message = rf_new_text(in, "assertion failed");
    if (statement->message) {
        rf_object *detail = rf_format_object(in, rf_evaluate(in, statement->message), 's', "");
        message = rf_join_texts(in, (rf_object *[]){message, rf_new_text(in, ": "), detail}, 3);
    }
    rf_point_at(in, statement->at);
    if (!rf_is_known(holds) && !rf_may_fail_since(in, node_count)) {
        rf_assertion pending = {.holds = holds, .message = rf_to_pending(in, message)};
        RF_PUSH(in->arena, in->g->effects.assertions, pending);
    } else if (!rf_settle(in, holds).b8) {
        rf_raise(in->arena, RF_ERR_DATA, in->g->at, "%s", rf_to_text(in, message, "a message"));
    }
}

/* Why a block ended. */
typedef enum { ENDED, BROKE, CONTINUED, RETURNED } ending;

static ending run_block(rf_interpreter *in, const rf_block *block, rf_object **result);

static ending branch(rf_interpreter *in, const rf_statement *statement, rf_object **result) {
    for (int i = 0; i < statement->branches.count; i++) {
        const rf_branch *choice = &statement->branches.at[i];
        if (rf_evaluate_condition(in, choice->condition))
            return run_block(in, &choice->body, result);
    }
    return run_block(in, &statement->otherwise, result);
}

static ending loop(rf_interpreter *in, const rf_statement *statement, rf_object **result) {
    rf_iterator *iterator = rf_iterate(in, rf_evaluate(in, statement->value));
    for (rf_object *item; (item = rf_next(in, iterator));) {
        rf_assign(in, statement->targets.at[0], item);
        ending why = run_block(in, &statement->body, result);
        if (why == BROKE) return ENDED;
        if (why == RETURNED) return RETURNED;
        rf_point_at(in, statement->value->at);
    }
    return run_block(in, &statement->otherwise, result);
}

static ending execute(rf_interpreter *in, const rf_statement *statement, rf_object **result) {
    rf_point_at(in, statement->at);
    switch (statement->kind) {
    case RF_STATEMENT_AUGMENT: augment(in, statement); return ENDED;
    case RF_STATEMENT_ASSERT: assertion(in, statement); return ENDED;
    case RF_STATEMENT_IF: return branch(in, statement, result);
    case RF_STATEMENT_FOR: return loop(in, statement, result);
    case RF_STATEMENT_BREAK: return BROKE;
    case RF_STATEMENT_CONTINUE: return CONTINUED;
    case RF_STATEMENT_DEF:
        rf_bind_name(in, statement->definition->name, rf_new_closure(in, statement->definition));
        return ENDED;
    case RF_STATEMENT_RETURN:
        if (statement->value) *result = rf_evaluate(in, statement->value);
        return RETURNED;
    case RF_STATEMENT_EXPRESSION:
    case RF_STATEMENT_ASSIGN:
    case RF_STATEMENT_IMPORT: break;
    }
    rf_object *value = rf_evaluate(in, statement->value);
    for (int i = 0; i < statement->targets.count; i++)
        rf_assign(in, statement->targets.at[i], value);
    return ENDED;
}

static ending run_block(rf_interpreter *in, const rf_block *block, rf_object **result) {
    ending why = ENDED;
    for (int i = 0; i < block->count && why == ENDED; i++) why = execute(in, &block->at[i], result);
    return why;
}

rf_object *rf_run_body(rf_interpreter *in, const rf_block *body) {
    rf_object *result = NULL;
    run_block(in, body, &result);
    return result ? result : rf_object_new(in, RF_OBJECT_NONE);
}

static void run_job(void *context) {
    rf_interpreter *in = context;
    rf_block block = rf_parse(in->arena, in->job);
    rf_check_arguments_distinct(in);
    in->scope = rf_new_scope(in, NULL, NULL);
    rf_run_body(in, &block);
    rf_check_arguments_used(in);
}

rf_status rf_job_evaluate(const rf_job *job, const rf_job_host *host, rf_graph *graph,
                          rf_error *err) {
    rf_interpreter in = {.arena = graph->arena, .g = graph, .job = job, .host = host};
    return rf_arena_guard_planning(graph->arena, &graph->at, run_job, &in, err);
}
