#include "api/writes.h"

#include "api/values.h"

#include <stdlib.h>

void rf_sharers_add(riffle_value *value) {
    rf_expression *e = value->first;
    if (e->kind == RF_EXPRESSION_SOURCE) e->memory.maker = e;
    rf_expression *maker = e->memory.maker;
    bool is_tried = e->replayed[RF_IN_DRAFT].number || e->replayed[RF_IN_OWN_DRAFT].number;
    if (!maker && (is_tried || e->result != RIFFLE_KIND_ARRAY)) return;
    value->link_to_it = maker ? &maker->sharers : &value->context->values.untried;
    value->next_sharer = *value->link_to_it;
    if (value->next_sharer) value->next_sharer->link_to_it = &value->next_sharer;
    *value->link_to_it = value;
}

void rf_sharers_remove(riffle_value *value) {
    if (!value->link_to_it) return;
    *value->link_to_it = value->next_sharer;
    if (value->next_sharer) value->next_sharer->link_to_it = value->link_to_it;
    value->link_to_it = NULL;
}

/* `value` or the next after it that has that memory. A maker of several arrays has one list. */
static riffle_value *sharer_from(riffle_value *value, rf_memory_name memory) {
    while (value && value->first->memory.item != memory.item) value = value->next_sharer;
    return value;
}

static riffle_value *next_sharer(const riffle_value *value) {
    return sharer_from(value->next_sharer, value->first->memory);
}

/* A value from a recipe or another context learns its memory when it is first replayed. */
static riffle_value *first_sharer(riffle_context *context, rf_memory_name memory) {
    for (riffle_value *value = context->values.untried, *next; value; value = next) {
        next = value->next_sharer;
        rf_sharers_remove(value);
        rf_sharers_add(value);
    }
    return sharer_from(((rf_expression *)memory.maker)->sharers, memory);
}

void rf_sharers_part(riffle_value *value) {
    rf_values_lock(value->context);
    rf_memory_name memory = value->first->memory;
    const riffle_value *first = memory.maker ? first_sharer(value->context, memory) : NULL;
    if (first && next_sharer(first)) ((rf_expression *)memory.maker)->is_parted = true;
    rf_values_unlock(value->context);
}

static rf_expression *after_write(rf_expression *view, rf_expression *write) {
    rf_expression *e = rf_expression_new_at(RF_EXPRESSION_CALL, "after_write", 2, write->origin);
    if (!e) return NULL;
    rf_expression_set_operand(e, 0, view);
    rf_expression_set_operand(e, 1, write);
    e->result = view->result;
    e->needs_ranks = view->needs_ranks || write->needs_ranks;
    return e;
}

/* Nothing is released with the lock held, since the program's own `release` may run. */
rf_status rf_spread_write(riffle_context *context, rf_expression *write, rf_error *err) {
    typedef struct {
        riffle_value *value;
        rf_expression *expression; /* its new one, and then its old one */
    } change;
    if (((const rf_expression *)write->memory.maker)->is_parted)
        return rf_fail(err, RF_ERR_JOB,
                       "this array had views when it or one of them was first used by other ranks "
                       "or another process, and they could not follow a change; change a copy, "
                       "which x = x.copy() gives");
    pthread_mutex_lock(&context->values.lock);
    riffle_value *first = first_sharer(context, write->memory);
    size_t count = 0, made = 0;
    for (const riffle_value *value = first; value; value = next_sharer(value)) count++;
    change *changes = calloc(count + 1, sizeof *changes);
    for (riffle_value *value = first; changes && value; value = next_sharer(value)) {
        changes[made] = (change){value, after_write(value->first, write)};
        if (!changes[made].expression) break;
        made++;
    }
    for (size_t i = 0; made == count && i < count; i++) {
        rf_expression *old = changes[i].value->expression;
        changes[i].value->expression = changes[i].expression;
        changes[i].value->writes++;
        changes[i].expression = old;
    }
    pthread_mutex_unlock(&context->values.lock);
    for (size_t i = 0; i < made; i++) rf_expression_release(changes[i].expression);
    free(changes);
    return made == count ? RF_OK : rf_fail_memory(err);
}

uint64_t riffle_write_count(const riffle_value *value) { return value ? value->writes : 0; }
