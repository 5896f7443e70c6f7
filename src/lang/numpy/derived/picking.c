/* The functions that pick elements by an index or a condition. */
#include "lang/lower/gather.h"
#include "lang/numpy/common/along.h"
#include "lang/numpy/common/axes.h"
#include "lang/numpy/elementwise/ufunc.h"
#include "lang/numpy/indexing/modes.h"
#include "lang/object/assignment.h"
#include "lang/object/composite.h"
#include "lang/object/convert.h"
#include "lang/object/items.h"
#include "lang/object/list.h"
#include "lang/object/protocol.h"
#include "lang/object/str.h"
#include "lang/object/views.h"

static rf_object *call_choose(rf_context *cx, const rf_call *call) {
    enum { INDEX, CHOICES, OUT, MODE };
    rf_object *choices = call->arg[CHOICES];
    rf_node *index = rf_to_node(cx, call->arg[INDEX]);
    if (index->dtype != RF_BOOL) index = rf_to_indices(cx, call->arg[INDEX], "the indices");
    rf_node *count = rf_to_integer(cx, rf_length_of(cx, choices), "a length");
    rf_require(cx, rf_at_least(cx, count, 1), "choose() needs at least one choice", NULL, NULL);
    index = rf_index_by_mode(cx, index, count, call->arg[MODE],
                             "the choice {0} is not among the {1} that choose() has");
    if (rf_is_array(choices) && rf_ndim_of(cx, choices) == 1)
        return rf_get_item(cx, choices, rf_new_array(cx, index));
    const rf_object *list = rf_items_of(cx, choices);
    rf_object **values =
        rf_arena_copy(cx->arena, list->items, (size_t)list->count * sizeof(rf_object *));
    rf_dtype type = rf_make_operands(cx, values, list->count);
    rf_node *chosen = rf_to_node_as(cx, values[0], type);
    for (int i = 0; i < list->count; i++) {
        rf_node *nodes[] = {rf_with(cx, RF_OP_EQ, index, i), rf_to_node_as(cx, values[i], type),
                            chosen};
        rf_broadcast(cx, nodes, 3);
        chosen = rf_choose(cx, nodes[0], nodes[1], nodes[2]);
    }
    return rf_new_array(cx, chosen);
}

static rf_object *as_mask(rf_context *cx, rf_object *x) {
    return rf_new_ndarray(cx, rf_to_node_as(cx, x, RF_BOOL));
}

/* The mask of each piece. With one more piece than conditions, the last has what they leave. */
static rf_object *masks_of_pieces(rf_context *cx, rf_object *x, rf_object *conditions,
                                  int64_t pieces) {
    int ndim = rf_ndim_of(cx, x);
    bool is_one = rf_is_sequence(conditions)
                      ? ndim && conditions->count && !rf_ndim_of(cx, conditions->items[0])
                      : rf_ndim_of(cx, conditions) <= RF_MIN(ndim, 1);
    const rf_object *list =
        is_one ? rf_new_sequence(cx, RF_OBJECT_LIST, &conditions, 1) : rf_items_of(cx, conditions);
    if (pieces != list->count && pieces != list->count + 1)
        RF_REFUSE(cx, "with %d conditions, piecewise() needs %d or %d functions", list->count,
                  list->count, list->count + 1);
    rf_object *masks = rf_new_list(cx), *taken = rf_new_bool(cx, false);
    for (int i = 0; i < list->count; i++) {
        rf_append(cx, masks, as_mask(cx, list->items[i]));
        taken = RF_NUMPY(cx, "logical_or", taken, masks->items[i]);
    }
    if (pieces > list->count) rf_append(cx, masks, RF_NUMPY(cx, "logical_not", taken));
    return masks;
}

static rf_object *call_piecewise(rf_context *cx, const rf_call *call) {
    enum { X, CONDITIONS, FUNCTIONS, EXTRAS };
    rf_object *x = rf_as_array(cx, call->arg[X]), *shape = RF_NUMPY(cx, "shape", x);
    const rf_object *functions = rf_items_of(cx, call->arg[FUNCTIONS]);
    const rf_object *masks = masks_of_pieces(cx, x, call->arg[CONDITIONS], functions->count);
    int count = 1 + RF_MAX(call->positional_count - EXTRAS, 0);
    rf_argument *arguments = RF_NEW(cx->arena, rf_argument, count);
    for (int i = 1; i < count; i++) arguments[i] = call->arguments[EXTRAS + i - 1];
    bool is_scalar = !shape->count;
    if (is_scalar) x = rf_with_new_axes(cx, x, 1, 0);
    rf_object *y = RF_NUMPY(cx, "zeros_like", x);
    for (int i = 0; i < masks->count; i++) {
        rf_object *value = functions->items[i],
                  *mask = rf_with_new_axes(cx, masks->items[i], is_scalar, 0);
        if (rf_protocol_of(value)->call) {
            arguments[0] = (rf_argument){.value = rf_get_item(cx, x, mask), .at = cx->g->at};
            value = rf_call_object(cx, value, arguments, count);
        }
        y = rf_assigned(cx, y, mask, value);
    }
    if (is_scalar && rf_as_composite(cx, y)) return RF_NUMPY(cx, "reshape", y, shape);
    return is_scalar ? rf_new_ndarray(cx, rf_refill(cx, y->node, &(rf_shape){0})) : y;
}

/* What piecewise() would give to each function, for a program whose functions are its own. */
static rf_object *call_pieces(rf_context *cx, const rf_call *call) {
    rf_object *x = rf_as_array(cx, call->arg[0]);
    rf_object *masks =
        masks_of_pieces(cx, x, call->arg[1], rf_to_computed_integer(cx, call->arg[2], "count"));
    bool is_scalar = !rf_ndim_of(cx, x);
    for (int i = 0; i < masks->count; i++)
        masks->items[i] = rf_get_item(cx, rf_with_new_axes(cx, x, is_scalar, 0),
                                      rf_with_new_axes(cx, masks->items[i], is_scalar, 0));
    return masks;
}

/* A mask that may be shorter than the axis, or longer, is taken as positions. */
static rf_object *compressed(rf_context *cx, rf_object *condition, rf_object *x, rf_object *given) {
    rf_object *mask = as_mask(cx, condition);
    if (mask->node->shape.ndim != 1)
        RF_REFUSE(cx, "the condition must have one axis, but is %s", rf_describe(cx, mask));
    x = given ? rf_as_array(cx, x) : RF_NUMPY(cx, "ravel", x);
    int axis = given ? rf_to_axis(cx, given, rf_ndim_of(cx, x)) : 0;
    bool fits = rf_length_along(cx, mask, 0) == rf_length_along(cx, x, axis);
    return rf_index_along(cx, x, axis, fits ? mask : RF_NUMPY(cx, "flatnonzero", mask));
}

static rf_object *call_compress(rf_context *cx, const rf_call *call) {
    return compressed(cx, call->arg[call->is_method], call->arg[!call->is_method], call->arg[2]);
}

static rf_object *call_extract(rf_context *cx, const rf_call *call) {
    return compressed(cx, RF_NUMPY(cx, "ravel", as_mask(cx, call->arg[0])), call->arg[1], NULL);
}

static rf_object *call_place(rf_context *cx, const rf_call *call) {
    rf_check_changeable(cx, call->arg[0]);
    rf_node *x = rf_to_node(cx, call->arg[0]), *mask = rf_to_node_as(cx, call->arg[1], RF_BOOL);
    rf_node *size = rf_size(cx, &x->shape), *given = rf_size(cx, &mask->shape);
    rf_require(cx, rf_binary(cx, RF_OP_EQ, size, given),
               "place() needs a mask of the array's size, {0}, and not {1}", size, given);
    rf_node *places = rf_flatnonzero(cx, mask);
    if (rf_is_exactly(rf_size(cx, &rf_to_node(cx, call->arg[2])->shape), 0) &&
        rf_computed_dim(cx, places, 0))
        RF_REFUSE(cx, "place() has no values to put where the mask is true");
    return RF_NUMPY(cx, "put", call->arg[0], rf_new_array(cx, places), call->arg[2]);
}

static rf_object *call_trim_zeros(rf_context *cx, const rf_call *call) {
    rf_object *x = rf_as_array(cx, call->arg[0]);
    const char *sides = call->arg[1] ? rf_to_text(cx, call->arg[1], "trim") : "fb";
    if (!*sides || sides[strspn(sides, "fbFB")]) RF_REFUSE(cx, "trim must be 'f', 'b' or 'fb'");
    rf_node *counts = rf_to_node_as(cx, x, RF_BOOL);
    rf_axis_list axes = rf_to_axes(cx, call->arg[2], counts->shape.ndim);
    for (int i = 0; i < axes.count; i++) {
        rf_node *place = rf_graph_iota(cx->g, &counts->shape, axes.at[i]);
        rf_reduction ends = {RF_MIN, place, RF_I64, .where = counts};
        rf_node *first = rf_graph_reduce(cx->g, &ends);
        ends.what = RF_MAX;
        rf_node *stop =
            rf_with(cx, RF_OP_MAXIMUM, rf_with(cx, RF_OP_ADD, rf_graph_reduce(cx->g, &ends), 1), 0);
        x = rf_slice_along(cx, x, axes.at[i],
                           strpbrk(sides, "fF") ? rf_new_number(cx, first) : NULL,
                           strpbrk(sides, "bB") ? rf_new_number(cx, stop) : NULL);
    }
    return x;
}

const rf_function rf_picking_functions[] = {
    {"choose", "a choices out! mode?", RF_FUNCTION, call_choose, 0},
    {"choose", "a choices* out! mode?", RF_ON_ARRAY, call_choose, 0},
    {"piecewise", "x condlist funclist args*?", RF_FUNCTION, call_piecewise, 0},
    {"pieces", "x condlist count", RF_FOR_PROGRAMS, call_pieces, 0},
    {"compress", "condition a axis? out!", RF_FUNCTION, call_compress, 0},
    {"compress", "a condition axis? out!", RF_ON_ARRAY, call_compress, 0},
    {"extract", "condition arr", RF_FUNCTION, call_extract, 0},
    {"place", "arr mask vals", RF_FUNCTION, call_place, 0},
    {"trim_zeros", "filt trim? axis?", RF_FUNCTION, call_trim_zeros, 0},
    {0},
};
