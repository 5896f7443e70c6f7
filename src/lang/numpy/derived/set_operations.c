/* Sets as sorted arrays of distinct values, in terms of unique() and isin(). */
#include "lang/object/call.h"
#include "lang/object/convert.h"
#include "lang/object/items.h"

enum { FIRST, SECOND, ASSUME_UNIQUE, INVERT };

static rf_object *among(rf_context *cx, rf_object *x, rf_object *set, bool inverts) {
    rf_argument arguments[] = {
        {.value = x}, {.value = set}, {.keyword = "invert", rf_new_bool(cx, inverts)}};
    return rf_call_builtin(cx, "isin", arguments, 3);
}

static rf_object *as_set(rf_context *cx, const rf_call *call, int slot) {
    return RF_NUMPY(cx, rf_to_flag(cx, call->arg[ASSUME_UNIQUE], false) ? "ravel" : "unique",
                    call->arg[slot]);
}

static rf_object *call_union1d(rf_context *cx, const rf_call *call) {
    return RF_NUMPY(cx, "unique", RF_NUMPY(cx, "append", call->arg[FIRST], call->arg[SECOND]));
}

static rf_object *call_setdiff1d(rf_context *cx, const rf_call *call) {
    rf_object *x = as_set(cx, call, FIRST);
    return rf_get_item(cx, x, among(cx, x, call->arg[SECOND], true));
}

/* A NaN equals nothing, so that of each array stays. */
static rf_object *call_setxor1d(rf_context *cx, const rf_call *call) {
    rf_object *first = as_set(cx, call, FIRST);
    rf_object *const *found =
        RF_NUMPY(cx, "unique_counts", RF_NUMPY(cx, "append", first, as_set(cx, call, SECOND)))
            ->items;
    return rf_get_item(cx, found[0], rf_new_array(cx, rf_with(cx, RF_OP_EQ, found[1]->node, 1)));
}

static rf_object *call_in1d(rf_context *cx, const rf_call *call) {
    return among(cx, RF_NUMPY(cx, "ravel", call->arg[FIRST]), call->arg[SECOND],
                 rf_to_flag(cx, call->arg[INVERT], false));
}

const rf_function rf_set_operation_functions[] = {
    {"union1d", "ar1 ar2", RF_FUNCTION, call_union1d, 0},
    {"setdiff1d", "ar1 ar2 assume_unique?", RF_FUNCTION, call_setdiff1d, 0},
    {"setxor1d", "ar1 ar2 assume_unique?", RF_FUNCTION, call_setxor1d, 0},
    {"in1d", "ar1 ar2 assume_unique? invert? kind?", RF_FUNCTION, call_in1d, 0},
    {0},
};
