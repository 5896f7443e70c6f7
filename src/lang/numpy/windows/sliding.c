/* sliding_window_view(), convolve() and correlate(). */
#include "graph/layout.h"
#include "graph/windows.h"
#include "lang/numpy/common/axes.h"
#include "lang/object/call.h"
#include "lang/object/convert.h"
#include "lang/object/leaves.h"
#include "lang/object/str.h"
#include "lang/object/views.h"

typedef struct {
    int count, axis[RF_MAX_DIMS];
    int64_t size[RF_MAX_DIMS];
} windows;

static int item_count(const rf_object *x) { return rf_is_sequence(x) ? x->count : 1; }
static rf_object *item(rf_object *x, int index) { return rf_is_sequence(x) ? x->items[index] : x; }

static windows read_windows(rf_context *cx, const rf_call *call, int ndim) {
    rf_object *sizes = rf_list_integers(cx, call->arg[1], "window_shape");
    rf_object *axes = rf_list_integers(cx, call->arg[2], "axis");
    windows w = {.count = item_count(sizes)};
    int wanted = axes ? item_count(axes) : ndim;
    if (w.count != wanted)
        RF_REFUSE(cx, "window_shape needs a size for each %s: %d, not %d",
                  axes ? "axis in axis=" : "axis of the array, unless axis= names some", wanted,
                  w.count);
    rf_check_ndim(cx, ndim + w.count);
    for (int k = 0; k < w.count; k++) {
        w.axis[k] = axes ? rf_to_axis(cx, item(axes, k), ndim) : k;
        w.size[k] = rf_compute_now(cx, rf_to_length(cx, item(sizes, k), "a window's size")).i64;
    }
    return w;
}

/* How many places a window has along an axis of that length. */
static rf_node *places(rf_context *cx, rf_node *length, int64_t size) {
    return rf_graph_check(
        cx->g, rf_with(cx, RF_OP_ADD, length, 1 - size), rf_at_least(cx, length, size),
        "a window of {1} does not fit in an axis of length {0}", length, rf_int(cx, size));
}

/* The leaf has `ndim` axes and then its own, which stay last. */
static rf_node *slide(rf_context *cx, rf_node *leaf, int ndim, const windows *w) {
    rf_shape shape = leaf->shape;
    int all = shape.ndim + w->count, order[RF_MAX_DIMS];
    rf_check_ndim(cx, all);
    rf_node *length = shape.rows->length;
    for (int k = 0; k < w->count; k++) {
        int axis = w->axis[k];
        if (axis)
            shape.dim[axis] = places(cx, rf_int(cx, shape.dim[axis]), w->size[k])->value.i64;
        else
            length = places(cx, length, w->size[k]);
        shape.dim[shape.ndim + k] = w->size[k];
    }
    shape = rf_checked_shape(cx, rf_graph_rows(cx->g, length), all, shape.dim);
    /* These can be picked by an index without making the others. */
    bool are_rows = w->count == 1 && !w->axis[0] && w->size[0];
    rf_node *slid = are_rows
                        ? rf_graph_slice(cx->g, rf_graph_window(cx->g, leaf, 0, w->size[0] - 1),
                                         shape.rows, rf_int(cx, 0), rf_int(cx, 1))
                        : rf_graph_sliding(cx->g, leaf, &shape, w->axis, w->count);
    for (int axis = 0; axis < all; axis++) {
        bool is_added = axis >= ndim && axis < ndim + w->count;
        int old = axis < ndim ? axis : axis - w->count;
        order[axis] = !is_added  ? old + (are_rows && old)
                      : are_rows ? 1
                                 : leaf->shape.ndim + axis - ndim;
    }
    return rf_permute_axes(cx, slid, order);
}

static rf_object *slid_view(rf_context *cx, rf_object *base, void *how) {
    const windows *w = how;
    rf_leaves x = rf_to_coded_leaves(cx, base);
    for (int i = 0; w->count && i < x.count; i++) x.at[i] = slide(cx, x.at[i], x.ndim, w);
    x.ndim += w->count;
    return rf_view_from_leaves(cx, &x, base);
}

static rf_object *refuse_write(rf_context *cx, rf_object *base, void *how, rf_object *view) {
    (void)base, (void)how, (void)view;
    RF_REFUSE(cx, "the windows of sliding_window_view() are read-only; change a copy, which "
                  ".copy() gives");
}

static rf_object *call_sliding_window_view(rf_context *cx, const rf_call *call) {
    static const rf_view_kind sliding = {slid_view, refuse_write};
    if (rf_to_flag(cx, call->arg[4], false))
        RF_REFUSE(cx, "sliding_window_view() cannot give windows that are writeable");
    windows read = read_windows(cx, call, rf_to_coded_leaves(cx, call->arg[0]).ndim);
    windows *w = rf_arena_copy(cx->arena, &read, sizeof read);
    return rf_link_view(cx, slid_view(cx, call->arg[0], w), call->arg[0], &sliding, w);
}

static const char *empty_message(rf_context *cx, const rf_call *call) {
    return rf_arena_printf(cx->arena, "%s() cannot take an empty array", call->name);
}

static rf_node *read_vector(rf_context *cx, const rf_call *call, int index) {
    rf_node *x = rf_to_node(cx, call->arg[index]);
    if (x->shape.ndim > 1)
        RF_REFUSE(cx, "%s() takes arrays of one axis, not of shape %s", call->name,
                  rf_shape_text(cx, &x->shape));
    x = rf_flatten(cx, x);
    rf_require(cx, rf_at_least(cx, x->shape.rows->length, 1), empty_message(cx, call), NULL, NULL);
    return x;
}

/* The shorter is the weights, unless the data decide its length and not the other's. */
static bool is_the_weights(rf_context *cx, const rf_node *x, const rf_node *other) {
    enum { MOST_WEIGHTS_UNASKED = 1 << 16 };
    if (x->shape.dim[0] == RF_UNKNOWN && other->shape.dim[0] != RF_UNKNOWN &&
        other->shape.dim[0] <= MOST_WEIGHTS_UNASKED)
        return false;
    return rf_computed_dim(cx, x, 0) < rf_computed_dim(cx, other, 0);
}

/* The variant is true for convolve(). Each result is a part of a full convolution. */
static rf_object *call_convolve(rf_context *cx, const rf_call *call) {
    rf_node *a = read_vector(cx, call, 0), *v = read_vector(cx, call, 1);
    bool convolves = call->variant;
    const char *mode = convolves ? "full" : "valid";
    if (call->arg[2]) mode = rf_to_text(cx, call->arg[2], "mode");
    rf_node *a_length = a->shape.rows->length, *v_length = v->shape.rows->length;
    rf_node *shorter = rf_binary(cx, RF_OP_MINIMUM, a_length, v_length);
    rf_node *length = rf_binary(cx, RF_OP_MAXIMUM, a_length, v_length);
    rf_node *overlap = rf_with(cx, RF_OP_SUB, shorter, 1), *start = rf_int(cx, 0);
    if (!strcmp(mode, "full")) {
        length = rf_binary(cx, RF_OP_ADD, length, overlap);
    } else if (!strcmp(mode, "valid")) {
        length = rf_binary(cx, RF_OP_SUB, length, overlap);
        start = overlap;
    } else if (!strcmp(mode, "same")) { /* NumPy swaps the two, and then reverses a correlation */
        rf_node *swaps =
            convolves ? rf_bool(cx, false) : rf_binary(cx, RF_OP_LT, a_length, v_length);
        start = rf_with(cx, RF_OP_FLOOR_DIV, rf_choose(cx, swaps, shorter, overlap), 2);
    } else {
        RF_REFUSE(cx, "mode must be \"full\", \"same\" or \"valid\", not \"%s\"", mode);
    }

    rf_dtype dtype = rf_promote(a->dtype, v->dtype);
    bool swaps = is_the_weights(cx, a, v);
    rf_node *signal = !swaps ? a : convolves ? v : rf_graph_reverse(cx->g, v);
    rf_node *weights = swaps ? a : v;
    int64_t taps = rf_computed_dim(cx, weights, 0);
    rf_require(cx, rf_at_least(cx, rf_int(cx, taps), 1), empty_message(cx, call), NULL, NULL);
    weights = rf_align(cx, weights, rf_graph_rows(cx->g, rf_int(cx, taps)));
    if (convolves || swaps) weights = rf_graph_reverse(cx->g, weights);
    rf_node *sums = rf_graph_correlate(
        cx->g, signal, rf_cast(cx, weights, rf_dtype_is_float(dtype) ? RF_F64 : RF_I64),
        rf_with(cx, RF_OP_SUB, start, taps - 1), rf_graph_rows(cx->g, length));
    return rf_new_array(cx, rf_cast(cx, sums, dtype));
}

const rf_function rf_sliding_functions[] = {
    {"sliding_window_view", "x window_shape axis? subok? writeable?", RF_BARE | RF_IN_STRIDE_TRICKS,
     call_sliding_window_view, 0},
    {"convolve", "a v mode?", RF_FUNCTION, call_convolve, true},
    {"correlate", "a v mode?", RF_FUNCTION, call_convolve, false},
    {0},
};
