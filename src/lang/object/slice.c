#include "lang/object/slice.h"

#include "graph/layout.h"
#include "lang/object/convert.h"

/* Past any length, yet safe to add to one. */
#define FARTHEST ((int64_t)1 << 61)
enum { START, STOP, STEP };

/* NULL if it was left out. */
static rf_node *bound(rf_context *cx, const rf_object *slice, int which) {
    rf_object *x = slice ? slice->items[which] : NULL;
    if (!x || x->kind == RF_OBJECT_NONE) return NULL;
    if (!rf_is_const_int(x)) {
        rf_node *node = rf_to_integer(cx, x, "each part of a slice");
        if (!rf_is_const(node)) return node;
        x = rf_new_number(cx, node);
    }
    return rf_int(cx, (int64_t)RF_MAX(RF_MIN(x->number.integer, FARTHEST), -FARTHEST));
}

static int64_t computed_bound(rf_context *cx, rf_node *node, int64_t length, bool backwards) {
    int64_t index = rf_compute_now(cx, node).i64;
    if (index < 0) index += length;
    return RF_MAX(RF_MIN(index, length - backwards), -(int64_t)backwards);
}

rf_py_range rf_compute_slice(rf_context *cx, const rf_object *slice, int64_t length) {
    rf_node *first = bound(cx, slice, START), *last = bound(cx, slice, STOP);
    rf_node *stride = bound(cx, slice, STEP);
    int64_t step = stride ? rf_compute_now(cx, stride).i64 : 1;
    if (!step) RF_REFUSE(cx, "a slice's step cannot be zero");
    bool backwards = step < 0;
    int64_t start = backwards ? length - 1 : 0, stop = backwards ? -1 : length;
    if (first) start = computed_bound(cx, first, length, backwards);
    if (last) stop = computed_bound(cx, last, length, backwards);
    if (backwards ? start <= stop : start >= stop) return (rf_py_range){0, 1, 0};
    int64_t count = (stop - start + (backwards ? 1 : -1)) / step + 1;
    return (rf_py_range){start, count > 1 ? step : 1, count};
}

static rf_node *clamped(rf_context *cx, rf_node *index, rf_node *length) {
    if (rf_is_exactly(index, 0) || index == length) return index;
    rf_node *from_end = rf_with(cx, RF_OP_MAXIMUM, rf_binary(cx, RF_OP_ADD, index, length), 0);
    return rf_choose(cx, rf_with(cx, RF_OP_LT, index, 0), from_end,
                     rf_binary(cx, RF_OP_MINIMUM, index, length));
}

/* max(a - b, 0). If b is the constant 0, a must not be negative. */
static rf_node *excess(rf_context *cx, rf_node *a, rf_node *b) {
    return rf_is_exactly(b, 0) ? a : rf_with(cx, RF_OP_MAXIMUM, rf_binary(cx, RF_OP_SUB, a, b), 0);
}

/* The rows go over `span` rows from the start, in the step's direction. */
static rf_node *take_rows(rf_context *cx, rf_node *x, rf_node *start, rf_node *span,
                          rf_node *step) {
    rf_node *count = span, *stride = rf_unary(cx, RF_OP_ABS, step);
    if (!rf_is_exactly(stride, 1)) {
        rf_node *steps = rf_binary(cx, RF_OP_FLOOR_DIV, rf_with(cx, RF_OP_SUB, span, 1), stride);
        count = rf_with(cx, RF_OP_ADD, steps, 1);
        /* Steps multiply when a slice is sliced, so a useless one must not stay large. */
        stride = rf_binary(cx, RF_OP_MINIMUM, stride, rf_with(cx, RF_OP_MAXIMUM, span, 1));
        step = rf_binary(cx, RF_OP_MUL, stride, rf_unary(cx, RF_OP_SIGN, step));
    }
    rf_node *length = x->shape.rows->length;
    return rf_graph_slice(cx->g, x, count == length ? x->shape.rows : rf_graph_rows(cx->g, count),
                          start, step);
}

static rf_node *trim(rf_context *cx, rf_node *x, int64_t head, int64_t tail, rf_node *step) {
    rf_node *length = x->shape.rows->length;
    return take_rows(cx, x, clamped(cx, rf_int(cx, head), length),
                     excess(cx, length, rf_int(cx, head + tail)), step);
}

rf_node *rf_trim_rows(rf_context *cx, rf_node *x, int64_t head, int64_t tail) {
    return trim(cx, x, head, tail, rf_int(cx, 1));
}

/* Going backwards, a bound lies between -1 and the last row. */
static rf_node *clamped_backwards(rf_context *cx, rf_node *index, rf_node *length) {
    rf_node *from_end = rf_with(cx, RF_OP_MAXIMUM, rf_binary(cx, RF_OP_ADD, index, length), -1);
    return rf_choose(cx, rf_with(cx, RF_OP_LT, index, 0), from_end,
                     rf_binary(cx, RF_OP_MINIMUM, index, rf_with(cx, RF_OP_SUB, length, 1)));
}

rf_node *rf_slice_rows(rf_context *cx, rf_node *x, const rf_object *slice) {
    rf_node *start = bound(cx, slice, START), *stop = bound(cx, slice, STOP);
    rf_node *step = bound(cx, slice, STEP), *length = x->shape.rows->length;
    if (!step) step = rf_int(cx, 1);
    step = rf_graph_check(cx->g, step, rf_with(cx, RF_OP_NE, step, 0),
                          "a slice's step cannot be zero", NULL, NULL);
    if (!start && !stop && rf_is_exactly(step, -1)) return rf_graph_reverse(cx->g, x);
    rf_node *first = start ? start : rf_int(cx, 0), *backwards = rf_with(cx, RF_OP_LT, step, 0);
    if (backwards == rf_bool(cx, false) && rf_is_const(first) && first->value.i64 >= 0 &&
        (!stop || (rf_is_const(stop) && stop->value.i64 < 0)))
        return trim(cx, x, first->value.i64, stop ? -stop->value.i64 : 0, step);
    first = clamped(cx, first, length);
    rf_node *span = excess(cx, stop ? clamped(cx, stop, length) : length, first);
    rf_node *top = clamped_backwards(cx, start ? start : rf_int(cx, -1), length);
    rf_node *bottom = stop ? clamped_backwards(cx, stop, length) : rf_int(cx, -1);
    /* Unlike a bound going forwards, `top` can be -1, which is below a `bottom` of 0. */
    rf_node *span_down =
        rf_is_exactly(bottom, 0) ? rf_with(cx, RF_OP_MAXIMUM, top, 0) : excess(cx, top, bottom);
    return take_rows(cx, x, rf_choose(cx, backwards, top, first),
                     rf_choose(cx, backwards, span_down, span), step);
}
