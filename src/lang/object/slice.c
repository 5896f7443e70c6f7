#include "lang/object/slice.h"

#include "graph/layout.h"
#include "lang/object/convert.h"

/* Past any length, yet safe to add to one. */
#define FARTHEST ((int64_t)1 << 61)
enum { START, STOP, STEP };

/* NULL if it was left out. */
static rf_node *bound(rf_interpreter *in, const rf_object *slice, int which) {
    rf_object *x = slice ? slice->items[which] : NULL;
    if (!x || x->kind == RF_OBJECT_NONE) return NULL;
    if (!rf_is_known_int(x)) {
        rf_node *node = rf_to_integer(in, x, "each part of a slice");
        if (!rf_is_known(node)) return node;
        x = rf_new_number(in, node);
    }
    return rf_int(in, (int64_t)RF_MAX(RF_MIN(x->number.integer, FARTHEST), -FARTHEST));
}

static int64_t settled_bound(rf_interpreter *in, rf_node *node, int64_t length, bool backwards) {
    int64_t index = rf_settle(in, node).i64;
    if (index < 0) index += length;
    return RF_MAX(RF_MIN(index, length - backwards), -(int64_t)backwards);
}

rf_range rf_settle_slice(rf_interpreter *in, const rf_object *slice, int64_t length) {
    rf_node *first = bound(in, slice, START), *last = bound(in, slice, STOP);
    rf_node *stride = bound(in, slice, STEP);
    int64_t step = stride ? rf_settle(in, stride).i64 : 1;
    if (!step) RF_REFUSE(in, "a slice's step cannot be zero");
    bool backwards = step < 0;
    int64_t start = backwards ? length - 1 : 0, stop = backwards ? -1 : length;
    if (first) start = settled_bound(in, first, length, backwards);
    if (last) stop = settled_bound(in, last, length, backwards);
    if (backwards ? start <= stop : start >= stop) return (rf_range){0, 1, 0};
    int64_t count = (stop - start + (backwards ? 1 : -1)) / step + 1;
    return (rf_range){start, count > 1 ? step : 1, count};
}

static rf_node *clamped(rf_interpreter *in, rf_node *index, rf_node *length) {
    if (rf_is_exactly(index, 0) || index == length) return index;
    rf_node *from_end = rf_with(in, RF_OP_MAXIMUM, rf_binary(in, RF_OP_ADD, index, length), 0);
    return rf_choose(in, rf_with(in, RF_OP_LT, index, 0), from_end,
                     rf_binary(in, RF_OP_MINIMUM, index, length));
}

/* max(a - b, 0). If b is the constant 0, a must not be negative. */
static rf_node *excess(rf_interpreter *in, rf_node *a, rf_node *b) {
    return rf_is_exactly(b, 0) ? a : rf_with(in, RF_OP_MAXIMUM, rf_binary(in, RF_OP_SUB, a, b), 0);
}

/* The rows go over `span` rows from the start, in the step's direction. */
static rf_node *take_rows(rf_interpreter *in, rf_node *x, rf_node *start, rf_node *span,
                          rf_node *step) {
    rf_node *count = span, *stride = rf_unary(in, RF_OP_ABS, step);
    if (!rf_is_exactly(stride, 1)) {
        rf_node *steps = rf_binary(in, RF_OP_FLOOR_DIV, rf_with(in, RF_OP_SUB, span, 1), stride);
        count = rf_with(in, RF_OP_ADD, steps, 1);
        /* Steps multiply when a slice is sliced, so a useless one must not stay large. */
        stride = rf_binary(in, RF_OP_MINIMUM, stride, rf_with(in, RF_OP_MAXIMUM, span, 1));
        step = rf_binary(in, RF_OP_MUL, stride, rf_unary(in, RF_OP_SIGN, step));
    }
    rf_node *length = x->shape.rows->length;
    return rf_graph_slice(in->g, x, count == length ? x->shape.rows : rf_graph_rows(in->g, count),
                          start, step);
}

static rf_node *trim(rf_interpreter *in, rf_node *x, int64_t head, int64_t tail, rf_node *step) {
    rf_node *length = x->shape.rows->length;
    return take_rows(in, x, clamped(in, rf_int(in, head), length),
                     excess(in, length, rf_int(in, head + tail)), step);
}

rf_node *rf_trim_rows(rf_interpreter *in, rf_node *x, int64_t head, int64_t tail) {
    return trim(in, x, head, tail, rf_int(in, 1));
}

/* Going backwards, a bound lies between -1 and the last row. */
static rf_node *clamped_backwards(rf_interpreter *in, rf_node *index, rf_node *length) {
    rf_node *from_end = rf_with(in, RF_OP_MAXIMUM, rf_binary(in, RF_OP_ADD, index, length), -1);
    return rf_choose(in, rf_with(in, RF_OP_LT, index, 0), from_end,
                     rf_binary(in, RF_OP_MINIMUM, index, rf_with(in, RF_OP_SUB, length, 1)));
}

rf_node *rf_slice_rows(rf_interpreter *in, rf_node *x, const rf_object *slice) {
    rf_node *start = bound(in, slice, START), *stop = bound(in, slice, STOP);
    rf_node *step = bound(in, slice, STEP), *length = x->shape.rows->length;
    if (!step) step = rf_int(in, 1);
    step = rf_graph_check(in->g, step, rf_with(in, RF_OP_NE, step, 0),
                          "a slice's step cannot be zero", NULL, NULL);
    if (!start && !stop && rf_is_exactly(step, -1)) return rf_graph_reverse(in->g, x);
    rf_node *first = start ? start : rf_int(in, 0), *backwards = rf_with(in, RF_OP_LT, step, 0);
    if (backwards == rf_bool(in, false) && rf_is_known(first) && first->value.i64 >= 0 &&
        (!stop || (rf_is_known(stop) && stop->value.i64 < 0)))
        return trim(in, x, first->value.i64, stop ? -stop->value.i64 : 0, step);
    first = clamped(in, first, length);
    rf_node *span = excess(in, stop ? clamped(in, stop, length) : length, first);
    rf_node *top = clamped_backwards(in, start ? start : rf_int(in, -1), length);
    rf_node *bottom = stop ? clamped_backwards(in, stop, length) : rf_int(in, -1);
    /* Unlike a bound going forwards, `top` can be -1, which is below a `bottom` of 0. */
    rf_node *span_down =
        rf_is_exactly(bottom, 0) ? rf_with(in, RF_OP_MAXIMUM, top, 0) : excess(in, top, bottom);
    return take_rows(in, x, rf_choose(in, backwards, top, first),
                     rf_choose(in, backwards, span_down, span), step);
}
