/* gradient(), with NumPy's formulas in NumPy's order and dtypes, and so with its bits. */
#include "lang/numpy/common/axes.h"
#include "lang/numpy/manipulation/concatenate.h"
#include "lang/object/call.h"
#include "lang/object/convert.h"
#include "lang/object/dtypes.h"

typedef enum { FIRST, INSIDE, LAST, PARTS } part;

typedef struct {
    rf_context *cx;
    rf_node *f; /* floats */
    int axis, order;
    rf_node *length;     /* of the axis, which is long enough */
    rf_dtype with_steps; /* the dtype of a value times a step */
} gradient;

static rf_node *op(const gradient *d, rf_op op, rf_node *a, rf_node *b) {
    return rf_binary(d->cx, op, a, b);
}

static rf_node *number(const gradient *d, double value, const rf_node *like) {
    return rf_float_as(d->cx, value, like->dtype);
}

/* For each place in that part of the axis, x's element `offset` after the first that it uses. */
static rf_node *neighbour(const gradient *d, rf_node *x, int axis, part where, int offset) {
    rf_context *cx = d->cx;
    rf_node *count = where == INSIDE ? rf_with(cx, RF_OP_SUB, d->length, 2) : rf_int(cx, 1);
    rf_node *start = where == LAST ? rf_with(cx, RF_OP_ADD, d->length, offset - d->order - 1)
                                   : rf_int(cx, offset);
    if (axis) return rf_take_range(cx, x, axis, start->value.i64, 1, count->value.i64);
    return rf_graph_slice(cx->g, x, rf_graph_rows(cx->g, count), start, rf_int(cx, 1));
}

static rf_node *value(const gradient *d, part where, int offset) {
    return neighbour(d, d->f, d->axis, where, offset);
}

/* x op factor, where the factor is a scalar, or runs along the axis. */
static rf_node *scaled(const gradient *d, rf_op how, rf_node *x, rf_node *factor) {
    factor = rf_cast(d->cx, factor, d->with_steps);
    if (factor->shape.ndim) factor = rf_lay_out(d->cx, factor, &d->axis, &x->shape);
    return op(d, how, rf_cast(d->cx, x, d->with_steps), factor);
}

static rf_node *slope(const gradient *d, part where, int across, rf_node *distance) {
    rf_node *rise = op(d, RF_OP_SUB, value(d, where, across), value(d, where, 0));
    return scaled(d, RF_OP_DIV, rise, distance);
}

static rf_node *weighted(const gradient *d, part where, rf_node *const *weights) {
    rf_node *sum = scaled(d, RF_OP_MUL, value(d, where, 0), weights[0]);
    for (int i = 1; i < 3; i++)
        sum = op(d, RF_OP_ADD, sum, scaled(d, RF_OP_MUL, value(d, where, i), weights[i]));
    return sum;
}

static rf_node *evenly(const gradient *d, part where, rf_node *step) {
    static const double of_edges[PARTS][3] = {[FIRST] = {-1.5, 2, -0.5}, [LAST] = {0.5, -2, 1.5}};
    if (where == INSIDE) return slope(d, where, 2, op(d, RF_OP_MUL, number(d, 2, step), step));
    if (d->order == 1) return slope(d, where, 1, step);
    rf_node *weights[3];
    for (int i = 0; i < 3; i++)
        weights[i] = op(d, RF_OP_DIV, number(d, of_edges[where][i], step), step);
    return weighted(d, where, weights);
}

static rf_node *step_after(const gradient *d, rf_node *coordinates, part where, int offset) {
    return op(d, RF_OP_SUB, neighbour(d, coordinates, 0, where, offset + 1),
              neighbour(d, coordinates, 0, where, offset));
}

/* The slope of the parabola through three points, at the first, the middle or the last. */
static rf_node *unevenly(const gradient *d, part where, rf_node *coordinates) {
    rf_context *cx = d->cx;
    rf_node *a = step_after(d, coordinates, where, 0);
    if (where != INSIDE && d->order == 1) return slope(d, where, 1, a);
    rf_node *b = step_after(d, coordinates, where, 1), *both = op(d, RF_OP_ADD, a, b);
    rf_node *twice_a = op(d, RF_OP_ADD, op(d, RF_OP_MUL, number(d, 2, a), a), b);
    rf_node *twice_b = op(d, RF_OP_ADD, op(d, RF_OP_MUL, number(d, 2, b), b), a);
    rf_node *const above[PARTS][3] = {
        {rf_unary(cx, RF_OP_NEG, twice_a), both, rf_unary(cx, RF_OP_NEG, a)},
        {rf_unary(cx, RF_OP_NEG, b), op(d, RF_OP_SUB, b, a), a},
        {b, rf_unary(cx, RF_OP_NEG, both), twice_b}};
    rf_node *weights[] = {op(d, RF_OP_MUL, a, both), op(d, RF_OP_MUL, a, b),
                          op(d, RF_OP_MUL, b, both)};
    for (int i = 0; i < 3; i++) weights[i] = op(d, RF_OP_DIV, above[where][i], weights[i]);
    return weighted(d, where, weights);
}

static rf_node *as_floats(rf_context *cx, rf_node *x) {
    if (x->dtype == RF_BOOL) RF_REFUSE_AS(cx, TYPE, "gradient() takes numbers, not bools");
    return rf_dtype_is_float(x->dtype) ? x : rf_cast(cx, x, RF_F64);
}

static rf_node *read_coordinates(const gradient *d, rf_node *given) {
    rf_context *cx = d->cx;
    if (given->shape.ndim > 1)
        RF_REFUSE(cx,
                  "a spacing is one number, or the coordinates along one axis, and not of shape %s",
                  rf_shape_text(cx, &given->shape));
    rf_node *count = given->shape.rows->length, *length = rf_dim(cx, d->f, d->axis);
    if (count != length)
        rf_require(cx, op(d, RF_OP_EQ, count, length),
                   "gradient() was given {0} coordinates for an axis of length {1}", count, length);
    return rf_align(cx, given, d->axis ? rf_graph_rows(cx->g, length) : d->f->shape.rows);
}

/* NumPy takes coordinates whose steps are all equal as that one step. */
static rf_node *are_even(const gradient *d, rf_node *coordinates, rf_node *first) {
    rf_node *steps = step_after(d, coordinates, INSIDE, 1);
    return rf_with(d->cx, RF_OP_EQ, rf_graph_count(d->cx->g, op(d, RF_OP_NE, steps, first)), 0);
}

static rf_node *along(rf_context *cx, rf_node *f, int axis, int order, rf_object *spacing) {
    rf_node *length = rf_dim(cx, f, axis), *parts[PARTS];
    length = rf_graph_check(cx->g, length, rf_at_least(cx, length, order + 1),
                            "gradient() needs at least {1} elements along each axis, not {0}",
                            length, rf_int(cx, order + 1));
    if (!rf_is_const(length)) /* so that no row is read before the check */
        f = rf_align(cx, f, rf_graph_rows(cx->g, length));
    spacing = rf_to_operand(cx, spacing);
    rf_node *step = as_floats(cx, rf_to_node(cx, spacing)), *coordinates = NULL, *even = NULL;
    bool is_weak = spacing->kind == RF_OBJECT_NUMBER;
    gradient d = {cx,    f,      axis,
                  order, length, is_weak ? f->dtype : rf_promote(f->dtype, step->dtype)};
    if (step->shape.ndim) {
        coordinates = read_coordinates(&d, step);
        step = rf_graph_lookup(cx->g, step_after(&d, coordinates, FIRST, 0), rf_int(cx, 0));
        even = are_even(&d, coordinates, step);
    }
    for (part where = FIRST; where < PARTS; where++) {
        parts[where] = evenly(&d, where, step);
        if (even)
            parts[where] = rf_choose(cx, even, parts[where], unevenly(&d, where, coordinates));
        parts[where] = rf_cast(cx, parts[where], f->dtype);
    }
    return rf_concatenate_along(cx, parts, PARTS, axis);
}

static rf_object *call_gradient(rf_context *cx, const rf_call *call) {
    rf_node *f = as_floats(cx, rf_to_node(cx, call->arg[0]));
    rf_axis_list axes = rf_to_axes(cx, call->arg[2], f->shape.ndim);
    int64_t order = call->arg[3] ? rf_to_computed_integer(cx, call->arg[3], "edge_order") : 1;
    if (order != 1 && order != 2) RF_REFUSE(cx, "edge_order must be 1 or 2");
    const rf_argument *spacings = call->arguments + 1; /* as written, since a list is one */
    int given = RF_MAX(call->positional_count - 1, 0);
    bool one_for_all = given == 1 && !rf_to_node(cx, spacings[0].value)->shape.ndim;
    if (given && given != axes.count && !one_for_all)
        RF_REFUSE_AS(cx, TYPE,
                     "gradient() takes one number as the spacing of all axes, or a "
                     "spacing for each of its %d, not %d",
                     axes.count, given);
    rf_object *results[RF_MAX_DIMS];
    for (int k = 0; k < axes.count; k++) {
        rf_object *spacing = given ? spacings[one_for_all ? 0 : k].value : rf_new_float(cx, 1);
        rf_node *slopes = along(cx, f, axes.at[k], (int)order, spacing);
        results[k] = rf_new_array(cx, rf_align(cx, slopes, f->shape.rows));
    }
    return axes.count == 1 ? results[0] : rf_new_sequence(cx, RF_OBJECT_TUPLE, results, axes.count);
}

const rf_function rf_gradient_functions[] = {
    {"gradient", "f varargs*? axis? edge_order?", RF_FUNCTION, call_gradient, 0},
    {0},
};
