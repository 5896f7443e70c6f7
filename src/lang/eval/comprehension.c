#include "lang/eval/comprehension.h"

#include "lang/eval/expression.h"
#include "lang/eval/interpreter.h"
#include "lang/eval/scope.h"
#include "lang/eval/statement.h"
#include "lang/object/items.h"

enum { TARGET, ITERABLE, FIRST_CONDITION }; /* the parts of a clause */

typedef struct {
    rf_iterator base;
    const rf_expr *element;
    rf_expr *const *clauses;
    rf_iterator **loops; /* by clause */
    int clause_count, innermost;
    rf_scope *scope;
    bool running;
} comprehension;

static void open_loop(rf_context *cx, comprehension *self, int level) {
    self->loops[level] = rf_iterate(cx, rf_evaluate(cx, self->clauses[level]->parts.at[ITERABLE]));
    self->innermost = level;
}

static bool passes(rf_context *cx, const rf_expr *clause) {
    for (int i = FIRST_CONDITION; i < clause->parts.count; i++)
        if (!rf_evaluate_condition(cx, clause->parts.at[i])) return false;
    return true;
}

static rf_object *advance(rf_context *cx, comprehension *self) {
    while (self->innermost >= 0) {
        const rf_expr *clause = self->clauses[self->innermost];
        rf_point_at(cx, clause->parts.at[ITERABLE]->at);
        rf_object *item = rf_next(cx, self->loops[self->innermost]);
        if (!item) {
            self->innermost--;
            continue;
        }
        rf_assign(cx, clause->parts.at[TARGET], item);
        if (!passes(cx, clause)) continue;
        if (self->innermost + 1 == self->clause_count) return rf_evaluate(cx, self->element);
        open_loop(cx, self, self->innermost + 1);
    }
    return NULL;
}

static rf_object *next_element(rf_context *cx, rf_iterator *base) {
    comprehension *self = (comprehension *)base;
    if (self->running) RF_REFUSE(cx, "a generator cannot loop over itself");
    rf_interpreter *in = rf_interpreter_of(cx);
    rf_scope *outer = in->scope;
    in->scope = self->scope;
    self->running = true;
    rf_object *element = advance(cx, self);
    self->running = false;
    in->scope = outer;
    return element;
}

rf_object *rf_start_comprehension(rf_context *cx, const rf_expr *generator) {
    int clause_count = generator->parts.count - 1;
    rf_spend(cx, clause_count * (int64_t)sizeof(rf_iterator *));
    comprehension *self = RF_NEW(cx->arena, comprehension, 1);
    *self = (comprehension){.base.next = next_element,
                            .element = generator->parts.at[0],
                            .clauses = generator->parts.at + 1,
                            .loops = RF_NEW(cx->arena, rf_iterator *, clause_count),
                            .clause_count = clause_count,
                            .scope = rf_new_scope(cx, rf_interpreter_of(cx)->scope, NULL)};
    open_loop(cx, self, 0);
    return rf_new_iterator(cx, &self->base);
}
