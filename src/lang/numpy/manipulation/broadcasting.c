/* The functions that repeat arrays along new axes, or along axes of length 1. */
#include "lang/lower/shape.h"
#include "lang/object/call.h"
#include "lang/object/convert.h"
#include "lang/object/leaves.h"
#include "lang/object/provenance.h"
#include "lang/object/str.h"
#include "lang/object/views.h"

static void broadcast_leaves(rf_context *cx, rf_leaves *x, const rf_shape *shape) {
    rf_shape own = rf_leaves_shape(x);
    bool fits = own.ndim <= shape->ndim;
    for (int axis = 0; fits && axis < own.ndim; axis++) {
        int64_t from = own.dim[axis], to = shape->dim[axis + shape->ndim - own.ndim];
        fits = from == 1 || from == to || from == RF_UNKNOWN || to == RF_UNKNOWN;
    }
    if (!fits)
        RF_REFUSE(cx, "an array of shape %s cannot be broadcast to the shape %s",
                  rf_shape_text(cx, &own), rf_shape_text(cx, shape));
    for (rf_node **leaf = x->at; shape->ndim && leaf < x->at + x->count; leaf++) {
        int64_t dim[2 * RF_MAX_DIMS] = {0};
        int ndim = shape->ndim;
        memcpy(dim, shape->dim, sizeof shape->dim);
        for (int axis = x->ndim; axis < (*leaf)->shape.ndim; axis++)
            dim[ndim++] = (*leaf)->shape.dim[axis];
        rf_check_ndim(cx, ndim);
        rf_shape whole = rf_checked_shape(cx, shape->rows, ndim, dim);
        *leaf = rf_broadcast_to(cx, *leaf, &whole);
    }
    x->ndim = shape->ndim;
}

static rf_object *broadcast_view(rf_context *cx, rf_leaves *x, rf_object *array,
                                 const rf_shape *shape) {
    broadcast_leaves(cx, x, shape);
    return rf_reshaped(cx, rf_view_from_leaves(cx, x, array), array);
}

static rf_object *call_broadcast_to(rf_context *cx, const rf_call *call) {
    rf_leaves x = rf_to_coded_leaves(cx, call->arg[0]);
    rf_shape shape = rf_to_shape(cx, call->arg[1], "a size");
    return broadcast_view(cx, &x, call->arg[0], &shape);
}

static rf_node *stand_in(rf_context *cx, rf_shape shape) {
    return rf_graph_full(cx->g, &shape, rf_bool(cx, false));
}

static rf_object *call_broadcast_arrays(rf_context *cx, const rf_call *call) {
    int count = call->positional_count;
    rf_leaves *arrays = RF_NEW(cx->arena, rf_leaves, count);
    rf_node **nodes = RF_NEW(cx->arena, rf_node *, count);
    for (int i = 0; i < count; i++) {
        arrays[i] = rf_to_coded_leaves(cx, call->arguments[i].value);
        nodes[i] =
            arrays[i].composite ? stand_in(cx, rf_leaves_shape(&arrays[i])) : arrays[i].at[0];
    }
    rf_shape shape = rf_broadcast(cx, nodes, count);
    rf_object *views = rf_new_sequence(cx, RF_OBJECT_TUPLE, NULL, 0);
    for (int i = 0; i < count; i++)
        rf_append(cx, views, broadcast_view(cx, &arrays[i], call->arguments[i].value, &shape));
    return views;
}

/* The result is only numbers, so a length that the data decide is computed, and may then be 1. */
static rf_object *call_broadcast_shapes(rf_context *cx, const rf_call *call) {
    rf_node *common = rf_bool(cx, false);
    for (int i = 0; i < call->positional_count; i++) {
        rf_shape given = rf_to_shape(cx, call->arguments[i].value, "a size");
        if (!given.ndim) continue;
        given.dim[0] = rf_compute_now(cx, given.rows->length).i64;
        rf_node *pair[] = {common,
                           stand_in(cx, rf_graph_known_shape(cx->g, given.ndim, given.dim))};
        common = stand_in(cx, rf_broadcast(cx, pair, 2));
    }
    rf_object *lengths = rf_new_sequence(cx, RF_OBJECT_TUPLE, NULL, 0);
    for (int axis = 0; axis < common->shape.ndim; axis++)
        rf_append(cx, lengths, rf_new_int(cx, common->shape.dim[axis]));
    return lengths;
}

static rf_object *call_meshgrid(rf_context *cx, const rf_call *call) {
    enum { COPY = 1, SPARSE, INDEXING };
    const char *order =
        call->arg[INDEXING] ? rf_to_text(cx, call->arg[INDEXING], "indexing") : "xy";
    if (strcmp(order, "xy") != 0 && strcmp(order, "ij") != 0)
        RF_REFUSE(cx, "indexing must be \"xy\" or \"ij\", not \"%s\"", order);
    int ndim = call->positional_count;
    rf_check_ndim(cx, ndim);
    rf_object *grids = rf_new_sequence(cx, RF_OBJECT_TUPLE, NULL, 0);
    if (!ndim) return grids;

    rf_node *vectors[RF_MAX_DIMS];
    int place[RF_MAX_DIMS];
    int64_t dim[RF_MAX_DIMS] = {0};
    const rf_rows *rows = NULL;
    for (int i = 0; i < ndim; i++) {
        vectors[i] = rf_flatten(cx, rf_to_node(cx, call->arguments[i].value));
        place[i] = *order == 'x' && ndim > 1 && i < 2 ? 1 - i : i;
        if (place[i])
            dim[place[i]] = rf_computed_dim(cx, vectors[i], 0);
        else
            rows = vectors[i]->shape.rows;
    }
    bool is_sparse = rf_to_flag(cx, call->arg[SPARSE], false);
    bool copies = rf_to_flag(cx, call->arg[COPY], true);
    for (int i = 0; i < ndim; i++) {
        int64_t own[RF_MAX_DIMS] = {0};
        for (int axis = 1; axis < ndim; axis++)
            own[axis] = is_sparse && axis != place[i] ? 1 : dim[axis];
        rf_shape shape = rf_checked_shape(
            cx, is_sparse && place[i] ? rf_graph_rows(cx->g, rf_int(cx, 1)) : rows, ndim, own);
        rf_object *given = call->arguments[i].value;
        rf_node *grid = rf_lay_out(cx, vectors[i], &place[i], &shape);
        rf_object *array = copies ? rf_new_array(cx, grid) : rf_new_view(cx, grid, given);
        rf_append(cx, grids, rf_reshaped(cx, array, given));
    }
    return grids;
}

const rf_function rf_broadcasting_functions[] = {
    {"broadcast_to", "array shape subok!", RF_FUNCTION, call_broadcast_to, 0},
    {"broadcast_arrays", "args*? subok!", RF_FUNCTION, call_broadcast_arrays, 0},
    {"broadcast_shapes", "args*?", RF_FUNCTION, call_broadcast_shapes, 0},
    {"meshgrid", "xi*? copy? sparse? indexing?", RF_FUNCTION, call_meshgrid, 0},
    {0},
};
