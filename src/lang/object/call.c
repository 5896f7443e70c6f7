#include "lang/object/call.h"

#include "base/text.h"
#include "lang/object/items.h"
#include "lang/object/protocol.h"
#include "lang/object/str.h"

typedef struct {
    int count;
    const char *names[RF_MAX_PARAMETERS];
    char marks[RF_MAX_PARAMETERS];
    int rest; /* the parameter that takes the remaining positional arguments, or -1 */
} signature;

static signature read_signature(rf_context *cx, const char *text) {
    signature s = {.rest = -1};
    while (*text) {
        size_t length = strcspn(text, " ?!*");
        s.names[s.count] = rf_arena_copy(cx->arena, text, length);
        if (text[length] == '*') s.rest = s.count;
        s.marks[s.count++] = text[length + (text[length] == '*')];
        text += length + strspn(text + length, " ?!*");
    }
    return s;
}

/* "a, axis=, dtype=" */
static const char *signature_text(rf_context *cx, const rf_call *call, const signature *s) {
    const char *text = "";
    for (int i = call->is_method; i < s->count; i++)
        if (s->marks[i] != '!')
            text = rf_arena_printf(cx->arena, "%s%s%s%s%s", text, *text ? ", " : "",
                                   i == s->rest ? "*" : "", s->names[i],
                                   i != s->rest && s->marks[i] == '?' ? "=" : "");
    return text;
}

static int find_keyword(rf_context *cx, const rf_call *call, const signature *s,
                        const rf_argument *argument) {
    rf_nearest nearest = {.wanted = argument->keyword};
    for (int i = 0; i < s->count; i++) {
        if (!strcmp(s->names[i], argument->keyword)) return i;
        if (s->marks[i] != '!') rf_nearest_offer(&nearest, s->names[i]);
    }
    const char *advice = rf_arena_printf(cx->arena, "; it takes (%s)", signature_text(cx, call, s));
    rf_raise(cx->arena, RF_BECAUSE(RF_ERR_JOB, RF_CAUSE_TYPE), argument->at,
             "%s() has no argument '%s'%s", call->name, argument->keyword,
             nearest.best ? rf_suggestion(cx, nearest.best) : advice);
}

/* Of a parameter that is otherwise refused. Arrays are in C order, and casts are not checked. */
static bool asks_for_nothing(const char *name, const rf_object *value) {
    const char *text = rf_plain_text(value);
    return text && ((!strcmp(name, "order") && !strcmp(text, "C")) ||
                    (!strcmp(name, "casting") && !strcmp(text, "unsafe")));
}

static void bind_one(rf_context *cx, rf_call *call, const signature *s, int slot,
                     const rf_argument *argument) {
    if (call->given[slot])
        rf_raise(cx->arena, RF_BECAUSE(RF_ERR_JOB, RF_CAUSE_TYPE), argument->at,
                 "%s() is given '%s' twice", call->name, s->names[slot]);
    call->given[slot] = true;
    char mark = s->marks[slot];
    if (argument->value->kind == RF_OBJECT_NONE && (mark == '?' || mark == '!')) return;
    if (mark == '!' && asks_for_nothing(s->names[slot], argument->value)) return;
    if (mark == '!')
        rf_raise(cx->arena, RF_BECAUSE(RF_ERR_JOB, RF_CAUSE_UNSUPPORTED), argument->at,
                 "the argument '%s' of %s() is not supported; it takes (%s)", s->names[slot],
                 call->name, signature_text(cx, call, s));
    call->arg[slot] = argument->value;
}

static void bind_positional(rf_context *cx, rf_call *call, const signature *s) {
    for (int i = 0, slot = call->is_method; i < call->positional_count; i++, slot++) {
        rf_argument argument = call->arguments[i];
        if (slot >= s->count)
            rf_raise(cx->arena, RF_BECAUSE(RF_ERR_JOB, RF_CAUSE_TYPE), argument.at,
                     "too many arguments for %s(%s)", call->name, signature_text(cx, call, s));
        int rest = call->positional_count - i;
        if (slot == s->rest && rest > 1) {
            rf_object **items = RF_NEW(cx->arena, rf_object *, rest);
            for (int k = 0; k < rest; k++) items[k] = call->arguments[i + k].value;
            argument.value = rf_new_sequence(cx, RF_OBJECT_TUPLE, items, rest);
            i += rest;
        }
        bind_one(cx, call, s, slot, &argument);
    }
}

static void bind(rf_context *cx, rf_call *call, const char *parameters) {
    signature s = read_signature(cx, parameters);
    bind_positional(cx, call, &s);
    for (int i = call->positional_count; i < call->argument_count; i++) {
        const rf_argument *argument = &call->arguments[i];
        bind_one(cx, call, &s, find_keyword(cx, call, &s, argument), argument);
    }
    for (int i = 0; i < s.count; i++)
        if (!call->given[i] && s.marks[i] != '?' && s.marks[i] != '!')
            RF_REFUSE_AS(cx, TYPE, "%s() needs the argument '%s'; it takes (%s)", call->name,
                         s.names[i], signature_text(cx, call, &s));
}

static void list_lazy_arguments(rf_context *cx, rf_call *call) {
    for (int i = 0; i < RF_MAX_PARAMETERS; i++)
        if (call->arg[i] && i >= call->is_method && rf_is_lazy(call->arg[i]))
            call->arg[i] = rf_items_of(cx, call->arg[i]);
}

rf_object *rf_new_function(rf_context *cx, const rf_function *function, rf_object *self) {
    rf_object *object = rf_object_new(cx, RF_OBJECT_FUNCTION);
    object->function = function;
    object->self = self;
    return object;
}

rf_object *rf_call_function(rf_context *cx, const rf_function *function, rf_object *self,
                            const rf_argument *arguments, int count) {
    rf_call call = {.name = function->name,
                    .variant = function->variant,
                    .is_method = self != NULL,
                    .arg = {self},
                    .given = {self != NULL},
                    .arguments = arguments,
                    .argument_count = count};
    while (call.positional_count < count && !arguments[call.positional_count].keyword)
        call.positional_count++;
    if (function->parameters) bind(cx, &call, function->parameters);
    if (!(function->spellings & RF_ITERATES)) list_lazy_arguments(cx, &call);
    return function->lower(cx, &call);
}

static rf_object *call_function(rf_context *cx, rf_object *callee, const rf_argument *arguments,
                                int count) {
    return rf_call_function(cx, callee->function, callee->self, arguments, count);
}

const rf_protocol rf_function_protocol = {.call = call_function};

rf_object *rf_call_object(rf_context *cx, rf_object *callee, const rf_argument *arguments,
                          int count) {
    const rf_protocol *protocol = rf_protocol_of(callee);
    if (!protocol->call)
        RF_REFUSE_AS(cx, TYPE, "this is %s, not a function, so it cannot be called",
                     rf_describe(cx, callee));
    return protocol->call(cx, callee, arguments, count);
}
