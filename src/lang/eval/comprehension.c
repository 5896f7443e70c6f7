#include "lang/eval/comprehension.h"

#include "lang/eval/expression.h"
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

static void open_loop(rf_interpreter *in, comprehension *self, int level) {
    self->loops[level] = rf_iterate(in, rf_evaluate(in, self->clauses[level]->parts.at[ITERABLE]));
    self->innermost = level;
}

static bool passes(rf_interpreter *in, const rf_expr *clause) {
    for (int i = FIRST_CONDITION; i < clause->parts.count; i++)
        if (!rf_evaluate_condition(in, clause->parts.at[i])) return false;
    return true;
}

static rf_object *advance(rf_interpreter *in, comprehension *self) {
    while (self->innermost >= 0) {
        const rf_expr *clause = self->clauses[self->innermost];
        rf_point_at(in, clause->parts.at[ITERABLE]->at);
        rf_object *item = rf_next(in, self->loops[self->innermost]);
        if (!item) {
            self->innermost--;
            continue;
        }
        rf_assign(in, clause->parts.at[TARGET], item);
        if (!passes(in, clause)) continue;
        if (self->innermost + 1 == self->clause_count) return rf_evaluate(in, self->element);
        open_loop(in, self, self->innermost + 1);
    }
    return NULL;
}

static rf_object *next_element(rf_interpreter *in, rf_iterator *base) {
    comprehension *self = (comprehension *)base;
    if (self->running) RF_REFUSE(in, "a generator cannot loop over itself");
    rf_scope *outer = in->scope;
    in->scope = self->scope;
    self->running = true;
    rf_object *element = advance(in, self);
    self->running = false;
    in->scope = outer;
    return element;
}

rf_object *rf_start_comprehension(rf_interpreter *in, const rf_expr *generator) {
    int clause_count = generator->parts.count - 1;
    rf_spend(in, clause_count * (int64_t)sizeof(rf_iterator *));
    comprehension *self = RF_NEW(in->arena, comprehension, 1);
    *self = (comprehension){.base.next = next_element,
                            .element = generator->parts.at[0],
                            .clauses = generator->parts.at + 1,
                            .loops = RF_NEW(in->arena, rf_iterator *, clause_count),
                            .clause_count = clause_count,
                            .scope = rf_new_scope(in, in->scope, NULL)};
    open_loop(in, self, 0);
    return rf_new_iterator(in, &self->base);
}
