#include "lang/numpy/ufuncs/methods.h"

#include "lang/numpy/common/along.h"
#include "lang/numpy/common/axes.h"
#include "lang/numpy/common/sums.h"
#include "lang/numpy/ufuncs/at.h"
#include "lang/numpy/ufuncs/folds.h"
#include "lang/object/composite.h"
#include "lang/object/convert.h"
#include "lang/object/dtypes.h"

#include <math.h>

enum { UFUNC, ARRAY, AXIS, DTYPE, OUT, KEEPDIMS, INITIAL, WHERE };

/* What is known of a function of two, beyond how to apply it. */
typedef struct {
    const char *name;
    const char *reduction, *scan; /* the functions that do the same, or that it undoes */
    bool undoes;
} algebra;

static const algebra algebras[] = {
    {"add", "sum", .scan = "cumulative_sum"},
    {"multiply", "prod", .scan = "cumprod"},
    {"minimum", "min", .scan = "cummin"},
    {"maximum", "max", .scan = "cummax"},
    {"fmin", "nanmin", .scan = "cummin"},
    {"fmax", "nanmax", .scan = "cummax"},
    {"logical_and", "all", .scan = "cummin"},
    {"logical_or", "any", .scan = "cummax"},
    {"logical_xor", "count_nonzero", .scan = "cumulative_sum"},
    {"subtract", "sum", "cumulative_sum", true},
    {"divide", "prod", "cumprod", true},
    {"true_divide", "prod", "cumprod", true},
    {.name = ""},
};

static bool starts_with(const char *text, const char *start) {
    return !strncmp(text, start, strlen(start));
}

/* On bools, the bitwise functions are the logical ones. */
static const algebra *algebra_of(rf_context *cx, const rf_call *call, rf_dtype dtype) {
    const char *name = call->arg[UFUNC]->function->name;
    if (dtype == RF_BOOL && starts_with(name, "bitwise_"))
        name = rf_arena_printf(cx->arena, "logical_%s", name + strlen("bitwise_"));
    const algebra *row = algebras;
    while (*row->name && strcmp(row->name, name) != 0) row++;
    return row;
}

static bool is(const algebra *a, const char *name) { return !strcmp(a->name, name); }

static bool widens(const algebra *a) { return is(a, "add") || is(a, "multiply"); }

/* The dtype of the result, which is also that of both operands. */
static rf_dtype working_dtype(rf_context *cx, const rf_call *call, rf_dtype own) {
    const algebra *a = algebra_of(cx, call, own);
    if (starts_with(a->name, "logical_") && !call->arg[DTYPE]) return RF_BOOL;
    if (widens(a) && !rf_dtype_is_float(own)) own = rf_widest_integer(own);
    own = rf_to_dtype(cx, call->arg[DTYPE], own);
    rf_object *one = rf_new_array(cx, rf_int_as(cx, 1, own));
    const rf_object *result = rf_apply_ufunc(cx, call->arg[UFUNC], one, one);
    rf_dtype dtype = result->node ? result->node->dtype : own;
    if (!result->node || (dtype != own && (dtype == RF_BOOL || call->arg[DTYPE])))
        RF_REFUSE_AS(cx, TYPE,
                     "%s() needs a function that gives what it takes, but for %s it gives %s",
                     call->name, rf_dtype_name(own), rf_describe(cx, result));
    return dtype;
}

static rf_object *is_odd(rf_context *cx, rf_object *counts) {
    return rf_new_array(cx, rf_cast(cx, rf_with(cx, RF_OP_AND, counts->node, 1), RF_BOOL));
}

static rf_ufunc_fold fold_of(rf_context *cx, const rf_call *call, rf_object **x) {
    rf_ufunc_fold f = {call->name, call->arg[UFUNC],
                       rf_identity_of(cx, call->arg[UFUNC], (*x)->node->dtype)};
    if (f.identity) *x = rf_with_dtype(cx, *x, f.identity->node->dtype);
    return f;
}

/* Along a long axis, a - b - c is a - (b + c). `all` is the reduction or the scan that gives that.
 */
static rf_object *undone(rf_context *cx, const rf_call *call, const algebra *a, rf_object *x,
                         int axis, const char *all) {
    rf_dtype dtype = x->node->dtype;
    x = rf_with_dtype(cx, x, rf_dtype_is_float(dtype) ? RF_F64 : RF_I64);
    rf_node *is_first = rf_with(cx, RF_OP_EQ, rf_graph_iota(cx->g, &x->node->shape, axis), 0);
    rf_node *rest =
        rf_choose(cx, is_first, rf_int_as(cx, !is(a, "subtract"), x->node->dtype), x->node);
    rf_object *first = rf_index_along(cx, x, axis, rf_new_int(cx, 0));
    if (all == a->scan) first = rf_new_array(cx, rf_insert_axis(cx, first->node, axis));
    rf_object *others = RF_NUMPY(cx, all, rf_new_array(cx, rest), rf_new_int(cx, axis));
    return rf_apply_ufunc(cx, call->arg[UFUNC], first, others);
}

static bool is_long(rf_context *cx, const rf_object *x, int axis) {
    enum { LONGEST_UNROLLED = 32 };
    return rf_computed_dim(cx, x->node, axis) > LONGEST_UNROLLED;
}

/* Reducing. */

/* Whether x is a list of arrays of one shape. They are combined as they are, with no stacking. */
static bool lists_alike_arrays(rf_context *cx, const rf_object *x) {
    if (!rf_is_sequence(x) || x->count < 2) return false;
    for (int i = 0; i < x->count; i++) {
        if (!rf_has_axes(cx, x->items[i])) return false;
        rf_shape shape = rf_array_shape(cx, x->items[i]), first = rf_array_shape(cx, x->items[0]);
        if ((shape.dim[0] == 1) != (first.dim[0] == 1)) return false;
        shape = rf_shape_of(first.rows, shape.ndim, shape.dim);
        if (!rf_shape_equal(&shape, &first)) return false;
    }
    return true;
}

static rf_object *reduce_list(rf_context *cx, const rf_call *call) {
    const rf_object *list = call->arg[ARRAY];
    rf_dtype dtype = RF_BOOL;
    for (int i = 0; i < list->count; i++)
        dtype = rf_promote(dtype, rf_to_node(cx, list->items[i])->dtype);
    dtype = working_dtype(cx, call, dtype);
    rf_object *result = rf_with_dtype(cx, list->items[0], dtype);
    for (int i = 1; i < list->count; i++)
        result =
            rf_apply_ufunc(cx, call->arg[UFUNC], result, rf_with_dtype(cx, list->items[i], dtype));
    return result;
}

static rf_object *by_reduction(rf_context *cx, const rf_call *call, const algebra *a,
                               rf_dtype dtype, rf_object *axes) {
    rf_object *x = call->arg[ARRAY], *none = rf_object_new(cx, RF_OBJECT_NONE);
    rf_object *initial = call->arg[INITIAL] ? call->arg[INITIAL] : none;
    bool is_parity = is(a, "logical_xor");
    if (is_parity && call->arg[INITIAL]) initial = rf_with_dtype(cx, initial, RF_BOOL);
    rf_argument arguments[] = {
        {.value = widens(a) ? x : rf_with_dtype(cx, x, dtype)},
        {.value = axes ? axes : none},
        {.keyword = "keepdims", call->arg[KEEPDIMS] ? call->arg[KEEPDIMS] : none},
        {.keyword = "initial", initial},
        {.keyword = "where", call->arg[WHERE] ? call->arg[WHERE] : none},
        {.keyword = "dtype", rf_new_dtype(cx, dtype)}};
    rf_object *result = rf_call_builtin(cx, a->reduction, arguments, 5 + widens(a));
    return is_parity ? is_odd(cx, result) : result;
}

static rf_object *by_folding(rf_context *cx, const rf_call *call, const algebra *a, rf_object *x,
                             rf_axis_list axes) {
    rf_object *initial = call->arg[INITIAL];
    if (initial) initial = rf_with_dtype(cx, rf_to_scalar(cx, initial, "initial"), x->node->dtype);
    rf_ufunc_fold f = fold_of(cx, call, &x);
    if (!f.identity && axes.count > 1)
        RF_REFUSE(cx, "%s() depends on the order of the elements, so it takes only one axis",
                  call->name);
    if (!f.identity && call->arg[WHERE])
        RF_REFUSE_AS(cx, UNSUPPORTED,
                     "%s() depends on the order of the elements, and takes no where=", call->name);
    if (call->arg[WHERE])
        x = RF_NUMPY(
            cx, "where",
            RF_NUMPY(cx, "broadcast_to", call->arg[WHERE], rf_shape_tuple(cx, &x->node->shape)), x,
            f.identity);
    for (int axis = x->node->shape.ndim - 1; axis >= 0; axis--) {
        if (!(axes.set & rf_axis(axis))) continue;
        rf_object *start = f.identity ? f.identity : initial;
        int64_t length = rf_computed_dim(cx, x->node, axis);
        if (!start && !length) RF_REFUSE(cx, "%s() needs initial= for an empty axis", call->name);
        if (f.identity ? length < 2 : initial != NULL) x = rf_starting_with(cx, start, x, axis);
        x = a->undoes && is_long(cx, x, axis) ? undone(cx, call, a, x, axis, a->reduction)
                                              : rf_fold_along(cx, &f, x, axis);
    }
    if (initial && (f.identity || !axes.count)) x = rf_apply_ufunc(cx, f.ufunc, initial, x);
    for (int axis = 0; axis < RF_MAX_DIMS && rf_to_flag(cx, call->arg[KEEPDIMS], false); axis++)
        if (axes.set & rf_axis(axis)) x = rf_new_array(cx, rf_insert_axis(cx, x->node, axis));
    return x;
}

static rf_object *call_reduce(rf_context *cx, const rf_call *call) {
    rf_object *axes = call->given[AXIS] ? call->arg[AXIS] : rf_new_int(cx, 0);
    bool is_plain = axes && rf_is_const_int(axes) && !axes->number.integer && !call->arg[INITIAL] &&
                    !call->arg[WHERE] && !rf_to_flag(cx, call->arg[KEEPDIMS], false);
    if (is_plain && lists_alike_arrays(cx, call->arg[ARRAY])) return reduce_list(cx, call);
    rf_node *x = rf_to_node(cx, call->arg[ARRAY]);
    rf_dtype dtype = working_dtype(cx, call, x->dtype);
    const algebra *a = algebra_of(cx, call, dtype);
    if (a->reduction && !a->undoes) return by_reduction(cx, call, a, dtype, axes);
    rf_axis_list along =
        rf_to_axes(cx, x->shape.ndim || call->given[AXIS] ? axes : NULL, x->shape.ndim);
    return rf_with_dtype(
        cx, by_folding(cx, call, a, rf_new_array(cx, rf_cast(cx, x, dtype)), along), dtype);
}

/* Accumulating. */

/* The result is NaN until a number has come. */
static rf_object *scan_of_numbers(rf_context *cx, const algebra *a, rf_object *x, rf_object *axis) {
    rf_object *is_nan = RF_NUMPY(cx, "isnan", x);
    rf_object *beaten = rf_new_float(cx, is(a, "fmin") ? INFINITY : -INFINITY);
    return RF_NUMPY(cx, "where", RF_NUMPY(cx, "cummin", is_nan, axis), x,
                    RF_NUMPY(cx, a->scan, RF_NUMPY(cx, "where", is_nan, beaten, x), axis));
}

static rf_object *call_accumulate(rf_context *cx, const rf_call *call) {
    rf_object *x = rf_new_array(cx, rf_to_node(cx, call->arg[ARRAY]));
    int ndim = x->node->shape.ndim;
    if (!ndim) RF_REFUSE_AS(cx, TYPE, "%s() needs an array, not one number", call->name);
    if (call->given[AXIS] && !call->arg[AXIS] && ndim > 1)
        RF_REFUSE(cx, "%s() runs along one axis, so that cannot be None", call->name);
    int axis = call->arg[AXIS] ? rf_to_axis(cx, call->arg[AXIS], ndim) : 0;
    rf_object *along = rf_new_int(cx, axis);
    rf_dtype dtype = working_dtype(cx, call, x->node->dtype);
    const algebra *a = algebra_of(cx, call, dtype);
    if (widens(a)) return RF_NUMPY(cx, a->scan, x, along, rf_new_dtype(cx, dtype));
    x = rf_with_dtype(cx, x, dtype);
    if (is(a, "logical_xor")) return is_odd(cx, RF_NUMPY(cx, a->scan, x, along));
    if ((is(a, "fmin") || is(a, "fmax")) && rf_dtype_is_float(dtype))
        return scan_of_numbers(cx, a, x, along);
    if (a->scan && !a->undoes) return RF_NUMPY(cx, a->scan, x, along);
    rf_ufunc_fold f = fold_of(cx, call, &x);
    return rf_with_dtype(cx,
                         a->undoes && is_long(cx, x, axis) ? undone(cx, call, a, x, axis, a->scan)
                                                           : rf_running_fold(cx, &f, x, NULL, axis),
                         dtype);
}

static rf_object *call_outer(rf_context *cx, const rf_call *call) {
    enum { A = 1, B, OUTER_DTYPE };
    rf_object *b = rf_as_array(cx, call->arg[B]);
    rf_argument arguments[] = {{.value = rf_with_new_axes(cx, call->arg[A], 0, rf_ndim_of(cx, b))},
                               {.value = b},
                               {.keyword = "dtype", call->arg[OUTER_DTYPE]}};
    return rf_call_object(cx, call->arg[UFUNC], arguments, call->arg[OUTER_DTYPE] ? 3 : 2);
}

/* A variant is the number of operands that the function must take. */
static const rf_function methods[] = {
    {"reduce", "ufunc array axis? dtype? out! keepdims? initial? where?", 0, call_reduce, 2},
    {"accumulate", "ufunc array axis? dtype? out!", 0, call_accumulate, 2},
    {"outer", "ufunc A B dtype? out! where! casting!", 0, call_outer, 2},
    {"at", "ufunc a indices b", 0, rf_call_at, 2},
    {"at", "ufunc a indices", 0, rf_call_at, 1},
    {0},
};

int rf_ufunc_operand_count(const rf_function *function) {
    const char *parameters = function->parameters ? function->parameters : "";
    return starts_with(parameters, "x1 x2 out! where!") ? 2
                                                        : starts_with(parameters, "x out! where!");
}

rf_object *rf_ufunc_method(rf_context *cx, const rf_object *ufunc, const char *name) {
    for (const rf_function *row = methods; row->name; row++) {
        if (strcmp(row->name, name) != 0 || row->variant != rf_ufunc_operand_count(ufunc->function))
            continue;
        rf_function *method = rf_arena_copy(cx->arena, row, sizeof *row);
        method->name = rf_arena_printf(cx->arena, "%s.%s", ufunc->function->name, name);
        return rf_new_function(cx, method, rf_arena_copy(cx->arena, ufunc, sizeof *ufunc));
    }
    return NULL;
}
