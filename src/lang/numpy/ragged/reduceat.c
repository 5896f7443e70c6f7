/* Element i is the reduction of a[indices[i]:indices[i + 1]], and the last goes to the end. Where
 * that slice is empty, it is a[indices[i]]. */
#include "lang/numpy/ragged/reduceat.h"

#include "graph/layout.h"
#include "lang/lower/gather.h"
#include "lang/lower/range_analysis.h"
#include "lang/numpy/common/axes.h"
#include "lang/numpy/common/sums.h"
#include "lang/numpy/ragged/array.h"
#include "lang/numpy/ufuncs/methods.h"
#include "lang/object/convert.h"
#include "lang/object/dtypes.h"
#include "lang/object/slice.h"

#include <math.h>

enum { MOST_SLICES = 256 }; /* of a later axis, each reduced within the rows */

typedef enum { ARITHMETIC, EXTREME, EXTREME_OF_NUMBERS, LOGICAL, BITWISE } family;
typedef struct {
    const char *ufunc, *reduction;
    family family;
} reducer;

/* A sum of bits stands for their parity. */
static const reducer reducers[] = {
    {"add", "np.sum", ARITHMETIC},
    {"multiply", "np.prod", ARITHMETIC},
    {"minimum", "np.min", EXTREME},
    {"maximum", "np.max", EXTREME},
    {"fmin", "np.nanmin", EXTREME_OF_NUMBERS},
    {"fmax", "np.nanmax", EXTREME_OF_NUMBERS},
    {"logical_and", "np.all", LOGICAL},
    {"logical_or", "np.any", LOGICAL},
    {"logical_xor", "np.sum", LOGICAL},
    {"bitwise_and", "np.all", BITWISE},
    {"bitwise_or", "np.any", BITWISE},
    {"bitwise_xor", "np.sum", BITWISE},
};

/* Which elements of an array make each result: those along a later axis, or else those of a row. */
typedef struct {
    int axis;
    const rf_ragged *rows;
} extent;

static rf_node *call_reduction(rf_context *cx, const reducer *r, rf_node *x, extent e,
                               rf_argument option) {
    rf_object *array = rf_new_array(cx, x);
    rf_argument arguments[] = {{.value = e.rows ? rf_new_ragged(cx, array, *e.rows) : array},
                               {"axis", .value = rf_new_int(cx, e.rows ? 1 : e.axis)},
                               option};
    return rf_to_node(cx, rf_call_builtin(cx, r->reduction, arguments, option.keyword ? 3 : 2));
}

static rf_node *reduce_bools(rf_context *cx, const reducer *r, rf_node *x, extent e) {
    rf_node *result = call_reduction(cx, r, x, e, (rf_argument){0});
    return result->dtype == RF_BOOL ? result
                                    : rf_cast(cx, rf_with(cx, RF_OP_AND, result, 1), RF_BOOL);
}

/* Each bit is reduced on its own, along one more axis. */
static rf_node *reduce_bits(rf_context *cx, const reducer *r, rf_node *x, extent e) {
    int last = x->shape.ndim;
    rf_node *words = rf_insert_axis(cx, rf_cast(cx, x, RF_U64), last);
    rf_shape shape = words->shape;
    shape.dim[last] = 8 * (int64_t)rf_dtype_size(x->dtype);
    rf_node *bits = rf_binary(cx, RF_OP_SHIFT_RIGHT, rf_broadcast_to(cx, words, &shape),
                              rf_cast(cx, rf_graph_iota(cx->g, &shape, last), RF_U64));
    bits = reduce_bools(cx, r, rf_cast(cx, rf_with(cx, RF_OP_AND, bits, 1), RF_BOOL), e);
    last = bits->shape.ndim - 1;
    words = rf_binary(cx, RF_OP_SHIFT_LEFT, rf_cast(cx, bits, RF_U64),
                      rf_cast(cx, rf_graph_iota(cx->g, &bits->shape, last), RF_U64));
    return rf_cast(cx, rf_graph_row_reduce(cx->g, RF_SUM, words, rf_axis(last)), x->dtype);
}

/* x has the result's dtype. An empty row gives any value. */
static rf_node *reduce(rf_context *cx, const reducer *r, rf_node *x, extent e) {
    if (r->family == LOGICAL) return reduce_bools(cx, r, x, e);
    if (r->family == BITWISE)
        return x->dtype == RF_BOOL ? reduce_bools(cx, r, x, e) : reduce_bits(cx, r, x, e);
    if (r->family == ARITHMETIC)
        return call_reduction(cx, r, x, e,
                              (rf_argument){"dtype", .value = rf_new_dtype(cx, x->dtype)});
    bool is_least = strstr(r->reduction, "min");
    rf_object *beaten =
        !rf_dtype_is_float(x->dtype)
            ? rf_new_int(cx, is_least ? rf_dtype_greatest(x->dtype) : rf_dtype_least(x->dtype))
        : r->family == EXTREME_OF_NUMBERS ? rf_new_float(cx, NAN)
                                          : rf_new_float(cx, is_least ? INFINITY : -INFINITY);
    return call_reduction(cx, r, x, e, (rf_argument){"initial", .value = beaten});
}

static rf_node *vector_of(rf_context *cx, rf_node *scalar) { return rf_insert_axis(cx, scalar, 0); }

static bool ascends(rf_context *cx, rf_node *indices, rf_node *ends) {
    if (rf_value_range_of(cx, indices).ascends) return true;
    if (!cx->host->will_run) return false;
    return !rf_compute_now(cx, rf_graph_count(cx->g, rf_binary(cx, RF_OP_LT, ends, indices))).i64;
}

/* Indices that ascend cut x into rows where it lies, after a first that is dropped. */
static rf_node *along_rows(rf_context *cx, const reducer *r, rf_node *x, rf_node *indices) {
    rf_node *closed[] = {indices, vector_of(cx, rf_dim(cx, x, 0))};
    rf_node *all_ends = rf_graph_concat_rows(cx->g, closed, 2), *one = rf_int(cx, 1);
    rf_node *ends = rf_graph_slice(cx->g, all_ends, indices->shape.rows, one, one);
    rf_node *lengths = rf_binary(cx, RF_OP_SUB, ends, indices);
    if (!ascends(cx, indices, ends)) {
        rf_ragged rows =
            rf_ragged_from_ranges(cx, x, indices, rf_with(cx, RF_OP_MAXIMUM, lengths, 1));
        return reduce(cx, r, rows.values, (extent){.rows = &rows});
    }
    rf_node *opened[] = {vector_of(cx, rf_int(cx, 0)), indices};
    rf_node *starts = rf_align(cx, rf_graph_concat_rows(cx->g, opened, 2), all_ends->shape.rows);
    rf_ragged rows = {x, starts, all_ends, rf_binary(cx, RF_OP_SUB, all_ends, starts)};
    rf_node *is_used = rf_at_least(cx, rf_ragged_row_numbers(cx, rows), 1);
    /* What is dropped must not make a sum overflow. */
    rf_node *used =
        rf_choose(cx, rf_extend_to(cx, is_used, &x->shape), x, rf_int_as(cx, 0, x->dtype));
    rf_node *reduced = rf_graph_slice(cx->g, reduce(cx, r, used, (extent){.rows = &rows}),
                                      indices->shape.rows, one, one);
    return rf_choose(cx, rf_extend_to(cx, rf_at_least(cx, lengths, 2), &reduced->shape), reduced,
                     rf_take_rows_ascending(cx, x, indices));
}

static rf_node *along_later_axis(rf_context *cx, const reducer *r, rf_node *x, rf_node *indices,
                                 int axis) {
    int64_t count = rf_computed_dim(cx, indices, 0);
    if (!count) return rf_take_range(cx, x, axis, 0, 1, 0);
    if (count > MOST_SLICES)
        return rf_swap_axes(cx, along_rows(cx, r, rf_swap_axes(cx, x, 0, axis), indices), 0, axis);
    rf_node **parts = RF_NEW(cx->arena, rf_node *, count);
    for (int64_t i = count - 1, end = x->shape.dim[axis]; i >= 0; i--) {
        int64_t start = rf_compute_now(cx, rf_graph_lookup(cx->g, indices, rf_int(cx, i))).i64;
        parts[i] = rf_take_range(cx, x, axis, start, 1, RF_MAX(end - start, 1));
        if (end - start > 1)
            parts[i] = rf_insert_axis(cx, reduce(cx, r, parts[i], (extent){.axis = axis}), axis);
        end = start;
    }
    return rf_graph_concat(cx->g, parts, (int)count, axis);
}

static rf_dtype result_dtype(rf_context *cx, const reducer *r, rf_dtype own, rf_object *given) {
    if (r->family == ARITHMETIC && !rf_dtype_is_float(own)) own = rf_widest_integer(own);
    rf_dtype dtype = rf_to_dtype(cx, given, r->family == LOGICAL ? RF_BOOL : own);
    if ((r->family == LOGICAL && dtype != RF_BOOL) ||
        (r->family == BITWISE && rf_dtype_is_float(dtype)))
        RF_REFUSE_AS(cx, TYPE, "%s.reduceat() is not defined on %s", r->ufunc,
                     rf_dtype_name(dtype));
    return dtype;
}

/* Whatever uses the indices waits for their check, since a gather trusts its index. */
static rf_node *checked_indices(rf_context *cx, rf_object *given, rf_node *length) {
    rf_node *indices = rf_cast_saturating(cx, rf_to_indices(cx, given, "the indices"), RF_I64);
    if (indices->shape.ndim != 1)
        RF_REFUSE(cx, "the indices of reduceat() must have one axis, but are %s",
                  rf_describe(cx, given));
    rf_node *highest = rf_graph_reduce(
        cx->g, &(rf_reduction){.what = RF_MAX, .x = rf_cast(cx, indices, RF_U64), .dtype = RF_U64});
    rf_node *ok =
        rf_binary(cx, RF_OP_OR, rf_binary(cx, RF_OP_LT, highest, rf_cast(cx, length, RF_U64)),
                  rf_with(cx, RF_OP_EQ, rf_dim(cx, indices, 0), 0));
    ok = rf_graph_check(cx->g, ok, ok, "index {0} is out of range for reduceat() (length {1})",
                        rf_cast(cx, highest, RF_I64), length);
    return rf_choose(cx, ok, indices, rf_int(cx, 0));
}

static const reducer *reducer_of(rf_context *cx, const char *ufunc) {
    for (size_t i = 0; i < sizeof reducers / sizeof *reducers; i++)
        if (!strcmp(reducers[i].ufunc, ufunc)) return &reducers[i];
    RF_REFUSE_AS(cx, UNSUPPORTED,
                 "%s has no reduceat(); add, multiply, the extremes, and the logical and bitwise "
                 "functions have",
                 ufunc);
}

static rf_object *call_reduceat(rf_context *cx, const rf_call *call) {
    enum { UFUNC, ARRAY, INDICES, AXIS, DTYPE };
    const reducer *r = reducer_of(cx, call->arg[UFUNC]->function->name);
    rf_node *x = rf_to_node(cx, call->arg[ARRAY]);
    if (!x->shape.ndim) RF_REFUSE_AS(cx, TYPE, "reduceat() needs an array, not one value");
    int axis = call->arg[AXIS] ? rf_to_axis(cx, call->arg[AXIS], x->shape.ndim) : 0;
    rf_node *indices = checked_indices(cx, call->arg[INDICES], rf_dim(cx, x, axis));
    x = rf_cast(cx, x, result_dtype(cx, r, x->dtype, call->arg[DTYPE]));
    return rf_new_array(cx, axis ? along_later_axis(cx, r, x, indices, axis)
                                 : along_rows(cx, r, x, indices));
}

rf_object *rf_ufunc_reduceat(rf_context *cx, const rf_object *ufunc) {
    if (rf_ufunc_operand_count(ufunc->function) != 2) return NULL;
    rf_function method = {rf_arena_printf(cx->arena, "%s.reduceat", ufunc->function->name),
                          "ufunc array indices axis? dtype? out!", 0, call_reduceat, 0};
    return rf_new_function(cx, rf_arena_copy(cx->arena, &method, sizeof method),
                           rf_arena_copy(cx->arena, ufunc, sizeof *ufunc));
}
