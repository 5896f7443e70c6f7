/* Sums, means and differences of times and durations. All are exact. */
#include "lang/numpy/common/along.h"
#include "lang/numpy/common/reduction_axes.h"
#include "lang/numpy/operators/time_operators.h"
#include "lang/numpy/times/overloads.h"
#include "lang/object/convert.h"
#include "lang/object/index.h"

#include <math.h>

enum { SKIPS_NAT = 1 };

static rf_node *count_of(rf_context *cx, const rf_extent *e, rf_node *mask) {
    return rf_extent_sum(cx, e, mask, RF_I64, NULL);
}

static rf_node *zero_where(rf_context *cx, rf_node *mask, rf_node *x) {
    return rf_choose(cx, mask, rf_int(cx, 0), x);
}

static rf_extent read_extent(rf_context *cx, rf_time_call *c) {
    if (*rf_time_argument(c, "dtype"))
        RF_REFUSE_AS(cx, UNSUPPORTED, "%s() takes no dtype= with times; convert with astype",
                     c->call.name);
    return rf_read_extent(cx, &c->call, (int)(rf_time_argument(c, "keepdims") - c->call.arg));
}

/* The sum has checked all but the one int64 that is NaT. */
static rf_node *checked_sum(rf_context *cx, rf_node *sum) {
    return rf_graph_check(cx->g, sum, rf_with(cx, RF_OP_NE, sum, RF_NAT),
                          "a sum of durations overflows int64", NULL, NULL);
}

static rf_object *sum(rf_context *cx, rf_time_call *c) {
    rf_time_type type = rf_unwrap_operands(cx, c, false);
    rf_check_durations(cx, c, type);
    rf_extent e = read_extent(cx, c);
    rf_node *missing = rf_is_nat(cx, e.x), *initial = rf_extent_initial(cx, &e, RF_I64);
    rf_node *total =
        checked_sum(cx, rf_extent_sum(cx, &e, zero_where(cx, missing, e.x), RF_I64, NULL));
    if (c->variant != SKIPS_NAT)
        total = rf_nat_where(cx, rf_at_least(cx, count_of(cx, &e, missing), 1), total);
    return rf_new_times(cx,
                        (rf_times){initial ? rf_add_ticks(cx, total, initial, type) : total, type});
}

/* The ticks of a few times already add up to more than int64 holds. So their digits in base 2^21
 * are summed apart, and divided in turn. A time is rounded down, and a duration toward zero, as in
 * NumPy. */
static rf_object *mean(rf_context *cx, rf_time_call *c) {
    enum { BITS = 21 };
    rf_time_type type = rf_unwrap_operands(cx, c, false);
    rf_extent e = read_extent(cx, c);
    rf_node *missing = rf_is_nat(cx, e.x), *x = zero_where(cx, missing, e.x);
    rf_node *terms = count_of(cx, &e, rf_unary(cx, RF_OP_NOT, missing));
    rf_node *quotient = rf_int(cx, 0), *rest = quotient;
    for (int shift = 2 * BITS; shift >= 0; shift -= BITS) {
        rf_node *digit = rf_with(cx, RF_OP_SHIFT_RIGHT, x, shift);
        if (shift < 2 * BITS) digit = rf_with(cx, RF_OP_AND, digit, (1 << BITS) - 1);
        rest = rf_binary(cx, RF_OP_ADD, rf_with(cx, RF_OP_MUL, rest, 1 << BITS),
                         rf_extent_sum(cx, &e, digit, RF_I64, NULL));
        quotient = rf_binary(cx, RF_OP_ADD, rf_with(cx, RF_OP_MUL, quotient, 1 << BITS),
                             rf_binary(cx, RF_OP_FLOOR_DIV, rest, terms));
        rest = rf_binary(cx, RF_OP_MOD, rest, terms);
    }
    if (type.is_duration) {
        rf_node *goes_up = rf_binary(cx, RF_OP_AND, rf_with(cx, RF_OP_LT, quotient, 0),
                                     rf_with(cx, RF_OP_NE, rest, 0));
        quotient = rf_binary(cx, RF_OP_ADD, quotient, rf_cast(cx, goes_up, RF_I64));
    }
    rf_node *is_lost = rf_with(cx, RF_OP_EQ, terms, 0);
    if (c->variant != SKIPS_NAT)
        is_lost = rf_binary(cx, RF_OP_OR, is_lost, rf_at_least(cx, count_of(cx, &e, missing), 1));
    return rf_new_times(cx, (rf_times){rf_nat_where(cx, is_lost, quotient), type});
}

static rf_object *running_sum(rf_context *cx, rf_time_call *c) {
    rf_time_type type = rf_unwrap_operands(cx, c, false);
    rf_check_durations(cx, c, type);
    rf_node *ticks = c->call.arg[0]->node, *missing = rf_is_nat(cx, ticks);
    c->call.arg[0] = rf_new_array(cx, zero_where(cx, missing, ticks));
    rf_times sums = rf_to_times(cx, rf_call_for_times(cx, c, type));
    sums.ticks = checked_sum(cx, sums.ticks);
    if (c->variant == SKIPS_NAT) return rf_new_times(cx, sums);
    c->call.arg[0] = rf_new_array(cx, missing);
    rf_node *nodes[] = {rf_to_node(cx, rf_call_plainly(cx, c)), sums.ticks};
    rf_broadcast(cx, nodes, 2);
    return rf_new_times(cx,
                        (rf_times){rf_nat_where(cx, rf_at_least(cx, nodes[0], 1), nodes[1]), type});
}

static rf_object *peak_to_peak(rf_context *cx, rf_time_call *c) {
    rf_time_call ends[] = {*c, *c};
    rf_object *results[2];
    for (int i = 0; i < 2; i++) {
        ends[i].function = cx->lookup_builtin(cx, i ? "amin" : "amax")->function;
        ends[i].call.name = ends[i].function->name;
        ends[i].call.variant = ends[i].function->variant;
        results[i] = rf_call_on_times(cx, ends[i].function, &ends[i].call);
    }
    return rf_time_operate(cx, RF_MINUS, results[0], results[1]);
}

/* A single value stands for a whole slice across the axis. */
static rf_object *as_end(rf_context *cx, rf_object *end, const rf_node *x, int axis) {
    if (end->node->shape.ndim) return end;
    rf_shape slice = x->shape;
    slice.dim[axis] = 1;
    if (!axis) slice = rf_graph_known_shape(cx->g, slice.ndim, slice.dim);
    return rf_new_array(cx, rf_graph_full(cx->g, &slice, end->node));
}

static rf_object *differences(rf_context *cx, rf_time_call *c) {
    rf_object *order = *rf_time_argument(c, "n"), *along = *rf_time_argument(c, "axis"),
              *given = c->call.arg[0];
    int64_t n = order ? rf_compute_now(cx, rf_to_length(cx, order, "n")).i64 : 1;
    rf_time_type type = rf_unwrap_operands(cx, c, false);
    rf_object *x = c->call.arg[0], *parts = rf_new_sequence(cx, RF_OBJECT_LIST, NULL, 0);
    if (!x->node->shape.ndim) RF_REFUSE(cx, "diff() needs an array, not one time");
    int axis = along ? rf_to_axis(cx, along, x->node->shape.ndim) : x->node->shape.ndim - 1;
    if (!n) return given;
    for (int i = 0; i < c->count; i++)
        if (*rf_time_operand(c, i))
            rf_append(cx, parts, as_end(cx, *rf_time_operand(c, i), x->node, axis));
    if (parts->count > 1) x = RF_NUMPY(cx, "concatenate", parts, rf_new_int(cx, axis));
    rf_time_type span = {type.unit, type.count, true, RF_NO_CALENDAR};
    for (; n > 0 && x->node->shape.dim[axis]; n--) {
        rf_node *sides[] = {rf_slice_along(cx, x, axis, rf_new_int(cx, 1), NULL)->node,
                            rf_slice_along(cx, x, axis, NULL, rf_new_int(cx, -1))->node};
        rf_broadcast(cx, sides, 2);
        x = rf_new_array(cx, rf_subtract_ticks(cx, sides[0], sides[1], span));
    }
    return rf_new_times(cx, (rf_times){x->node, span});
}

static rf_object *flat_differences(rf_context *cx, rf_time_call *c) {
    rf_object *in_order[] = {*rf_time_argument(c, "to_begin"),
                             RF_NUMPY(cx, "diff", RF_NUMPY(cx, "ravel", c->call.arg[0])),
                             *rf_time_argument(c, "to_end")};
    rf_object *parts = rf_new_sequence(cx, RF_OBJECT_LIST, NULL, 0);
    for (int i = 0; i < 3; i++)
        if (in_order[i]) rf_append(cx, parts, in_order[i]);
    return RF_NUMPY(cx, "concatenate", parts, NULL);
}

/* np.maximum.reduce(t) and the like. The variant is true for accumulate(). */
static rf_object *by_ufunc(rf_context *cx, rf_time_call *c) {
    static const char *const names[][3] = {{"add", "sum", "cumsum"},
                                           {"minimum", "amin", "cummin"},
                                           {"maximum", "amax", "cummax"},
                                           {"fmin", "nanmin", NULL},
                                           {"fmax", "nanmax", NULL}};
    static const char *const options[] = {"dtype", "keepdims", "initial", "where"};
    rf_object **axis = rf_time_argument(c, "axis");
    rf_argument arguments[6] = {{NULL, *rf_time_operand(c, 0), cx->g->at},
                                {"axis", *axis, cx->g->at}};
    if (!*axis)
        arguments[1].value = c->call.given[axis - c->call.arg] ? rf_object_new(cx, RF_OBJECT_NONE)
                                                               : rf_new_int(cx, 0);
    int count = 2;
    for (size_t i = 0; i < sizeof options / sizeof *options; i++) {
        rf_object **given = rf_time_argument(c, options[i]);
        if (given && *given) arguments[count++] = (rf_argument){options[i], *given, cx->g->at};
    }
    for (size_t i = 0; i < sizeof names / sizeof *names; i++)
        if (!strcmp(names[i][0], c->call.arg[0]->function->name) && names[i][1 + c->variant])
            return rf_call_builtin(cx, names[i][1 + c->variant], arguments, count);
    return rf_call_plainly(cx, c); /* which refuses them */
}

static rf_object *histogram(rf_context *cx, rf_time_call *c) {
    rf_object *bins = *rf_time_argument(c, "bins");
    if (!bins ||
        (!rf_is_sequence(bins) && !(rf_time_type_of(bins) && rf_array_shape(cx, bins).ndim)))
        RF_REFUSE_AS(
            cx, TYPE,
            "histogram() of times needs the edges of its bins, as from arange(start, stop, step)");
    rf_time_type type = rf_unwrap_operands(cx, c, false);
    rf_object *pair = rf_call_plainly(cx, c);
    return rf_new_pair(cx, pair->items[0],
                       rf_new_times(cx, (rf_times){rf_to_node(cx, pair->items[1]), type}));
}

/* Counted from the first point, times keep their last digits as floats. */
static rf_object *interpolate(rf_context *cx, rf_time_call *c) {
    rf_time_type type = rf_unwrap_operands(cx, c, false),
                 span = {type.unit, type.count, true, RF_NO_CALENDAR};
    rf_node *origin = rf_to_node(cx, RF_NUMPY(cx, "amin", c->call.arg[1]));
    origin = rf_graph_check(cx->g, origin, rf_with(cx, RF_OP_NE, origin, RF_NAT),
                            "interp() cannot take NaT in xp", NULL, NULL);
    for (int i = 0; i < c->count; i++) {
        rf_object **x = rf_time_operand(c, i);
        rf_node *since = rf_subtract_ticks(cx, (*x)->node, origin, span);
        *x = rf_new_array(cx, rf_choose(cx, rf_is_nat(cx, since), rf_float_as(cx, NAN, RF_F64),
                                        rf_cast(cx, since, RF_F64)));
    }
    return rf_call_plainly(cx, c);
}

const rf_time_overload rf_time_statistics_overloads[] = {
    {"sum", "a initial", sum, 0},
    {"nansum", "a initial", sum, SKIPS_NAT},
    {"mean", "a", mean, 0},
    {"nanmean", "a", mean, SKIPS_NAT},
    {"cumsum cumulative_sum", "a x", running_sum, 0},
    {"nancumsum", "a", running_sum, SKIPS_NAT},
    {"histogram", "a bins", histogram, 0},
    {"interp", "x xp", interpolate, 0},
    {"ediff1d", "ary", flat_differences, 0},
    {"reduce", "array", by_ufunc, false},
    {"accumulate", "array", by_ufunc, true},
    {"ptp", "a", peak_to_peak, 0},
    {"diff", "prepend a append", differences, 0},
    {0},
};
