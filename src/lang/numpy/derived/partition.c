/* partition() and argpartition(). A vector is split around one element, which selection finds with
 * no sort, and each of the three parts keeps its order. Anything else is sorted. */
#include "graph/layout.h"
#include "lang/lower/gather.h"
#include "lang/lower/order.h"
#include "lang/lower/radix_keys.h"
#include "lang/lower/radix_select.h"
#include "lang/numpy/common/along.h"
#include "lang/object/composite.h"
#include "lang/object/convert.h"
#include "lang/object/str.h"
#include "lang/object/views.h"

enum { ARRAY, KTH, AXIS, KIND };
enum { VALUES, INDICES };

/* The places, from 0. */
static rf_node *read_places(rf_context *cx, rf_object *given, rf_node *length) {
    rf_node *kth = rf_cast(cx, rf_to_indices(cx, given, "kth"), RF_I64);
    if (kth->shape.ndim > 1) RF_REFUSE(cx, "kth must be an integer or a list of them");
    rf_node *place =
        rf_choose(cx, rf_at_least(cx, kth, 0), kth, rf_binary(cx, RF_OP_ADD, kth, length));
    rf_node *is_off =
        rf_binary(cx, RF_OP_LE, rf_cast(cx, length, RF_U64), rf_cast(cx, place, RF_U64));
    if (kth->shape.ndim) {
        rf_reduction worst = {RF_MAX, kth, RF_I64, .where = is_off};
        kth = rf_graph_reduce(cx->g, &worst);
        is_off = rf_at_least(cx, rf_graph_count(cx->g, is_off), 1);
    }
    rf_node *ok =
        rf_binary(cx, RF_OP_OR, rf_unary(cx, RF_OP_NOT, is_off), rf_with(cx, RF_OP_EQ, length, 0));
    rf_require(cx, ok, "kth={0} is out of range for an axis of length {1}", kth, length);
    return place;
}

/* `carried` is on x's rows. */
static rf_node *split_around(rf_context *cx, rf_node *x, rf_node *place, rf_node *carried) {
    rf_population from = {.values = x, .cell_count = 1, .cell_sizes = x->shape.rows->length};
    rf_node *found[2];
    rf_select_neighbours(cx, &from, (rf_node *[]){place, NULL}, found);
    rf_node *keys = rf_order_key(cx, x), *pivot = rf_order_key(cx, found[0]);
    rf_node *parts[] = {rf_binary(cx, RF_OP_LT, keys, pivot), rf_binary(cx, RF_OP_EQ, keys, pivot),
                        rf_binary(cx, RF_OP_LT, pivot, keys)};
    for (int i = 0; i < 3; i++) parts[i] = rf_graph_filter(cx->g, carried, parts[i]);
    return rf_align(cx, rf_graph_concat_rows(cx->g, parts, 3), x->shape.rows);
}

static rf_object *call_partition(rf_context *cx, const rf_call *call) {
    bool flattens = call->given[AXIS] && !call->arg[AXIS];
    rf_object *x =
        flattens ? RF_NUMPY(cx, "ravel", call->arg[ARRAY]) : rf_as_array(cx, call->arg[ARRAY]);
    int ndim = rf_ndim_of(cx, x);
    int axis = rf_to_axis(cx, call->arg[AXIS] ? call->arg[AXIS] : rf_new_int(cx, -1), ndim);
    if (call->arg[KIND] && strcmp(rf_to_text(cx, call->arg[KIND], "kind"), "introselect") != 0)
        RF_REFUSE(cx, "the only kind of %s() is 'introselect'", call->name);
    rf_node *length = rf_length_along(cx, x, axis),
            *place = read_places(cx, call->arg[KTH], length);
    if (ndim > 1 || place->shape.ndim || rf_as_composite(cx, x) || rf_is_exactly(length, 0))
        return RF_NUMPY(cx, call->variant == VALUES ? "sort" : "argsort", x, rf_new_int(cx, axis));
    rf_node *values = rf_to_node(cx, x);
    return rf_new_array(
        cx, split_around(cx, values, place,
                         call->variant == VALUES ? values : rf_row_numbers(cx, values)));
}

static rf_object *call_partition_in_place(rf_context *cx, const rf_call *call) {
    rf_check_changeable(cx, call->arg[ARRAY]);
    if (call->given[AXIS] && !call->arg[AXIS])
        RF_REFUSE_AS(cx, TYPE, "x.partition() needs an axis, not None");
    rf_overwrite(cx, call->arg[ARRAY], call_partition(cx, call));
    return rf_object_new(cx, RF_OBJECT_NONE);
}

#define PARTITION "a kth axis? kind? order!"

const rf_function rf_partition_functions[] = {
    {"partition", PARTITION, RF_FUNCTION, call_partition, VALUES},
    {"partition", PARTITION, RF_ON_ARRAY, call_partition_in_place, VALUES},
    {"argpartition", PARTITION, RF_FUNCTION_OR_METHOD, call_partition, INDICES},
    {0},
};
