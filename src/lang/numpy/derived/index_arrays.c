/* The functions that make arrays of indices. */
#include "lang/numpy/common/along.h"
#include "lang/numpy/indexing/modes.h"
#include "lang/object/convert.h"
#include "lang/object/dtypes.h"
#include "lang/object/items.h"
#include "lang/object/str.h"

static rf_object *new_tuple(rf_context *cx) {
    return rf_new_sequence(cx, RF_OBJECT_TUPLE, NULL, 0);
}

static rf_object *call_ix(rf_context *cx, const rf_call *call) {
    rf_object *all = new_tuple(cx);
    for (int i = 0, count = call->positional_count; i < count; i++) {
        rf_object *x = call->arguments[i].value;
        if (rf_is_sequence(x) && !x->count) x = rf_new_array(cx, rf_to_node_as(cx, x, RF_I64));
        if (rf_ndim_of(cx, x) != 1)
            RF_REFUSE(cx, "each argument of ix_() must have one axis, but one is %s",
                      rf_describe(cx, rf_as_array(cx, x)));
        if (rf_to_node(cx, x)->dtype == RF_BOOL) x = RF_NUMPY(cx, "flatnonzero", x);
        rf_append(cx, all, rf_with_new_axes(cx, x, i, count - 1 - i));
    }
    return all;
}

/* The lengths of a shape that no array need have. */
typedef struct {
    int ndim;
    rf_node **length, *size;
    bool first_is_fastest; /* Fortran's order */
} grid;

static grid read_grid(rf_context *cx, rf_object *shape, rf_object *order) {
    const rf_object *list = rf_is_integer(cx, shape)
                                ? rf_new_sequence(cx, RF_OBJECT_LIST, &shape, 1)
                                : rf_items_of(cx, shape);
    const char *letter = order ? rf_to_text(cx, order, "order") : "C";
    if (strcmp(letter, "C") != 0 && strcmp(letter, "F") != 0)
        RF_REFUSE(cx, "order must be \"C\" or \"F\"");
    grid g = {list->count, RF_NEW(cx->arena, rf_node *, list->count), rf_int(cx, 1),
              *letter == 'F'};
    rf_node *rough = rf_int_as(cx, 1, RF_F64);
    for (int axis = 0; axis < g.ndim; axis++) {
        g.length[axis] = rf_to_length(cx, list->items[axis], "a size");
        g.size = rf_binary(cx, RF_OP_MUL, g.size, g.length[axis]);
        rough = rf_binary(cx, RF_OP_MUL, rough, rf_cast(cx, g.length[axis], RF_F64));
    }
    rf_require(cx, rf_with(cx, RF_OP_LT, rough, INT64_MAX),
               "a shape of {0} elements has positions that do not fit in int64", rough, NULL);
    return g;
}

static rf_object *call_unravel_index(rf_context *cx, const rf_call *call) {
    grid g = read_grid(cx, call->arg[1], call->arg[2]);
    rf_node *left = rf_index_by_mode(cx, rf_to_indices(cx, call->arg[0], "the indices"), g.size,
                                     NULL, "index {0} is out of range for a shape of {1} elements");
    rf_object **parts = RF_NEW(cx->arena, rf_object *, g.ndim);
    for (int i = 0; i < g.ndim; i++) {
        int axis = g.first_is_fastest ? i : g.ndim - 1 - i;
        rf_node *next = rf_binary(cx, RF_OP_FLOOR_DIV, left, g.length[axis]);
        rf_node *whole = rf_binary(cx, RF_OP_MUL, next, g.length[axis]);
        parts[axis] =
            rf_new_array(cx, i < g.ndim - 1 ? rf_binary(cx, RF_OP_SUB, left, whole) : left);
        left = next;
    }
    return rf_new_sequence(cx, RF_OBJECT_TUPLE, parts, g.ndim);
}

static rf_object *call_ravel_multi_index(rf_context *cx, const rf_call *call) {
    enum { INDICES, SHAPE, MODE, ORDER };
    grid g = read_grid(cx, call->arg[SHAPE], call->arg[ORDER]);
    const rf_object *indices = rf_items_of(cx, call->arg[INDICES]);
    rf_object *mode = call->arg[MODE];
    bool has_modes = mode && rf_is_sequence(mode);
    if (indices->count != g.ndim || (has_modes && mode->count != g.ndim))
        RF_REFUSE(cx,
                  "ravel_multi_index() needs an index, and perhaps a mode, for each of the %d axes",
                  g.ndim);
    rf_node *flat = rf_int(cx, 0);
    for (int i = 0; i < g.ndim; i++) {
        int axis = g.first_is_fastest ? g.ndim - 1 - i : i;
        rf_node *index = rf_to_node(cx, indices->items[axis]);
        if (index->dtype != RF_BOOL) index = rf_to_indices(cx, indices->items[axis], "the indices");
        rf_node *pair[] = {rf_binary(cx, RF_OP_MUL, flat, g.length[axis]),
                           rf_index_by_mode(cx, index, g.length[axis],
                                            has_modes ? mode->items[axis] : mode,
                                            "index {0} is out of range for an axis of length {1}")};
        rf_broadcast(cx, pair, 2);
        flat = rf_binary(cx, RF_OP_ADD, pair[0], pair[1]);
    }
    rf_node *is_empty = rf_with(cx, RF_OP_EQ, rf_size(cx, &flat->shape), 0);
    rf_require(cx, rf_binary(cx, RF_OP_OR, rf_at_least(cx, g.size, 1), is_empty),
               "an empty shape has no positions", NULL, NULL);
    return rf_new_array(cx, flat);
}

static rf_object *call_indices(rf_context *cx, const rf_call *call) {
    rf_shape shape = rf_to_shape(cx, call->arg[0], "a size");
    rf_dtype dtype = rf_to_dtype(cx, call->arg[1], RF_I64);
    bool is_sparse = rf_to_flag(cx, call->arg[2], false);
    rf_object *all = new_tuple(cx), *lengths = rf_shape_tuple(cx, &shape);
    for (int axis = 0; axis < shape.ndim; axis++) {
        rf_shape own = is_sparse ? rf_to_shape(cx, lengths->items[axis], "a size") : shape;
        rf_object *x =
            rf_new_array(cx, rf_cast(cx, rf_graph_iota(cx->g, &own, is_sparse ? 0 : axis), dtype));
        rf_append(cx, all, is_sparse ? rf_with_new_axes(cx, x, axis, shape.ndim - 1 - axis) : x);
    }
    if (is_sparse) return all;
    return shape.ndim ? RF_NUMPY(cx, "stack", all)
                      : rf_new_array(cx, rf_to_node_as(cx, all, dtype));
}

static rf_object *call_fromfunction(rf_context *cx, const rf_call *call) {
    rf_object *dtype = rf_new_dtype(cx, rf_to_dtype(cx, call->arg[2], RF_F64));
    const rf_object *lines = RF_NUMPY(cx, "indices", call->arg[1], dtype, rf_new_bool(cx, true));
    rf_argument *arguments = RF_NEW(cx->arena, rf_argument, lines->count);
    for (int i = 0; i < lines->count; i++)
        arguments[i].value =
            rf_new_array(cx, RF_NUMPY(cx, "broadcast_to", lines->items[i], call->arg[1])->node);
    return rf_call_object(cx, call->arg[0], arguments, lines->count);
}

/* The tuples in C order, as a list. */
static rf_object *call_ndindex(rf_context *cx, const rf_call *call) {
    rf_shape shape = rf_to_shape(cx, call->arg[0], "a size");
    if (shape.ndim) shape.dim[0] = rf_compute_now(cx, shape.rows->length).i64;
    rf_object *all = rf_new_sequence(cx, RF_OBJECT_LIST, NULL, 0), *index[RF_MAX_DIMS];
    for (int64_t at = 0, size = shape.ndim ? shape.dim[0] * rf_shape_width(&shape) : 1; at < size;
         at++) {
        for (int64_t axis = shape.ndim - 1, left = at; axis >= 0; left /= shape.dim[axis--])
            index[axis] = rf_new_int(cx, left % shape.dim[axis]);
        rf_append(cx, all, rf_new_sequence(cx, RF_OBJECT_TUPLE, index, shape.ndim));
    }
    return all;
}

static rf_object *diagonal_indices(rf_context *cx, rf_object *length, int64_t ndim) {
    rf_check_ndim(cx, (int)RF_MIN(ndim, INT32_MAX));
    rf_object *all = new_tuple(cx), *index = RF_NUMPY(cx, "arange", length);
    for (int axis = 0; axis < ndim; axis++) rf_append(cx, all, index);
    return all;
}

static rf_object *call_diag_indices(rf_context *cx, const rf_call *call) {
    return diagonal_indices(cx, call->arg[0],
                            call->arg[1] ? rf_to_computed_integer(cx, call->arg[1], "ndim") : 2);
}

static rf_object *call_diag_indices_from(rf_context *cx, const rf_call *call) {
    const rf_node *x = rf_to_node(cx, call->arg[0]);
    bool is_even = x->shape.ndim >= 2;
    for (int axis = 1; axis < x->shape.ndim; axis++)
        is_even &= x->shape.dim[axis] == rf_computed_dim(cx, x, 0);
    if (!is_even)
        RF_REFUSE(cx, "diag_indices_from() needs several axes of one length, not the shape %s",
                  rf_shape_text(cx, &x->shape));
    return diagonal_indices(cx, rf_new_int(cx, x->shape.dim[1]), x->shape.ndim);
}

static const char *const triangles[] = {"tril", "triu"};

static rf_object *triangle_indices(rf_context *cx, const rf_call *call, rf_object *shape) {
    rf_object *all = RF_NUMPY(cx, "ones", shape, rf_new_dtype(cx, RF_BOOL));
    return RF_NUMPY(cx, "nonzero", RF_NUMPY(cx, triangles[call->variant], all, call->arg[1]));
}

static rf_object *call_triangle_indices(rf_context *cx, const rf_call *call) {
    return triangle_indices(cx, call,
                            rf_new_pair(cx, call->arg[0], call->arg[call->arg[2] ? 2 : 0]));
}

static rf_object *call_triangle_indices_from(rf_context *cx, const rf_call *call) {
    rf_object *shape = RF_NUMPY(cx, "shape", call->arg[0]);
    if (shape->count != 2)
        RF_REFUSE(cx, "%s() needs a matrix, not %s", call->name, rf_describe(cx, call->arg[0]));
    return triangle_indices(cx, call, shape);
}

const rf_function rf_index_array_functions[] = {
    {"ix_", "args*?", RF_FUNCTION, call_ix, 0},
    {"unravel_index", "indices shape order?", RF_FUNCTION, call_unravel_index, 0},
    {"ravel_multi_index", "multi_index dims mode? order?", RF_FUNCTION, call_ravel_multi_index, 0},
    {"indices", "dimensions dtype? sparse?", RF_IN_NUMPY, call_indices, 0},
    {"fromfunction", "function shape dtype?", RF_FUNCTION, call_fromfunction, 0},
    {"ndindex", "shape*?", RF_FUNCTION, call_ndindex, 0},
    {"diag_indices", "n ndim?", RF_FUNCTION, call_diag_indices, 0},
    {"diag_indices_from", "arr", RF_FUNCTION, call_diag_indices_from, 0},
    {"tril_indices", "n k? m?", RF_FUNCTION, call_triangle_indices, 0},
    {"triu_indices", "n k? m?", RF_FUNCTION, call_triangle_indices, 1},
    {"tril_indices_from", "arr k?", RF_FUNCTION, call_triangle_indices_from, 0},
    {"triu_indices_from", "arr k?", RF_FUNCTION, call_triangle_indices_from, 1},
    {0},
};
