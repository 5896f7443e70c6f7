#include "lang/eval/scope.h"

#include "lang/eval/interpreter.h"

struct rf_scope {
    rf_scope *outer;
    rf_definition *function;
    rf_map variables; /* name to rf_object */
    RF_LIST(const char *) names;
};

rf_scope *rf_new_scope(rf_context *cx, rf_scope *outer, rf_definition *function) {
    rf_scope *scope = RF_NEW(cx->arena, rf_scope, 1);
    scope->outer = outer;
    scope->function = function;
    return scope;
}

void rf_bind_name(rf_context *cx, const char *name, rf_object *value) {
    rf_scope *scope = rf_interpreter_of(cx)->scope;
    void **slot = rf_map_slot(cx->arena, &scope->variables, name, strlen(name));
    if (!*slot) RF_PUSH(cx->arena, scope->names, name);
    *slot = value;
}

void rf_unbind_name(rf_context *cx, const char *name) {
    rf_scope *scope = rf_interpreter_of(cx)->scope;
    void **slot = rf_map_slot(cx->arena, &scope->variables, name, strlen(name));
    if (!*slot) RF_REFUSE(cx, "the name '%s' is not defined", name);
    *slot = NULL;
}

rf_object *rf_find_variable(rf_context *cx, const char *name) {
    size_t size = strlen(name);
    for (rf_scope *scope = rf_interpreter_of(cx)->scope; scope; scope = scope->outer) {
        rf_object *found = rf_map_find(&scope->variables, name, size);
        if (found) return found;
        if (scope->function && rf_map_find(&scope->function->locals, name, size))
            RF_REFUSE(cx,
                      "'%s' has no value yet: %s() assigns to it, which makes it local; pass it "
                      "in as an argument",
                      name, scope->function->name);
    }
    return NULL;
}

void rf_offer_variables(rf_context *cx, rf_nearest *nearest) {
    for (const rf_scope *scope = rf_interpreter_of(cx)->scope; scope; scope = scope->outer)
        for (int i = 0; i < scope->names.count; i++) {
            const char *name = scope->names.at[i];
            if (rf_map_find(&scope->variables, name, strlen(name))) rf_nearest_offer(nearest, name);
        }
}
