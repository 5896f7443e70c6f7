#include "lang/numpy/operators/operators.h"

#include "lang/lower/shape.h"
#include "lang/numpy/operators/compare.h"
#include "lang/numpy/operators/time_operators.h"
#include "lang/numpy/sorting/string_arrays.h"
#include "lang/object/assignment.h"
#include "lang/object/call.h"
#include "lang/object/convert.h"
#include "lang/object/dtypes.h"
#include "lang/object/set.h"
#include "lang/object/str.h"
#include "lang/object/str_format.h"
#include "lang/object/strings.h"
#include "lang/object/times.h"
#include "lang/object/types.h"
#include "lang/object/views.h"

static _Noreturn void refuse_operands(rf_context *cx, rf_operator op, rf_object *a, rf_object *b) {
    const char *advice = "";
    if (a->kind == RF_OBJECT_TEXT || b->kind == RF_OBJECT_TEXT)
        advice = "; convert with float() or str(), or give param() a number as its default";
    else if (rf_is_sequence(a) || rf_is_sequence(b))
        advice = "; for arithmetic, write array([...])";
    RF_REFUSE_AS(cx, TYPE, "cannot apply %s to %s and %s%s", rf_operator_spelling(op),
                 rf_describe(cx, a), rf_describe(cx, b), advice);
}

static bool is_class(const rf_object *x) {
    return x->kind == RF_OBJECT_FUNCTION && x->function->spellings & RF_CLASS;
}

/* For objects that are not arrays, and not both numbers or both strings. */
static rf_node *are_equal(rf_context *cx, rf_operator op, rf_object *a, rf_object *b) {
    if (a->kind == b->kind && rf_is_container(a)) return rf_containers_equal(cx, a, b);
    if (a->kind == RF_OBJECT_TYPE || b->kind == RF_OBJECT_TYPE)
        return rf_bool(cx, rf_types_equal(cx, a, b));
    if (a->kind == RF_OBJECT_DTYPE || b->kind == RF_OBJECT_DTYPE) {
        rf_dtype first, second;
        bool both = rf_try_dtype(cx, a, &first) && rf_try_dtype(cx, b, &second);
        return rf_int_as(cx, both && first == second, RF_BOOL);
    }
    if (is_class(a) && is_class(b)) return rf_bool(cx, a->function == b->function);
    if (a->kind == b->kind && a->kind != RF_OBJECT_NONE) refuse_operands(cx, op, a, b);
    return rf_int_as(cx, a->kind == b->kind, RF_BOOL);
}

static rf_object *compare_plain(rf_context *cx, rf_operator op, rf_object *a, rf_object *b) {
    if (a->kind == RF_OBJECT_TEXT && b->kind == RF_OBJECT_TEXT) {
        const char *first = rf_to_text(cx, a, "this"), *second = rf_to_text(cx, b, "this");
        return rf_new_bool(cx, rf_order_satisfies(op, strcmp(first, second)));
    }
    if (op != RF_EQUAL && op != RF_UNEQUAL) {
        if (a->kind != b->kind || !rf_is_sequence(a)) refuse_operands(cx, op, a, b);
        return rf_order_sequences(cx, op, a, b);
    }
    rf_node *equal = are_equal(cx, op, a, b);
    return rf_new_number(cx, op == RF_EQUAL ? equal : rf_unary(cx, RF_OP_NOT, equal));
}

static bool can_concatenate(const rf_object *x) {
    return x->kind == RF_OBJECT_TEXT || rf_is_sequence(x);
}

/* Strings, lists or tuples of the given kind, end to end. */
static rf_object *concatenate(rf_context *cx, rf_object_kind kind, rf_object *const *parts,
                              int count) {
    if (kind == RF_OBJECT_TEXT) return rf_join_texts(cx, parts, count);
    RF_LIST(rf_object *) items = {0};
    for (int i = 0; i < count && items.count <= RF_MAX_ITEMS; i++) {
        rf_spend(cx, 32 * (int64_t)parts[i]->count);
        for (int k = 0; k < parts[i]->count; k++) RF_PUSH(cx->arena, items, parts[i]->items[k]);
    }
    return rf_new_sequence(cx, kind, items.at, items.count);
}

/* Whether a list times x repeats the list. An array multiplies it, even an array of no axes. */
static bool is_count(rf_context *cx, rf_object *x) { return !x->memory && rf_is_integer(cx, x); }

static rf_object *repeat(rf_context *cx, rf_object *x, rf_object *times) {
    int64_t count = rf_to_computed_integer(cx, times, "the number of repeats");
    if (count > RF_MAX_ITEMS)
        RF_REFUSE(cx, "too many repeats: a string or list is limited to %d items", RF_MAX_ITEMS);
    count = RF_MAX(count, 0);
    rf_spend(cx, count * (int64_t)sizeof(rf_object *));
    rf_object **copies = RF_NEW(cx->arena, rf_object *, count);
    for (int i = 0; i < count; i++) copies[i] = x;
    return concatenate(cx, x->kind, copies, (int)count);
}

static bool is_numeric(const rf_object *x) {
    return x->kind == RF_OBJECT_NUMBER || x->kind == RF_OBJECT_RANGE || rf_is_array(x) ||
           rf_is_sequence(x);
}

static bool is_bool(const rf_object *x) {
    return x->kind == RF_OBJECT_NUMBER && x->number.type == RF_BOOL;
}

/* Only of the values that Python holds once. */
static rf_object *is_same(rf_context *cx, rf_operator op, rf_object *a, rf_object *b) {
    if (is_bool(a) && is_bool(b))
        return rf_number_operate(cx, op == RF_IS ? RF_EQUAL : RF_UNEQUAL, a, b);
    if (is_class(a) && is_class(b))
        return rf_new_bool(cx, (a->function == b->function) == (op == RF_IS));
    if (a->kind != RF_OBJECT_NONE && b->kind != RF_OBJECT_NONE && !is_class(a) && !is_class(b))
        RF_REFUSE(cx, "'is' is supported only with None, classes and between bools; write ==");
    return rf_new_bool(cx,
                       (a->kind == RF_OBJECT_NONE && b->kind == RF_OBJECT_NONE) == (op == RF_IS));
}

/* One string is a TEXT, and an attribute's list is the array that h5py gives. */
static rf_object *as_operand(rf_context *cx, rf_operator op, rf_object *x) {
    if (rf_is_attribute_array(x) && op != RF_EQUAL && op != RF_UNEQUAL)
        RF_REFUSE(cx,
                  "this attribute is an array, as in h5py, where %s would work on each element; "
                  "for a list, write list(x)",
                  rf_operator_spelling(op));
    return rf_scalar_string_as_text(cx, rf_attribute_as_array(cx, x));
}

static rf_object *is_in(rf_context *cx, rf_operator op, rf_object *item, rf_object *container) {
    rf_node *found = rf_contains(cx, container, item);
    return rf_new_number(cx, op == RF_IN ? found : rf_unary(cx, RF_OP_NOT, found));
}

static rf_object *is_false(rf_context *cx, rf_object *x) {
    if (rf_has_axes(cx, x))
        RF_REFUSE(cx, "'not' does not work on arrays; write %s",
                  rf_to_node(cx, x)->dtype == RF_BOOL ? "~mask" : "logical_not(x)");
    return rf_new_number(cx, rf_unary(cx, RF_OP_NOT, rf_to_truth(cx, x)));
}

static rf_object *operate_on_arrays(rf_context *cx, rf_operator op, rf_object *a, rf_object *b) {
    rf_object *result = rf_new_array(cx, rf_array_operate(cx, op, a, b));
    result->is_contiguous = rf_gives_c_order(a) && (!b || rf_gives_c_order(b));
    return result;
}

rf_object *rf_operate(rf_context *cx, rf_operator op, rf_object *a, rf_object *b) {
    if (op == RF_AND || op == RF_OR)
        RF_REFUSE(cx, "'%s' is not an operation on values; call logical_%s(a, b)",
                  rf_operator_spelling(op), rf_operator_spelling(op));
    if (op == RF_NOT) return is_false(cx, a);
    if (op == RF_IN || op == RF_NOT_IN) return is_in(cx, op, a, b);
    if (op == RF_IS || op == RF_IS_NOT) return is_same(cx, op, a, b);
    if (op == RF_MATMUL) return RF_NUMPY(cx, "matmul", a, b);
    if (rf_protocol_of(a)->operate) return rf_protocol_of(a)->operate(cx, op, a, b);
    if (b && rf_protocol_of(b)->operate) return rf_protocol_of(b)->operate(cx, op, a, b);
    if (a->kind == RF_OBJECT_NUMBER && (!b || b->kind == RF_OBJECT_NUMBER))
        return rf_number_operate(cx, op, a, b);
    if (op == RF_MODULO && a->kind == RF_OBJECT_TEXT) return rf_format_percent(cx, a, b);
    rf_object *of_sets = b ? rf_set_operate(cx, op, a, b) : NULL;
    if (of_sets) return of_sets;
    a = as_operand(cx, op, a);
    if (b) b = as_operand(cx, op, b);
    if ((rf_is_array(a) || (b && rf_is_array(b))) && (rf_has_times(cx, a) || rf_has_times(cx, b)))
        return rf_time_operate(cx, op, a, b);
    if (rf_as_composite(cx, a) || (b && rf_as_composite(cx, b)))
        return rf_composite_operate(cx, op, a, b);
    if (!b) {
        if (rf_is_array(a)) return operate_on_arrays(cx, op, a, NULL);
        RF_REFUSE_AS(cx, TYPE, "cannot apply %s to %s", rf_operator_spelling(op),
                     rf_describe(cx, a));
    }
    if (op == RF_TIMES && can_concatenate(a) && is_count(cx, b)) return repeat(cx, a, b);
    if (op == RF_TIMES && can_concatenate(b) && is_count(cx, a)) return repeat(cx, b, a);
    if (rf_is_array(a) || rf_is_array(b)) {
        if (!is_numeric(a) || !is_numeric(b)) refuse_operands(cx, op, a, b);
        return operate_on_arrays(cx, op, a, b);
    }
    if (rf_operator_compares(op)) return compare_plain(cx, op, a, b);
    if (op != RF_PLUS || a->kind != b->kind || !can_concatenate(a)) refuse_operands(cx, op, a, b);
    return concatenate(cx, a->kind, (rf_object *[]){a, b}, 2);
}

rf_object *rf_operate_in_place(rf_context *cx, rf_operator op, rf_object *a, rf_object *b) {
    if (rf_time_type_of(a)) return rf_time_operate_in_place(cx, op, a, b);
    if (a->kind == RF_OBJECT_DATASET && !cx->keeps_objects) {
        rf_object *dataset = a;
        a = rf_to_operand(cx, dataset);
        rf_may_share(dataset, a);
    }
    if (a->memory || a->kind == RF_OBJECT_DATASET) rf_check_changeable(cx, a);
    rf_object *result = rf_operate(cx, op, a, b);
    if (!a->memory) return result;
    if (rf_as_strings(cx, a) && rf_as_strings(cx, result))
        return rf_overwrite(cx, a,
                            rf_assigned(cx, a, rf_object_new(cx, RF_OBJECT_ELLIPSIS), result));
    if (rf_time_type_of(result)) rf_refuse_as_numbers(cx, result->composite);
    const char *spelling = rf_operator_spelling(op);
    const rf_node *before = a->node, *after = rf_to_node(cx, result);
    if (!rf_casts_within_kind(after->dtype, before->dtype))
        RF_REFUSE_AS(
            cx, TYPE,
            "%s= keeps the array's dtype, %s, which cannot hold a %s result; write x = x %s y",
            spelling, rf_dtype_name(before->dtype), rf_dtype_name(after->dtype), spelling);
    bool grows = after->shape.ndim != before->shape.ndim;
    for (int axis = 0; axis < before->shape.ndim; axis++)
        grows |= (axis || before->shape.dim[0] == 1) &&
                 after->shape.dim[axis] != before->shape.dim[axis];
    if (grows)
        RF_REFUSE(cx, "%s= keeps the array's shape, %s, but the result has %s; write x = x %s y",
                  spelling, rf_shape_text(cx, &before->shape), rf_shape_text(cx, &after->shape),
                  spelling);
    return rf_overwrite(cx, a, rf_new_ndarray(cx, rf_cast(cx, result->node, before->dtype)));
}
