/* Functions that are sampled at points: where the points lie, and what is made of the samples. Each
 * takes NumPy's steps, so that it has NumPy's dtypes. */
#include "lang/numpy/common/along.h"
#include "lang/numpy/operators/operators.h"
#include "lang/object/convert.h"
#include "lang/object/dtypes.h"
#include "lang/object/items.h"
#include "lang/object/list.h"
#include "lang/object/out.h"

#include <math.h>

static rf_object *or_float(rf_context *cx, rf_object *given, double fallback) {
    return given ? given : rf_new_float(cx, fallback);
}

static int read_axis(rf_context *cx, rf_object *axis, rf_object *x) {
    return rf_to_axis(cx, axis ? axis : rf_new_int(cx, -1), rf_ndim_of(cx, x));
}

enum { START, STOP, NUM, ENDPOINT };

/* Points along axis 0, as the call's last two parameters, dtype= and axis=, want them. */
static rf_object *delivered(rf_context *cx, rf_object *points, rf_object *const option[2]) {
    points = rf_with_dtype(cx, points, rf_to_dtype(cx, option[0], points->node->dtype));
    return option[1] ? RF_NUMPY(cx, "moveaxis", points, rf_new_int(cx, 0), option[1]) : points;
}

static rf_object *call_logspace(rf_context *cx, const rf_call *call) {
    enum { BASE = ENDPOINT + 1, DTYPE };
    rf_object *base = or_float(cx, call->arg[BASE], 10), *start = call->arg[START];
    int added = rf_ndim_of(cx, base) - rf_ndim_of(cx, start);
    if (added > 0) start = rf_with_new_axes(cx, start, added, 0);
    rf_object *exponents =
        RF_NUMPY(cx, "linspace", start, call->arg[STOP], call->arg[NUM], call->arg[ENDPOINT]);
    return delivered(cx, RF_NUMPY(cx, "power", base, exponents), call->arg + DTYPE);
}

/* The ends are exact. */
static rf_object *call_geomspace(rf_context *cx, const rf_call *call) {
    enum { DTYPE = ENDPOINT + 1 };
    rf_object *ends[2], *logarithms[2], *sign = NULL;
    for (int i = START; i <= STOP; i++) {
        rf_node *end = rf_to_node_as(cx, call->arg[i], RF_F64);
        ends[i] = rf_new_array(
            cx, rf_graph_check(cx->g, end, rf_with(cx, RF_OP_NE, end, 0),
                               "a geometric sequence cannot start or stop at zero", NULL, NULL));
        if (!sign) sign = RF_NUMPY(cx, "sign", ends[i]);
        logarithms[i] = RF_NUMPY(cx, "log10", rf_operate(cx, RF_TIMES, ends[i], sign));
    }
    rf_object *points = RF_NUMPY(cx, "logspace", logarithms[START], logarithms[STOP],
                                 call->arg[NUM], call->arg[ENDPOINT]);
    points = rf_operate(cx, RF_TIMES, points, sign);
    rf_node *place = rf_graph_iota(cx->g, &points->node->shape, 0);
    rf_node *is_end[] = {
        rf_with(cx, RF_OP_EQ, place, 0),
        rf_binary(cx, RF_OP_EQ, rf_with(cx, RF_OP_ADD, place, 1), rf_dim(cx, place, 0))};
    for (int i = rf_to_flag(cx, call->arg[ENDPOINT], true); i >= START; i--)
        points = RF_NUMPY(cx, "where", rf_new_array(cx, is_end[i]), ends[i], points);
    return delivered(cx, points, call->arg + DTYPE);
}

static rf_object *but_first(rf_context *cx, rf_object *x, int axis) {
    return rf_slice_along(cx, x, axis, rf_new_int(cx, 1), NULL);
}

static rf_object *but_last(rf_context *cx, rf_object *x, int axis) {
    return rf_slice_along(cx, x, axis, NULL, rf_new_int(cx, -1));
}

static rf_object *call_trapezoid(rf_context *cx, const rf_call *call) {
    enum { Y, X, DX, AXIS };
    rf_object *y = rf_as_array(cx, call->arg[Y]), *widths = or_float(cx, call->arg[DX], 1);
    int axis = read_axis(cx, call->arg[AXIS], y), after = rf_ndim_of(cx, y) - 1 - axis;
    if (call->arg[X] && rf_ndim_of(cx, call->arg[X]) == 1)
        widths = rf_with_new_axes(cx, RF_NUMPY(cx, "diff", call->arg[X]), 0, after);
    else if (call->arg[X])
        widths = RF_NUMPY(cx, "diff", call->arg[X], NULL, call->arg[AXIS]);
    rf_object *heights = rf_operate(cx, RF_PLUS, but_first(cx, y, axis), but_last(cx, y, axis));
    rf_object *areas =
        rf_operate(cx, RF_DIVIDE, rf_operate(cx, RF_TIMES, widths, heights), rf_new_float(cx, 2));
    return RF_NUMPY(cx, "sum", areas, call->arg[AXIS] ? call->arg[AXIS] : rf_new_int(cx, -1));
}

static rf_object *call_ediff1d(rf_context *cx, const rf_call *call) {
    rf_object *x = RF_NUMPY(cx, "ravel", call->arg[0]);
    rf_object *steps = rf_operate(cx, RF_MINUS, but_first(cx, x, 0), but_last(cx, x, 0));
    rf_dtype dtype = steps->node->dtype;
    rf_object *in_order[] = {call->arg[2], steps, call->arg[1]}, *parts = rf_new_list(cx);
    for (int i = 0; i < 3; i++) {
        if (!in_order[i]) continue;
        rf_check_cast(cx, call->name, rf_to_node(cx, in_order[i])->dtype, dtype, "same_kind");
        rf_append(cx, parts, RF_NUMPY(cx, "ravel", rf_with_dtype(cx, in_order[i], dtype)));
    }
    return RF_NUMPY(cx, "concatenate", parts);
}

/* Each step is brought within half a period of zero. One of just that size keeps its direction. */
static rf_object *call_unwrap(rf_context *cx, const rf_call *call) {
    enum { PHASES, DISCONT, AXIS, PERIOD };
    rf_object *x = rf_as_array(cx, call->arg[PHASES]),
              *period = or_float(cx, call->arg[PERIOD], 2 * M_PI);
    int axis = read_axis(cx, call->arg[AXIS], x);
    rf_object *along = rf_new_int(cx, axis), *two = rf_new_int(cx, 2), *zero = rf_new_int(cx, 0);
    rf_object *steps = RF_NUMPY(cx, "diff", x, NULL, along);
    rf_dtype dtype = rf_result_type(cx, (rf_object *[]){steps, rf_to_operand(cx, period)}, 2);
    rf_object *exact_half = rf_operate(cx, RF_DIVIDE, period, two);
    rf_object *half =
        rf_dtype_is_float(dtype) ? exact_half : rf_operate(cx, RF_FLOOR_DIVIDE, period, two);
    rf_object *raised = rf_operate(cx, RF_MODULO, rf_operate(cx, RF_PLUS, steps, half), period);
    rf_object *least = rf_operate(cx, RF_MINUS, raised, half);
    rf_object *is_tie =
        rf_operate(cx, RF_BIT_AND,
                   rf_operate(cx, RF_EQUAL, least, rf_operate(cx, RF_NEGATE, exact_half, NULL)),
                   rf_operate(cx, RF_GREATER, steps, zero));
    rf_object *changes =
        rf_operate(cx, RF_MINUS, RF_NUMPY(cx, "where", is_tie, half, least), steps);
    rf_object *is_small = rf_operate(cx, RF_LESS, RF_NUMPY(cx, "abs", steps),
                                     call->arg[DISCONT] ? call->arg[DISCONT] : exact_half);
    rf_object *so_far =
        RF_NUMPY(cx, "cumulative_sum", RF_NUMPY(cx, "where", is_small, zero, changes), along);
    rf_object *rest =
        rf_with_dtype(cx, rf_operate(cx, RF_PLUS, but_first(cx, x, axis), so_far), dtype);
    rf_object *first =
        rf_with_dtype(cx, rf_slice_along(cx, x, axis, NULL, rf_new_int(cx, 1)), dtype);
    return RF_NUMPY(cx, "concatenate", rf_new_pair(cx, first, rest), along);
}

enum { HANNING, HAMMING, BLACKMAN, BARTLETT };

static rf_object *call_taper(rf_context *cx, const rf_call *call) {
    static const double cosines[][3] = {
        [HANNING] = {0.5, 0.5}, [HAMMING] = {0.54, 0.46}, [BLACKMAN] = {0.42, 0.5, 0.08}};
    rf_node *count = rf_with(cx, RF_OP_MAXIMUM, rf_to_integer(cx, call->arg[0], "M"), 0);
    rf_shape shape = rf_vector_shape(cx, count);
    rf_node *span = rf_cast(cx, rf_with(cx, RF_OP_SUB, count, 1), RF_F64);
    rf_node *doubled =
        rf_cast(cx, rf_with(cx, RF_OP_MUL, rf_graph_iota(cx->g, &shape, 0), 2), RF_F64);
    rf_node *from_middle =
        rf_binary(cx, RF_OP_DIV, rf_binary(cx, RF_OP_SUB, doubled, span), span); /* -1 to 1 */
    rf_node *one = rf_int_as(cx, 1, RF_F64),
            *y = rf_binary(cx, RF_OP_SUB, one, rf_unary(cx, RF_OP_ABS, from_middle));
    if (call->variant != BARTLETT) y = rf_float_as(cx, cosines[call->variant][0], RF_F64);
    for (int k = 1; call->variant != BARTLETT && k < 3; k++) {
        rf_node *wave =
            rf_unary(cx, RF_OP_COS,
                     rf_binary(cx, RF_OP_MUL, from_middle, rf_float_as(cx, k * M_PI, RF_F64)));
        y = rf_binary(
            cx, RF_OP_ADD, y,
            rf_binary(cx, RF_OP_MUL, wave, rf_float_as(cx, cosines[call->variant][k], RF_F64)));
    }
    return rf_new_array(cx, rf_choose(cx, rf_with(cx, RF_OP_EQ, count, 1), one, y));
}

const rf_function rf_curve_functions[] = {
    {"logspace", "start stop num? endpoint? base? dtype? axis?", RF_FUNCTION, call_logspace, 0},
    {"geomspace", "start stop num? endpoint? dtype? axis?", RF_FUNCTION, call_geomspace, 0},
    {"trapezoid", "y x? dx? axis?", RF_FUNCTION, call_trapezoid, 0},
    {"trapz", "y x? dx? axis?", RF_FUNCTION, call_trapezoid, 0},
    {"ediff1d", "ary to_end? to_begin?", RF_FUNCTION, call_ediff1d, 0},
    {"unwrap", "p discont? axis? period?", RF_FUNCTION, call_unwrap, 0},
    {"hanning", "M", RF_FUNCTION, call_taper, HANNING},
    {"hamming", "M", RF_FUNCTION, call_taper, HAMMING},
    {"blackman", "M", RF_FUNCTION, call_taper, BLACKMAN},
    {"bartlett", "M", RF_FUNCTION, call_taper, BARTLETT},
    {0},
};
