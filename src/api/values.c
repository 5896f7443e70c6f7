#include "api/values.h"

#include "api/writes.h"

#include <stdlib.h>
#include <unistd.h>

riffle_value *rf_value_new(riffle_context *context, rf_expression *expression, rf_error *err) {
    riffle_value *value = expression ? malloc(sizeof *value) : NULL;
    if (!value) rf_fail_memory(err);
    if (!value || !context) {
        rf_expression_release(expression);
        free(value);
        return NULL;
    }
    *value = (riffle_value){
        .context = context, .expression = expression, .first = expression, .holders = 1};
    return value;
}

riffle_value *rf_value_hand_over(riffle_value *value, riffle_status status) {
    if (status != RIFFLE_OK) {
        rf_value_drop(value);
        return NULL;
    }
    riffle_context *context = value->context;
    pthread_mutex_lock(&context->values.lock);
    value->serial = ++context->values.made;
    value->older = context->values.newest;
    if (value->older) value->older->newer = value;
    context->values.newest = value;
    rf_sharers_add(value);
    pthread_mutex_unlock(&context->values.lock);
    return value;
}

riffle_value *rf_value_hold(riffle_value *value) {
    if (value) value->holders++;
    return value;
}

/* Without the lock, since the program's own `release` may run. */
void rf_value_drop(riffle_value *value) {
    if (!value || --value->holders) return;
    rf_expression_release(value->expression);
    if (value->output && !--value->output->references) {
        rf_expression_release(value->output->last_step);
        free(value->output);
    }
    free(value);
}

static void unlist(riffle_value *value) {
    rf_sharers_remove(value);
    if (value->older) value->older->newer = value->newer;
    *(value->newer ? &value->newer->older : &value->context->values.newest) = value->older;
}

void riffle_release(riffle_value *value) {
    if (!value) return;
    pthread_mutex_lock(&value->context->values.lock);
    unlist(value);
    pthread_mutex_unlock(&value->context->values.lock);
    rf_value_drop(value);
}

uint64_t riffle_mark(riffle_context *context) { return context ? context->values.made : 0; }

void riffle_release_since(riffle_context *context, uint64_t mark) {
    while (context) {
        pthread_mutex_lock(&context->values.lock);
        riffle_value *value = context->values.newest;
        bool is_newer = value && value->serial > mark;
        if (is_newer) unlist(value);
        pthread_mutex_unlock(&context->values.lock);
        if (!is_newer) return;
        rf_value_drop(value);
    }
}

/* In the child of a fork, the lock may be held by a thread that is gone, and nobody writes. */
void rf_values_lock(riffle_context *context) {
    if (context->process == getpid()) pthread_mutex_lock(&context->values.lock);
}

void rf_values_unlock(riffle_context *context) {
    if (context->process == getpid()) pthread_mutex_unlock(&context->values.lock);
}

rf_expression *rf_value_expression(const riffle_value *value) {
    rf_values_lock(value->context);
    rf_expression *expression = rf_expression_retain(value->expression);
    rf_values_unlock(value->context);
    return expression;
}

static rf_status check_operand(const riffle_context *context, const riffle_value *value,
                               bool may_be_keyword, rf_error *err) {
    if (!value && err->status == RF_OK) *err = *rf_api_error();
    if (!value) return rf_fail(err, RF_ERR_JOB, "a value is NULL");
    if (value->context != context)
        return rf_fail(err, RF_ERR_JOB, "a value belongs to another context");
    if (value->first->kind == RF_EXPRESSION_KEYWORD && !may_be_keyword)
        return rf_fail(err, RF_ERR_JOB, "the keyword '%s' can only be an argument of a call",
                       value->expression->text);
    return err->status;
}

rf_status rf_value_check(const riffle_context *context, const riffle_value *value, rf_error *err) {
    return check_operand(context, value, false, err);
}

riffle_value *rf_value_compose(riffle_context *context, rf_expression_kind kind, const char *text,
                               riffle_value *owner, int count, riffle_value *const *operands,
                               rf_error *err) {
    bool has_owner = rf_expression_has_owner(kind);
    bool is_call = kind == RF_EXPRESSION_CALL || kind == RF_EXPRESSION_METHOD;
    if (has_owner) rf_value_check(context, owner, err);
    if (count < 0 || count > RF_MAX_ITEMS || (count && !operands)) {
        rf_fail(err, RF_ERR_JOB, "expected an array of 0 to %d values", RF_MAX_ITEMS);
        return NULL;
    }
    for (int i = 0; err->status == RF_OK && i < count; i++)
        check_operand(context, operands[i], is_call, err);
    if (!text) rf_fail(err, RF_ERR_JOB, "a name or a text is NULL");
    if (err->status != RF_OK) return NULL;

    rf_expression *expression = rf_expression_new(kind, text, has_owner + count);
    for (int i = 0; expression && i < expression->count; i++) {
        const riffle_value *operand = i < has_owner ? owner : operands[i - has_owner];
        pthread_mutex_lock(&context->values.lock);
        rf_expression_set_operand(expression, i, operand->expression);
        pthread_mutex_unlock(&context->values.lock);
    }
    return rf_value_new(context, expression, err);
}

rf_expression *rf_value_subject(const riffle_value *value) {
    bool is_output = value->output && value->first->result == RIFFLE_KIND_GROUP;
    return is_output ? value->output->last_step : value->expression;
}

typedef struct {
    const rf_error *failure;
    const rf_intent *intent; /* or NULL */
    rf_body *body;
    void *argument;
} second_part;

static rf_status meet_and_run(riffle_context *context, void *argument, rf_error *err) {
    const second_part *part = argument;
    if (part->failure->status != RF_OK) *err = *part->failure;
    if (part->intent) rf_api_meet(context, part->intent, err);
    return err->status == RF_OK ? part->body(context, part->argument, err) : err->status;
}

riffle_status rf_run_locally(riffle_context *context, const rf_error *failure, rf_body *body,
                             void *argument) {
    return rf_run_together(context, failure, NULL, body, argument);
}

riffle_status rf_run_together(riffle_context *context, const rf_error *failure,
                              const rf_intent *intent, rf_body *body, void *argument) {
    return rf_api_run(context, meet_and_run, &(second_part){failure, intent, body, argument});
}
