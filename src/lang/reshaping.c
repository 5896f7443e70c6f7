/* The functions that change an array's shape, or join arrays. */
#include "lang/call.h"
#include "lang/convert.h"
#include "lang/dtypes.h"
#include "lang/shape.h"

typedef struct {
    int ndim, free_axis; /* the axis given as -1, or else -1 */
    rf_node *length;     /* of axis 0, unless that is the free one */
    int64_t dim[RF_MAX_DIMS];
} shape_request;

static shape_request read_request(rf_interpreter *in, rf_object *shape) {
    shape_request request = {.ndim = rf_is_sequence(shape) ? shape->count : 1, .free_axis = -1};
    rf_check_ndim(in, request.ndim);
    for (int axis = 0; axis < request.ndim; axis++) {
        rf_object *item = rf_is_sequence(shape) ? shape->items[axis] : shape;
        request.dim[axis] = 1;
        if (rf_is_exactly(rf_to_integer(in, item, "a size"), -1)) {
            if (request.free_axis >= 0) RF_REFUSE(in, "only one size in a shape can be -1");
            request.free_axis = axis;
        } else if (axis) {
            request.dim[axis] = rf_settle(in, rf_to_length(in, item, "a size")).i64;
        } else {
            request.length = rf_to_length(in, item, "a size");
        }
    }
    return request;
}

/* Returns the length that x has with rows of that width, and fails if there is none. */
static rf_node *fit_length(rf_interpreter *in, const rf_node *x, rf_node *wanted, int64_t width) {
    int64_t old_width = rf_shape_width(&x->shape);
    bool splits = x->shape.ndim && width && old_width % width == 0;
    rf_node *size = rf_size(in, &x->shape);
    if (!wanted && splits) return rf_with(in, RF_OP_MUL, x->shape.rows->length, old_width / width);
    if (!wanted) {
        rf_node *divides = rf_with(in, RF_OP_EQ, rf_with(in, RF_OP_MOD, size, width), 0);
        return rf_graph_check(in->g, rf_with(in, RF_OP_FLOOR_DIV, size, width), divides,
                              "cannot reshape an array of size {0} into rows of {1}", size,
                              rf_int(in, width));
    }
    rf_node *new_size = rf_with(in, RF_OP_MUL, wanted, width);
    if (new_size != size)
        rf_require(in, rf_binary(in, RF_OP_EQ, size, new_size),
                   "cannot reshape an array of size {0} into a shape of size {1}", size, new_size);
    return wanted;
}

static rf_node *reshape(rf_interpreter *in, rf_node *x, shape_request to) {
    if (!to.ndim) {
        fit_length(in, x, rf_int(in, 1), 1);
        return rf_refill(in, x, &(rf_shape){0});
    }
    const rf_rows *rows = rf_graph_rows(in->g, to.length ? to.length : rf_int(in, 1));
    rf_shape shape = rf_checked_shape(in, rows, to.ndim, to.dim);
    int64_t width = rf_shape_width(&shape), old_width = rf_shape_width(&x->shape);
    if (to.free_axis >= 0 && !width)
        RF_REFUSE(in, "cannot reshape with -1 beside a size of 0; write that size out");
    if (to.free_axis > 0) {
        bool keeps_rows = x->shape.ndim && to.length == x->shape.rows->length;
        rf_node *row = keeps_rows
                           ? rf_int(in, old_width)
                           : rf_binary(in, RF_OP_FLOOR_DIV, rf_size(in, &x->shape), to.length);
        to.dim[to.free_axis] = rf_settle(in, row).i64 / width;
        width *= to.dim[to.free_axis];
    }
    rf_node *length = fit_length(in, x, to.length, width);
    if (x->shape.ndim && width && old_width && old_width % width == 0)
        return rf_graph_reshape(in->g, x, to.ndim, to.dim);
    shape = rf_checked_shape(in, rf_graph_rows(in->g, length), to.ndim, to.dim);
    return rf_refill(in, old_width ? x : rf_int_as(in, 0, x->dtype), &shape);
}

static rf_object *call_reshape(rf_interpreter *in, const rf_call *call) {
    rf_node *x = rf_to_node(in, call->arg[0]);
    return rf_new_view(in, reshape(in, x, read_request(in, call->arg[1])), call->arg[0]);
}

/* The variant says whether NumPy always copies. */
static rf_object *call_flatten(rf_interpreter *in, const rf_call *call) {
    rf_node *flat = rf_flatten(in, rf_to_node(in, call->arg[0]));
    return call->variant ? rf_new_array(in, flat) : rf_new_view(in, flat, call->arg[0]);
}

typedef struct {
    rf_node **at;
    int count;
} part_list;

/* The arrays of a list, in one dtype. */
static part_list read_parts(rf_interpreter *in, const rf_call *call, rf_object *dtype) {
    const rf_object *list = call->arg[0];
    if (!rf_is_sequence(list) || !list->count)
        RF_REFUSE(in, "%s() takes a list of at least one array, as in %s([a, b], axis=1)",
                  call->name, call->name);
    rf_spend(in, (int64_t)list->count * (int64_t)sizeof(rf_node));
    part_list parts = {RF_NEW(in->arena, rf_node *, list->count), list->count};
    rf_dtype common = RF_BOOL;
    for (int i = 0; i < parts.count; i++) {
        parts.at[i] = rf_to_node(in, list->items[i]);
        common = rf_promote(common, parts.at[i]->dtype);
    }
    rf_dtype type = rf_to_dtype(in, dtype, common);
    for (int i = 0; i < parts.count; i++) {
        if (!rf_casts_within_kind(parts.at[i]->dtype, type))
            RF_REFUSE(in, "%s() does not cast %s to %s; convert with astype", call->name,
                      rf_dtype_name(parts.at[i]->dtype), rf_dtype_name(type));
        parts.at[i] = rf_cast(in, parts.at[i], type);
    }
    return parts;
}

/* The parts must agree on every later axis but `free_axis`. */
static void check_parts(rf_interpreter *in, const rf_call *call, part_list parts, int free_axis) {
    const rf_shape *first = &parts.at[0]->shape;
    for (int i = 1; i < parts.count; i++) {
        const rf_shape *other = &parts.at[i]->shape;
        bool agree = other->ndim == first->ndim;
        for (int axis = 1; axis < first->ndim; axis++)
            agree &= axis == free_axis || other->dim[axis] == first->dim[axis];
        if (!agree)
            RF_REFUSE(in, "%s() cannot join arrays of shapes %s and %s", call->name,
                      rf_shape_text(in, first), rf_shape_text(in, other));
    }
}

static rf_object *join(rf_interpreter *in, const rf_call *call, part_list parts, int axis) {
    if (!axis)
        RF_REFUSE(in,
                  "%s() along axis 0 is not supported; join along a later axis, as in "
                  "stack([a, b], axis=1), or write array([a, b]) for small arrays",
                  call->name);
    check_parts(in, call, parts, axis);
    rf_align_all(in, parts.at, parts.count);
    rf_node *joined = rf_graph_concat(in->g, parts.at, parts.count, axis);
    rf_checked_shape(in, joined->shape.rows, joined->shape.ndim, joined->shape.dim);
    return rf_new_array(in, joined);
}

static rf_object *call_concatenate(rf_interpreter *in, const rf_call *call) {
    part_list parts = read_parts(in, call, call->arg[3]);
    return join(in, call, parts,
                call->arg[1] ? rf_to_axis(in, call->arg[1], parts.at[0]->shape.ndim) : 0);
}

static rf_object *call_stack(rf_interpreter *in, const rf_call *call) {
    part_list parts = read_parts(in, call, call->arg[3]);
    const rf_node *first = parts.at[0];
    int axis = call->arg[1] ? rf_to_axis(in, call->arg[1], first->shape.ndim + 1) : 0;
    check_parts(in, call, parts, 0);
    if (!first->shape.ndim) return rf_new_array(in, rf_to_node_as(in, call->arg[0], first->dtype));
    for (int i = 0; axis && i < parts.count; i++)
        parts.at[i] = rf_insert_axis(in, parts.at[i], axis);
    return join(in, call, parts, axis);
}

static rf_object *call_column_stack(rf_interpreter *in, const rf_call *call) {
    part_list parts = read_parts(in, call, NULL);
    for (int i = 0; i < parts.count; i++)
        while (parts.at[i]->shape.ndim < 2)
            parts.at[i] = rf_insert_axis(in, parts.at[i], parts.at[i]->shape.ndim);
    return join(in, call, parts, 1);
}

const rf_function rf_reshaping_functions[] = {
    {"reshape", "a shape order!", RF_FUNCTION, call_reshape, 0},
    {"reshape", "a shape* order!", RF_ON_ARRAY, call_reshape, 0},
    {"ravel", "a order!", RF_FUNCTION_OR_METHOD, call_flatten, false},
    {"flatten", "a order!", RF_ON_ARRAY, call_flatten, true},
    {"concatenate", "arrays axis? out! dtype?", RF_FUNCTION, call_concatenate, 0},
    {"stack", "arrays axis? out! dtype?", RF_FUNCTION, call_stack, 0},
    {"column_stack", "arrays", RF_FUNCTION, call_column_stack, 0},
    {0},
};
