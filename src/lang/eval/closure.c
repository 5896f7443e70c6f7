#include "lang/eval/closure.h"

#include "lang/eval/expression.h"
#include "lang/eval/interpreter.h"
#include "lang/eval/scope.h"
#include "lang/eval/statement.h"
#include "lang/object/dict.h"
#include "lang/object/protocol.h"
#include "lang/object/str.h"

typedef struct rf_closure {
    rf_definition *definition;
    rf_scope *scope;
    rf_object **defaults; /* by formal */
    bool running;
} closure;

static rf_object **slots_for(rf_context *cx, const rf_definition *f) {
    rf_count_step(cx);
    rf_spend(cx, 64 * (int64_t)f->formals.count);
    return RF_NEW(cx->arena, rf_object *, f->formals.count);
}

/* The arguments of one call, sorted out. `rest` and `keywords` are NULL if it takes none. */
typedef struct {
    rf_object **values; /* by formal */
    rf_object *rest, *keywords;
} binding;

static void bind_keyword(rf_context *cx, const rf_definition *f, binding *bound,
                         const rf_argument *argument) {
    rf_spend(cx, f->formals.count);
    for (int i = f->positional_only; i < f->formals.count; i++) {
        if (strcmp(f->formals.at[i].name, argument->keyword) != 0) continue;
        if (bound->values[i])
            rf_raise(cx->arena, RF_ERR_JOB, argument->at, "%s() is given '%s' twice", f->name,
                     argument->keyword);
        bound->values[i] = argument->value;
        return;
    }
    if (bound->keywords) {
        rf_dict_set(cx, bound->keywords, rf_new_text(cx, argument->keyword), argument->value);
        return;
    }
    rf_nearest nearest = {.wanted = argument->keyword};
    for (int i = f->positional_only; i < f->formals.count; i++)
        rf_nearest_offer(&nearest, f->formals.at[i].name);
    rf_raise(cx->arena, RF_ERR_JOB, argument->at, "%s() has no keyword argument '%s'%s", f->name,
             argument->keyword, rf_suggestion(cx, nearest.best));
}

static binding bind(rf_context *cx, const closure *self, const rf_argument *arguments, int count) {
    const rf_definition *f = self->definition;
    binding bound = {slots_for(cx, f),
                     f->rest ? rf_new_sequence(cx, RF_OBJECT_TUPLE, NULL, 0) : NULL,
                     f->keywords ? rf_new_dict(cx) : NULL};
    for (int i = 0; i < count; i++) {
        if (arguments[i].keyword)
            bind_keyword(cx, f, &bound, &arguments[i]);
        else if (i < f->positional)
            bound.values[i] = arguments[i].value;
        else if (bound.rest)
            rf_append(cx, bound.rest, arguments[i].value);
        else
            rf_raise(cx->arena, RF_ERR_JOB, arguments[i].at,
                     "too many arguments for %s(), which takes %d by position", f->name,
                     f->positional);
    }
    for (int i = 0; i < f->formals.count; i++) {
        if (!bound.values[i]) bound.values[i] = self->defaults[i];
        if (!bound.values[i])
            RF_REFUSE(cx, "%s() needs the argument '%s'", f->name, f->formals.at[i].name);
    }
    return bound;
}

static rf_object *call_closure(rf_context *cx, rf_object *callee, const rf_argument *arguments,
                               int count) {
    closure *self = callee->closure;
    rf_definition *f = self->definition;
    if (self->running)
        RF_REFUSE(cx,
                  "%s() calls itself, and recursion is not supported; loop over a list, and "
                  "append to it what is still to do",
                  f->name);
    binding bound = bind(cx, self, arguments, count);
    rf_descend(cx);

    rf_interpreter *in = rf_interpreter_of(cx);
    rf_scope *outer = in->scope;
    const rf_pos *outer_call = in->caller;
    const rf_pos *call = rf_arena_copy(cx->arena, &cx->g->at, sizeof *call);
    in->scope = rf_new_scope(cx, self->scope, f);
    in->caller = call;
    for (int i = 0; i < f->formals.count; i++)
        rf_bind_name(cx, f->formals.at[i].name, bound.values[i]);
    if (f->rest) rf_bind_name(cx, f->rest, bound.rest);
    if (f->keywords) rf_bind_name(cx, f->keywords, bound.keywords);

    self->running = true;
    rf_object *result = rf_run_body(cx, &f->body);
    self->running = false;

    in->scope = outer;
    in->caller = outer_call;
    cx->g->at = *call;
    rf_ascend(cx);
    return result;
}

rf_object *rf_new_closure(rf_context *cx, rf_definition *definition) {
    static const rf_protocol protocol = {.call = call_closure};
    closure *self = RF_NEW(cx->arena, closure, 1);
    *self = (closure){definition, rf_interpreter_of(cx)->scope, slots_for(cx, definition), false};
    for (int i = 0; i < definition->formals.count; i++) {
        const rf_expr *fallback = definition->formals.at[i].fallback;
        if (fallback) self->defaults[i] = rf_evaluate(cx, fallback);
    }
    rf_object *object = rf_new_with_protocol(cx, RF_OBJECT_CLOSURE, &protocol);
    object->closure = self;
    return object;
}
