/* print(). Keywords give named results, and the other arguments one line of text. */
#include "lang/object/call.h"
#include "lang/object/list.h"
#include "lang/object/pending.h"
#include "lang/object/str.h"

/* `end` is NULL for a named result. */
static void add_result(rf_context *cx, const char *name, rf_object *value, const char *end) {
    void **taken = rf_map_slot(cx->arena, &cx->printed, name, strlen(name));
    if (*taken)
        RF_REFUSE(cx,
                  "'%s' is printed twice; give this one another name, in a loop with "
                  "print(**{name: value})",
                  name);
    *taken = value;
    name = rf_arena_copy(cx->arena, name, strlen(name)); /* results outlive the host's names */
    RF_PUSH(cx->arena, cx->g->effects.prints, (rf_print){name, rf_to_pending(cx, value), end});
}

/* Beside positional arguments, these keywords are Python's. */
static bool shapes_the_line(const rf_call *call, const char *keyword) {
    return call->positional_count &&
           (!strcmp(keyword, "sep") || !strcmp(keyword, "end") || !strcmp(keyword, "flush"));
}

static const char *text_option(rf_context *cx, const rf_call *call, const char *keyword,
                               const char *fallback) {
    for (int i = call->positional_count; i < call->argument_count; i++) {
        const rf_argument *argument = &call->arguments[i];
        if (!strcmp(argument->keyword, keyword) && argument->value->kind != RF_OBJECT_NONE)
            return rf_arena_printf(cx->arena, "%s", rf_to_text(cx, argument->value, keyword));
    }
    return fallback;
}

static void add_line(rf_context *cx, const rf_call *call) {
    rf_object *pieces = rf_new_list(cx);
    rf_object *separator = rf_new_text(cx, text_option(cx, call, "sep", " "));
    for (int i = 0; i < call->positional_count; i++) {
        cx->g->at = call->arguments[i].at;
        if (i) rf_append(cx, pieces, separator);
        rf_append(cx, pieces, rf_format_object(cx, call->arguments[i].value, 's', ""));
    }
    add_result(cx, rf_arena_printf(cx->arena, "print %d", cx->g->effects.prints.count + 1),
               rf_join_texts(cx, pieces->items, pieces->count), text_option(cx, call, "end", "\n"));
}

static rf_object *call_print(rf_context *cx, const rf_call *call) {
    if (call->positional_count) add_line(cx, call);
    for (int i = call->positional_count; i < call->argument_count; i++) {
        const rf_argument *argument = &call->arguments[i];
        cx->g->at = argument->at;
        if (!shapes_the_line(call, argument->keyword))
            add_result(cx, argument->keyword, argument->value, NULL);
    }
    return rf_object_new(cx, RF_OBJECT_NONE);
}

const rf_function rf_printing_functions[] = {
    {"print", NULL, RF_BARE, call_print, 0},
    {0},
};
