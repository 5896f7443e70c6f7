#include "lang/object/convert.h"

#include "graph/layout.h"
#include "lang/lower/shape.h"
#include "lang/object/composite.h"
#include "lang/object/dataset.h"
#include "lang/object/dtypes.h"
#include "lang/object/items.h"
#include "lang/object/provenance.h"
#include "lang/object/set.h"
#include "lang/object/str.h"
#include "lang/object/views.h"

static const char *misfit_message(rf_context *cx, const char *value, rf_dtype dtype) {
    return rf_arena_printf(cx->arena,
                           "the integer %s is out of bounds for %s; use a wider dtype, with astype",
                           value, rf_dtype_name(dtype));
}

static rf_scalar numeral_as(rf_context *cx, rf_numeral x, rf_dtype dtype) {
    if (x.type == RF_F64 || !rf_dtype_is_integer(dtype)) {
        double value = x.type == RF_F64 ? x.real : (double)x.integer;
        return rf_scalar_cast((rf_scalar){.dtype = RF_F64, .f64 = value}, dtype);
    }
    if (!rf_dtype_holds(dtype, x.integer))
        RF_REFUSE_AS(cx, OVERFLOW, "%s",
                     misfit_message(cx, rf_wide_text(cx->arena, x.integer), dtype));
    return rf_scalar_cast((rf_scalar){.dtype = RF_U64, .u64 = (uint64_t)x.integer}, dtype);
}

/* Nested lists, taken apart. */
typedef struct {
    int ndim;
    int64_t dim[RF_MAX_DIMS];
    bool has_all_axes;
    RF_LIST(rf_object *) leaves; /* operands, in order */
} nested_lists;

static void meet_axis(rf_context *cx, nested_lists *n, int axis, int64_t length) {
    if (axis == n->ndim && !n->has_all_axes) {
        rf_check_ndim(cx, axis + 1);
        n->dim[n->ndim++] = length;
    }
    if (axis >= n->ndim || n->dim[axis] != length)
        RF_REFUSE(cx, "the items of this list differ in shape, so it cannot be an array");
}

static void take_apart(rf_context *cx, nested_lists *n, rf_object *x, int axis) {
    rf_spend(cx, 32);
    if (x->kind == RF_OBJECT_RANGE) x = rf_items_of(cx, x);
    if (rf_is_sequence(x)) {
        meet_axis(cx, n, axis++, x->count);
        for (int i = 0; i < x->count; i++) take_apart(cx, n, x->items[i], axis);
        if (x->count) return;
    } else {
        x = rf_to_operand(cx, x);
        RF_PUSH(cx->arena, n->leaves, x);
        for (int k = 0; x->node && k < x->node->shape.ndim; k++)
            meet_axis(cx, n, axis++, rf_computed_dim(cx, x->node, k));
    }
    if (axis != n->ndim) meet_axis(cx, n, axis, RF_UNKNOWN);
    n->has_all_axes = true;
}

static rf_dtype common_dtype(rf_context *cx, const nested_lists *n) {
    rf_dtype dtype = n->leaves.count ? RF_BOOL : RF_F64;
    for (int i = 0; i < n->leaves.count; i++)
        dtype = rf_promote(dtype, rf_own_dtype(cx, n->leaves.at[i]));
    return dtype;
}

/* Leaves that are still to be computed are laid side by side in one row, which is then cut up. */
static rf_node *assemble(rf_context *cx, const nested_lists *n, const rf_shape *shape,
                         rf_dtype dtype) {
    bool is_large = shape->dim[0] * rf_shape_width(shape) > RF_MAX_ITEMS;
    rf_node **parts = RF_NEW(cx->arena, rf_node *, n->leaves.count);
    for (int i = 0; i < n->leaves.count; i++) {
        rf_node *leaf = rf_to_node_as(cx, n->leaves.at[i], dtype);
        int64_t size = leaf->shape.ndim ? rf_computed_dim(cx, leaf, 0) : 1;
        rf_shape row =
            rf_graph_known_shape(cx->g, 2, (int64_t[]){1, size * rf_shape_width(&leaf->shape)});
        parts[i] = is_large ? rf_flatten(cx, leaf) : rf_refill(cx, leaf, &row);
    }
    if (is_large) return rf_refill(cx, rf_graph_concat_rows(cx->g, parts, n->leaves.count), shape);
    return rf_refill(cx, rf_graph_concat(cx->g, parts, n->leaves.count, 1), shape);
}

/* With dtype NULL, the leaves decide it. */
static rf_node *sequence_node(rf_context *cx, rf_object *x, const rf_dtype *dtype) {
    nested_lists n = {0};
    take_apart(cx, &n, x, 0);
    rf_check_stackable(cx, x);
    rf_array array = {.dtype = dtype ? *dtype : common_dtype(cx, &n), .ndim = n.ndim};
    rf_shape shape =
        rf_checked_shape(cx, rf_graph_rows(cx->g, rf_int(cx, n.dim[0])), n.ndim, n.dim);
    size_t size = (size_t)rf_dtype_size(array.dtype);
    char *data = rf_arena_alloc(cx->arena, (size_t)n.leaves.count, size);
    for (int i = 0; i < n.leaves.count; i++) {
        const rf_object *leaf = n.leaves.at[i];
        if (leaf->node && !rf_is_const(leaf->node)) return assemble(cx, &n, &shape, array.dtype);
        rf_scalar value = leaf->node ? rf_scalar_cast(leaf->node->value, array.dtype)
                                     : numeral_as(cx, leaf->number, array.dtype);
        memcpy(data + (size_t)i * size, &value.bits, size);
    }
    memcpy(array.dim, n.dim, sizeof array.dim);
    array.data = data;
    return rf_graph_literal(cx->g, &array);
}

rf_object *rf_to_operand(rf_context *cx, rf_object *x) {
    switch (x->kind) {
    case RF_OBJECT_NUMBER:
    case RF_OBJECT_ARRAY: return rf_up_to_date(cx, x);
    case RF_OBJECT_DATASET: return rf_new_array(cx, rf_to_operand(cx, rf_contents(cx, x))->node);
    case RF_OBJECT_INSTANCE:
        if (x->protocol->as_array) return rf_to_operand(cx, x->protocol->as_array(cx, x));
        break;
    case RF_OBJECT_COMPOSITE: rf_refuse_as_numbers(cx, x->composite);
    case RF_OBJECT_RANGE:
    case RF_OBJECT_TUPLE:
    case RF_OBJECT_LIST: return rf_new_array(cx, sequence_node(cx, x, NULL));
    default: break;
    }
    const char *advice = rf_protocol_of(x)->advice;
    advice = advice ? rf_arena_printf(cx->arena, "; %s", advice) : "";
    if (x->kind == RF_OBJECT_TEXT)
        advice =
            "; param() gives a string unless its default is a number, and float() converts one";
    if (x->kind == RF_OBJECT_GROUP) advice = "; pick a dataset in it with [\"name\"]";
    if (x->kind == RF_OBJECT_FUNCTION || x->kind == RF_OBJECT_CLOSURE) advice = "; call it with ()";
    RF_REFUSE_AS(cx, TYPE, "expected a number or an array, not %s%s", rf_describe(cx, x), advice);
}

rf_object *rf_to_scalar(rf_context *cx, rf_object *x, const char *what) {
    if (rf_is_array(x)) x = rf_to_operand(cx, x);
    if (x->kind == RF_OBJECT_NUMBER || (x->kind == RF_OBJECT_ARRAY && !x->node->shape.ndim))
        return x;
    RF_REFUSE_AS(cx, TYPE, "%s must be one number, not %s", what, rf_describe(cx, x));
}

rf_node *rf_to_node(rf_context *cx, rf_object *x) {
    x = rf_to_operand(cx, x);
    return rf_to_node_as(cx, x, rf_own_dtype(cx, x));
}

rf_node *rf_to_node_as(rf_context *cx, rf_object *x, rf_dtype dtype) {
    if (rf_is_sequence(x)) return sequence_node(cx, x, &dtype);
    x = rf_to_operand(cx, x);
    if (!x->node) return rf_graph_const(cx->g, numeral_as(cx, x->number, dtype));
    if (x->kind == RF_OBJECT_NUMBER && x->number.type == RF_I64 && rf_dtype_is_integer(dtype))
        return rf_cast_exactly(cx, x->node, dtype, misfit_message(cx, "{0}", dtype));
    return rf_cast(cx, x->node, dtype);
}

/* Release 0.1 wrapped where a dataset saturates. Its checkpoints hold that graph, and their work is
 * good if no value tells the two apart. */
static bool saved_work_holds(rf_context *cx, rf_node *wrapped, rf_node *saturated) {
    if (!cx->host->compute_aside || wrapped == saturated || !wrapped->shape.ndim) return false;
    rf_node *count = rf_graph_count(cx->g, rf_binary(cx, RF_OP_NE, wrapped, saturated));
    rf_scalar differing;
    RF_ASK(cx, cx->g->at, compute_aside, count, &differing);
    return !differing.i64;
}

rf_node *rf_read_as(rf_context *cx, rf_object *x, rf_dtype dtype) {
    rf_node *wrapped = rf_to_node_as(cx, x, dtype);
    if (x->kind != RF_OBJECT_DATASET) return wrapped;
    rf_node *saturated = rf_cast_saturating(cx, rf_to_node(cx, x), dtype);
    return saved_work_holds(cx, wrapped, saturated) ? wrapped : saturated;
}

bool rf_is_integer(rf_context *cx, rf_object *x) {
    if (x->kind == RF_OBJECT_NUMBER) return x->number.type == RF_I64;
    if (!rf_is_array(x) || rf_as_composite(cx, x)) return false;
    const rf_node *node = rf_to_node(cx, x);
    return !node->shape.ndim && rf_dtype_is_integer(node->dtype);
}

rf_node *rf_to_integer(rf_context *cx, rf_object *x, const char *what) {
    bool is_python_bool = x->kind == RF_OBJECT_NUMBER && x->number.type == RF_BOOL;
    if (!is_python_bool && !rf_is_integer(cx, x)) {
        bool is_scalar =
            x->kind == RF_OBJECT_NUMBER || (x->kind == RF_OBJECT_ARRAY && !x->node->shape.ndim);
        RF_REFUSE_AS(cx, TYPE, "%s must be an integer, not %s%s", what, rf_describe(cx, x),
                     is_scalar ? "; convert it with int(), or divide with //" : "");
    }
    if (rf_is_const_int(x) && !rf_dtype_holds(RF_I64, x->number.integer))
        RF_REFUSE_AS(cx, OVERFLOW, "%s is too large: %s", what,
                     rf_wide_text(cx->arena, x->number.integer));
    return rf_cast_exactly(cx, rf_to_node(cx, x), RF_I64,
                           rf_arena_printf(cx->arena, "%s is too large: {0}", what));
}

rf_object *rf_new_length(rf_context *cx, rf_node *length) {
    rf_declare_length(cx, length);
    return rf_new_number(cx, length);
}

rf_node *rf_to_length(rf_context *cx, rf_object *x, const char *what) {
    rf_node *n = rf_to_integer(cx, x, what);
    if (rf_is_length(cx, n)) return n;
    /* The wording leaves `what` out if the data decide, so that equal lengths stay one node. */
    const char *message = rf_arena_printf(cx->arena, "%s cannot be negative, but is {0}",
                                          rf_is_const(n) ? what : "a size");
    return rf_graph_check(cx->g, n, rf_at_least(cx, n, 0), message, n, NULL);
}

int64_t rf_to_computed_integer(rf_context *cx, rf_object *x, const char *what) {
    if (rf_is_const_int(x) && rf_dtype_holds(RF_I64, x->number.integer))
        return (int64_t)x->number.integer; /* a loop's counter needs no node */
    return rf_compute_now(cx, rf_to_integer(cx, x, what)).i64;
}

int rf_to_axis(rf_context *cx, rf_object *x, int ndim) {
    if (rf_is_sequence(x)) RF_REFUSE_AS(cx, TYPE, "this takes one axis, not several");
    int64_t axis = rf_to_computed_integer(cx, x, "axis");
    if (axis < -ndim || axis >= ndim)
        RF_REFUSE_AS(cx, AXIS, "axis %s is out of bounds for an array of %d dimension%s",
                     rf_wide_text(cx->arena, axis), ndim, ndim == 1 ? "" : "s");
    return (int)(axis < 0 ? axis + ndim : axis);
}

static bool plain_truth(rf_context *cx, rf_object *x) {
    if (x->kind == RF_OBJECT_NUMBER) return x->number.integer || x->number.real != 0;
    if (x->kind == RF_OBJECT_TEXT) return *rf_to_text(cx, x, "a condition");
    if (x->kind == RF_OBJECT_DICT || x->kind == RF_OBJECT_ATTRIBUTES ||
        x->kind == RF_OBJECT_RANGE || x->kind == RF_OBJECT_VIEW || rf_is_set(x))
        return rf_length_of(cx, x)->number.integer;
    return rf_is_sequence(x) ? x->count > 0 : x->kind != RF_OBJECT_NONE;
}

rf_node *rf_to_truth(rf_context *cx, rf_object *x) {
    if (rf_protocol_of(x)->operate)
        RF_REFUSE(cx, "%s is neither true nor false; write any(x) or all(x)", rf_describe(cx, x));
    if (!x->node && !rf_is_array(x)) return rf_bool(cx, plain_truth(cx, x));
    rf_node *node = rf_to_node(cx, x);
    if (node->shape.ndim && (node->shape.dim[0] != 1 || rf_shape_width(&node->shape) != 1))
        RF_REFUSE(cx, "an array is neither true nor false; write any(x) or all(x)");
    return rf_cast(cx, rf_refill(cx, node, &(rf_shape){0}), RF_BOOL);
}

bool rf_to_flag(rf_context *cx, rf_object *x, bool fallback) {
    return x ? rf_compute_now(cx, rf_to_truth(cx, x)).b8 : fallback;
}

static bool is_short_vector(rf_context *cx, rf_object *x) {
    if (x->kind == RF_OBJECT_RANGE) return x->range.count <= RF_MAX_DIMS;
    if (!rf_is_array(x) || rf_as_composite(cx, x)) return false;
    const rf_node *node = rf_to_node(cx, x);
    return rf_dtype_is_integer(node->dtype) && node->shape.ndim == 1 && node->shape.dim[0] >= 0 &&
           node->shape.dim[0] <= RF_MAX_DIMS;
}

rf_object *rf_list_integers(rf_context *cx, rf_object *x, const char *what) {
    if (!x || !is_short_vector(cx, x)) return x;
    rf_object *list = rf_items_of(cx, x);
    for (int i = 0; i < list->count; i++)
        list->items[i] = rf_new_int(cx, rf_to_computed_integer(cx, list->items[i], what));
    return list;
}

rf_shape rf_to_shape(rf_context *cx, rf_object *x, const char *what) {
    x = rf_list_integers(cx, x, what);
    if (!x || (rf_is_sequence(x) && !x->count)) return (rf_shape){0};
    if (!rf_is_sequence(x)) return rf_vector_shape(cx, rf_to_length(cx, x, what));
    rf_check_ndim(cx, x->count);
    const rf_rows *rows = rf_graph_rows(cx->g, rf_to_length(cx, x->items[0], what));
    int64_t dim[RF_MAX_DIMS] = {0};
    for (int axis = 1; axis < x->count; axis++)
        dim[axis] = rf_compute_now(cx, rf_to_length(cx, x->items[axis], what)).i64;
    return rf_checked_shape(cx, rows, x->count, dim);
}

rf_object *rf_shape_tuple(rf_context *cx, const rf_shape *shape) {
    rf_object *lengths[RF_MAX_DIMS] = {0};
    for (int axis = 0; axis < shape->ndim; axis++)
        lengths[axis] =
            rf_new_length(cx, axis ? rf_int(cx, shape->dim[axis]) : shape->rows->length);
    return rf_new_sequence(cx, RF_OBJECT_TUPLE, lengths, shape->ndim);
}

rf_node *rf_to_indices(rf_context *cx, rf_object *x, const char *what) {
    rf_node *node =
        rf_is_sequence(x) && !x->count ? rf_to_node_as(cx, x, RF_I64) : rf_to_node(cx, x);
    if (!rf_dtype_is_integer(node->dtype))
        RF_REFUSE_AS(cx, TYPE, "%s must be integers, not %s; %s", what, rf_describe(cx, x),
                     node->dtype == RF_BOOL ? "flatnonzero() gives the positions in a mask"
                                            : "convert them with astype(int64)");
    return node;
}
