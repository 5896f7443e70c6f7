/* sort(), argsort(), lexsort() and topk(). Every sort is stable, whichever kind is asked for. */
#include "graph/move.h"
#include "lang/lower/gather.h"
#include "lang/lower/radix_select.h"
#include "lang/lower/shape.h"
#include "lang/numpy/sort_keys.h"
#include "lang/object/call.h"
#include "lang/object/convert.h"
#include "lang/object/items.h"
#include "lang/object/str.h"

enum { SELECTED_SHARE = 8 }; /* topk() sorts all the rows to take more than one in this many */

/* The last axis unless one is given. With axis=None, x is flattened. */
static int read_axis(rf_interpreter *in, const rf_call *call, int slot, rf_sortable *x) {
    if (call->given[slot] && !call->arg[slot]) *x = rf_flatten_sortable(in, *x);
    if (!x->ndim) RF_REFUSE(in, "%s() needs an array, not one value", call->name);
    return call->arg[slot] ? rf_to_axis(in, call->arg[slot], x->ndim) : x->ndim - 1;
}

static void check_kind(rf_interpreter *in, rf_object *kind) {
    static const char *const kinds[] = {"stable", "mergesort", "quicksort", "heapsort"};
    const char *name = rf_to_text(in, kind, "kind");
    for (size_t i = 0; i < sizeof kinds / sizeof *kinds; i++)
        if (!strcmp(name, kinds[i])) return;
    RF_REFUSE(in, "there is no sort of kind '%s'; leave kind out, as every sort is stable", name);
}

enum { VALUES, INDICES };

static rf_object *call_sort(rf_interpreter *in, const rf_call *call) {
    enum { ARRAY, AXIS, KIND };
    rf_sortable x = rf_to_sortable(in, call->arg[ARRAY], call->name);
    int axis = read_axis(in, call, AXIS, &x);
    if (call->arg[KIND]) check_kind(in, call->arg[KIND]);
    rf_node *order = rf_order_along(in, &x, 1, axis);
    if (call->variant == INDICES) return rf_new_array(in, order);
    return rf_from_sortable(in, &x, rf_declare_sorted(in, rf_take_along(in, x.node, order, axis)));
}

static rf_object *refuse_in_place(rf_interpreter *in, const rf_call *call) {
    RF_REFUSE(in, "arrays are values, so %s() cannot change one; write x = %s(x)", call->name,
              call->variant ? "rng.permutation" : "sort");
}

static rf_object *call_lexsort(rf_interpreter *in, const rf_call *call) {
    const rf_object *list = rf_items_of(in, call->arg[0]);
    int count = list->count, axis = 0;
    if (!count) RF_REFUSE(in, "lexsort() needs at least one key, as in lexsort((minor, major))");
    rf_spend(in, count * (int64_t)sizeof(rf_node));
    rf_sortable *keys = RF_NEW(in->arena, rf_sortable, count);
    rf_node **nodes = RF_NEW(in->arena, rf_node *, count);
    for (int i = 0; i < count; i++) {
        keys[i] = rf_to_sortable(in, list->items[count - 1 - i], call->name);
        if (!keys[i].ndim)
            RF_REFUSE(in, "lexsort() takes a tuple of arrays, as in lexsort((minor, major))");
        axis = read_axis(in, call, 1, &keys[i]);
        nodes[i] = keys[i].node;
        bool agrees = keys[i].ndim == keys[0].ndim;
        for (int k = 1; k < keys[0].ndim; k++)
            agrees &= nodes[i]->shape.dim[k] == nodes[0]->shape.dim[k];
        if (!agrees) RF_REFUSE(in, "the keys of lexsort() must all have the same shape");
    }
    rf_align_all(in, nodes, count);
    for (int i = 0; i < count; i++) keys[i].node = nodes[i];
    return rf_new_array(in, rf_order_along(in, keys, count, axis));
}

/* The rows of the k smallest keys, smallest first. `k` has been checked. */
static rf_node *smallest_rows(rf_interpreter *in, rf_node *keys, rf_node *k) {
    const rf_rows *rows = rf_graph_rows(in->g, k);
    int64_t length = keys->shape.dim[0];
    if (rf_is_known(k) && length != RF_UNKNOWN && k->value.i64 > length / SELECTED_SHARE)
        return rf_graph_slice(in->g, rf_graph_argsort(in->g, keys), rows, rf_int(in, 0),
                              rf_int(in, 1));
    rf_population from = {.values = keys, .is_spread = true};
    rf_node *mask = rf_select_mask(in, &from, rf_select_threshold(in, &from, k));
    rf_node *chosen = rf_graph_filter(in->g, rf_row_numbers(in, keys), mask);
    return rf_align(in, rf_graph_sort(in->g, chosen, rf_graph_filter(in->g, keys, mask)), rows);
}

static rf_object *call_topk(rf_interpreter *in, const rf_call *call) {
    enum { ARRAY, K, AXIS };
    rf_sortable x = {.node = rf_to_node(in, call->arg[ARRAY])};
    x.ndim = x.node->shape.ndim;
    int axis = read_axis(in, call, AXIS, &x), bits = rf_order_bits(x.node->dtype);
    rf_node *k = rf_to_integer(in, call->arg[K], "k"), *length = rf_dim(in, x.node, axis);
    rf_node *ok =
        rf_binary(in, RF_OP_AND, rf_at_least(in, k, 0), rf_binary(in, RF_OP_LE, k, length));
    const char *message = "cannot take the top {0} of {1}; k must be from 0 to the length";
    k = rf_graph_check(in->g, k, ok, message, k, length);

    rf_node *keys =
        rf_with(in, RF_OP_SHIFT_LEFT, rf_order_key(in, x.node), bits < 32 ? 32 - bits : 0);
    x.node = rf_unary(in, RF_OP_NOT, rf_cast(in, keys, bits <= 32 ? RF_U32 : RF_U64));
    if (x.ndim == 1) return rf_new_array(in, smallest_rows(in, x.node, k));
    rf_node *order = rf_order_along(in, &x, 1, axis);
    if (axis) return rf_new_array(in, rf_take_range(in, order, axis, 0, 1, rf_settle(in, k).i64));
    return rf_new_array(
        in, rf_graph_slice(in->g, order, rf_graph_rows(in->g, k), rf_int(in, 0), rf_int(in, 1)));
}

const rf_function rf_sorting_functions[] = {
    {"sort", "a axis? kind? order! stable?", RF_FUNCTION, call_sort, VALUES},
    {"argsort", "a axis? kind? order! stable?", RF_FUNCTION_OR_METHOD, call_sort, INDICES},
    {"lexsort", "keys axis?", RF_FUNCTION, call_lexsort, 0},
    {"topk", "x k axis?", RF_BARE, call_topk, 0},
    {"sort", NULL, RF_ON_ARRAY, refuse_in_place, false},
    {"shuffle", NULL, RF_ON_GENERATOR, refuse_in_place, true},
    {0},
};
