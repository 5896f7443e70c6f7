#include "api/replay.h"

#include "api/changes.h"
#include "api/wrap.h"
#include "lang/numpy/operators/operators.h"
#include "lang/numpy/random/generator.h"
#include "lang/object/items.h"
#include "lang/object/str.h"
#include "lang/registry/builtin_reductions.h"
#include "lang/registry/registry.h"

rf_replay rf_replay_begin(rf_replay_slot slot, rf_graph *graph, const rf_job_host *host) {
    static atomic_uint_least64_t replays;
    rf_replay replay = {.cx = rf_context_of(graph, host), .slot = slot, .number = ++replays};
    replay.cx.keeps_objects = true;
    return replay;
}

void rf_replay_end(rf_replay *replay) {
    for (int i = 0; i < replay->sources.count; i++) rf_shared_source_release(replay->sources.at[i]);
}

rf_object *rf_replay_find(const rf_replay *replay, const rf_expression *e) {
    if (replay->slot == RF_AS_GUEST) return rf_map_find(&replay->objects, &e, sizeof(void *));
    return e->replayed[replay->slot].number == replay->number ? e->replayed[replay->slot].object
                                                              : NULL;
}

static rf_object *operand(const rf_replay *replay, const rf_expression *e, int index) {
    return rf_replay_find(replay, e->operands[index]);
}

static const char *text_of(rf_context *cx, const rf_expression *e) {
    return rf_arena_copy(cx->arena, e->text, strlen(e->text));
}

static rf_object *sequence(rf_replay *replay, const rf_expression *e, rf_object_kind kind) {
    rf_context *cx = &replay->cx;
    rf_object **items = RF_NEW(cx->arena, rf_object *, e->count);
    for (int i = 0; i < e->count; i++) items[i] = operand(replay, e, i);
    return rf_new_sequence(cx, kind, items, e->count);
}

/* The operands from `first` on are the arguments. */
static rf_object *call(rf_replay *replay, const rf_expression *e, rf_object *callee, int first) {
    rf_context *cx = &replay->cx;
    int count = e->count - first;
    rf_argument *arguments = RF_NEW(cx->arena, rf_argument, count);
    for (int i = 0; i < count; i++) {
        const rf_expression *argument = e->operands[first + i];
        arguments[i].value = rf_replay_find(replay, argument);
        if (argument->kind == RF_EXPRESSION_KEYWORD)
            arguments[i].keyword = text_of(cx, argument);
        else if (i && arguments[i - 1].keyword)
            RF_REFUSE_AS(cx, TYPE, "%s() is given a positional argument after a keyword", e->text);
    }
    return rf_call_object(cx, callee, arguments, count);
}

static rf_object *call_function(rf_replay *replay, const rf_expression *e) {
    rf_context *cx = &replay->cx;
    if (!strcmp(e->text, "print"))
        RF_REFUSE(cx, "only a job prints; give the value to riffle_compute");
    bool is_bare = !strchr(e->text, '.');
    return call(replay, e, rf_overload_reduction(cx, rf_lookup_builtin(cx, e->text), is_bare), 0);
}

static rf_object *call_method(rf_replay *replay, const rf_expression *e) {
    rf_context *cx = &replay->cx;
    rf_object *owner = operand(replay, e, 0);
    rf_object *method = rf_lookup_attribute(cx, owner, text_of(cx, e));
    /* Generators and outputs are recorded as they change. A replay would miss a change to a list.
     */
    const rf_object *self = method->kind == RF_OBJECT_FUNCTION ? method->self : NULL;
    if (self && (self->kind == RF_OBJECT_LIST || self->kind == RF_OBJECT_DICT) &&
        strcmp(e->text, "tolist") != 0)
        RF_REFUSE(cx, "lists and dicts have no methods here, since values never change");
    if (owner->kind == RF_OBJECT_GENERATOR) owner->generator->calls = e->draws;
    return call(replay, e, method, 1);
}

/* A class such as `bool` is a dtype too. */
static rf_object *not_a_function(rf_context *cx, const rf_expression *e, rf_object *x) {
    if (x->kind == RF_OBJECT_FUNCTION && (x->self || !(x->function->spellings & RF_CLASS)))
        RF_REFUSE_AS(cx, TYPE, "%s is a function; use %s", e->text,
                     x->self ? "riffle_call_method" : "riffle_call");
    return x;
}

static rf_object *assign(rf_replay *replay, const rf_expression *e) {
    rf_context *cx = &replay->cx;
    if (!e->after && !rf_is_array(operand(replay, e, 0)))
        RF_REFUSE(cx,
                  "only an array, or an output and its parts, can be assigned to, and this is %s",
                  rf_describe(cx, operand(replay, e, 0)));
    rf_set_item(cx, operand(replay, e, 0), operand(replay, e, 1), operand(replay, e, 2));
    return rf_object_new(cx, RF_OBJECT_NONE);
}

static rf_object *operate(rf_replay *replay, const rf_expression *e) {
    bool is_unary = e->count == 1;
    rf_operator op;
    if (!is_unary && rf_operator_find_in_place(e->text, &op))
        return rf_operate_in_place(&replay->cx, op, operand(replay, e, 0), operand(replay, e, 1));
    if (!rf_operator_find(e->text, is_unary, &op))
        RF_REFUSE(&replay->cx, "'%s' is not a %s operator", e->text, is_unary ? "unary" : "binary");
    return rf_operate(&replay->cx, op, operand(replay, e, 0),
                      is_unary ? NULL : operand(replay, e, 1));
}

static rf_object *source(rf_replay *replay, const rf_wrapped *wrapped) {
    rf_shared_source *shared = wrapped->source;
    RF_PUSH(replay->cx.arena, replay->sources, shared);
    shared->references++;
    rf_object *x = rf_new_array(&replay->cx, rf_wrapped_node(replay->cx.g, shared));
    x->is_contiguous = !shared->given.has_strides;
    if (x->memory) x->memory->is_read_only = wrapped->read_only;
    return x;
}

static rf_object *lower(rf_replay *replay, const rf_expression *e) {
    rf_context *cx = &replay->cx;
    switch (e->kind) {
    case RF_EXPRESSION_NONE: return rf_object_new(cx, RF_OBJECT_NONE);
    case RF_EXPRESSION_ELLIPSIS: return rf_object_new(cx, RF_OBJECT_ELLIPSIS);
    case RF_EXPRESSION_NUMBER: return rf_new_numeral(cx, e->number);
    case RF_EXPRESSION_TEXT: return rf_new_text(cx, text_of(cx, e));
    case RF_EXPRESSION_TUPLE: return sequence(replay, e, RF_OBJECT_TUPLE);
    case RF_EXPRESSION_LIST: return sequence(replay, e, RF_OBJECT_LIST);
    case RF_EXPRESSION_SLICE: return sequence(replay, e, RF_OBJECT_SLICE);
    case RF_EXPRESSION_KEYWORD: return operand(replay, e, 0);
    case RF_EXPRESSION_CONSTANT: return not_a_function(cx, e, rf_lookup_builtin(cx, e->text));
    case RF_EXPRESSION_CALL: return call_function(replay, e);
    case RF_EXPRESSION_METHOD: return call_method(replay, e);
    case RF_EXPRESSION_ATTRIBUTE:
        return not_a_function(cx, e,
                              rf_lookup_attribute(cx, operand(replay, e, 0), text_of(cx, e)));
    case RF_EXPRESSION_INDEX: return rf_get_item(cx, operand(replay, e, 0), operand(replay, e, 1));
    case RF_EXPRESSION_ASSIGN: return assign(replay, e);
    case RF_EXPRESSION_OPERATOR: return operate(replay, e);
    case RF_EXPRESSION_SOURCE: break;
    }
    return source(replay, &e->wrapped);
}

static bool is_container_in_output(const rf_object *x) {
    return (x->kind == RF_OBJECT_GROUP || x->kind == RF_OBJECT_ATTRIBUTES) && x->place->is_output;
}

/* Generators and outputs change, and only the calls that they own record how far they had come. Any
 * other use of one would depend on what else a replay has lowered. */
static void check_operands(rf_replay *replay, const rf_expression *e) {
    if (e->kind == RF_EXPRESSION_KEYWORD) return; /* its call checks it */
    for (int i = rf_expression_has_owner(e->kind); i < e->count; i++) {
        const rf_object *x = operand(replay, e, i);
        if (x->kind == RF_OBJECT_GENERATOR)
            RF_REFUSE_AS(&replay->cx, TYPE,
                         "a random generator cannot be an argument or an item; call its "
                         "methods");
        if (!is_container_in_output(x)) continue;
        const rf_object *owner = e->after ? operand(replay, e, 0) : NULL;
        if (!owner || !is_container_in_output(owner) || owner->place->output != x->place->output)
            RF_REFUSE(&replay->cx,
                      "the groups and attrs of an output change, so use their own methods, such as "
                      "keys(), and do not reach them as arguments or through a list");
    }
}

static int objects_in_outputs(const rf_replay *replay) {
    const rf_effects *effects = &replay->cx.g->effects;
    return effects->members.count + effects->objects.count;
}

bool rf_replay_has_spoiled_output(const rf_replay *replay) {
    const rf_expression *e = replay->lowering;
    if (!e) return false;
    if (rf_expression_calls(e, "create")) return true;
    if (!e->after || (e->kind != RF_EXPRESSION_METHOD && e->kind != RF_EXPRESSION_ASSIGN))
        return false;
    /* A change to a group begins by adding an object. */
    return operand(replay, e, 0)->kind != RF_OBJECT_GROUP ||
           objects_in_outputs(replay) > replay->objects_before;
}

/* Nodes keep their place, and may outlive the expression. */
static void move_to_origin(rf_replay *replay, const rf_expression *e) {
    rf_pos at = e->origin;
    if (at.file && (!replay->file || strcmp(replay->file, at.file) != 0))
        replay->file = rf_arena_copy(replay->cx.arena, at.file, strlen(at.file));
    if (at.file) at.file = replay->file;
    replay->cx.g->at = at;
}

/* Names the memory that is new in x, and returns the next name. */
static rf_memory_name name_memory(const rf_object *x, rf_memory_name next) {
    if (x->memory && !x->memory->name.maker) {
        x->memory->name = next;
        next.item++;
    }
    for (int i = 0; rf_is_sequence(x) && i < x->count; i++) next = name_memory(x->items[i], next);
    return next;
}

/* An iterator would be used up, and a view would follow its mapping, so both become lists. */
static rf_object *lower_to_value(rf_replay *replay, rf_expression *e) {
    move_to_origin(replay, e);
    check_operands(replay, e);
    replay->lowering = e;
    replay->objects_before = objects_in_outputs(replay);
    replay->cx.written = NULL;
    rf_object *x = e->after && replay->cx.host->recall_change ? rf_change_once(replay, e, lower)
                                                              : lower(replay, e);
    e->writes = replay->cx.written;
    if (e->writes) x = replay->cx.written;
    replay->lowering = NULL;
    bool is_lazy = x->kind == RF_OBJECT_ITERATOR || x->kind == RF_OBJECT_VIEW;
    if (is_lazy) x = rf_items_of(&replay->cx, x);
    if (e->kind != RF_EXPRESSION_TUPLE && e->kind != RF_EXPRESSION_LIST &&
        e->kind != RF_EXPRESSION_KEYWORD)
        name_memory(x, (rf_memory_name){e, 0});
    if (x->memory && e->kind != RF_EXPRESSION_KEYWORD) e->memory = x->memory->name;
    return x;
}

static void await(rf_replay *replay, rf_expression *e) {
    if (e && !rf_replay_find(replay, e)) RF_PUSH(replay->cx.arena, replay->waiting, e);
}

/* Nothing bounds the length of a chain of calls, so this does not recurse. */
rf_object *rf_replay_object(rf_replay *replay, rf_expression *expression) {
    if (replay->slot == RF_IN_COMPUTATION) rf_openings_add(&replay->openings, expression->openings);
    replay->waiting.count = 0;
    replay->lowering = NULL;
    await(replay, expression);
    while (replay->waiting.count) {
        int depth = replay->waiting.count;
        rf_expression *e = replay->waiting.at[depth - 1];
        for (int i = e->count - 1; i >= 0; i--) await(replay, e->operands[i]);
        await(replay, e->after);
        if (replay->waiting.count > depth) continue;
        replay->waiting.count--;
        if (rf_replay_find(replay, e)) continue;
        rf_object *object = lower_to_value(replay, e);
        if (replay->slot == RF_AS_GUEST) {
            *rf_map_slot(replay->cx.arena, &replay->objects, &e, sizeof(void *)) = object;
            continue;
        }
        e->replayed[replay->slot].object = object;
        replay->repeats += e->replayed[replay->slot].number && e->count;
        e->replayed[replay->slot].number = replay->number;
    }
    replay->cx.g->at = (rf_pos){0};
    return rf_replay_find(replay, expression);
}
