#include "lang/numpy/creation/creation.h"

#include "lang/lower/shape.h"
#include "lang/numpy/common/along.h"
#include "lang/numpy/composite/composite_methods.h"
#include "lang/numpy/creation/blank.h"
#include "lang/numpy/operators/operators.h"
#include "lang/object/call.h"
#include "lang/object/convert.h"
#include "lang/object/dataset.h"
#include "lang/object/dtypes.h"
#include "lang/object/provenance.h"
#include "lang/object/strings.h"
#include "lang/object/types.h"
#include "lang/object/views.h"

#include <math.h>

enum { START, STOP, STEP };

/* Integers of any dtype become Python's, so that arithmetic on them cannot wrap. */
static rf_object *unwrapping(rf_context *cx, rf_object *x) {
    bool is_numpy_integer = x->kind == RF_OBJECT_ARRAY && !rf_dtype_is_float(x->node->dtype);
    return is_numpy_integer ? rf_new_number(cx, x->node) : x;
}

static bool equals(const rf_object *x, int value) {
    return rf_is_const_int(x) && x->number.integer == value;
}

/* ceil(span / step) */
static rf_node *steps_in(rf_context *cx, rf_object *span, rf_object *step) {
    if (rf_is_integer(cx, span) && rf_is_integer(cx, step)) {
        if (!equals(step, 1)) {
            span = rf_operate(cx, RF_FLOOR_DIVIDE, rf_operate(cx, RF_NEGATE, span, NULL), step);
            span = rf_operate(cx, RF_NEGATE, span, NULL);
        }
        return rf_to_integer(cx, span, "the length");
    }
    rf_node *steps = rf_to_node_as(cx, rf_operate(cx, RF_DIVIDE, span, step), RF_F64);
    steps = rf_graph_check(cx->g, steps, rf_with(cx, RF_OP_LT, steps, (int64_t)1 << 60),
                           "arange() cannot make an array of {0} elements", steps, NULL);
    return rf_cast(cx, rf_unary(cx, RF_OP_CEIL, steps), RF_I64);
}

static rf_node *arange_length(rf_context *cx, rf_object *const range[3]) {
    rf_object *span =
        equals(range[START], 0) ? range[STOP] : rf_operate(cx, RF_MINUS, range[STOP], range[START]);
    rf_node *length = steps_in(cx, span, range[STEP]);
    return rf_is_length(cx, length) ? length : rf_with(cx, RF_OP_MAXIMUM, length, 0);
}

/* start + step. Where the range has fewer than two elements, no dtype need hold that. */
static rf_node *second_element(rf_context *cx, rf_object *const range[3], rf_dtype dtype) {
    rf_object *next = rf_operate(cx, RF_PLUS, range[START], range[STEP]);
    bool fits = !rf_is_const_int(next) || rf_dtype_holds(RF_I64, next->number.integer) ||
                rf_dtype_holds(RF_U64, next->number.integer);
    return rf_cast(cx, fits ? rf_to_node(cx, next) : rf_to_node_as(cx, next, RF_F64), dtype);
}

/* As NumPy: the first two elements are rounded to the dtype, and their difference is the step. */
static rf_node *arange_at(rf_context *cx, rf_node *index, rf_object *const range[3],
                          rf_dtype dtype) {
    rf_dtype working = dtype == RF_F16 ? RF_F32 : dtype;
    rf_node *first = rf_cast(cx, rf_to_node_as(cx, range[START], dtype), working);
    rf_node *second = rf_cast(cx, second_element(cx, range, dtype), working);
    rf_node *step = rf_binary(cx, RF_OP_SUB, second, first);
    rf_node *x = rf_binary(cx, RF_OP_ADD, first,
                           rf_binary(cx, RF_OP_MUL, rf_cast(cx, index, working), step));
    if (rf_dtype_is_float(dtype)) x = rf_choose(cx, rf_with(cx, RF_OP_EQ, index, 1), second, x);
    /* A step that overflows would make the first element 0 * inf. */
    if (rf_is_const(step) && !isfinite(rf_scalar_cast(step->value, RF_F64).f64))
        x = rf_choose(cx, rf_with(cx, RF_OP_EQ, index, 0), first, x);
    return rf_cast(cx, x, dtype);
}

/* For a new array that NumPy too would have in C order, whatever it was made from. */
static rf_object *contiguous(rf_object *x) {
    x->is_contiguous = true;
    return x;
}

static rf_object *call_arange(rf_context *cx, const rf_call *call) {
    rf_object *range[] = {call->arg[START], call->arg[STOP], call->arg[STEP]};
    if (!range[STOP]) {
        range[STOP] = range[START];
        range[START] = NULL;
    }
    if (!range[STOP]) RF_REFUSE_AS(cx, TYPE, "arange() needs the argument 'stop'");
    rf_dtype dtype = RF_I64;
    for (int i = START; i <= STEP; i++) {
        range[i] = range[i] ? rf_to_scalar(cx, range[i], "each argument of arange()")
                            : rf_new_int(cx, i == STEP);
        dtype = rf_promote(dtype, rf_own_dtype(cx, range[i]));
        range[i] = unwrapping(cx, range[i]);
    }
    dtype = rf_to_dtype(cx, call->arg[3], dtype);
    if (dtype == RF_BOOL) RF_REFUSE_AS(cx, TYPE, "arange() cannot count in bool");
    const rf_node *steps = rf_to_truth(cx, range[STEP]);
    if (rf_is_const(steps) && !steps->value.b8)
        RF_REFUSE_AS(cx, ZERO_DIVISION, "the step of arange() cannot be zero");
    rf_shape shape = rf_vector_shape(cx, arange_length(cx, range));
    return contiguous(
        rf_new_array(cx, arange_at(cx, rf_graph_iota(cx->g, &shape, 0), range, dtype)));
}

rf_dtype rf_linspace_type(rf_context *cx, rf_object *const ends[2]) {
    rf_dtype type = rf_result_type(cx, ends, 2);
    return rf_dtype_is_float(type) ? type : RF_F64;
}

rf_node *rf_linspace_at(rf_context *cx, rf_node *index, rf_node *start, rf_node *stop,
                        rf_node *divisions) {
    rf_node *i = rf_cast(cx, index, start->dtype), *n = rf_cast(cx, divisions, start->dtype);
    rf_node *span = rf_binary(cx, RF_OP_SUB, stop, start),
            *step = rf_binary(cx, RF_OP_DIV, span, n);
    rf_node *unless_step_underflows = rf_binary(cx, RF_OP_MUL, i, step);
    rf_node *offset = rf_choose(cx, rf_with(cx, RF_OP_EQ, step, 0),
                                rf_binary(cx, RF_OP_MUL, rf_binary(cx, RF_OP_DIV, i, n), span),
                                unless_step_underflows);
    return rf_choose(cx, rf_binary(cx, RF_OP_EQ, index, divisions), stop,
                     rf_binary(cx, RF_OP_ADD, offset, start));
}

/* Ends that are arrays give a line of points for each of their elements. */
static rf_object *call_linspace(rf_context *cx, const rf_call *call) {
    enum { NUM = 2, ENDPOINT, RETSTEP, DTYPE, AXIS };
    rf_object *ends[2];
    for (int i = START; i <= STOP; i++) ends[i] = rf_to_operand(cx, call->arg[i]);
    rf_dtype type = rf_linspace_type(cx, ends), dtype = rf_to_dtype(cx, call->arg[DTYPE], type);
    rf_node *count = call->arg[NUM] ? rf_to_length(cx, call->arg[NUM], "num") : rf_int(cx, 50);
    rf_node *divisions = rf_with(cx, RF_OP_SUB, count, rf_to_flag(cx, call->arg[ENDPOINT], true));
    rf_shape shape = rf_vector_shape(cx, count);
    rf_node *parts = rf_with(cx, RF_OP_MAXIMUM, divisions, 1), *nodes[3], *step = NULL;
    for (int i = STOP; i >= START; i--) nodes[i] = rf_to_node_as(cx, ends[i], type);
    nodes[2] = rf_graph_iota(cx->g, &shape, 0);
    int ndim = rf_broadcast(cx, nodes, 2).ndim;
    if (rf_to_flag(cx, call->arg[RETSTEP], false))
        step = rf_binary(cx, RF_OP_DIV, rf_binary(cx, RF_OP_SUB, nodes[STOP], nodes[START]),
                         rf_choose(cx, rf_at_least(cx, divisions, 1), rf_cast(cx, parts, type),
                                   rf_float_as(cx, NAN, type)));
    for (int axis = 0; axis < ndim; axis++) nodes[2] = rf_insert_axis(cx, nodes[2], 1);
    if (ndim) rf_broadcast(cx, nodes, 3);
    rf_node *x = rf_linspace_at(cx, nodes[2], nodes[START], nodes[STOP], parts);
    if (rf_dtype_is_integer(dtype)) x = rf_unary(cx, RF_OP_FLOOR, x);
    rf_object *points = rf_new_array(cx, rf_cast(cx, x, dtype));
    if (call->arg[AXIS] && rf_to_axis(cx, call->arg[AXIS], ndim + 1))
        points = RF_NUMPY(cx, "moveaxis", points, rf_new_int(cx, 0), call->arg[AXIS]);
    return step ? rf_new_pair(cx, points, rf_new_array(cx, step)) : points;
}

static rf_object *filled(rf_context *cx, const rf_shape *shape, rf_object *value, rf_dtype dtype) {
    return rf_new_ndarray(cx, rf_broadcast_to(cx, rf_to_node_as(cx, value, dtype), shape));
}

static rf_object *call_constant(rf_context *cx, const rf_call *call) {
    rf_shape shape = rf_to_shape(cx, call->arg[0], "a size");
    if (call->arg[1] && rf_is_integer(cx, call->arg[1]))
        RF_REFUSE_AS(cx, TYPE, "a shape is one argument; write %s((rows, columns))", call->name);
    const rf_type *type = call->arg[1] && !call->variant ? rf_try_type(cx, call->arg[1]) : NULL;
    if (type) return rf_blank_composite(cx, &shape, type);
    rf_object *value = rf_new_int(cx, call->variant);
    return contiguous(filled(cx, &shape, value, rf_to_dtype(cx, call->arg[1], RF_F64)));
}

/* An array with the shape and dtype of the call's first argument, unless the parameter `dtype`, or
 * the shape three places after it, says otherwise. */
static rf_object *filled_like(rf_context *cx, const rf_call *call, rf_object *value, int dtype) {
    const rf_composite *like = call->arg[dtype] ? rf_as_composite(cx, call->arg[0]) : NULL;
    const rf_node *x =
        like ? rf_graph_flat_index(cx->g, &like->shape) : rf_to_node(cx, call->arg[0]);
    rf_object *given = call->arg[dtype + 3];
    rf_shape shape = given ? rf_to_shape(cx, given, "a size") : x->shape;
    return filled(cx, &shape, value, rf_to_dtype(cx, call->arg[dtype], x->dtype));
}

static rf_object *call_constant_like(rf_context *cx, const rf_call *call) {
    enum { LIKE, DTYPE, SHAPE = 4 };
    const rf_composite *like = rf_as_composite(cx, call->arg[LIKE]);
    const rf_type *type = call->arg[DTYPE] ? rf_try_type(cx, call->arg[DTYPE])
                          : like           ? rf_type_with_axes(cx, like->type, 0, NULL)
                                           : NULL;
    if (!type || call->variant) return filled_like(cx, call, rf_new_int(cx, call->variant), DTYPE);
    rf_shape shape = call->arg[SHAPE] ? rf_to_shape(cx, call->arg[SHAPE], "a size")
                                      : rf_array_shape(cx, rf_as_array(cx, call->arg[LIKE]));
    return rf_blank_composite(cx, &shape, type);
}

static rf_object *call_full(rf_context *cx, const rf_call *call) {
    rf_shape shape = rf_to_shape(cx, call->arg[0], "a size");
    rf_object *value = rf_to_operand(cx, call->arg[1]);
    rf_dtype dtype = call->arg[2] ? rf_to_dtype(cx, call->arg[2], RF_F64) : rf_own_dtype(cx, value);
    return contiguous(filled(cx, &shape, value, dtype));
}

static rf_object *call_full_like(rf_context *cx, const rf_call *call) {
    return filled_like(cx, call, call->arg[1], 2);
}

static rf_object *to_array(rf_context *cx, rf_object *x, rf_object *dtype, bool copies) {
    if (rf_is_sequence(x) && rf_is_texts(x)) x = rf_new_composite(cx, rf_to_strings(cx, x, "this"));
    if (rf_as_composite(cx, x)) {
        x = dtype ? rf_convert_composite(cx, x, dtype) : rf_load_composite(cx, x);
        return copies ? rf_copy_composite(cx, x) : x;
    }
    rf_node *node = dtype ? rf_read_as(cx, x, rf_to_dtype(cx, dtype, RF_F64)) : rf_to_node(cx, x);
    rf_object *result = !copies && node == x->node && x->memory ? rf_new_alias(cx, node, x)
                                                                : rf_new_ndarray(cx, node);
    if (node == rf_contents(cx, x)->node)
        result->provenance = rf_contents(cx, x)->provenance;
    else
        rf_converted(cx, result, x);
    return rf_is_sequence(x) ? rf_concatenated(cx, result, x->items, x->count, false) : result;
}

/* The variant is the place of copy=. Without it, only array() copies. */
enum { COPY_IN_ARRAY = 2, COPY_IN_ASARRAY = 4, NDMIN };
static rf_object *call_array(rf_context *cx, const rf_call *call) {
    rf_object *x = call->arg[0], *copy = call->arg[call->variant];
    bool copies =
        rf_to_flag(cx, copy, call->variant == COPY_IN_ARRAY && !call->given[COPY_IN_ARRAY]);
    rf_object *result = to_array(cx, x, call->arg[1], copies);
    bool is_shared = result == x || (x->memory && result->memory == x->memory);
    if (copy && !copies && !is_shared)
        RF_REFUSE(cx, "%s() cannot make this array without a copy; leave out copy=False",
                  call->name);
    if (!call->arg[NDMIN]) return result;
    int64_t least = rf_to_computed_integer(cx, call->arg[NDMIN], "ndmin");
    int64_t lacking = RF_MIN(least, INT32_MAX) - rf_ndim_of(cx, result);
    return lacking > 0 ? rf_with_new_axes(cx, result, (int)lacking, 0) : result;
}

static rf_object *call_copy(rf_context *cx, const rf_call *call) {
    rf_object *x = call->arg[0];
    if (!call->is_method) return to_array(cx, x, NULL, true);
    return rf_is_numpy_scalar(x) ? x : contiguous(to_array(cx, x, NULL, true));
}

static rf_object *call_dtype(rf_context *cx, const rf_call *call) {
    const rf_type *type = rf_try_type(cx, call->arg[0]);
    return type ? rf_new_type(cx, type) : rf_new_dtype(cx, rf_to_dtype(cx, call->arg[0], RF_F64));
}

#define OPTIONS " dtype? order! device!"
#define LIKE_OPTIONS " dtype? order! subok! shape? device!"

const rf_function rf_creation_functions[] = {
    {"arange", "start? stop? step? dtype? device!", RF_FUNCTION, call_arange, 0},
    {"linspace", "start stop num? endpoint? retstep? dtype? axis? device!", RF_FUNCTION,
     call_linspace, 0},
    {"empty", "shape" OPTIONS, RF_FUNCTION, call_constant, 0},
    {"zeros", "shape" OPTIONS, RF_FUNCTION, call_constant, 0},
    {"ones", "shape" OPTIONS, RF_FUNCTION, call_constant, 1},
    {"full", "shape fill_value" OPTIONS, RF_FUNCTION, call_full, 0},
    {"empty_like", "prototype" LIKE_OPTIONS, RF_FUNCTION, call_constant_like, 0},
    {"zeros_like", "a" LIKE_OPTIONS, RF_FUNCTION, call_constant_like, 0},
    {"ones_like", "a" LIKE_OPTIONS, RF_FUNCTION, call_constant_like, 1},
    {"full_like", "a fill_value" LIKE_OPTIONS, RF_FUNCTION, call_full_like, 0},
    {"array", "object dtype? copy? order! subok! ndmin?", RF_FUNCTION, call_array, COPY_IN_ARRAY},
    {"asarray", "a" OPTIONS " copy?", RF_FUNCTION, call_array, COPY_IN_ASARRAY},
    {"copy", "a order!", RF_IN_NUMPY | RF_ON_ARRAY, call_copy, 0},
    {"dtype", "dtype", RF_IN_NUMPY, call_dtype, 0},
    {0},
};
