/* join(), and its arguments. */
#include "graph/find.h"
#include "lang/lower/gather.h"
#include "lang/numpy/joins/pairs.h"
#include "lang/numpy/sorting/find.h"
#include "lang/object/call.h"
#include "lang/object/convert.h"
#include "lang/object/str.h"
#include "lang/object/times.h"

enum { LEFT, RIGHT, HOW, TOLERANCE, DIRECTION, ALLOW_EXACT_MATCHES };

/* The number of x among the words, which end with NULL. Left out, it is the first. */
static int read_word(rf_context *cx, rf_object *x, const char *what, const char *const *words) {
    const char *given = x ? rf_to_text(cx, x, what) : words[0], *listed = "";
    for (int i = 0; words[i]; i++) {
        if (!strcmp(given, words[i])) return i;
        listed = rf_arena_printf(cx->arena, "%s%s'%s'", listed,
                                 !i             ? ""
                                 : words[i + 1] ? ", "
                                                : " or ",
                                 words[i]);
    }
    RF_REFUSE(cx, "%s must be %s, not '%s'", what, listed, given);
}

static rf_node *read_tolerance(rf_context *cx, rf_object *x, const rf_time_type *times) {
    if (times) x = rf_new_array(cx, rf_duration_in(cx, x, *times, "tolerance"));
    rf_node *tolerance = rf_to_node(cx, rf_to_scalar(cx, x, "tolerance"));
    return rf_graph_check(cx->g, tolerance, rf_at_least(cx, tolerance, 0),
                          "tolerance must be 0 or more, not {0}", tolerance, NULL);
}

static rf_pairs join_asof(rf_context *cx, const rf_call *call, rf_key_pairs keys) {
    static const char *const directions[] = {"backward", "forward", "nearest", NULL};
    if (keys.at[keys.count - 1].are_strings)
        RF_REFUSE_AS(cx, TYPE,
                     "the last key of an as-of join is the time, so it cannot be strings; put the "
                     "keys that must be equal first");
    rf_asof_options options = {
        (rf_direction)read_word(cx, call->arg[DIRECTION], "direction", directions),
        rf_to_flag(cx, call->arg[ALLOW_EXACT_MATCHES], true),
        call->arg[TOLERANCE]
            ? read_tolerance(cx, call->arg[TOLERANCE], keys.at[keys.count - 1].times)
            : NULL};
    return rf_join_asof(cx, keys, &options);
}

static rf_object *call_join(rf_context *cx, const rf_call *call) {
    static const char *const kinds[] = {"inner", "left", "right", "outer",
                                        "semi",  "anti", "asof",  NULL};
    rf_join_kind kind = (rf_join_kind)read_word(cx, call->arg[HOW], "how", kinds);
    if (kind != RF_JOIN_ASOF &&
        (call->arg[TOLERANCE] || call->arg[DIRECTION] || call->arg[ALLOW_EXACT_MATCHES]))
        RF_REFUSE(cx, "tolerance=, direction= and allow_exact_matches= go only with how=\"asof\"");
    rf_key_pairs keys = rf_read_join_keys(cx, call->arg[LEFT], call->arg[RIGHT]);
    rf_learn_room_for_joins(cx);
    rf_pairs pairs =
        kind == RF_JOIN_ASOF ? join_asof(cx, call, keys) : rf_join_equal(cx, keys, kind);
    rf_graph_note_partners(cx->g, pairs.j);
    if (pairs.i != rf_row_numbers(cx, pairs.i)) rf_graph_note_partners(cx->g, pairs.i);
    return rf_new_pair(cx, rf_new_array(cx, pairs.i), rf_new_array(cx, pairs.j));
}

const rf_function rf_join_functions[] = {
    {"join", "left right how? tolerance? direction? allow_exact_matches?", RF_BARE, call_join, 0},
    {0},
};
