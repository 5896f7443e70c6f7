/* rolling(), and the statistics of its windows, as pandas has them. */
#include "graph/windows.h"
#include "lang/object/convert.h"
#include "lang/object/protocol.h"

/* More rows than any array has, and far from overflowing. */
#define LONGEST_WINDOW ((int64_t)1 << 61)

static const rf_moving_window *window_of(const rf_call *call) { return call->arg[0]->state; }

static rf_object *call_statistic(rf_context *cx, const rf_call *call) {
    rf_moving_window window = *window_of(call);
    rf_statistic what = (rf_statistic)call->variant;
    if (rf_is_spread(what))
        window.ddof = call->arg[1] ? rf_to_computed_integer(cx, call->arg[1], "ddof") : 1;
    if (window.ddof < -INT32_MAX) RF_REFUSE(cx, "ddof must be above -2^31");
    window.ddof = RF_MIN(window.ddof, LONGEST_WINDOW);
    return rf_new_array(cx, rf_graph_rolling(cx->g, what, &window));
}

/* Here pandas counts infinities, and holds min_periods against all the rows of a window. */
static rf_object *call_count(rf_context *cx, const rf_call *call) {
    rf_moving_window window = *window_of(call);
    rf_node *x = window.x;
    window.x = rf_dtype_is_float(x->dtype) ? rf_binary(cx, RF_OP_EQ, x, x)
                                           : rf_graph_full(cx->g, &x->shape, rf_bool(cx, true));
    return rf_new_array(cx, rf_graph_rolling(cx->g, RF_SUM, &window));
}

static const rf_function methods[] = {
    {"sum", "r", 0, call_statistic, RF_SUM},
    {"mean", "r", 0, call_statistic, RF_MEAN},
    {"var", "r ddof?", 0, call_statistic, RF_VAR},
    {"std", "r ddof?", 0, call_statistic, RF_STD},
    {"min", "r", 0, call_statistic, RF_MIN},
    {"max", "r", 0, call_statistic, RF_MAX},
    {"count", "r", 0, call_count, 0},
    {0},
};

static rf_object *call_rolling(rf_context *cx, const rf_call *call) {
    static const rf_protocol protocol = {.description = "a rolling window", .methods = methods};
    rf_node *x = rf_to_node(cx, call->arg[0]);
    if (!x->shape.ndim) RF_REFUSE(cx, "rolling() needs an array, not one number");
    int64_t n = rf_compute_now(cx, rf_to_length(cx, call->arg[1], "a window's length")).i64;
    int64_t least =
        call->arg[2] ? rf_compute_now(cx, rf_to_length(cx, call->arg[2], "min_periods")).i64 : n;
    if (least > n)
        RF_REFUSE(cx, "min_periods is %lld, which is more than the window's %lld rows",
                  (long long)least, (long long)n);
    n = RF_MIN(n, LONGEST_WINDOW);
    int64_t after = rf_to_flag(cx, call->arg[3], false) && n ? (n - 1) / 2 : 0;
    rf_object *result = rf_new_with_protocol(cx, RF_OBJECT_INSTANCE, &protocol);
    result->state = rf_arena_copy(cx->arena, &(rf_moving_window){x, n - 1 - after, after, least, 0},
                                  sizeof(rf_moving_window));
    return result;
}

const rf_function rf_rolling_functions[] = {
    {"rolling", "x window min_periods? center?", RF_BARE, call_rolling, 0},
    {0},
};
