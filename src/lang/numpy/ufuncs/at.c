#include "lang/numpy/ufuncs/at.h"

#include "graph/move.h"
#include "lang/lower/gather.h"
#include "lang/lower/hits.h"
#include "lang/lower/order.h"
#include "lang/numpy/common/along.h"
#include "lang/numpy/indexing/scatter.h"
#include "lang/numpy/ufuncs/folds.h"
#include "lang/object/convert.h"
#include "lang/object/index.h"
#include "lang/object/out.h"
#include "lang/object/update.h"
#include "lang/object/views.h"

#include <inttypes.h>
#include <math.h>

enum { UFUNC, ARRAY, INDEX, VALUE };
enum { MOST_TURNS = 64 }; /* each is a gather and a scatter */

typedef struct {
    rf_combiner base;
    const rf_call *call;
} accumulation;

static bool is(const rf_call *call, const char *name) {
    return !strcmp(call->arg[UFUNC]->function->name, name);
}

/* For each row of the base, a statistic of the rows that hit it. */
static rf_node *by_index(rf_context *cx, rf_statistic what, const rf_node *base, rf_node *index,
                         rf_node *rows) {
    rf_reduction r = {what,
                      rows,
                      what == RF_SUM ? RF_I64 : rows->dtype,
                      rf_later_axes(&base->shape),
                      index,
                      .shape = base->shape};
    return rf_graph_reduce(cx->g, &r);
}

static rf_node *extreme(rf_context *cx, bool is_least, rf_node *base, rf_node *index,
                        rf_node *rows) {
    rf_op op = base->dtype == RF_BOOL ? (is_least ? RF_OP_AND : RF_OP_OR)
                                      : (is_least ? RF_OP_MINIMUM : RF_OP_MAXIMUM);
    return rf_binary(
        cx, op, base,
        by_index(cx, is_least ? RF_MIN : RF_MAX, base, index, rf_cast(cx, rows, base->dtype)));
}

static rf_node *extreme_of_numbers(rf_context *cx, bool is_least, rf_node *base, rf_node *index,
                                   rf_node *rows) {
    if (!rf_dtype_is_float(base->dtype)) return extreme(cx, is_least, base, index, rows);
    rows = rf_cast(cx, rows, base->dtype);
    rf_node *beaten = rf_float_as(cx, is_least ? INFINITY : -INFINITY, base->dtype);
    rf_node *is_number = rf_binary(cx, RF_OP_EQ, rows, rows);
    rf_node *found =
        extreme(cx, is_least, rf_choose(cx, rf_unary(cx, RF_OP_ISNAN, base), beaten, base), index,
                rf_choose(cx, is_number, rows, beaten));
    return rf_choose(cx, by_index(cx, RF_MAX, base, index, is_number), found, base);
}

/* RF_OP_AND, RF_OP_OR or RF_OP_XOR. An element that is hit becomes 0 or 1. */
static rf_node *logical(rf_context *cx, rf_op op, rf_node *base, rf_node *index, rf_node *rows) {
    rf_node *found = by_index(cx,
                              op == RF_OP_XOR  ? RF_SUM
                              : op == RF_OP_OR ? RF_MAX
                                               : RF_MIN,
                              base, index, rf_cast(cx, rows, RF_BOOL));
    if (op == RF_OP_XOR) found = rf_cast(cx, rf_with(cx, RF_OP_AND, found, 1), RF_BOOL);
    rf_node *truths = rf_binary(cx, op, rf_cast(cx, base, RF_BOOL), found);
    if (base->dtype == RF_BOOL) return truths;
    rf_node *is_hit =
        by_index(cx, RF_MAX, base, index, rf_graph_full(cx->g, &rows->shape, rf_bool(cx, true)));
    return rf_choose(cx, is_hit, rf_cast(cx, truths, base->dtype), base);
}

static rf_node *product(rf_context *cx, const rf_call *call, rf_node *base, rf_node *index,
                        rf_node *rows) {
    if (rf_dtype_is_float(base->dtype)) rows = rf_cast(cx, rows, RF_F64);
    rf_argument arguments[] = {{.value = rf_new_array(cx, rows)},
                               {.keyword = "by", rf_new_array(cx, index)},
                               {.keyword = "groups", rf_new_length(cx, base->shape.rows->length)}};
    rf_object *factors = rf_call_builtin(cx, "prod", arguments, 3);
    if (!rf_dtype_is_float(base->dtype))
        factors = rf_new_array(cx, rf_cast(cx, factors->node, base->dtype));
    return rf_cast(cx, rf_apply_ufunc(cx, call->arg[UFUNC], rf_new_array(cx, base), factors)->node,
                   base->dtype);
}

/* From here on, the updates are sorted by their rows. */

/* The base, with one update for each of the rows where the mask is true. */
static rf_node *updated(rf_context *cx, const rf_call *call, rf_node *base, rf_node *index,
                        rf_node *rows, rf_node *mask) {
    rf_node *hit = rf_graph_filter(cx->g, index, mask);
    rf_object *old = rf_new_array(cx, rf_take_rows_ascending(cx, base, hit));
    rf_object *value =
        call->arg[VALUE] ? rf_new_array(cx, rf_graph_filter(cx->g, rows, mask)) : NULL;
    rf_node *changed =
        rf_cast(cx, rf_apply_ufunc(cx, call->arg[UFUNC], old, value)->node, base->dtype);
    return rf_merge_hits(cx, base, rf_mask_at(cx, hit, base->shape.rows), changed);
}

/* For an associative function: the updates of each row are folded into their last. */
static rf_node *by_runs(rf_context *cx, const rf_call *call, const rf_ufunc_fold *f, rf_node *base,
                        rf_node *index, rf_node *rows) {
    rf_object *runs = rf_with_new_axes(cx, rf_new_array(cx, index), 0, rows->shape.ndim - 1);
    rf_object *so_far = rf_running_fold(
        cx, f, rf_new_array(cx, rf_cast(cx, rows, f->identity->node->dtype)), runs, 0);
    rf_node *is_last = rf_binary(cx, RF_OP_EQ, rf_with(cx, RF_OP_ADD, rf_row_numbers(cx, index), 1),
                                 rf_dim(cx, index, 0));
    is_last = rf_binary(cx, RF_OP_OR, is_last,
                        rf_binary(cx, RF_OP_NE, index, rf_shift_rows(cx, index, 1)));
    return updated(cx, call, base, index, rf_align(cx, so_far->node, index->shape.rows), is_last);
}

/* For any function: the first update of every row, then the second, and so on. */
static rf_node *in_turns(rf_context *cx, const rf_call *call, rf_node *base, rf_node *index,
                         rf_node *rows) {
    rf_graph *g = cx->g;
    rf_node *place = rf_row_numbers(cx, index);
    rf_node *start = rf_choose(cx, rf_run_starts(cx, index), place, rf_int(cx, 0));
    rf_node *turn = rf_binary(cx, RF_OP_SUB, place, rf_graph_scan(g, RF_MAX, start, RF_I64, false));
    int64_t last =
        rf_compute_now(cx, rf_graph_reduce(g, &(rf_reduction){RF_MAX, turn, .dtype = RF_I64})).i64;
    if (last >= MOST_TURNS)
        RF_REFUSE_AS(cx, UNSUPPORTED,
                     "%s() must apply the updates of an element one after another, so it takes at "
                     "most %d, but one has %" PRId64,
                     call->name, MOST_TURNS, last + 1);
    for (int64_t i = 0; i <= last; i++)
        base = updated(cx, call, base, index, rows, rf_with(cx, RF_OP_EQ, turn, i));
    return base;
}

static rf_node *combine(rf_context *cx, const rf_combiner *self, rf_node *base, rf_node *index,
                        rf_node *rows) {
    const rf_call *call = ((const accumulation *)self)->call;
    bool is_bool = base->dtype == RF_BOOL, is_float = rf_dtype_is_float(base->dtype);
    if (is(call, "subtract"))
        rows = rf_unary(cx, RF_OP_NEG,
                        rf_dtype_is_float(rows->dtype) ? rows : rf_cast(cx, rows, RF_I64));
    if (is(call, "add") || is(call, "subtract"))
        return is_bool ? extreme(cx, false, base, index, rows)
                       : rf_add_rows(cx, call->name, base, index, rows);
    if (is(call, "multiply") || (is_float && (is(call, "divide") || is(call, "true_divide"))))
        return product(cx, call, base, index, rows);
    if (is(call, "minimum") || is(call, "maximum"))
        return extreme(cx, is(call, "minimum"), base, index, rows);
    if (is(call, "fmin") || is(call, "fmax"))
        return extreme_of_numbers(cx, is(call, "fmin"), base, index, rows);
    static const char *const bitwise[] = {"bitwise_and", "bitwise_or", "bitwise_xor"};
    static const char *const on_truths[] = {"logical_and", "logical_or", "logical_xor"};
    static const rf_op ops[] = {RF_OP_AND, RF_OP_OR, RF_OP_XOR};
    for (int i = 0; i < 3; i++)
        if (is(call, on_truths[i]) || (is_bool && is(call, bitwise[i])))
            return logical(cx, ops[i], base, index, rows);
    rf_node *order = rf_graph_argsort(cx->g, rf_cast(cx, index, RF_U64));
    index = rf_take_rows(cx, index, order);
    rows = rf_take_rows(cx, rows, order);
    rf_dtype dtype = rf_promote(base->dtype, rows->dtype); /* gcd needs all the bits of both */
    if (!rf_dtype_is_integer(dtype)) dtype = base->dtype;
    rf_ufunc_fold f = {call->name, call->arg[UFUNC], rf_identity_of(cx, call->arg[UFUNC], dtype)};
    return f.identity ? by_runs(cx, call, &f, base, index, rows)
                      : in_turns(cx, call, base, index, rows);
}

/* The dtype of the values, once the function has been seen to take them and the array's. */
static rf_dtype checked_dtype(rf_context *cx, const rf_call *call, rf_dtype own) {
    rf_object *value = call->arg[VALUE];
    rf_dtype dtype = value ? rf_dtype_beside(cx, value, call->arg[ARRAY]) : own;
    bool are_integers = rf_dtype_is_integer(dtype) && rf_dtype_is_integer(own);
    if (is(call, "subtract") && own == RF_BOOL)
        RF_REFUSE_AS(cx, TYPE, "bools cannot be subtracted; convert the array with astype");
    rf_object *sample = rf_new_array(cx, rf_int_as(cx, 1, own));
    rf_object *other = rf_new_array(cx, rf_int_as(cx, 1, are_integers ? own : dtype));
    const rf_node *result =
        rf_apply_ufunc(cx, call->arg[UFUNC], sample, value ? other : NULL)->node;
    if (!result) RF_REFUSE_AS(cx, TYPE, "%s() needs a function with one result", call->name);
    rf_check_cast(cx, call->name, result->dtype, own, "same_kind");
    return dtype;
}

rf_object *rf_call_at(rf_context *cx, const rf_call *call) {
    rf_object *array = call->arg[ARRAY], *index = call->arg[INDEX], *value = call->arg[VALUE];
    rf_check_changeable(cx, array);
    rf_node *x = rf_to_node(cx, array);
    const rf_selection *selection = rf_read_selection(cx, x, index);
    if (rf_may_repeat(selection)) {
        rf_dtype dtype = checked_dtype(cx, call, x->dtype);
        accumulation how = {{combine}, call};
        rf_node *rows = value ? rf_to_node_as(cx, value, dtype) : rf_bool(cx, true);
        rf_overwrite(cx, array, rf_new_ndarray(cx, rf_update(cx, selection, x, rows, &how.base)));
    } else {
        rf_object *part = rf_index_array(cx, array, index);
        rf_set_array_item(cx, array, index, rf_apply_ufunc(cx, call->arg[UFUNC], part, value));
    }
    return rf_object_new(cx, RF_OBJECT_NONE);
}
