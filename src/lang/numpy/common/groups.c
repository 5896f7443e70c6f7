#include "lang/numpy/common/groups.h"

#include "graph/move.h"
#include "lang/lower/probe.h"
#include "lang/object/convert.h"

#define MOST_GROUPS ((int64_t)1 << 40)
enum { BYTES_PER_GROUP = 8 }; /* with less, keys that do not ascend take a sort or more passes */

static rf_object *get_length(rf_context *cx, rf_object *x) {
    return rf_new_length(cx, rf_as_grouping(x)->groups->length);
}

/* Each use gives new arrays, so that a write to one changes no group. */
static rf_object *get_attribute(rf_context *cx, rf_object *x, const char *name) {
    const rf_groups *groups = x->state;
    if (!strcmp(name, "index")) return rf_new_array(cx, groups->grouping->index);
    if (!strcmp(name, "counts")) return rf_new_array(cx, rf_group_sizes(cx, groups->grouping));
    if (strcmp(name, "keys") != 0) return NULL;
    rf_object *keys = rf_new_sequence(cx, RF_OBJECT_TUPLE, NULL, 0);
    for (int i = 0; i < groups->key_count; i++) {
        rf_object *key = rf_from_leaves(cx, &groups->keys[i].leaves);
        key->provenance = groups->keys[i].provenance;
        rf_append(cx, keys, key);
    }
    return keys;
}

static _Noreturn void refuse_to_take_apart(rf_context *cx) {
    RF_REFUSE_AS(cx, TYPE,
                 "groups cannot be indexed or looped over; write sum(x, by=g) for them all, or "
                 "x[g.index == i] for the rows of one");
}
static rf_object *get_item(rf_context *cx, rf_object *x, rf_object *index) {
    (void)x, (void)index;
    refuse_to_take_apart(cx);
}
static rf_object *get_items(rf_context *cx, rf_object *x) {
    (void)x;
    refuse_to_take_apart(cx);
}

static const rf_protocol protocol = {
    .description = "the result of groupby()",
    .get_item = get_item,
    .items = get_items,
    .length = get_length,
    .attribute = get_attribute,
    .attribute_names = (const char *const[]){"keys", "index", "counts", NULL},
};

rf_object *rf_new_groups(rf_context *cx, const rf_groups *groups) {
    rf_object *x = rf_new_with_protocol(cx, RF_OBJECT_INSTANCE, &protocol);
    x->state = rf_arena_copy(cx->arena, groups, sizeof *groups);
    return x;
}

const rf_grouping *rf_as_grouping(const rf_object *x) {
    return x && rf_protocol_of(x) == &protocol ? ((const rf_groups *)x->state)->grouping : NULL;
}

const rf_grouping *rf_read_by(rf_context *cx, const rf_object *by, const rf_object *groups) {
    if (groups && !by) RF_REFUSE(cx, "groups= needs by=, the group of each row");
    if (groups && rf_as_grouping(by))
        RF_REFUSE(cx, "groupby() has found how many groups there are, so leave groups= out");
    return rf_as_grouping(by);
}

static _Noreturn void refuse_keys(rf_context *cx, rf_object *x, const char *what) {
    RF_REFUSE(cx, "%s must have one integer for each row, but is %s; %s", what, rf_describe(cx, x),
              "groupby(key, ...) takes any keys");
}

rf_node *rf_to_keys(rf_context *cx, rf_object *x, const char *what) {
    if (rf_as_composite(cx, x) || (rf_is_sequence(x) && x->count && rf_has_axes(cx, x->items[0])))
        refuse_keys(cx, x, what);
    bool is_empty_list = rf_is_sequence(x) && !x->count;
    rf_node *keys = is_empty_list ? rf_to_node_as(cx, x, RF_I64) : rf_to_node(cx, x);
    if (rf_dtype_is_float(keys->dtype) || keys->shape.ndim != 1) refuse_keys(cx, x, what);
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
                           "{0} groups are too many; write by=groupby(key), which has a group only "
                           "for each key that occurs",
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
