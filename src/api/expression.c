#include "api/expression.h"

#include <stdlib.h>

static _Thread_local rf_pos thread_origin;

void riffle_set_origin(const char *file, int line) {
    thread_origin = (rf_pos){.file = file, .line_no = file ? line : 0};
}

/* What a call gives is known only once it has been tried. */
static riffle_kind result_of(rf_expression_kind kind) {
    switch (kind) {
    case RF_EXPRESSION_NONE: return RIFFLE_KIND_NONE;
    case RF_EXPRESSION_NUMBER: return RIFFLE_KIND_NUMBER;
    case RF_EXPRESSION_TEXT: return RIFFLE_KIND_TEXT;
    case RF_EXPRESSION_TUPLE: return RIFFLE_KIND_TUPLE;
    case RF_EXPRESSION_LIST: return RIFFLE_KIND_LIST;
    case RF_EXPRESSION_SOURCE: return RIFFLE_KIND_ARRAY;
    default: return RIFFLE_KIND_OTHER;
    }
}

rf_expression *rf_expression_new(rf_expression_kind kind, const char *text, int count) {
    return rf_expression_new_at(kind, text, count, thread_origin);
}

rf_expression *rf_expression_new_at(rf_expression_kind kind, const char *text, int count,
                                    rf_pos origin) {
    size_t size = sizeof(rf_expression) + (size_t)count * sizeof(rf_expression *);
    size_t text_size = strlen(text) + 1, file_size = origin.file ? strlen(origin.file) + 1 : 0;
    rf_expression *expression = calloc(1, size + text_size + file_size);
    if (!expression) return NULL;
    atomic_init(&expression->references, 1);
    expression->kind = kind;
    expression->count = count;
    expression->text = memcpy((char *)expression + size, text, text_size);
    expression->result = result_of(kind);
    expression->origin = origin;
    if (origin.file)
        expression->origin.file =
            memcpy((char *)expression + size + text_size, origin.file, file_size);
    if (rf_expression_opens(expression)) expression->openings.first = expression;
    return expression;
}

void rf_expression_set_operand(rf_expression *expression, int index, rf_expression *operand) {
    expression->operands[index] = rf_expression_retain(operand);
    rf_openings_add(&expression->openings, operand->openings);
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
