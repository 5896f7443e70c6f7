/* Runs a job's statements in order. */
#include "lang/convert.h"
#include "lang/expression.h"
#include "lang/items.h"
#include "lang/job.h"
#include "lang/names.h"
#include "lang/operators.h"
#include "lang/text.h"

static void assign(rf_interpreter *in, const rf_expr *target, rf_object *value) {
    if (target->kind == RF_EXPR_NAME) {
        rf_bind_name(in, target->text, value);
        return;
    }
    if (target->kind == RF_EXPR_INDEX) {
        rf_object *owner = rf_evaluate(in, target->parts.at[0]);
        rf_object *index = rf_evaluate(in, target->parts.at[1]);
        rf_set_item(in, owner, index, value);
        return;
    }
    in->g->at = target->at;
    const rf_object *items = rf_items_of(in, value);
    if (items->count != target->parts.count)
        RF_REFUSE(in, "cannot unpack %d value%s into %d", items->count,
                  items->count == 1 ? "" : "s", target->parts.count);
    for (int i = 0; i < items->count; i++) assign(in, target->parts.at[i], items->items[i]);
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
    in->g->at = statement->at;
    if (owner && rf_is_array(owner)) rf_set_item(in, owner, index, operand); /* refuses */
    rf_object *result = rf_operate_in_place(in, statement->op, old, operand);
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
    in->g->at = statement->at;
    if (!rf_is_known(holds) && !rf_may_fail_since(in, node_count)) {
        rf_assertion pending = {holds, rf_to_pending(in, message)};
        RF_PUSH(in->arena, in->g->effects.assertions, pending);
    } else if (!rf_settle(in, holds).b8) {
        rf_raise(in->arena, RF_ERR_DATA, statement->at, "%s", rf_to_text(in, message, "a message"));
    }
}

static void execute(rf_interpreter *in, const rf_statement *statement) {
    if (statement->kind == RF_STATEMENT_AUGMENT) {
        augment(in, statement);
    } else if (statement->kind == RF_STATEMENT_ASSERT) {
        assertion(in, statement);
    } else {
        rf_object *value = rf_evaluate(in, statement->value);
        for (int i = 0; i < statement->targets.count; i++)
            assign(in, statement->targets.at[i], value);
    }
}

static void run_job(void *context) {
    rf_interpreter *in = context;
    rf_block block = rf_parse(in->arena, in->job);
    rf_check_arguments_distinct(in);
    for (int i = 0; i < block.count; i++) execute(in, &block.at[i]);
    rf_check_arguments_used(in);
}

rf_status rf_job_evaluate(const rf_job *job, const rf_job_host *host, rf_graph *graph,
                          rf_error *err) {
    rf_interpreter in = {.arena = graph->arena, .g = graph, .job = job, .host = host};
    return rf_arena_guard(graph->arena, run_job, &in, err);
}
