/* NumPy's functions that change an argument. */
#include "graph/expand.h"
#include "lang/lower/gather.h"
#include "lang/numpy/indexing/modes.h"
#include "lang/object/assignment.h"
#include "lang/object/composite.h"
#include "lang/object/convert.h"
#include "lang/object/index.h"
#include "lang/object/out.h"
#include "lang/object/update.h"
#include "lang/object/views.h"

static rf_object *none(rf_context *cx) { return rf_object_new(cx, RF_OBJECT_NONE); }

static rf_node *changeable_numbers(rf_context *cx, rf_object *x) {
    rf_check_changeable(cx, x);
    return rf_to_node(cx, x);
}

static rf_object *overwrite(rf_context *cx, rf_object *x, rf_node *numbers) {
    rf_overwrite(cx, x, rf_new_ndarray(cx, numbers));
    return none(cx);
}

static rf_object *call_fill(rf_context *cx, const rf_call *call) {
    rf_object *value = call->arg[1];
    if (!rf_as_composite(cx, call->arg[0])) value = rf_to_scalar(cx, value, "the value of fill()");
    rf_set_array_item(cx, call->arg[0], rf_object_new(cx, RF_OBJECT_ELLIPSIS), value);
    return none(cx);
}

static rf_object *call_copyto(rf_context *cx, const rf_call *call) {
    enum { TO, FROM, CASTING, WHERE };
    rf_check_changeable(cx, call->arg[TO]);
    rf_destination to = {call->name, call->arg[TO], call->arg[WHERE], call->arg[CASTING],
                         .broadcasts = true};
    rf_copy_out(cx, &to, call->arg[FROM]);
    return none(cx);
}

/* For each of those positions, the element of `values` that it has when they repeat without end. */
static rf_node *cycled(rf_context *cx, rf_node *values, rf_node *positions) {
    if (!values->shape.ndim) return values;
    values = rf_flatten(cx, values);
    rf_node *index = rf_binary(cx, RF_OP_MOD, positions, values->shape.rows->length);
    return index->shape.ndim ? rf_take_rows(cx, values, index)
                             : rf_graph_lookup(cx->g, values, index);
}

static bool is_empty(const rf_node *x) {
    return x->shape.ndim && (!x->shape.dim[0] || !rf_shape_width(&x->shape));
}

/* y in the shape of x, if it has that shape or is known to have as many elements; otherwise NULL.
 */
static rf_node *in_shape_of(rf_context *cx, rf_node *y, const rf_node *x) {
    if (rf_size(cx, &y->shape) == rf_size(cx, &x->shape)) return rf_refill(cx, y, &x->shape);
    bool has_unknown_rows = x->shape.dim[0] == RF_UNKNOWN || y->shape.dim[0] == RF_UNKNOWN;
    rf_shape moved = rf_shape_of(x->shape.rows, x->shape.ndim ? y->shape.ndim : 0, y->shape.dim);
    if (!has_unknown_rows || !rf_shape_equal(&moved, &x->shape) || !x->shape.ndim) return NULL;
    bool is_as_long = rf_computed_dim(cx, x, 0) == rf_computed_dim(cx, y, 0);
    return is_as_long ? rf_align(cx, y, x->shape.rows) : NULL;
}

static rf_object *call_putmask(rf_context *cx, const rf_call *call) {
    enum { ARRAY, MASK, VALUES };
    rf_node *x = changeable_numbers(cx, call->arg[ARRAY]);
    rf_node *mask = in_shape_of(cx, rf_to_node_as(cx, call->arg[MASK], RF_BOOL), x);
    if (!mask) RF_REFUSE(cx, "putmask() needs a mask of the same size as the array");
    rf_node *values = rf_assigned_numbers(cx, call->arg[VALUES], x->dtype);
    if (is_empty(values)) return none(cx);
    rf_node *each = values->shape.ndim ? in_shape_of(cx, values, x) : NULL;
    if (!each) each = cycled(cx, values, rf_graph_flat_index(cx->g, &x->shape));
    return overwrite(cx, call->arg[ARRAY], rf_choose(cx, mask, each, x));
}

static rf_object *call_fill_diagonal(rf_context *cx, const rf_call *call) {
    enum { ARRAY, VALUES, WRAP };
    rf_node *x = changeable_numbers(cx, call->arg[ARRAY]);
    const rf_shape *shape = &x->shape;
    if (shape->ndim < 2) RF_REFUSE(cx, "fill_diagonal() needs an array of at least 2 dimensions");
    for (int axis = 1; shape->ndim > 2 && axis < shape->ndim; axis++)
        if (shape->dim[axis] != rf_computed_dim(cx, x, 0))
            RF_REFUSE(cx, "fill_diagonal() needs axes of one length, not the shape %s",
                      rf_shape_text(cx, shape));
    rf_node *values = rf_assigned_numbers(cx, call->arg[VALUES], x->dtype);
    if (is_empty(values) || is_empty(x)) return none(cx);

    /* A tall matrix that wraps leaves out one row after each diagonal. */
    rf_node *place = rf_row_numbers(cx, x), *turn = place;
    if (rf_to_flag(cx, call->arg[WRAP], false)) {
        turn =
            rf_binary(cx, RF_OP_SUB, place, rf_with(cx, RF_OP_FLOOR_DIV, place, shape->dim[1] + 1));
        place = rf_with(cx, RF_OP_MOD, place, shape->dim[1] + 1);
    }
    place = rf_graph_spread(cx->g, place, shape);
    rf_node *is_hit = rf_binary(cx, RF_OP_EQ, place, rf_graph_iota(cx->g, shape, 1));
    for (int axis = 2; axis < shape->ndim; axis++)
        is_hit = rf_binary(cx, RF_OP_AND, is_hit,
                           rf_binary(cx, RF_OP_EQ, place, rf_graph_iota(cx->g, shape, axis)));
    rf_node *each = rf_extend_to(cx, cycled(cx, values, turn), shape);
    return overwrite(cx, call->arg[ARRAY], rf_choose(cx, is_hit, each, x));
}

static rf_object *call_put(rf_context *cx, const rf_call *call) {
    enum { ARRAY, INDEX, VALUES, MODE };
    rf_node *x = changeable_numbers(cx, call->arg[ARRAY]), *flat = rf_flatten(cx, x);
    rf_node *index = rf_flatten(cx, rf_to_indices(cx, call->arg[INDEX], "the indices"));
    rf_node *values = rf_assigned_numbers(cx, call->arg[VALUES], x->dtype),
            *size = rf_dim(cx, flat, 0);
    index = rf_index_by_mode(cx, index, size, call->arg[MODE], NULL);
    if (is_empty(values)) return none(cx);
    rf_node *each = values->shape.ndim ? in_shape_of(cx, values, index) : NULL;
    if (!each) each = cycled(cx, values, rf_row_numbers(cx, index));
    flat = rf_update(cx, rf_read_selection(cx, flat, rf_new_array(cx, index)), flat, each, NULL);
    return overwrite(cx, call->arg[ARRAY],
                     x->shape.ndim ? rf_graph_split_rows(cx->g, flat, &x->shape)
                                   : rf_refill(cx, flat, &x->shape));
}

static rf_object *call_put_along_axis(rf_context *cx, const rf_call *call) {
    enum { ARRAY, INDEX, VALUES, AXIS };
    const rf_node *x = changeable_numbers(cx, call->arg[ARRAY]);
    rf_node *index = rf_to_indices(cx, call->arg[INDEX], "the indices");
    if (call->arg[AXIS]->kind == RF_OBJECT_NONE) {
        if (index->shape.ndim != 1) RF_REFUSE(cx, "with axis=None, the indices must have one axis");
        rf_node *values = rf_assigned_numbers(cx, call->arg[VALUES], x->dtype);
        return RF_NUMPY(cx, "put", call->arg[ARRAY], call->arg[INDEX],
                        rf_new_array(cx, rf_filling(cx, &index->shape, values)));
    }
    int along = rf_to_axis(cx, call->arg[AXIS], x->shape.ndim), ndim = x->shape.ndim;
    if (index->shape.ndim != ndim)
        RF_REFUSE(cx, "put_along_axis() needs indices with as many axes as the array has");
    rf_object *each_axis[RF_MAX_DIMS];
    for (int axis = 0; axis < ndim; axis++) {
        int64_t dim[RF_MAX_DIMS] = {1, 1, 1, 1, 1, 1, 1, 1};
        dim[axis] = x->shape.dim[axis];
        rf_shape line =
            rf_shape_of(axis ? rf_graph_rows(cx->g, rf_int(cx, 1)) : x->shape.rows, ndim, dim);
        each_axis[axis] =
            rf_new_array(cx, axis == along ? index : rf_graph_iota(cx->g, &line, axis));
    }
    rf_set_array_item(cx, call->arg[ARRAY], rf_new_sequence(cx, RF_OBJECT_TUPLE, each_axis, ndim),
                      call->arg[VALUES]);
    return none(cx);
}

/* A recipe that was tampered with could give it any objects. */
static rf_object *call_after_write(rf_context *cx, const rf_call *call) {
    const rf_object *view = call->arg[0], *written = call->arg[1];
    if (!written->seen || view->memory != written->memory)
        RF_REFUSE(cx, "after_write() takes an array, and a write to its memory");
    return rf_after_write(cx, view, written);
}

const rf_function rf_in_place_functions[] = {
    {"fill", "a value", RF_ON_ARRAY, call_fill, 0},
    {"copyto", "dst src casting? where?", RF_FUNCTION, call_copyto, 0},
    {"putmask", "a mask values", RF_FUNCTION, call_putmask, 0},
    {"fill_diagonal", "a val wrap?", RF_FUNCTION, call_fill_diagonal, 0},
    {"put", "a ind v mode?", RF_FUNCTION_OR_METHOD, call_put, 0},
    {"put_along_axis", "arr indices values axis", RF_FUNCTION, call_put_along_axis, 0},
    {"after_write", "view written", RF_FOR_PROGRAMS, call_after_write, 0},
    {0},
};
