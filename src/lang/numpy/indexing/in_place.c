#include "lang/numpy/indexing/in_place.h"

#include "graph/expand.h"
#include "lang/lower/gather.h"
#include "lang/numpy/indexing/scatter.h"
#include "lang/object/assignment.h"
#include "lang/object/composite.h"
#include "lang/object/convert.h"
#include "lang/object/dtypes.h"
#include "lang/object/index.h"
#include "lang/object/str.h"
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

/* Python's numbers take the array's dtype if they are of its kind or a lower one. */
static rf_dtype dtype_beside(rf_context *cx, rf_object *value, rf_object *array) {
    value = rf_to_operand(cx, value);
    if (value->kind != RF_OBJECT_NUMBER) return value->node->dtype;
    return rf_result_type(cx, (rf_object *[]){array, value}, 2);
}

static bool may_cast(rf_context *cx, rf_dtype from, rf_dtype to, const char *rule) {
    if (!strcmp(rule, "no") || !strcmp(rule, "equiv")) return from == to;
    if (!strcmp(rule, "safe")) return rf_promote(from, to) == to;
    if (!strcmp(rule, "same_kind")) return rf_casts_within_kind(from, to);
    if (strcmp(rule, "unsafe") != 0)
        RF_REFUSE(cx, "casting must be 'no', 'equiv', 'safe', 'same_kind' or 'unsafe'");
    return true;
}

static void check_cast(rf_context *cx, const rf_call *call, rf_dtype from, rf_dtype to,
                       const char *rule) {
    if (!may_cast(cx, from, to, rule))
        RF_REFUSE_AS(cx, TYPE,
                     "%s() cannot cast %s to %s by the rule '%s'; convert one with astype",
                     call->name, rf_dtype_name(from), rf_dtype_name(to), rule);
}

static rf_object *call_copyto(rf_context *cx, const rf_call *call) {
    enum { TO, FROM, CASTING, WHERE };
    rf_object *to = call->arg[TO], *from = call->arg[FROM];
    if (rf_as_composite(cx, to) && !call->arg[WHERE]) return call_fill(cx, call);
    rf_node *x = changeable_numbers(cx, to);
    check_cast(cx, call, dtype_beside(cx, from, to), x->dtype,
               call->arg[CASTING] ? rf_to_text(cx, call->arg[CASTING], "casting") : "same_kind");
    rf_node *value = rf_filling(cx, &x->shape, rf_to_node_as(cx, from, x->dtype));
    if (!call->arg[WHERE]) return overwrite(cx, to, value);
    rf_node *mask = rf_filling(cx, &x->shape, rf_to_node_as(cx, call->arg[WHERE], RF_BOOL));
    return overwrite(cx, to, rf_choose(cx, mask, value, x));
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
    const char *mode = call->arg[MODE] ? rf_to_text(cx, call->arg[MODE], "mode") : "raise";
    index = rf_cast(cx, index, RF_I64);
    if (!strcmp(mode, "wrap"))
        index = rf_binary(cx, RF_OP_MOD, index, size);
    else if (!strcmp(mode, "clip"))
        index = rf_binary(cx, RF_OP_MINIMUM, rf_with(cx, RF_OP_MAXIMUM, index, 0),
                          rf_with(cx, RF_OP_SUB, size, 1));
    else if (strcmp(mode, "raise") != 0)
        RF_REFUSE(cx, "mode must be \"raise\", \"wrap\" or \"clip\"");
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
    if (call->arg[AXIS]->kind == RF_OBJECT_NONE)
        RF_REFUSE_AS(cx, UNSUPPORTED, "put_along_axis() needs an axis; without one, call put()");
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

/* ufunc.at() */

enum { ADD, SUBTRACT, MAXIMUM, MINIMUM };

typedef struct {
    rf_combiner base;
    const rf_call *call;
} accumulation;

static rf_node *combine(rf_context *cx, const rf_combiner *self, rf_node *base, rf_node *index,
                        rf_node *rows) {
    const rf_call *call = ((const accumulation *)self)->call;
    if (call->variant == SUBTRACT)
        rows = rf_unary(cx, RF_OP_NEG,
                        rf_dtype_is_float(rows->dtype) ? rows : rf_cast(cx, rows, RF_I64));
    if (call->variant <= SUBTRACT && base->dtype != RF_BOOL)
        return rf_add_rows(cx, call->name, base, index, rows);
    bool is_least = call->variant == MINIMUM;
    rf_reduction extremes = {is_least ? RF_MIN : RF_MAX,
                             rf_cast(cx, rows, base->dtype),
                             base->dtype,
                             rf_later_axes(&base->shape),
                             index,
                             .shape = base->shape};
    rf_op op = base->dtype == RF_BOOL ? (is_least ? RF_OP_AND : RF_OP_OR)
                                      : (is_least ? RF_OP_MINIMUM : RF_OP_MAXIMUM);
    return rf_binary(cx, op, base, rf_graph_reduce(cx->g, &extremes));
}

/* The object of the method is the ufunc. */
static rf_object *call_at(rf_context *cx, const rf_call *call) {
    enum { UFUNC, ARRAY, INDEX, VALUE };
    rf_object *array = call->arg[ARRAY], *index = call->arg[INDEX], *value = call->arg[VALUE];
    rf_node *x = changeable_numbers(cx, array);
    const rf_selection *selection = rf_read_selection(cx, x, index);
    if (!rf_may_repeat(selection)) {
        rf_argument operands[] = {{.value = rf_index_array(cx, array, index)}, {.value = value}};
        rf_set_array_item(cx, array, index, rf_call_object(cx, call->arg[UFUNC], operands, 2));
        return none(cx);
    }
    rf_dtype dtype = dtype_beside(cx, value, array);
    if (!rf_dtype_is_integer(dtype) || !rf_dtype_is_integer(x->dtype))
        check_cast(cx, call, dtype, x->dtype, "same_kind");
    if (call->variant == SUBTRACT && x->dtype == RF_BOOL)
        RF_REFUSE_AS(cx, TYPE, "bools cannot be subtracted; convert the array with astype");
    accumulation how = {{combine}, call};
    return overwrite(cx, array,
                     rf_update(cx, selection, x, rf_to_node_as(cx, value, dtype), &how.base));
}

rf_object *rf_ufunc_at(rf_context *cx, const rf_object *ufunc) {
    static const rf_function methods[] = {
        {"add.at", "ufunc a indices b", 0, call_at, ADD},
        {"subtract.at", "ufunc a indices b", 0, call_at, SUBTRACT},
        {"maximum.at", "ufunc a indices b", 0, call_at, MAXIMUM},
        {"minimum.at", "ufunc a indices b", 0, call_at, MINIMUM},
    };
    const char *name = rf_arena_printf(cx->arena, "%s.at", ufunc->function->name);
    for (size_t i = 0; i < sizeof methods / sizeof *methods; i++)
        if (!strcmp(name, methods[i].name))
            return rf_new_function(cx, &methods[i], rf_arena_copy(cx->arena, ufunc, sizeof *ufunc));
    return NULL;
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
