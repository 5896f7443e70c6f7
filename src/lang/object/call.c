#include "lang/object/call.h"

#include "base/text.h"
#include "lang/object/composite.h"
#include "lang/object/convert.h"
#include "lang/object/items.h"
#include "lang/object/out.h"
#include "lang/object/protocol.h"
#include "lang/object/set.h"
#include "lang/object/str.h"
#include "lang/object/views.h"

typedef struct {
    int count;
    const char *names[RF_MAX_PARAMETERS];
    char marks[RF_MAX_PARAMETERS];
    int rest; /* the parameter that takes the remaining positional arguments, or -1 */
    rf_object *withheld[RF_MAX_PARAMETERS]; /* the arguments of out.h, and order= */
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

int rf_place_in(const char *list, const char *word, size_t length) {
    for (int place = 0; *list; place++) {
        size_t own = strcspn(list, " ?!*");
        if (own == length && !memcmp(list, word, length)) return place;
        list += own + strspn(list + own, " ?!*");
    }
    return -1;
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

/* Of a parameter that is otherwise refused. An array has no layout in memory to choose. */
static bool names_layout(const char *name, const rf_object *value) {
    const char *text = rf_plain_text(value);
    return text && !strcmp(name, "order") && strlen(text) == 1 && strchr("CFAK", *text);
}

static int slot_of(const signature *s, const char *name) {
    for (int i = 0; i < s->count; i++)
        if (!strcmp(s->names[i], name)) return i;
    return -1;
}

static bool is_for_destination(const signature *s, const char *name) {
    return slot_of(s, "out") >= 0 &&
           (!strcmp(name, "out") || !strcmp(name, "where") || !strcmp(name, "casting"));
}

static void bind_one(rf_context *cx, rf_call *call, signature *s, int slot,
                     const rf_argument *argument) {
    if (call->given[slot])
        rf_raise(cx->arena, RF_BECAUSE(RF_ERR_JOB, RF_CAUSE_TYPE), argument->at,
                 "%s() is given '%s' twice", call->name, s->names[slot]);
    call->given[slot] = true;
    char mark = s->marks[slot];
    if (argument->value->kind == RF_OBJECT_NONE && (mark == '?' || mark == '!')) return;
    if (mark == '!' &&
        (is_for_destination(s, s->names[slot]) || names_layout(s->names[slot], argument->value))) {
        s->withheld[slot] = argument->value;
        return;
    }
    if (mark == '!')
        rf_raise(cx->arena, RF_BECAUSE(RF_ERR_JOB, RF_CAUSE_UNSUPPORTED), argument->at,
                 "the argument '%s' of %s() is not supported; it takes (%s)", s->names[slot],
                 call->name, signature_text(cx, call, s));
    call->arg[slot] = argument->value;
}

static void bind_positional(rf_context *cx, rf_call *call, signature *s) {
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

static rf_object *withheld(const signature *s, const char *name) {
    return slot_of(s, name) < 0 ? NULL : s->withheld[slot_of(s, name)];
}

/* A draw takes its size from out=. A reduction or a scan works in that array's dtype, if that is
 * wider than its own, though a mean has no use for integers. */
static void learn_from_out(rf_context *cx, rf_call *call, const signature *s, rf_object *out) {
    if (out->kind == RF_OBJECT_TUPLE && out->count == 1) out = out->items[0];
    if (out->kind != RF_OBJECT_ARRAY) return;
    int size = slot_of(s, "size"), dtype = slot_of(s, "dtype"), axis = slot_of(s, "axis");
    if (size >= 0 && !call->arg[size]) call->arg[size] = rf_shape_tuple(cx, &out->node->shape);
    rf_object *x = axis > 0 ? call->arg[axis - 1] : NULL;
    if (dtype < 0 || call->arg[dtype] || !x || !rf_is_array(x) || rf_as_composite(cx, x)) return;
    rf_dtype own = rf_to_node(cx, x)->dtype, wanted = out->node->dtype;
    bool is_of_ufunc = slot_of(s, "ufunc") >= 0;
    if ((rf_dtype_is_float(wanted) || is_of_ufunc) && own != wanted &&
        rf_promote(own, wanted) == wanted)
        call->arg[dtype] = rf_new_dtype(cx, wanted);
}

static void bind(rf_context *cx, rf_call *call, signature *s) {
    bind_positional(cx, call, s);
    for (int i = call->positional_count; i < call->argument_count; i++) {
        const rf_argument *argument = &call->arguments[i];
        bind_one(cx, call, s, find_keyword(cx, call, s, argument), argument);
    }
    for (int i = 0; i < s->count; i++)
        if (!call->given[i] && s->marks[i] != '?' && s->marks[i] != '!')
            RF_REFUSE_AS(cx, TYPE, "%s() needs the argument '%s'; it takes (%s)", call->name,
                         s->names[i], signature_text(cx, call, s));
    if (withheld(s, "out")) {
        learn_from_out(cx, call, s, withheld(s, "out"));
    } else if (withheld(s, "casting")) { /* a stricter rule would have to check the operands */
        const char *rule = rf_plain_text(withheld(s, "casting"));
        if (!rule || (strcmp(rule, "same_kind") != 0 && strcmp(rule, "unsafe") != 0))
            RF_REFUSE_AS(cx, UNSUPPORTED, "%s() takes casting='%s' only with out=", call->name,
                         rule ? rule : "...");
    }
}

/* As in NumPy, what reduces, scans or takes does not check the cast, since it has no casting=. */
static rf_destination destination_of(rf_context *cx, const rf_call *call, const signature *s) {
    int casting = slot_of(s, "casting");
    rf_destination to = {call->name, withheld(s, "out"), withheld(s, "where"),
                         .broadcasts = casting >= 0 && s->marks[casting] == '!'};
    if (casting >= 0) {
        to.casting = to.broadcasts ? s->withheld[casting] : call->arg[casting];
    } else if (slot_of(s, "axis") >= 0 || slot_of(s, "mode") >= 0) {
        to.casting = rf_new_text(cx, "unsafe");
        to.forbids_wrapping = slot_of(s, "dtype") >= 0;
    }
    return to;
}

/* The layout that NumPy gives the result decides only which arrays share its memory. Where it might
 * copy the argument or might not, the two are no longer linked. */
static rf_object *in_layout(rf_context *cx, const rf_call *call, rf_object *result, char order) {
    if (order == 'C' || result->kind != RF_OBJECT_ARRAY || result->node->shape.ndim < 2)
        return result;
    if (result->memory != call->arg[0]->memory) {
        result->is_contiguous = false;
        return result;
    }
    if (order != 'F') return result;
    rf_object *unsure = rf_new_view(cx, result->node, result);
    unsure->provenance = result->provenance;
    return unsure;
}

static void list_lazy_arguments(rf_context *cx, rf_call *call) {
    for (int i = 0; i < RF_MAX_PARAMETERS; i++)
        if (call->arg[i] && i >= call->is_method &&
            (rf_is_lazy(call->arg[i]) || rf_is_set(call->arg[i])))
            call->arg[i] = rf_items_of(cx, call->arg[i]);
}

static const rf_protocol *server_among(rf_object *const *items, int count) {
    for (int i = 0; i < count; i++)
        if (items[i] && rf_protocol_of(items[i])->serve) return rf_protocol_of(items[i]);
    return NULL;
}

/* Lets an argument do the work, if its protocol offers that. */
static rf_object *lower(rf_context *cx, const rf_function *function, const rf_call *call) {
    const rf_protocol *server = server_among(call->arg, call->is_method);
    for (int i = 0; i < call->argument_count && !server; i++) {
        rf_object *x = call->arguments[i].value;
        bool takes_items = rf_is_sequence(x) && function->spellings & RF_IN_NUMPY;
        server = takes_items ? server_among(x->items, x->count) : server_among(&x, 1);
    }
    rf_object *result = server ? server->serve(cx, function, call) : NULL;
    if (!result) result = cx->overload(cx, function, call);
    return result ? result : function->lower(cx, call);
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
    signature s = read_signature(cx, function->parameters ? function->parameters : "");
    if (function->parameters) bind(cx, &call, &s);
    if (!(function->spellings & RF_ITERATES)) list_lazy_arguments(cx, &call);
    rf_object *result = lower(cx, function, &call);
    if (withheld(&s, "order"))
        result = in_layout(cx, &call, result, *rf_plain_text(withheld(&s, "order")));
    if (!withheld(&s, "out")) return result;
    rf_destination to = destination_of(cx, &call, &s);
    return rf_copy_out(cx, &to, result);
}

rf_object *rf_call_builtin(rf_context *cx, const char *name, const rf_argument *arguments,
                           int count) {
    return rf_call_object(cx, cx->lookup_builtin(cx, name), arguments, count);
}

rf_object *rf_call_builtin_on(rf_context *cx, const char *name, rf_object *const *values,
                              int count) {
    rf_argument *arguments = RF_NEW(cx->arena, rf_argument, count);
    for (int i = 0; i < count; i++)
        arguments[i] = (rf_argument){
            .value = values[i] ? values[i] : rf_object_new(cx, RF_OBJECT_NONE), .at = cx->g->at};
    return rf_call_builtin(cx, name, arguments, count);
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
