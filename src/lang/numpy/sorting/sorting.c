/* Every sort is stable, whichever kind is asked for. */
#include "lang/numpy/sorting/sorting.h"

#include "graph/move.h"
#include "lang/lower/gather.h"
#include "lang/lower/radix_select.h"
#include "lang/lower/shape.h"
#include "lang/lower/ticks.h"
#include "lang/numpy/sorting/record_order.h"
#include "lang/numpy/sorting/sort_keys.h"
#include "lang/object/call.h"
#include "lang/object/convert.h"
#include "lang/object/items.h"
#include "lang/object/str.h"
#include "lang/object/views.h"

enum { SELECTED_SHARE = 8 }; /* topk() sorts all the rows to take more than one in this many */

/* The last axis unless one is given. With axis=None, x is flattened. */
static int read_axis(rf_context *cx, const rf_call *call, int slot, rf_sortable *x) {
    if (call->given[slot] && !call->arg[slot]) *x = rf_flatten_sortable(cx, *x);
    if (!x->ndim) RF_REFUSE(cx, "%s() needs an array, not one value", call->name);
    return call->arg[slot] ? rf_to_axis(cx, call->arg[slot], x->ndim) : x->ndim - 1;
}

static void check_kind(rf_context *cx, rf_object *kind) {
    static const char *const kinds[] = {"stable", "mergesort", "quicksort", "heapsort"};
    const char *name = rf_to_text(cx, kind, "kind");
    for (size_t i = 0; i < sizeof kinds / sizeof *kinds; i++)
        if (!strcmp(name, kinds[i])) return;
    RF_REFUSE(cx, "there is no sort of kind '%s'; leave kind out, as every sort is stable", name);
}

rf_sortable rf_in_reverse_order(rf_context *cx, rf_sortable x) {
    if (x.times) x.node = rf_ticks_of_keys(cx, x.node);
    x.node = rf_unary(cx, rf_dtype_is_float(x.node->dtype) ? RF_OP_NEG : RF_OP_NOT, x.node);
    return x;
}

enum { VALUES, INDICES };

static rf_object *sorted_records(rf_context *cx, const rf_call *call) {
    enum { ARRAY, AXIS, ORDER = 3, DESCENDING = 5 };
    if (rf_to_flag(cx, call->arg[DESCENDING], false))
        RF_REFUSE_AS(cx, UNSUPPORTED, "records are sorted upward; reverse the result with [::-1]");
    rf_object *x = call->arg[ARRAY], *axis = call->arg[AXIS] ? call->arg[AXIS] : rf_new_int(cx, -1);
    if (call->given[AXIS] && !call->arg[AXIS]) x = RF_NUMPY(cx, "ravel", x);
    rf_object *order = rf_order_of_records(cx, x, call->arg[ORDER], axis);
    return call->variant == INDICES ? order : RF_NUMPY(cx, "take_along_axis", x, order, axis);
}

static rf_object *call_sort(rf_context *cx, const rf_call *call) {
    enum { ARRAY, AXIS, KIND, ORDER, DESCENDING = 5 };
    if (call->arg[KIND]) check_kind(cx, call->arg[KIND]);
    const rf_composite *composite = rf_as_composite(cx, call->arg[ARRAY]);
    if (composite && composite->type->kind == RF_TYPE_RECORD) return sorted_records(cx, call);
    if (call->arg[ORDER]) RF_REFUSE(cx, "order= names fields, and only records have those");
    rf_sortable x = rf_to_sortable(cx, call->arg[ARRAY], call->name);
    int axis = read_axis(cx, call, AXIS, &x);
    bool descends = rf_to_flag(cx, call->arg[DESCENDING], false);
    rf_sortable keys = descends ? rf_in_reverse_order(cx, x) : x;
    rf_node *order = rf_order_along(cx, &keys, 1, axis);
    if (call->variant == INDICES) return rf_new_array(cx, order);
    rf_node *sorted = rf_take_along(cx, x.node, order, axis);
    return rf_from_sortable(cx, &x, descends ? sorted : rf_declare_sorted(cx, sorted));
}

static rf_object *call_sort_in_place(rf_context *cx, const rf_call *call) {
    rf_check_changeable(cx, call->arg[0]);
    if (call->given[1] && !call->arg[1]) RF_REFUSE_AS(cx, TYPE, "x.sort() needs an axis, not None");
    rf_overwrite(cx, call->arg[0], call_sort(cx, call));
    return rf_object_new(cx, RF_OBJECT_NONE);
}

static rf_object *call_lexsort(rf_context *cx, const rf_call *call) {
    const rf_object *list = rf_items_of(cx, call->arg[0]);
    int count = list->count, axis = 0;
    if (!count)
        RF_REFUSE_AS(cx, TYPE, "lexsort() needs at least one key, as in lexsort((minor, major))");
    rf_spend(cx, count * (int64_t)sizeof(rf_node));
    rf_sortable *keys = RF_NEW(cx->arena, rf_sortable, count);
    rf_node **nodes = RF_NEW(cx->arena, rf_node *, count);
    for (int i = 0; i < count; i++) {
        keys[i] = rf_to_sortable(cx, list->items[count - 1 - i], call->name);
        if (!keys[i].ndim)
            RF_REFUSE(cx, "lexsort() takes a tuple of arrays, as in lexsort((minor, major))");
        axis = read_axis(cx, call, 1, &keys[i]);
        nodes[i] = keys[i].node;
        bool agrees = keys[i].ndim == keys[0].ndim;
        for (int k = 1; k < keys[0].ndim; k++)
            agrees &= nodes[i]->shape.dim[k] == nodes[0]->shape.dim[k];
        if (!agrees) RF_REFUSE(cx, "the keys of lexsort() must all have the same shape");
    }
    rf_align_all(cx, nodes, count);
    for (int i = 0; i < count; i++) keys[i].node = nodes[i];
    return rf_new_array(cx, rf_order_along(cx, keys, count, axis));
}

/* The rows of the k smallest keys, smallest first. `k` has been checked. */
static rf_node *smallest_rows(rf_context *cx, rf_node *keys, rf_node *k) {
    const rf_rows *rows = rf_graph_rows(cx->g, k);
    int64_t length = keys->shape.dim[0];
    if (rf_is_const(k) && length != RF_UNKNOWN && k->value.i64 > length / SELECTED_SHARE)
        return rf_graph_slice(cx->g, rf_graph_argsort(cx->g, keys), rows, rf_int(cx, 0),
                              rf_int(cx, 1));
    rf_population from = {.values = keys, .is_spread = true};
    rf_node *mask = rf_select_mask(cx, &from, rf_select_threshold(cx, &from, k));
    rf_node *chosen = rf_graph_filter(cx->g, rf_row_numbers(cx, keys), mask);
    return rf_align(cx, rf_graph_sort(cx->g, chosen, rf_graph_filter(cx->g, keys, mask)), rows);
}

rf_object *rf_topk(rf_context *cx, const rf_call *call) {
    enum { ARRAY, K, AXIS };
    rf_sortable x = {.node = rf_to_node(cx, call->arg[ARRAY])};
    x.ndim = x.node->shape.ndim;
    int axis = read_axis(cx, call, AXIS, &x), bits = rf_order_bits(x.node->dtype);
    rf_node *k = rf_to_integer(cx, call->arg[K], "k"), *length = rf_dim(cx, x.node, axis);
    rf_node *ok =
        rf_binary(cx, RF_OP_AND, rf_at_least(cx, k, 0), rf_binary(cx, RF_OP_LE, k, length));
    const char *message = "cannot take the top {0} of {1}; k must be from 0 to the length";
    k = rf_graph_check(cx->g, k, ok, message, k, length);

    rf_node *keys =
        rf_with(cx, RF_OP_SHIFT_LEFT, rf_order_key(cx, x.node), bits < 32 ? 32 - bits : 0);
    x.node = rf_unary(cx, RF_OP_NOT, rf_cast(cx, keys, bits <= 32 ? RF_U32 : RF_U64));
    if (x.ndim == 1) return rf_new_array(cx, smallest_rows(cx, x.node, k));
    rf_node *order = rf_order_along(cx, &x, 1, axis);
    if (axis)
        return rf_new_array(cx, rf_take_range(cx, order, axis, 0, 1, rf_compute_now(cx, k).i64));
    return rf_new_array(
        cx, rf_graph_slice(cx->g, order, rf_graph_rows(cx->g, k), rf_int(cx, 0), rf_int(cx, 1)));
}

const rf_function rf_sorting_functions[] = {
    {"sort", "a axis? kind? order? stable? descending?", RF_FUNCTION, call_sort, VALUES},
    {"argsort", "a axis? kind? order? stable? descending?", RF_FUNCTION_OR_METHOD, call_sort,
     INDICES},
    {"lexsort", "keys axis?", RF_FUNCTION, call_lexsort, 0},
    {"sort", "a axis? kind? order? stable? descending?", RF_ON_ARRAY, call_sort_in_place, VALUES},
    {0},
};
