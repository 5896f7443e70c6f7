#include "lang/numpy/common/reduction_axes.h"

#include "graph/move.h"
#include "graph/strips.h"
#include "lang/lower/gather.h"
#include "lang/lower/range_analysis.h"
#include "lang/lower/shape.h"
#include "lang/numpy/common/axes.h"
#include "lang/numpy/common/groups.h"
#include "lang/numpy/common/sums.h"
#include "lang/object/convert.h"

#include <math.h>

/* `groups` is NULL, or the length of axis 0. */
static rf_shape result_shape(rf_context *cx, const rf_shape *of, rf_axes axes, bool keepdims,
                             rf_node *groups) {
    const rf_rows *rows = groups ? rf_graph_rows(cx->g, groups) : NULL;
    if (!(axes & rf_axis(0))) rows = of->rows;
    int64_t dim[RF_MAX_DIMS] = {1};
    int ndim = rows || keepdims;
    for (int axis = 1; axis < of->ndim; axis++) {
        if (!(axes & rf_axis(axis)))
            dim[ndim++] = of->dim[axis];
        else if (keepdims)
            dim[ndim++] = 1;
    }
    return rows ? rf_checked_shape(cx, rows, ndim, dim) : rf_graph_known_shape(cx->g, ndim, dim);
}

rf_extent rf_extent_of(rf_context *cx, rf_node *x, rf_axes axes, bool keepdims) {
    if (!axes) { /* each element is reduced alone */
        axes = rf_axis(x->shape.ndim);
        x = rf_insert_axis(cx, x, x->shape.ndim);
        keepdims = false;
    }
    return (rf_extent){
        .x = x, .axes = axes, .shape = result_shape(cx, &x->shape, axes, keepdims, NULL)};
}

static rf_node *read_mask(rf_context *cx, rf_object *where) {
    rf_node *mask = rf_to_node(cx, where);
    if (mask->dtype != RF_BOOL)
        RF_REFUSE_AS(cx, TYPE, "where= must be a mask of bools, not %s; write a comparison",
                     rf_describe(cx, where));
    return rf_is_const(mask) && mask->value.b8 ? NULL : mask;
}

static bool has_rows_of(const rf_node *mask, const rf_node *x) {
    return mask && x->shape.ndim && mask->shape.ndim == x->shape.ndim && mask->shape.dim[0] != 1;
}

/* The rows in which the mask keeps something. */
static rf_node *used_rows(rf_context *cx, rf_node *mask, const rf_node *x) {
    if (!mask) return NULL;
    if (!has_rows_of(mask, x)) mask = rf_broadcast_to(cx, mask, &x->shape);
    if (mask->shape.ndim == 1) return mask;
    rf_extent each_row = rf_extent_of(cx, mask, rf_later_axes(&mask->shape), false);
    return rf_extent_extreme(cx, &each_row, RF_MAX, mask);
}

/* Brings x, and those of the others that have its rows, to one row set. */
static void align_operands(rf_context *cx, rf_node **x, rf_node **mask, rf_node **keys) {
    rf_node **operands[3] = {x}, *aligned[3];
    int count = 1;
    if (has_rows_of(*mask, *x)) operands[count++] = mask;
    if (*keys) operands[count++] = keys;
    for (int i = 0; i < count; i++) aligned[i] = *operands[i];
    if (count > 1) rf_align_all(cx, aligned, count);
    for (int i = 0; i < count; i++) *operands[i] = aligned[i];
}

static rf_axes read_axes(rf_context *cx, rf_object *axis, int ndim, bool grouped) {
    if (grouped && !ndim) RF_REFUSE(cx, "by= groups the rows of an array, but this is one number");
    if (!axis && grouped) return rf_axis(0);
    rf_axes axes = rf_to_axes(cx, axis, RF_MAX(ndim, 1)).set;
    if (grouped && !(axes & rf_axis(0)))
        RF_REFUSE(cx, "by= reduces the rows of each group, so axis= must include 0");
    return ndim ? axes : 0;
}

rf_extent rf_read_extent(rf_context *cx, const rf_call *call, int keepdims) {
    enum { KEEPDIMS, INITIAL, WHERE, BY, GROUPS };
    rf_object *const *option = call->arg + keepdims;
    const rf_grouping *by = rf_read_by(cx, option[BY], option[GROUPS]);
    rf_node *x = rf_to_node(cx, call->arg[0]);
    rf_axes axes = read_axes(cx, call->arg[1], x->shape.ndim, option[BY]);
    bool keeps = rf_to_flag(cx, option[KEEPDIMS], false);
    rf_node *mask = option[WHERE] ? read_mask(cx, option[WHERE]) : NULL;
    rf_node *keys = option[BY] && !by ? rf_to_keys(cx, option[BY], "by=") : NULL;
    if (by && has_rows_of(mask, x)) mask = rf_align(cx, mask, by->index->shape.rows);
    if (by) x = rf_align(cx, x, by->index->shape.rows);
    align_operands(cx, &x, &mask, &keys);

    rf_extent e = rf_extent_of(cx, x, axes, keeps);
    e.initial = option[INITIAL];
    if (mask) e.where = rf_broadcast_to(cx, mask, &x->shape);
    if (mask && !axes) e.where = rf_insert_axis(cx, e.where, x->shape.ndim);
    if (by) {
        e.grouping = by;
        e.key = by->index;
        e.shape = result_shape(cx, &x->shape, axes, keeps, by->groups->length);
    }
    if (!keys) return e;
    rf_node *used = used_rows(cx, mask, x), *count = rf_group_count(cx, option[GROUPS], keys, used);
    if (cx->host->will_run && rf_has_tall_chunks(cx->g, x)) /* each strip has cells for all */
        count = rf_graph_const(cx->g, rf_compute_now(cx, count));
    e.key = rf_checked_keys(cx, keys, count, used);
    e.shape = result_shape(cx, &x->shape, axes, keeps, count);
    return e;
}

void rf_extent_narrow(rf_context *cx, rf_extent *e, rf_node *mask) {
    e->where = e->where ? rf_binary(cx, RF_OP_AND, e->where, mask) : mask;
}

void rf_extent_skip_nan(rf_context *cx, rf_extent *e) {
    if (rf_dtype_is_float(e->x->dtype))
        rf_extent_narrow(cx, e, rf_binary(cx, RF_OP_EQ, e->x, e->x));
}

rf_node *rf_extent_initial(rf_context *cx, const rf_extent *e, rf_dtype dtype) {
    if (!e->initial) return NULL;
    rf_object *given = rf_to_operand(cx, e->initial);
    rf_node *initial = given->kind == RF_OBJECT_ARRAY ? given->node : NULL;
    const char *name = rf_dtype_name(dtype);
    if (initial && rf_dtype_is_float(initial->dtype) && !rf_dtype_is_float(dtype))
        RF_REFUSE(cx, "the result is %s, which cannot hold initial=, %s; convert one with astype",
                  name, rf_describe(cx, given));
    if (initial && rf_dtype_is_integer(dtype))
        initial = rf_cast_exactly(cx, initial, dtype,
                                  rf_arena_printf(cx->arena, "initial={0} does not fit %s", name));
    else
        initial = rf_to_node_as(cx, given, dtype);
    return initial->shape.ndim ? rf_broadcast_to(cx, initial, &e->shape) : initial;
}

/* Across rows. */

static rf_reduction reduction_of(rf_context *cx, const rf_extent *e, rf_statistic what, rf_node *x,
                                 rf_dtype dtype) {
    return (rf_reduction){.what = what,
                          .x = x,
                          .dtype = dtype,
                          .kept = rf_later_axes(&x->shape) & ~e->axes,
                          .key = e->key,
                          .keys_ascend = e->key && rf_value_range_of(cx, e->key).ascends,
                          .shape = e->shape,
                          .where = e->where};
}

static bool has_no_cells(const rf_shape *shape) {
    return shape->ndim && (!shape->dim[0] || !rf_shape_width(shape));
}

static rf_node *reduce_across_rows(rf_context *cx, const rf_extent *e, const rf_reduction *r) {
    /* With no groups, every key is out of range, and must still be checked. */
    if (has_no_cells(&r->shape) && !(r->key && rf_shape_width(&r->shape)))
        return rf_graph_full(cx->g, &r->shape, rf_int_as(cx, 0, r->dtype));
    return e->grouping ? rf_reduce_groups(cx, e->grouping, r) : rf_graph_reduce(cx->g, r);
}

/* Within rows. */

static rf_node *as_result(rf_context *cx, const rf_extent *e, rf_node *reduced) {
    return rf_graph_reshape(cx->g, reduced, e->shape.ndim, e->shape.dim);
}

static rf_node *masked(rf_context *cx, const rf_extent *e, rf_node *x, rf_node *neutral) {
    return e->where ? rf_choose(cx, e->where, x, neutral) : x;
}

static rf_node *sum_within_rows(rf_context *cx, const rf_extent *e, rf_node *x, rf_dtype dtype,
                                rf_node *initial) {
    x = masked(cx, e, x, rf_int_as(cx, 0, x->dtype));
    rf_dtype wide = rf_dtype_is_float(dtype) ? RF_F64 : rf_widest_integer(dtype);
    rf_node *sum = as_result(
        cx, e, rf_sum_within_rows(cx, rf_graph_row_reduce, x, e->axes, initial ? wide : dtype));
    if (!initial) return sum;
    return rf_narrow_sum(cx, rf_add_without_wrapping(cx, sum, rf_cast(cx, initial, wide)), dtype);
}

static rf_node *moment_within_rows(rf_context *cx, const rf_extent *e, rf_statistic what,
                                   rf_node *ddof) {
    rf_node *x = rf_cast(cx, e->x, RF_F64), *count = rf_cast(cx, rf_extent_terms(cx, e), RF_F64);
    rf_node *mean = rf_binary(cx, RF_OP_DIV, sum_within_rows(cx, e, x, RF_F64, NULL), count);
    if (what == RF_MEAN) return mean;
    rf_node *deviation = rf_binary(cx, RF_OP_SUB, x, rf_extent_spread(cx, e, mean));
    rf_node *squares =
        sum_within_rows(cx, e, rf_binary(cx, RF_OP_MUL, deviation, deviation), RF_F64, NULL);
    rf_node *freedom = rf_binary(cx, RF_OP_SUB, count, rf_cast(cx, ddof, RF_F64));
    rf_node *variance = rf_binary(cx, RF_OP_DIV, squares, rf_with(cx, RF_OP_MAXIMUM, freedom, 0));
    return what == RF_STD ? rf_unary(cx, RF_OP_SQRT, variance) : variance;
}

static rf_node *always_beaten(rf_context *cx, rf_statistic what, rf_dtype dtype) {
    if (dtype == RF_BOOL) return rf_bool(cx, what == RF_MIN);
    return rf_float_as(cx, what == RF_MIN ? INFINITY : -INFINITY, dtype); /* casts saturate */
}

/* Either. */

rf_node *rf_extent_sum(rf_context *cx, const rf_extent *e, rf_node *x, rf_dtype dtype,
                       rf_node *initial) {
    rf_dtype working = dtype == RF_BOOL ? RF_I64 : dtype;
    if (initial) initial = rf_cast(cx, initial, working);
    if (!rf_extent_spans_rows(e))
        return rf_cast(cx, sum_within_rows(cx, e, x, working, initial), dtype);
    rf_reduction r = reduction_of(cx, e, RF_SUM, x, working);
    r.initial = initial;
    return rf_cast(cx, reduce_across_rows(cx, e, &r), dtype);
}

rf_node *rf_extent_moment(rf_context *cx, const rf_extent *e, rf_statistic what, rf_dtype dtype,
                          rf_node *ddof) {
    if (!rf_extent_spans_rows(e)) return rf_cast(cx, moment_within_rows(cx, e, what, ddof), dtype);
    rf_reduction r = reduction_of(cx, e, what, e->x, dtype);
    r.ddof = ddof;
    return reduce_across_rows(cx, e, &r);
}

rf_node *rf_extent_extreme(rf_context *cx, const rf_extent *e, rf_statistic what, rf_node *x) {
    if (rf_extent_spans_rows(e)) {
        rf_reduction r = reduction_of(cx, e, what, x, x->dtype);
        return reduce_across_rows(cx, e, &r);
    }
    rf_node *beaten = always_beaten(cx, what, x->dtype);
    if (!rf_shape_width(&x->shape)) return rf_graph_full(cx->g, &e->shape, beaten);
    return as_result(cx, e, rf_graph_row_reduce(cx->g, what, masked(cx, e, x, beaten), e->axes));
}

rf_node *rf_extent_terms(rf_context *cx, const rf_extent *e) {
    if (rf_extent_spans_rows(e)) {
        if (has_no_cells(&e->shape)) return rf_int(cx, 1);
        rf_reduction r = reduction_of(cx, e, RF_SUM, e->x, RF_I64);
        if (!e->grouping) return rf_graph_terms(cx->g, &r);
        r.x = e->where ? e->where : rf_graph_full(cx->g, &e->x->shape, rf_bool(cx, true));
        r.where = NULL;
        return rf_reduce_groups(cx, e->grouping, &r);
    }
    if (!e->where) return rf_int(cx, rf_shape_extent(&e->x->shape, e->axes));
    return as_result(cx, e, rf_sum_within_rows(cx, rf_graph_row_reduce, e->where, e->axes, RF_I64));
}

rf_node *rf_extent_spread(rf_context *cx, const rf_extent *e, rf_node *result) {
    const rf_shape *shape = &e->x->shape;
    if (!result->shape.ndim) return result;
    bool gathers =
        e->key && (e->grouping || result->shape.dim[0] > 0) && !rf_graph_fits(cx->g, result);
    if (gathers && e->grouping) {
        result = rf_take_rows(cx, result, e->key);
    } else if (gathers) { /* a row that does not count may have any key */
        rf_node *key = rf_with(cx, RF_OP_MINIMUM, e->key, result->shape.dim[0] - 1);
        result = rf_take_rows(cx, result, rf_with(cx, RF_OP_MAXIMUM, key, 0));
    }
    if (gathers || !rf_extent_spans_rows(e)) {
        rf_shape in_place = result_shape(cx, shape, e->axes & ~rf_axis(0), true, NULL);
        return rf_broadcast_to(cx, rf_graph_reshape(cx->g, result, in_place.ndim, in_place.dim),
                               shape);
    }
    if (!e->key) {
        if (result->shape.ndim == shape->ndim) return rf_broadcast_to(cx, result, shape);
        int place[RF_MAX_DIMS] = {0};
        for (int axis = 1, count = 0; axis < shape->ndim; axis++)
            if (!(e->axes & rf_axis(axis))) place[count++] = axis;
        return rf_lay_out(cx, result, place, shape);
    }
    rf_node *cell = rf_lay_out(cx, e->key, (int[]){0}, shape);
    for (int axis = 1; axis < shape->ndim; axis++)
        if (!(e->axes & rf_axis(axis)))
            cell = rf_binary(cx, RF_OP_ADD, rf_with(cx, RF_OP_MUL, cell, shape->dim[axis]),
                             rf_graph_iota(cx->g, shape, axis));
    return rf_graph_lookup(cx->g, result, cell);
}
