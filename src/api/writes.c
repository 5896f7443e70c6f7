#include "api/writes.h"

#include "api/values.h"

#include <stdlib.h>

static bool shares_memory(const riffle_value *value, const rf_expression *write) {
    rf_memory_name own = value->first->memory;
    return own.maker == write->memory.maker && own.item == write->memory.item;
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
    pthread_mutex_lock(&context->values.lock);
    size_t count = 0, made = 0;
    for (const riffle_value *value = context->values.newest; value; value = value->older)
        count += shares_memory(value, write);
    change *changes = calloc(count + 1, sizeof *changes);
    for (riffle_value *value = context->values.newest; changes && value; value = value->older) {
        if (!shares_memory(value, write)) continue;
        changes[made] = (change){value, after_write(value->first, write)};
        if (!changes[made].expression) break;
        made++;
    }
    for (size_t i = 0; made == count && i < count; i++) {
        rf_expression *old = changes[i].value->expression;
        changes[i].value->expression = changes[i].expression;
        changes[i].expression = old;
    }
    pthread_mutex_unlock(&context->values.lock);
    for (size_t i = 0; i < made; i++) rf_expression_release(changes[i].expression);
    free(changes);
    return made == count ? RF_OK : rf_fail_memory(err);
}
