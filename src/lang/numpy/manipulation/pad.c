/* pad(), which puts a margin on each side of each axis in turn. */
#include "lang/numpy/common/along.h"
#include "lang/numpy/manipulation/concatenate.h"
#include "lang/object/assignment.h"
#include "lang/object/convert.h"
#include "lang/object/str.h"

#include <inttypes.h>

typedef enum {
    CONSTANT,
    EMPTY,
    EDGE,
    WRAP,
    REFLECT,
    SYMMETRIC,
    RAMP,
    MAXIMUM,
    MINIMUM,
    MEAN,
    MEDIAN,
    PAD_MODES
} pad_mode;
enum { ARRAY, WIDTHS, MODE, VALUES, STAT_LENGTH, END_VALUES, REFLECT_TYPE };

static pad_mode read_mode(rf_context *cx, rf_object *mode) {
    static const char *const names[] = {"constant", "empty",     "edge",        "wrap",
                                        "reflect",  "symmetric", "linear_ramp", "maximum",
                                        "minimum",  "mean",      "median"};
    const char *name = mode ? rf_to_text(cx, mode, "mode") : names[CONSTANT];
    for (pad_mode known = 0; known < PAD_MODES; known++)
        if (!strcmp(name, names[known])) return known;
    RF_REFUSE(cx, "pad() has the modes constant, empty, edge, wrap, reflect, symmetric, "
                  "linear_ramp, maximum, minimum, mean and median");
}

/* The index that stands for `place`, which is beyond the ends of an axis of that length. */
static int64_t stand_in(pad_mode mode, int64_t place, int64_t length) {
    if (mode == EDGE || length == 1) return place < 0 ? 0 : length - 1;
    int64_t period = mode == WRAP ? length : 2 * length - 2 * (mode == REFLECT);
    place = (place % period + period) % period;
    return place < length ? place : period - place - (mode == SYMMETRIC);
}

static rf_object *copied_margin(rf_context *cx, rf_object *x, int axis, pad_mode mode,
                                bool is_after, int64_t width) {
    int64_t length = rf_computed_dim(cx, x->node, axis);
    rf_spend(cx, RF_MIN(width, INT32_MAX) * (int64_t)sizeof(int64_t));
    int64_t *places = RF_NEW(cx->arena, int64_t, width);
    for (int64_t i = 0; i < width; i++)
        places[i] = stand_in(mode, i + (is_after ? length : -width), length);
    rf_node *index = rf_graph_literal(cx->g, &(rf_array){RF_I64, 1, {width}, .data = places});
    return rf_index_along(cx, x, axis, rf_new_array(cx, index));
}

static rf_object *constant_margin(rf_context *cx, const rf_node *x, int axis, rf_node *value,
                                  int64_t width) {
    rf_shape shape = x->shape;
    shape.dim[axis] = width;
    shape = rf_checked_shape(cx, axis ? shape.rows : rf_graph_rows(cx->g, rf_int(cx, width)),
                             shape.ndim, shape.dim);
    return rf_new_array(cx, rf_graph_full(cx->g, &shape, value));
}

/* From one value, one for each side, or those for each axis. */
static rf_node *for_side(rf_context *cx, rf_node *table, int ndim, int axis, int side) {
    if (!table->shape.ndim) return table;
    bool has_axes = table->shape.ndim == 2;
    int64_t axes = has_axes ? rf_computed_dim(cx, table, 0) : 1,
            sides = rf_computed_dim(cx, table, has_axes);
    if (table->shape.ndim > 2 || (axes != 1 && axes != ndim) || sides < 1 || sides > 2)
        RF_REFUSE(cx, "pad() takes one number, a pair, or a pair for each axis, not the shape %s",
                  rf_shape_text(cx, &table->shape));
    return rf_graph_lookup(cx->g, table, rf_int(cx, axis % axes * sides + side % sides));
}

typedef struct {
    rf_object *x;
    int axis, side; /* 1 for the side after the end */
    int64_t width;
} margin;

/* What an option says of that margin. */
static rf_node *option_for(rf_context *cx, rf_node *table, const margin *m) {
    return for_side(cx, table, m->x->node->shape.ndim, m->axis, m->side);
}

/* The `count` slices that are nearest to the margin. */
static rf_object *nearest(rf_context *cx, const margin *m, rf_node *count) {
    return m->side ? rf_slice_along(cx, m->x, m->axis,
                                    rf_new_number(cx, rf_unary(cx, RF_OP_NEG, count)), NULL)
                   : rf_slice_along(cx, m->x, m->axis, NULL, rf_new_number(cx, count));
}

static rf_object *statistic_margin(rf_context *cx, const rf_call *call, const margin *m,
                                   pad_mode mode) {
    static const char *const functions[] = {[MAXIMUM] = "max", "min", "mean", "median"};
    rf_object *part = m->x;
    if (call->arg[STAT_LENGTH]) {
        rf_node *count =
            rf_cast(cx, option_for(cx, rf_to_indices(cx, call->arg[STAT_LENGTH], "stat_length"), m),
                    RF_I64);
        part = nearest(cx, m,
                       rf_graph_check(cx->g, count, rf_at_least(cx, count, 1),
                                      "stat_length must be positive, but is {0}", count, NULL));
    }
    rf_node *value = RF_NUMPY(cx, functions[mode], part, rf_new_int(cx, m->axis))->node;
    rf_dtype dtype = m->x->node->dtype;
    if (rf_dtype_is_integer(dtype) && rf_dtype_is_float(value->dtype))
        value = rf_unary(cx, RF_OP_RINT, value);
    value = rf_insert_axis(cx, rf_cast(cx, value, dtype), m->axis);
    return RF_NUMPY(cx, "broadcast_to", rf_new_array(cx, value),
                    rf_shape_with(cx, m->x, m->axis, rf_int(cx, m->width)));
}

/* From the end value, which is outermost, up to the edge. */
static rf_object *ramp_margin(rf_context *cx, const rf_call *call, const margin *m) {
    rf_node *end = call->arg[END_VALUES] ? option_for(cx, rf_to_node(cx, call->arg[END_VALUES]), m)
                                         : rf_int(cx, 0);
    rf_object *edge = rf_index_along(cx, m->x, m->axis, rf_new_int(cx, -m->side)),
              *axis = rf_new_int(cx, m->axis);
    rf_object *ramp =
        RF_NUMPY(cx, "linspace", rf_new_number(cx, end), edge, rf_new_int(cx, m->width),
                 rf_new_bool(cx, false), NULL, rf_new_dtype(cx, m->x->node->dtype), axis);
    return m->side ? RF_NUMPY(cx, "flip", ramp, axis) : ramp;
}

static bool is_odd(rf_context *cx, rf_object *type) {
    const char *name = type ? rf_to_text(cx, type, "reflect_type") : "even";
    if (strcmp(name, "even") != 0 && strcmp(name, "odd") != 0)
        RF_REFUSE(cx, "reflect_type must be \"even\" or \"odd\"");
    return *name == 'o';
}

static rf_object *margin_from_elements(rf_context *cx, const rf_call *call, const margin *m,
                                       pad_mode mode) {
    int64_t length = rf_computed_dim(cx, m->x->node, m->axis);
    if (!length) RF_REFUSE(cx, "pad() can extend an empty axis only with constants");
    if (mode >= MAXIMUM) return statistic_margin(cx, call, m, mode);
    if (mode == RAMP) return ramp_margin(cx, call, m);
    rf_object *copied = copied_margin(cx, m->x, m->axis, mode, m->side, m->width);
    if (!is_odd(cx, call->arg[REFLECT_TYPE]) || length == 1) return copied;
    if (m->width > length - (mode == REFLECT))
        RF_REFUSE_AS(cx, UNSUPPORTED, "an odd reflection cannot be wider than what it reflects");
    rf_node *edge = rf_index_along(cx, m->x, m->axis, rf_new_int(cx, -m->side))->node;
    rf_object *doubled = RF_NUMPY(
        cx, "multiply", rf_new_array(cx, rf_insert_axis(cx, edge, m->axis)), rf_new_int(cx, 2));
    return rf_new_array(cx,
                        rf_cast(cx, RF_NUMPY(cx, "subtract", doubled, copied)->node, edge->dtype));
}

static rf_object *call_pad(rf_context *cx, const rf_call *call) {
    rf_object *x = rf_new_ndarray(cx, rf_to_node(cx, call->arg[ARRAY]));
    pad_mode mode = read_mode(cx, call->arg[MODE]);
    if ((call->arg[STAT_LENGTH] && mode < MAXIMUM) || (call->arg[END_VALUES] && mode != RAMP) ||
        (call->arg[REFLECT_TYPE] && mode != REFLECT && mode != SYMMETRIC))
        RF_REFUSE(cx, "pad() is given an option of another mode");
    rf_node *widths = rf_cast(cx, rf_to_indices(cx, call->arg[WIDTHS], "the widths"), RF_I64);
    rf_node *values = rf_assigned_numbers(
        cx, call->arg[VALUES] ? call->arg[VALUES] : rf_new_int(cx, 0), x->node->dtype);
    for (int axis = 0; axis < x->node->shape.ndim; axis++) {
        rf_object *parts[3] = {NULL, x};
        int64_t added = 0;
        for (margin m = {x, axis, .side = 0}; m.side < 2; m.side++) {
            m.width = rf_compute_now(cx, option_for(cx, widths, &m)).i64;
            if (m.width < 0) RF_REFUSE(cx, "a width cannot be negative, but is %" PRId64, m.width);
            parts[m.side ? 2 : 0] =
                mode <= EMPTY || !m.width
                    ? constant_margin(cx, x->node, axis, option_for(cx, values, &m), m.width)
                    : margin_from_elements(cx, call, &m, mode);
            added |= m.width;
        }
        if (added) x = rf_concatenate(cx, call->name, parts, 3, axis);
    }
    return x;
}

const rf_function rf_pad_functions[] = {
    {"pad", "array pad_width mode? constant_values? stat_length? end_values? reflect_type?",
     RF_FUNCTION, call_pad, 0},
    {0},
};
