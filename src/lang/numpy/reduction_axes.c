#include "lang/numpy/reduction_axes.h"

#include "graph/move.h"
#include "lang/lower/gather.h"
#include "lang/lower/range_analysis.h"
#include "lang/lower/shape.h"
#include "lang/numpy/axes.h"
#include "lang/numpy/groups.h"
#include "lang/numpy/sums.h"
#include "lang/object/convert.h"
#include "lang/object/dtypes.h"

#include <math.h>

/* `groups` is NULL, or the length of axis 0. */
static rf_shape result_shape(rf_interpreter *in, const rf_shape *of, rf_axes axes, bool keepdims,
                             rf_node *groups) {
    const rf_rows *rows = groups ? rf_graph_rows(in->g, groups) : NULL;
    if (!(axes & rf_axis(0))) rows = of->rows;
    int64_t dim[RF_MAX_DIMS] = {1};
    int ndim = rows || keepdims;
    for (int axis = 1; axis < of->ndim; axis++) {
        if (!(axes & rf_axis(axis)))
            dim[ndim++] = of->dim[axis];
        else if (keepdims)
            dim[ndim++] = 1;
    }
    return rows ? rf_checked_shape(in, rows, ndim, dim) : rf_graph_known_shape(in->g, ndim, dim);
}

rf_extent rf_extent_of(rf_interpreter *in, rf_node *x, rf_axes axes, bool keepdims) {
    if (!axes) { /* each element is reduced alone */
        axes = rf_axis(x->shape.ndim);
        x = rf_insert_axis(in, x, x->shape.ndim);
        keepdims = false;
    }
    return (rf_extent){
        .x = x, .axes = axes, .shape = result_shape(in, &x->shape, axes, keepdims, NULL)};
}

static rf_node *read_mask(rf_interpreter *in, rf_object *where) {
    rf_node *mask = rf_to_node(in, where);
    if (mask->dtype != RF_BOOL)
        RF_REFUSE(in, "where= must be a mask of bools, not %s; write a comparison",
                  rf_describe(in, where));
    return rf_is_known(mask) && mask->value.b8 ? NULL : mask;
}

static bool has_rows_of(const rf_node *mask, const rf_node *x) {
    return mask && x->shape.ndim && mask->shape.ndim == x->shape.ndim && mask->shape.dim[0] != 1;
}

/* The rows in which the mask keeps something. */
static rf_node *used_rows(rf_interpreter *in, rf_node *mask, const rf_node *x) {
    if (!mask) return NULL;
    if (!has_rows_of(mask, x)) mask = rf_broadcast_to(in, mask, &x->shape);
    if (mask->shape.ndim == 1) return mask;
    rf_extent each_row = rf_extent_of(in, mask, rf_later_axes(&mask->shape), false);
    return rf_extent_extreme(in, &each_row, RF_MAX, mask);
}

/* Brings x, and those of the others that have its rows, to one row set. */
static void align_operands(rf_interpreter *in, rf_node **x, rf_node **mask, rf_node **keys) {
    rf_node **operands[3] = {x}, *aligned[3];
    int count = 1;
    if (has_rows_of(*mask, *x)) operands[count++] = mask;
    if (*keys) operands[count++] = keys;
    for (int i = 0; i < count; i++) aligned[i] = *operands[i];
    if (count > 1) rf_align_all(in, aligned, count);
    for (int i = 0; i < count; i++) *operands[i] = aligned[i];
}

static rf_axes read_axes(rf_interpreter *in, rf_object *axis, int ndim, bool grouped) {
    if (grouped && !ndim) RF_REFUSE(in, "by= groups the rows of an array, but this is one number");
    if (!axis && grouped) return rf_axis(0);
    rf_axes axes = rf_to_axes(in, axis, RF_MAX(ndim, 1)).set;
    if (grouped && !(axes & rf_axis(0)))
        RF_REFUSE(in, "by= reduces the rows of each group, so axis= must include 0");
    return ndim ? axes : 0;
}

rf_extent rf_read_extent(rf_interpreter *in, const rf_call *call, int keepdims) {
    enum { KEEPDIMS, INITIAL, WHERE, BY, GROUPS };
    rf_object *const *option = call->arg + keepdims;
    if (option[GROUPS] && !option[BY]) RF_REFUSE(in, "groups= needs by=, the group of each row");
    rf_node *x = rf_to_node(in, call->arg[0]);
    rf_axes axes = read_axes(in, call->arg[1], x->shape.ndim, option[BY]);
    bool keeps = rf_to_flag(in, option[KEEPDIMS], false);
    rf_node *mask = option[WHERE] ? read_mask(in, option[WHERE]) : NULL;
    rf_node *keys = option[BY] ? rf_to_keys(in, option[BY], "by=") : NULL;
    align_operands(in, &x, &mask, &keys);

    rf_extent e = rf_extent_of(in, x, axes, keeps);
    e.initial = option[INITIAL];
    if (mask) e.where = rf_broadcast_to(in, mask, &x->shape);
    if (mask && !axes) e.where = rf_insert_axis(in, e.where, x->shape.ndim);
    if (!keys) return e;
    rf_node *used = used_rows(in, mask, x), *count = rf_group_count(in, option[GROUPS], keys, used);
    e.key = rf_checked_keys(in, keys, count, used);
    e.shape = result_shape(in, &x->shape, axes, keeps, count);
    return e;
}

void rf_extent_narrow(rf_interpreter *in, rf_extent *e, rf_node *mask) {
    e->where = e->where ? rf_binary(in, RF_OP_AND, e->where, mask) : mask;
}

void rf_extent_skip_nan(rf_interpreter *in, rf_extent *e) {
    if (rf_dtype_is_float(e->x->dtype))
        rf_extent_narrow(in, e, rf_binary(in, RF_OP_EQ, e->x, e->x));
}

rf_node *rf_extent_initial(rf_interpreter *in, const rf_extent *e, rf_dtype dtype) {
    if (!e->initial) return NULL;
    rf_object *given = rf_to_operand(in, e->initial);
    rf_node *initial = given->kind == RF_OBJECT_ARRAY ? given->node : NULL;
    const char *name = rf_dtype_name(dtype);
    if (initial && rf_dtype_is_float(initial->dtype) && !rf_dtype_is_float(dtype))
        RF_REFUSE(in, "the result is %s, which cannot hold initial=, %s; convert one with astype",
                  name, rf_describe(in, given));
    if (initial && rf_dtype_is_integer(dtype))
        initial = rf_cast_exactly(in, initial, dtype,
                                  rf_arena_printf(in->arena, "initial={0} does not fit %s", name));
    else
        initial = rf_to_node_as(in, given, dtype);
    return initial->shape.ndim ? rf_broadcast_to(in, initial, &e->shape) : initial;
}

/* Across rows. */

static rf_reduction reduction_of(rf_interpreter *in, const rf_extent *e, rf_statistic what,
                                 rf_node *x, rf_dtype dtype) {
    return (rf_reduction){.what = what,
                          .x = x,
                          .dtype = dtype,
                          .kept = rf_later_axes(&x->shape) & ~e->axes,
                          .key = e->key,
                          .keys_ascend = e->key && rf_trend_of(in, e->key).ascends,
                          .shape = e->shape,
                          .where = e->where};
}

static bool has_no_cells(const rf_shape *shape) {
    return shape->ndim && (!shape->dim[0] || !rf_shape_width(shape));
}

static rf_node *reduce_across_rows(rf_interpreter *in, const rf_reduction *r) {
    /* With no groups, every key is out of range, and must still be checked. */
    if (has_no_cells(&r->shape) && !(r->key && rf_shape_width(&r->shape)))
        return rf_graph_full(in->g, &r->shape, rf_int_as(in, 0, r->dtype));
    return rf_graph_reduce(in->g, r);
}

/* Within rows. */

static rf_node *as_result(rf_interpreter *in, const rf_extent *e, rf_node *reduced) {
    return rf_graph_reshape(in->g, reduced, e->shape.ndim, e->shape.dim);
}

static rf_node *masked(rf_interpreter *in, const rf_extent *e, rf_node *x, rf_node *neutral) {
    return e->where ? rf_choose(in, e->where, x, neutral) : x;
}

static rf_node *sum_within_rows(rf_interpreter *in, const rf_extent *e, rf_node *x, rf_dtype dtype,
                                rf_node *initial) {
    x = masked(in, e, x, rf_int_as(in, 0, x->dtype));
    rf_dtype wide = rf_dtype_is_float(dtype) ? RF_F64 : rf_widest_integer(dtype);
    rf_node *sum = as_result(
        in, e, rf_sum_within_rows(in, rf_graph_row_reduce, x, e->axes, initial ? wide : dtype));
    if (!initial) return sum;
    return rf_narrow_sum(in, rf_add_without_wrapping(in, sum, rf_cast(in, initial, wide)), dtype);
}

static rf_node *moment_within_rows(rf_interpreter *in, const rf_extent *e, rf_statistic what,
                                   rf_node *ddof) {
    rf_node *x = rf_cast(in, e->x, RF_F64), *count = rf_cast(in, rf_extent_terms(in, e), RF_F64);
    rf_node *mean = rf_binary(in, RF_OP_DIV, sum_within_rows(in, e, x, RF_F64, NULL), count);
    if (what == RF_MEAN) return mean;
    rf_node *deviation = rf_binary(in, RF_OP_SUB, x, rf_extent_spread(in, e, mean));
    rf_node *squares =
        sum_within_rows(in, e, rf_binary(in, RF_OP_MUL, deviation, deviation), RF_F64, NULL);
    rf_node *freedom = rf_binary(in, RF_OP_SUB, count, rf_cast(in, ddof, RF_F64));
    rf_node *variance = rf_binary(in, RF_OP_DIV, squares, rf_with(in, RF_OP_MAXIMUM, freedom, 0));
    return what == RF_STD ? rf_unary(in, RF_OP_SQRT, variance) : variance;
}

static rf_node *always_beaten(rf_interpreter *in, rf_statistic what, rf_dtype dtype) {
    if (dtype == RF_BOOL) return rf_bool(in, what == RF_MIN);
    return rf_float_as(in, what == RF_MIN ? INFINITY : -INFINITY, dtype); /* casts saturate */
}

/* Either. */

rf_node *rf_extent_sum(rf_interpreter *in, const rf_extent *e, rf_node *x, rf_dtype dtype,
                       rf_node *initial) {
    rf_dtype working = dtype == RF_BOOL ? RF_I64 : dtype;
    if (initial) initial = rf_cast(in, initial, working);
    if (!rf_extent_spans_rows(e))
        return rf_cast(in, sum_within_rows(in, e, x, working, initial), dtype);
    rf_reduction r = reduction_of(in, e, RF_SUM, x, working);
    r.initial = initial;
    return rf_cast(in, reduce_across_rows(in, &r), dtype);
}

rf_node *rf_extent_moment(rf_interpreter *in, const rf_extent *e, rf_statistic what, rf_dtype dtype,
                          rf_node *ddof) {
    if (!rf_extent_spans_rows(e)) return rf_cast(in, moment_within_rows(in, e, what, ddof), dtype);
    rf_reduction r = reduction_of(in, e, what, e->x, dtype);
    r.ddof = ddof;
    return reduce_across_rows(in, &r);
}

rf_node *rf_extent_extreme(rf_interpreter *in, const rf_extent *e, rf_statistic what, rf_node *x) {
    if (rf_extent_spans_rows(e)) {
        rf_reduction r = reduction_of(in, e, what, x, x->dtype);
        return reduce_across_rows(in, &r);
    }
    rf_node *beaten = always_beaten(in, what, x->dtype);
    if (!rf_shape_width(&x->shape)) return rf_graph_full(in->g, &e->shape, beaten);
    return as_result(in, e, rf_graph_row_reduce(in->g, what, masked(in, e, x, beaten), e->axes));
}

rf_node *rf_extent_terms(rf_interpreter *in, const rf_extent *e) {
    if (rf_extent_spans_rows(e)) {
        if (has_no_cells(&e->shape)) return rf_int(in, 1);
        rf_reduction r = reduction_of(in, e, RF_SUM, e->x, RF_I64);
        return rf_graph_terms(in->g, &r);
    }
    if (!e->where) return rf_int(in, rf_length_of_axes(&e->x->shape, e->axes));
    return as_result(in, e, rf_sum_within_rows(in, rf_graph_row_reduce, e->where, e->axes, RF_I64));
}

rf_node *rf_extent_spread(rf_interpreter *in, const rf_extent *e, rf_node *result) {
    const rf_shape *shape = &e->x->shape;
    if (!result->shape.ndim) return result;
    bool gathers = e->key && result->shape.dim[0] > 0 && !rf_graph_fits(in->g, result);
    if (gathers) { /* a row that does not count may have any key */
        rf_node *key = rf_with(in, RF_OP_MINIMUM, e->key, result->shape.dim[0] - 1);
        result = rf_take_rows(in, result, rf_with(in, RF_OP_MAXIMUM, key, 0));
    }
    if (gathers || !rf_extent_spans_rows(e)) {
        rf_shape in_place = result_shape(in, shape, e->axes & ~rf_axis(0), true, NULL);
        return rf_broadcast_to(in, rf_graph_reshape(in->g, result, in_place.ndim, in_place.dim),
                               shape);
    }
    if (!e->key) {
        if (result->shape.ndim == shape->ndim) return rf_broadcast_to(in, result, shape);
        int place[RF_MAX_DIMS] = {0};
        for (int axis = 1, count = 0; axis < shape->ndim; axis++)
            if (!(e->axes & rf_axis(axis))) place[count++] = axis;
        return rf_lay_out(in, result, place, shape);
    }
    rf_node *cell = rf_lay_out(in, e->key, (int[]){0}, shape);
    for (int axis = 1; axis < shape->ndim; axis++)
        if (!(e->axes & rf_axis(axis)))
            cell = rf_binary(in, RF_OP_ADD, rf_with(in, RF_OP_MUL, cell, shape->dim[axis]),
                             rf_graph_iota(in->g, shape, axis));
    return rf_graph_lookup(in->g, result, cell);
}
