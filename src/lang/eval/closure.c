#include "lang/eval/closure.h"

#include "lang/eval/expression.h"
#include "lang/eval/scope.h"
#include "lang/eval/statement.h"
#include "lang/object/dict.h"
#include "lang/object/str.h"

typedef struct rf_closure {
    rf_definition *definition;
    rf_scope *scope;
    rf_object **defaults; /* by formal */
    bool running;
} closure;

static rf_object **slots_for(rf_interpreter *in, const rf_definition *f) {
    rf_step(in);
    rf_spend(in, 64 * (int64_t)f->formals.count);
    return RF_NEW(in->arena, rf_object *, f->formals.count);
}

rf_object *rf_new_closure(rf_interpreter *in, rf_definition *definition) {
    closure *self = RF_NEW(in->arena, closure, 1);
    *self = (closure){definition, in->scope, slots_for(in, definition), false};
    for (int i = 0; i < definition->formals.count; i++) {
        const rf_expr *fallback = definition->formals.at[i].fallback;
        if (fallback) self->defaults[i] = rf_evaluate(in, fallback);
    }
    rf_object *object = rf_object_new(in, RF_OBJECT_CLOSURE);
    object->closure = self;
    return object;
}

/* The arguments of one call, sorted out. `rest` and `keywords` are NULL if it takes none. */
typedef struct {
    rf_object **values; /* by formal */
    rf_object *rest, *keywords;
} binding;

static void bind_keyword(rf_interpreter *in, const rf_definition *f, binding *bound,
                         const rf_argument *argument) {
    rf_spend(in, f->formals.count);
    for (int i = f->positional_only; i < f->formals.count; i++) {
        if (strcmp(f->formals.at[i].name, argument->keyword) != 0) continue;
        if (bound->values[i])
            rf_raise(in->arena, RF_ERR_JOB, argument->at, "%s() is given '%s' twice", f->name,
                     argument->keyword);
        bound->values[i] = argument->value;
        return;
    }
    if (bound->keywords) {
        rf_dict_set(in, bound->keywords, rf_new_text(in, argument->keyword), argument->value);
        return;
    }
    rf_nearest nearest = {.wanted = argument->keyword};
    for (int i = f->positional_only; i < f->formals.count; i++)
        rf_nearest_offer(&nearest, f->formals.at[i].name);
    rf_raise(in->arena, RF_ERR_JOB, argument->at, "%s() has no keyword argument '%s'%s", f->name,
             argument->keyword, rf_suggestion(in, nearest.best));
}

static binding bind(rf_interpreter *in, const closure *self, const rf_argument *arguments,
                    int count) {
    const rf_definition *f = self->definition;
    binding bound = {slots_for(in, f),
                     f->rest ? rf_new_sequence(in, RF_OBJECT_TUPLE, NULL, 0) : NULL,
                     f->keywords ? rf_new_dict(in) : NULL};
    for (int i = 0; i < count; i++) {
        if (arguments[i].keyword)
            bind_keyword(in, f, &bound, &arguments[i]);
        else if (i < f->positional)
            bound.values[i] = arguments[i].value;
        else if (bound.rest)
            rf_append(in, bound.rest, arguments[i].value);
        else
            rf_raise(in->arena, RF_ERR_JOB, arguments[i].at,
                     "too many arguments for %s(), which takes %d by position", f->name,
                     f->positional);
    }
    for (int i = 0; i < f->formals.count; i++) {
        if (!bound.values[i]) bound.values[i] = self->defaults[i];
        if (!bound.values[i])
            RF_REFUSE(in, "%s() needs the argument '%s'", f->name, f->formals.at[i].name);
    }
    return bound;
}

rf_object *rf_call_closure(rf_interpreter *in, rf_object *callee, const rf_argument *arguments,
                           int count) {
    closure *self = callee->closure;
    rf_definition *f = self->definition;
    if (self->running)
        RF_REFUSE(in,
                  "%s() calls itself, and recursion is not supported; loop over a list, and "
                  "append to it what is still to do",
                  f->name);
    binding bound = bind(in, self, arguments, count);
    rf_descend(in);

    rf_scope *outer = in->scope;
    const rf_pos *outer_call = in->caller;
    const rf_pos *call = rf_arena_copy(in->arena, &in->g->at, sizeof *call);
    in->scope = rf_new_scope(in, self->scope, f);
    in->caller = call;
    for (int i = 0; i < f->formals.count; i++)
        rf_bind_name(in, f->formals.at[i].name, bound.values[i]);
    if (f->rest) rf_bind_name(in, f->rest, bound.rest);
    if (f->keywords) rf_bind_name(in, f->keywords, bound.keywords);

    self->running = true;
    rf_object *result = rf_run_body(in, &f->body);
    self->running = false;

    in->scope = outer;
    in->caller = outer_call;
    in->g->at = *call;
    rf_ascend(in);
    return result;
}
