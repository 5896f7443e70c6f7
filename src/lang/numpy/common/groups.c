#include "lang/numpy/common/groups.h"

#include "graph/move.h"
#include "lang/lower/probe.h"
#include "lang/object/convert.h"

#define MOST_GROUPS ((int64_t)1 << 40)
enum { BYTES_PER_GROUP = 8 }; /* with less, keys that do not ascend take a sort or more passes */

rf_node *rf_to_keys(rf_context *cx, rf_object *x, const char *what) {
    bool is_empty_list = rf_is_sequence(x) && !x->count;
    rf_node *keys = is_empty_list ? rf_to_node_as(cx, x, RF_I64) : rf_to_node(cx, x);
    if (rf_dtype_is_float(keys->dtype) || keys->shape.ndim != 1)
        RF_REFUSE(cx, "%s must have one integer for each row, but is %s%s", what,
                  rf_describe(cx, x), keys->shape.ndim == 1 ? "; convert with astype(int64)" : "");
    return keys;
}

static rf_node *count_from_keys(rf_context *cx, rf_node *keys, rf_node *used) {
    rf_reduction largest = {
        .what = RF_MAX, .x = rf_cast(cx, keys, RF_I64), .dtype = RF_I64, .where = used};
    rf_node *last = rf_with(cx, RF_OP_MINIMUM, rf_graph_reduce(cx->g, &largest), INT64_MAX - 1);
    return rf_with(cx, RF_OP_MAXIMUM, rf_with(cx, RF_OP_ADD, last, 1), 0);
}

/* Too many cells for memory are sorted first, if their number is known, and else take a pass for
 * each window of them. Over many rows, that risk is worth finding the number now. */
static bool is_worth_knowing(const rf_context *cx, const rf_node *count, const rf_node *keys) {
    return cx->host->will_run && !rf_is_const(count) && rf_dtype_size(keys->dtype) >= 4 &&
           rf_rows_at_most(keys->shape.rows) != RF_UNKNOWN && !rf_graph_fits(cx->g, keys);
}

rf_node *rf_group_count(rf_context *cx, rf_object *groups, rf_node *keys, rf_node *used) {
    rf_node *count = groups ? rf_to_length(cx, groups, "groups") : count_from_keys(cx, keys, used);
    if (!rf_is_const(count) && rf_is_length(cx, count)) return count;
    count = rf_graph_check(cx->g, count, rf_with(cx, RF_OP_LE, count, MOST_GROUPS),
                           "{0} groups are too many; number the keys from 0, as "
                           "unique(key, return_inverse=True) does",
                           count, NULL);
    return is_worth_knowing(cx, count, keys) ? rf_graph_const(cx->g, rf_compute_now(cx, count))
                                             : count;
}

rf_node *rf_checked_keys(rf_context *cx, rf_node *keys, rf_node *count, rf_node *used) {
    if (rf_is_const(count) && count->value.i64 > cx->g->broadcast_threshold / BYTES_PER_GROUP)
        rf_learn_order(cx, keys);
    rf_node *wide = rf_cast(cx, keys, RF_I64);
    rf_node *ok = rf_binary(cx, RF_OP_LT, rf_cast(cx, wide, RF_U64), rf_cast(cx, count, RF_U64));
    if (used) ok = rf_binary(cx, RF_OP_OR, ok, rf_unary(cx, RF_OP_NOT, used));
    return rf_graph_check(cx->g, wide, ok, "the key {0} is out of range for {1} groups", keys,
                          count);
}
