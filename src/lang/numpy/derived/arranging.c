/* More ways to join, split, turn and resize arrays. */
#include "lang/numpy/common/along.h"
#include "lang/numpy/common/axes.h"
#include "lang/object/composite.h"
#include "lang/object/convert.h"
#include "lang/object/items.h"
#include "lang/object/list.h"
#include "lang/object/str.h"
#include "lang/object/views.h"

static rf_object *with_three_axes(rf_context *cx, rf_object *x) {
    int ndim = rf_ndim_of(cx, x);
    return rf_with_new_axes(cx, x, RF_MAX(2 - ndim, 0), ndim < 3);
}

static rf_object *call_atleast_3d(rf_context *cx, const rf_call *call) {
    rf_object *all = rf_new_sequence(cx, RF_OBJECT_TUPLE, NULL, 0);
    for (int i = 0; i < call->positional_count; i++)
        rf_append(cx, all, with_three_axes(cx, call->arguments[i].value));
    return all->count == 1 ? all->items[0] : all;
}

static rf_object *call_dstack(rf_context *cx, const rf_call *call) {
    if (rf_is_array(call->arg[0]) && rf_ndim_of(cx, call->arg[0])) {
        int ndim = rf_ndim_of(cx, call->arg[0]);
        rf_object *x = rf_with_new_axes(cx, call->arg[0], 0, ndim < 4);
        for (; ndim < 3; ndim++) x = rf_index_along(cx, x, 1, rf_object_new(cx, RF_OBJECT_NONE));
        return RF_NUMPY(cx, "concatenate", x, rf_new_int(cx, 2));
    }
    const rf_object *given = rf_items_of(cx, call->arg[0]);
    if (!given->count) RF_REFUSE(cx, "dstack() takes a list of at least one array");
    rf_object *parts = rf_new_list(cx);
    for (int i = 0; i < given->count; i++)
        rf_append(cx, parts, with_three_axes(cx, given->items[i]));
    return RF_NUMPY(cx, "concatenate", parts, rf_new_int(cx, 2));
}

static rf_object *call_dsplit(rf_context *cx, const rf_call *call) {
    if (rf_ndim_of(cx, call->arg[0]) < 3)
        RF_REFUSE(cx, "dsplit() cannot split %s", rf_describe(cx, call->arg[0]));
    return RF_NUMPY(cx, "split", call->arg[0], call->arg[1], rf_new_int(cx, 2));
}

/* The most axes of any block, each of which must lie within `depth` lists. */
static int most_axes(rf_context *cx, rf_object *x, int depth) {
    if (x->kind == RF_OBJECT_TUPLE)
        RF_REFUSE_AS(cx, TYPE, "block() takes lists of blocks, not tuples");
    if ((x->kind == RF_OBJECT_LIST) != (depth > 0))
        RF_REFUSE(cx, "every block must lie within as many lists as the first");
    if (!depth) return rf_ndim_of(cx, x);
    if (!x->count) RF_REFUSE(cx, "a list of blocks cannot be empty");
    int most = 0;
    for (int i = 0; i < x->count; i++) {
        int own = most_axes(cx, x->items[i], depth - 1);
        most = RF_MAX(most, own);
    }
    return most;
}

static rf_object *assembled(rf_context *cx, rf_object *x, int depth, int ndim) {
    if (!depth) return rf_with_new_axes(cx, x, ndim - rf_ndim_of(cx, x), 0);
    rf_object *parts = rf_new_list(cx);
    for (int i = 0; i < x->count; i++)
        rf_append(cx, parts, assembled(cx, x->items[i], depth - 1, ndim));
    return RF_NUMPY(cx, "concatenate", parts, rf_new_int(cx, -depth));
}

static rf_object *call_block(rf_context *cx, const rf_call *call) {
    int depth = 0;
    for (const rf_object *x = call->arg[0]; x->kind == RF_OBJECT_LIST; x = x->items[0]) {
        rf_check_ndim(cx, ++depth);
        if (!x->count) break;
    }
    int ndim = most_axes(cx, call->arg[0], depth);
    return depth ? assembled(cx, call->arg[0], depth, RF_MAX(ndim, depth))
                 : RF_NUMPY(cx, "array", call->arg[0]);
}

static rf_object *call_rot90(rf_context *cx, const rf_call *call) {
    rf_object *x = rf_as_array(cx, call->arg[0]);
    rf_object *given =
        call->arg[2] ? call->arg[2] : rf_new_pair(cx, rf_new_int(cx, 0), rf_new_int(cx, 1));
    rf_axis_list axes = rf_to_axes(cx, given, rf_ndim_of(cx, x));
    if (axes.count != 2)
        RF_REFUSE(cx, "rot90() turns in the plane of two axes, not %d", axes.count);
    int64_t turns = call->arg[1] ? rf_to_computed_integer(cx, call->arg[1], "k") & 3 : 1;
    rf_object *first = rf_new_int(cx, axes.at[0]), *second = rf_new_int(cx, axes.at[1]);
    if (!turns) return rf_with_new_axes(cx, x, 0, 0);
    if (turns == 2) return RF_NUMPY(cx, "flip", x, given);
    return RF_NUMPY(cx, "swapaxes", RF_NUMPY(cx, "flip", x, turns == 1 ? second : first), first,
                    second);
}

static rf_object *call_rollaxis(rf_context *cx, const rf_call *call) {
    int ndim = rf_ndim_of(cx, call->arg[0]), axis = rf_to_axis(cx, call->arg[1], ndim), start = 0;
    if (call->arg[2])
        start = rf_to_computed_integer(cx, call->arg[2], "start") == ndim
                    ? ndim
                    : rf_to_axis(cx, call->arg[2], ndim);
    return RF_NUMPY(cx, "moveaxis", call->arg[0], rf_new_int(cx, axis),
                    rf_new_int(cx, start - (axis < start)));
}

static rf_object *call_resize(rf_context *cx, const rf_call *call) {
    rf_object *flat = RF_NUMPY(cx, "ravel", call->arg[0]);
    rf_shape shape = rf_to_shape(cx, call->arg[1], "a size");
    int64_t had = rf_compute_now(cx, rf_length_along(cx, flat, 0)).i64;
    int64_t wanted = rf_compute_now(cx, rf_size(cx, &shape)).i64;
    if (!had) return RF_NUMPY(cx, "zeros_like", flat, NULL, NULL, NULL, call->arg[1]);
    flat = RF_NUMPY(cx, "tile", flat, rf_new_int(cx, rf_ceil_div(wanted, had)));
    return RF_NUMPY(cx, "reshape", rf_slice_along(cx, flat, 0, NULL, rf_new_int(cx, wanted)),
                    call->arg[1]);
}

/* NumPy copies unless the array is in C order already, which is not always known. */
static rf_object *call_ascontiguousarray(rf_context *cx, const rf_call *call) {
    rf_object *given = call->arg[0], *x = RF_NUMPY(cx, "asarray", given, call->arg[1]);
    if (!rf_ndim_of(cx, x)) return rf_with_new_axes(cx, x, 1, 0);
    if (x->kind != RF_OBJECT_ARRAY || x->is_contiguous) return x;
    rf_object *dense = rf_new_view(cx, x->node, x);
    dense->provenance = x->provenance;
    dense->is_contiguous = true;
    return dense;
}

static rf_object *call_asanyarray(rf_context *cx, const rf_call *call) {
    return RF_NUMPY(cx, "asarray", call->arg[0], call->arg[1]);
}

static rf_object *call_asfortranarray(rf_context *cx, const rf_call *call) {
    rf_object *x = RF_NUMPY(cx, "asarray", call->arg[0], call->arg[1], rf_new_text(cx, "F"));
    return rf_ndim_of(cx, x) ? x : rf_with_new_axes(cx, x, 1, 0);
}

static rf_object *call_fromiter(rf_context *cx, const rf_call *call) {
    int64_t count = call->arg[2] ? rf_to_computed_integer(cx, call->arg[2], "count") : -1;
    rf_iterator *iterator = rf_iterate(cx, call->arg[0]);
    rf_object *items = rf_new_list(cx), *item;
    while (items->count != count && (item = rf_next(cx, iterator))) rf_append(cx, items, item);
    if (items->count < count) RF_REFUSE(cx, "fromiter() found only %d items", items->count);
    return RF_NUMPY(cx, "array", items, call->arg[1]);
}

const rf_function rf_arranging_functions[] = {
    {"atleast_3d", "arys*?", RF_FUNCTION, call_atleast_3d, 0},
    {"dstack", "tup", RF_FUNCTION, call_dstack, 0},
    {"dsplit", "ary indices_or_sections", RF_FUNCTION, call_dsplit, 0},
    {"block", "arrays", RF_FUNCTION, call_block, 0},
    {"rot90", "m k? axes?", RF_FUNCTION, call_rot90, 0},
    {"rollaxis", "a axis start?", RF_FUNCTION, call_rollaxis, 0},
    {"resize", "a new_shape", RF_FUNCTION, call_resize, 0},
    {"ascontiguousarray", "a dtype?", RF_FUNCTION, call_ascontiguousarray, 0},
    {"asanyarray", "a dtype? order!", RF_FUNCTION, call_asanyarray, 0},
    {"asfortranarray", "a dtype?", RF_FUNCTION, call_asfortranarray, 0},
    {"fromiter", "iter dtype count?", RF_FUNCTION | RF_ITERATES, call_fromiter, 0},
    {0},
};
