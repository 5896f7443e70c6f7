#include "api/expression.h"

#include <stdlib.h>

rf_expression *rf_expression_new(rf_expression_kind kind, const char *text, int count) {
    size_t size = sizeof(rf_expression) + (size_t)count * sizeof(rf_expression *);
    size_t text_size = strlen(text) + 1;
    rf_expression *expression = calloc(1, size + text_size);
    if (!expression) return NULL;
    atomic_init(&expression->references, 1);
    expression->kind = kind;
    expression->count = count;
    expression->text = memcpy((char *)expression + size, text, text_size);
    if (rf_expression_calls(expression, "open")) expression->openings.first = expression;
    return expression;
}

rf_expression *rf_expression_retain(rf_expression *expression) {
    if (expression) expression->references++;
    return expression;
}

void rf_shared_source_release(rf_shared_source *source) {
    if (!source || --source->references) return;
    rf_memory_source_close(source->info);
    free(source);
}

static void drop(rf_expression *expression, rf_expression **unused) {
    if (!expression || --expression->references) return;
    expression->next_unused = *unused;
    *unused = expression;
}

/* A chain of calls can be far deeper than the caller's stack, so this does not recurse. */
void rf_expression_release(rf_expression *expression) {
    rf_expression *unused = NULL;
    drop(expression, &unused);
    while ((expression = unused)) {
        unused = expression->next_unused;
        for (int i = 0; i < expression->count; i++) drop(expression->operands[i], &unused);
        drop(expression->after, &unused);
        if (expression->kind == RF_EXPRESSION_SOURCE) {
            const rf_wrapped *wrapped = &expression->wrapped;
            rf_shared_source_release(wrapped->source);
            if (wrapped->release) wrapped->release(wrapped->user);
        }
        free(expression);
    }
}
