/* The least and greatest elements, and where they are. Much of it works on the keys of op.h, whose
 * unsigned maximum belongs to the extreme, and among which 0 is no number's. */
#include "graph/move.h"
#include "lang/numpy/common/reduction_axes.h"

/* A variant is RF_MIN or RF_MAX, and perhaps this. */
enum { SKIPS_NAN = 1 << 8 };

static rf_statistic statistic_of(const rf_call *call) {
    return (rf_statistic)(call->variant & (SKIPS_NAN - 1));
}

static rf_node *to_key(rf_context *cx, rf_statistic what, rf_node *x) {
    return rf_unary(cx, what == RF_MIN ? RF_OP_MIN_KEY : RF_OP_MAX_KEY, x);
}

/* `result`, failing where `filled` says that a cell had nothing to compare. */
static rf_node *require_filled(rf_context *cx, const rf_call *call, const rf_extent *e,
                               rf_node *result, rf_node *filled) {
    const char *cause = e->key                    ? "the empty group"
                        : e->where                ? "a result with no elements left"
                        : rf_extent_spans_rows(e) ? "an empty array"
                                                  : "an empty axis";
    const char *message =
        rf_arena_printf(cx->arena, "%s() needs initial= for %s", call->name, cause);
    if (rf_is_const(filled) && !filled->value.b8 && rf_extent_spans_rows(e))
        rf_raise(cx->arena, RF_ERR_DATA, cx->g->at, "%s", message);
    return rf_graph_check(cx->g, result, filled, message, NULL, NULL);
}

/* The same, unless initial= says what those cells are to hold. */
static rf_node *or_initial(rf_context *cx, const rf_call *call, const rf_extent *e, rf_node *result,
                           rf_node *filled) {
    rf_node *initial = rf_extent_initial(cx, e, result->dtype);
    return initial ? rf_choose(cx, filled, result, initial)
                   : require_filled(cx, call, e, result, filled);
}

static rf_node *has_terms(rf_context *cx, const rf_extent *e) {
    if (e->grouping && !e->where && rf_shape_width(&e->x->shape)) return rf_bool(cx, true);
    return rf_at_least(cx, rf_extent_terms(cx, e), 1);
}

static rf_node *key_unless_nan(rf_context *cx, rf_statistic what, rf_node *x) {
    return rf_choose(cx, rf_unary(cx, RF_OP_ISNAN, x), rf_int_as(cx, 0, RF_U64),
                     to_key(cx, what, x));
}

/* The key 0 stands for a NaN, so a cell of nothing else gives that without being counted. */
static rf_node *extreme_of_numbers(rf_context *cx, const rf_extent *e, rf_statistic what,
                                   rf_node *initial) {
    rf_node *key = rf_extent_extreme(cx, e, RF_MAX, key_unless_nan(cx, what, e->x));
    if (initial) key = rf_binary(cx, RF_OP_MAXIMUM, key, key_unless_nan(cx, what, initial));
    return rf_graph_map_to(cx->g, what == RF_MIN ? RF_OP_FROM_MIN_KEY : RF_OP_FROM_MAX_KEY,
                           e->x->dtype, key, NULL, NULL);
}

static rf_object *call_extreme(rf_context *cx, const rf_call *call) {
    rf_statistic what = statistic_of(call);
    rf_extent e = rf_read_extent(cx, call, 3);
    rf_node *initial = rf_extent_initial(cx, &e, e.x->dtype), *result;
    if (call->variant & SKIPS_NAN && rf_dtype_is_float(e.x->dtype)) {
        result = extreme_of_numbers(cx, &e, what, initial);
    } else {
        result = rf_extent_extreme(cx, &e, what, e.x);
        if (initial)
            result = rf_binary(cx, what == RF_MIN ? RF_OP_MINIMUM : RF_OP_MAXIMUM, result, initial);
    }
    if (!initial) result = require_filled(cx, call, &e, result, has_terms(cx, &e));
    return rf_new_array(cx, result);
}

static rf_object *call_ptp(rf_context *cx, const rf_call *call) {
    rf_extent e = rf_read_extent(cx, call, 3);
    if (e.x->dtype == RF_BOOL)
        RF_REFUSE_AS(cx, TYPE, "ptp() is not defined on bool; convert with astype");
    rf_node *greatest = rf_extent_extreme(cx, &e, RF_MAX, e.x);
    rf_node *span = rf_binary(cx, RF_OP_SUB, greatest, rf_extent_extreme(cx, &e, RF_MIN, e.x));
    return rf_new_array(cx, or_initial(cx, call, &e, span, has_terms(cx, &e)));
}

/* Each element's place in C order over the axes that are reduced. */
static rf_node *places(rf_context *cx, const rf_extent *e) {
    const rf_shape *shape = &e->x->shape;
    rf_node *place = rf_int(cx, 0);
    for (int axis = 0; axis < shape->ndim; axis++)
        if (e->axes & rf_axis(axis))
            place = rf_binary(cx, RF_OP_ADD, rf_with(cx, RF_OP_MUL, place, shape->dim[axis]),
                              rf_graph_iota(cx->g, shape, axis));
    return place;
}

/* Whether every such place is sure to be below `limit`. */
static bool places_are_below(const rf_extent *e, int64_t limit) {
    int64_t rows = rf_extent_spans_rows(e) ? rf_rows_at_most(e->x->shape.rows) : 1;
    return rows != RF_UNKNOWN && rows <= limit / RF_MAX(rf_shape_extent(&e->x->shape, e->axes), 1);
}

/* Places count down from `top`, so that the first has the largest number and none has 0. Where the
 * key leaves room, they go in its low bits. Else the best key is found first. */
static rf_object *call_place_of_extreme(rf_context *cx, const rf_call *call) {
    rf_extent e = rf_read_extent(cx, call, 3);
    if (call->variant & SKIPS_NAN) rf_extent_skip_nan(cx, &e);
    rf_node *x = e.x->dtype == RF_F16 ? rf_cast(cx, e.x, RF_F32) : e.x;
    if (rf_dtype_is_float(x->dtype)) x = rf_with(cx, RF_OP_ADD, x, 0); /* -0 ties with +0 */
    rf_node *key = to_key(cx, statistic_of(call), x);
    int spare_bits = 64 - 8 * rf_dtype_size(x->dtype);
    bool packs = spare_bits && places_are_below(&e, ((int64_t)1 << spare_bits) - 1);
    rf_node *top = rf_int(cx, packs ? ((int64_t)1 << spare_bits) - 1 : INT64_MAX);
    rf_node *rank = rf_cast(cx, rf_binary(cx, RF_OP_SUB, top, places(cx, &e)), RF_U64);
    rf_extent winners = e;
    if (packs) {
        rank = rf_binary(cx, RF_OP_OR, rf_with(cx, RF_OP_SHIFT_LEFT, key, spare_bits), rank);
    } else {
        rf_node *best = rf_extent_spread(cx, &e, rf_extent_extreme(cx, &e, RF_MAX, key));
        rf_extent_narrow(cx, &winners, rf_binary(cx, RF_OP_EQ, key, best));
    }
    rf_node *first = rf_cast(cx, rf_extent_extreme(cx, &winners, RF_MAX, rank), RF_I64);
    first = rf_binary(cx, RF_OP_AND, first, top);
    rf_node *filled = e.where || e.key ? rf_with(cx, RF_OP_NE, first, 0) : has_terms(cx, &e);
    return rf_new_array(cx, or_initial(cx, call, &e, rf_binary(cx, RF_OP_SUB, top, first), filled));
}

#define EXTREME "a axis? out!" RF_EXTENT_PARAMETERS

const rf_function rf_extreme_functions[] = {
    {"min", EXTREME, RF_FUNCTION_OR_METHOD, call_extreme, RF_MIN},
    {"max", EXTREME, RF_FUNCTION_OR_METHOD, call_extreme, RF_MAX},
    {"amin", EXTREME, RF_FUNCTION, call_extreme, RF_MIN},
    {"amax", EXTREME, RF_FUNCTION, call_extreme, RF_MAX},
    {"nanmin", EXTREME, RF_FUNCTION, call_extreme, RF_MIN | SKIPS_NAN},
    {"nanmax", EXTREME, RF_FUNCTION, call_extreme, RF_MAX | SKIPS_NAN},
    {"ptp", EXTREME, RF_FUNCTION, call_ptp, 0},
    {"argmin", EXTREME, RF_FUNCTION_OR_METHOD, call_place_of_extreme, RF_MIN},
    {"argmax", EXTREME, RF_FUNCTION_OR_METHOD, call_place_of_extreme, RF_MAX},
    {"nanargmin", EXTREME, RF_FUNCTION, call_place_of_extreme, RF_MIN | SKIPS_NAN},
    {"nanargmax", EXTREME, RF_FUNCTION, call_place_of_extreme, RF_MAX | SKIPS_NAN},
    {0},
};
