/* The element-wise functions that convert, round, limit or choose values. */
#include "lang/inputs/mixing.h"
#include "lang/lower/shape.h"
#include "lang/numpy/elementwise/ufunc.h"
#include "lang/numpy/indexing/nonzero.h"
#include "lang/numpy/operators/number_functions.h"
#include "lang/object/convert.h"
#include "lang/object/dtypes.h"
#include "lang/object/out.h"
#include "lang/object/provenance.h"
#include "lang/object/str.h"
#include "lang/object/views.h"

#include <float.h>
#include <math.h>

/* As NumPy: scale by a power of ten, round to even and scale back, each step rounding in x's dtype,
 * or in float64 for integers. */
static rf_object *call_round(rf_context *cx, const rf_call *call) {
    rf_node *x = rf_to_node(cx, call->arg[0]);
    int64_t decimals = call->arg[1] ? rf_to_computed_integer(cx, call->arg[1], "decimals") : 0;
    if (rf_dtype_is_integer(x->dtype) && decimals >= 0) return rf_new_array(cx, x);
    if (!decimals)
        return rf_new_array(cx,
                            rf_unary(cx, RF_OP_RINT, rf_cast(cx, x, rf_promote(x->dtype, RF_F16))));
    if (x->dtype == RF_BOOL)
        RF_REFUSE_AS(cx, TYPE, "round() with decimals is not defined on bool; convert with astype");
    double power = 1;
    for (int64_t left = decimals; left && isfinite(power); left += left < 0 ? 1 : -1) power *= 10;
    rf_node *real = rf_dtype_is_float(x->dtype) ? x : rf_cast(cx, x, RF_F64);
    rf_node *factor = rf_float_as(cx, power, real->dtype);
    real =
        rf_unary(cx, RF_OP_RINT, rf_binary(cx, decimals > 0 ? RF_OP_MUL : RF_OP_DIV, real, factor));
    real = rf_binary(cx, decimals > 0 ? RF_OP_DIV : RF_OP_MUL, real, factor);
    return rf_new_array(cx, rf_cast(cx, real, x->dtype));
}

/* Python's round(), which has its own name for the decimals. */
static rf_object *call_bare_round(rf_context *cx, const rf_call *call) {
    enum { X, DECIMALS, OUT, NDIGITS };
    if (call->arg[DECIMALS] && call->arg[NDIGITS])
        RF_REFUSE_AS(cx, TYPE, "round() is given the number of digits twice");
    rf_call usual = *call;
    if (call->arg[NDIGITS]) usual.arg[DECIMALS] = call->arg[NDIGITS];
    if (call->arg[X]->kind != RF_OBJECT_NUMBER) return call_round(cx, &usual);
    return rf_number_round(cx, call->arg[X], usual.arg[DECIMALS]);
}

static rf_object *call_rounding(rf_context *cx, const rf_call *call) {
    rf_ufunc u = rf_read_ufunc(cx, call);
    rf_node *x = rf_to_node(cx, u.operands[0]);
    return rf_ufunc_result(cx, &u,
                           rf_dtype_is_float(x->dtype) ? rf_unary(cx, (rf_op)call->variant, x) : x);
}

/* NumPy ignores a Python int that bounds nothing in the dtype, even one that the dtype lacks. */
static rf_object *useful_bound(rf_context *cx, rf_object *bound, rf_dtype dtype, bool is_upper) {
    if (!bound || bound->kind != RF_OBJECT_NUMBER || bound->number.type != RF_I64 ||
        !rf_dtype_is_integer(dtype))
        return bound;
    rf_wide limit = is_upper ? rf_dtype_greatest(dtype) : rf_dtype_least(dtype);
    if (!bound->node)
        return (is_upper ? bound->number.integer >= limit : bound->number.integer <= limit) ? NULL
                                                                                            : bound;
    return rf_new_number(cx, rf_with(cx, is_upper ? RF_OP_MINIMUM : RF_OP_MAXIMUM, bound->node,
                                     (int64_t)RF_MIN(limit, INT64_MAX)));
}

static rf_object *call_clip(rf_context *cx, const rf_call *call) {
    enum { X, LOW, HIGH, OUT, OTHER_LOW, OTHER_HIGH };
    if ((call->arg[LOW] && call->arg[OTHER_LOW]) || (call->arg[HIGH] && call->arg[OTHER_HIGH]))
        RF_REFUSE_AS(cx, TYPE, "clip() is given the same bound twice");
    rf_node *x = rf_to_node(cx, call->arg[X]), *nodes[3];
    rf_object *operands[] = {
        rf_new_array(cx, x),
        useful_bound(cx, call->arg[call->arg[LOW] ? LOW : OTHER_LOW], x->dtype, false),
        useful_bound(cx, call->arg[call->arg[HIGH] ? HIGH : OTHER_HIGH], x->dtype, true)};
    rf_convert_and_broadcast(cx, operands, rf_make_operands(cx, operands, 3), nodes, 3);
    x = nodes[LOW] ? rf_binary(cx, RF_OP_MAXIMUM, nodes[X], nodes[LOW]) : nodes[X];
    return rf_new_array(cx, nodes[HIGH] ? rf_binary(cx, RF_OP_MINIMUM, x, nodes[HIGH]) : x);
}

static rf_object *call_where(rf_context *cx, const rf_call *call) {
    if (!call->given[1] && !call->given[2]) return rf_nonzero(cx, call->arg[0]);
    if (!call->arg[1] || !call->arg[2])
        RF_REFUSE(cx, "where() needs three arguments, as in where(mask, a, b), or the mask alone");
    rf_object *choices[] = {call->arg[1], call->arg[2]};
    rf_dtype type = rf_make_operands(cx, choices, 2);
    rf_node *nodes[3] = {rf_cast(cx, rf_to_node(cx, call->arg[0]), RF_BOOL)};
    /* Unlike the operators, NumPy's where() wraps a Python int that does not fit. */
    for (int i = 0; i < 2; i++)
        nodes[i + 1] = rf_dtype_is_float(type) ? rf_to_node_as(cx, choices[i], type)
                                               : rf_cast(cx, rf_to_node(cx, choices[i]), type);
    rf_broadcast(cx, nodes, 3);
    return rf_new_ndarray(cx, rf_choose(cx, nodes[0], nodes[1], nodes[2]));
}

static rf_object *call_select(rf_context *cx, const rf_call *call) {
    rf_object *conditions = call->arg[0], *choices = call->arg[1];
    if (!rf_is_sequence(conditions) || !rf_is_sequence(choices) || !conditions->count ||
        conditions->count != choices->count)
        RF_REFUSE(cx, "select() needs a list of masks and an equally long list of choices");
    int count = choices->count;
    rf_object **values = RF_NEW(cx->arena, rf_object *, count + 1);
    for (int i = 0; i < count; i++) values[i] = choices->items[i];
    values[count] = call->arg[2] ? call->arg[2] : rf_new_int(cx, 0);
    rf_dtype type = rf_make_operands(cx, values, count + 1);
    rf_node *chosen = rf_to_node_as(cx, values[count], type);
    for (int i = count - 1; i >= 0; i--) {
        rf_node *nodes[] = {rf_to_node(cx, conditions->items[i]),
                            rf_to_node_as(cx, values[i], type), chosen};
        if (nodes[0]->dtype != RF_BOOL)
            RF_REFUSE_AS(cx, TYPE, "a condition of select() must be a mask of bools, not %s",
                         rf_describe(cx, conditions->items[i]));
        rf_broadcast(cx, nodes, 3);
        chosen = rf_choose(cx, nodes[0], nodes[1], nodes[2]);
    }
    return rf_new_ndarray(cx, chosen);
}

/* For real numbers, these are the numbers themselves or zeros. */
enum { REAL_PART, IMAGINARY_PART, CONJUGATE };

static rf_object *call_part(rf_context *cx, const rf_call *call) {
    rf_node *x = rf_to_node(cx, call->arg[0]);
    /* NumPy's x.conj() is x itself, though conj(x) is a copy. */
    if (call->variant == REAL_PART || call->is_method) return rf_new_alias(cx, x, call->arg[0]);
    if (call->variant == CONJUGATE)
        return rf_new_array(cx, x->dtype == RF_BOOL ? rf_cast(cx, x, RF_I8) : x);
    return rf_new_array(cx, rf_graph_full(cx->g, &x->shape, rf_int_as(cx, 0, x->dtype)));
}

static rf_object *without_nans(rf_context *cx, const rf_call *call) {
    static const double largest_of[] = {65504, FLT_MAX, DBL_MAX};
    rf_node *x = rf_to_node(cx, call->arg[0]), *replacements[3];
    if (!rf_dtype_is_float(x->dtype)) return rf_new_array(cx, x);
    double largest = largest_of[x->dtype - RF_F16], defaults[] = {0, largest, -largest};
    for (int i = 0; i < 3; i++) {
        rf_object *given = call->arg[2 + i];
        replacements[i] =
            given ? rf_to_node_as(cx, given, x->dtype) : rf_float_as(cx, defaults[i], x->dtype);
        if (replacements[i]->shape.ndim)
            replacements[i] = rf_broadcast_to(cx, replacements[i], &x->shape);
    }
    rf_node *for_infinity = rf_choose(cx, rf_at_least(cx, x, 0), replacements[1], replacements[2]);
    rf_node *finite = rf_choose(cx, rf_unary(cx, RF_OP_ISINF, x), for_infinity, x);
    return rf_new_array(cx, rf_choose(cx, rf_unary(cx, RF_OP_ISNAN, x), replacements[0], finite));
}

static rf_object *call_nan_to_num(rf_context *cx, const rf_call *call) {
    rf_object *x = call->arg[0];
    if (rf_to_flag(cx, call->arg[1], true) || x->kind != RF_OBJECT_ARRAY || !x->memory)
        return without_nans(cx, call);
    rf_check_changeable(cx, x);
    return rf_overwrite(cx, x, without_nans(cx, call));
}

static rf_object *call_astype(rf_context *cx, const rf_call *call) {
    rf_object *array = call->arg[0];
    rf_node *x = rf_to_node(cx, array);
    rf_dtype dtype = rf_to_dtype(cx, call->arg[1], RF_F64);
    if (call->arg[3] && !rf_may_cast(cx, x->dtype, dtype, rf_to_text(cx, call->arg[3], "casting")))
        RF_REFUSE_AS(cx, TYPE, "cannot cast %s to %s by the rule '%s'", rf_dtype_name(x->dtype),
                     rf_dtype_name(dtype), rf_to_text(cx, call->arg[3], "casting"));
    rf_node *result =
        array->kind == RF_OBJECT_DATASET ? rf_read_as(cx, array, dtype) : rf_cast(cx, x, dtype);
    bool copies = rf_to_flag(cx, call->arg[5], true) || result != x;
    /* Only d.astype(d.dtype) asks for the bare numbers. A named dtype may be d's by chance. */
    bool is_bare = result == x && call->arg[1] && call->arg[1]->kind == RF_OBJECT_DTYPE &&
                   call->arg[1]->is_of_array;
    if (is_bare) result = rf_bare_numbers(result);
    rf_object *cast = !array->memory ? rf_new_array(cx, result)
                      : copies       ? rf_new_ndarray(cx, result)
                                     : rf_new_alias(cx, result, array);
    if (copies) cast->is_contiguous = rf_gives_c_order(array);
    return is_bare ? cast : rf_converted(cx, cast, array);
}

const rf_function rf_elementwise_functions[] = {
    {"astype", "x dtype order! casting? subok! copy?", RF_FUNCTION_OR_METHOD, call_astype, 0},
    {"where", "condition x? y?", RF_FUNCTION, call_where, 0},
    {"select", "condlist choicelist default?", RF_FUNCTION, call_select, 0},
    {"clip", "a a_min? a_max? out! min? max? where! casting!", RF_FUNCTION_OR_METHOD, call_clip, 0},
    {"nan_to_num", "x copy? nan? posinf? neginf?", RF_FUNCTION, call_nan_to_num, 0},
    {"floor", RF_OF_ONE, RF_FUNCTION, call_rounding, RF_OP_FLOOR},
    {"ceil", RF_OF_ONE, RF_FUNCTION, call_rounding, RF_OP_CEIL},
    {"trunc", RF_OF_ONE, RF_FUNCTION, call_rounding, RF_OP_TRUNC},
    {"fix", RF_OF_ONE, RF_FUNCTION, call_rounding, RF_OP_TRUNC},
    {"round", "a decimals? out! ndigits?", RF_BARE, call_bare_round, 0},
    {"round", "a decimals? out!", RF_IN_NUMPY | RF_ON_ARRAY, call_round, 0},
    {"around", "a decimals? out!", RF_FUNCTION, call_round, 0},
    {"real", "val", RF_FUNCTION, call_part, REAL_PART},
    {"imag", "val", RF_FUNCTION, call_part, IMAGINARY_PART},
    {"conj", "x out! where! casting!", RF_FUNCTION_OR_METHOD, call_part, CONJUGATE},
    {"conjugate", "x out! where! casting!", RF_FUNCTION_OR_METHOD, call_part, CONJUGATE},
    {0},
};
