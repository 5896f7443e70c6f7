#include "lang/numpy/operators.h"

#include "lang/h5py/attributes.h"
#include "lang/lower/shape.h"
#include "lang/numpy/products.h"
#include "lang/numpy/string_arrays.h"
#include "lang/object/compare.h"
#include "lang/object/convert.h"
#include "lang/object/dtypes.h"
#include "lang/object/str.h"
#include "lang/object/types.h"

bool rf_order_satisfies(rf_operator op, int order) {
    switch (op) {
    case RF_EQUAL: return order == 0;
    case RF_UNEQUAL: return order != 0;
    case RF_LESS: return order < 0;
    case RF_AT_MOST: return order <= 0;
    case RF_GREATER: return order > 0;
    default: return order >= 0;
    }
}

static _Noreturn void refuse_operands(rf_interpreter *in, rf_operator op, rf_object *a,
                                      rf_object *b) {
    const char *advice = "";
    if (a->kind == RF_OBJECT_TEXT && op == RF_MODULO)
        advice = "; format with f\"{x:.3f}\"";
    else if (a->kind == RF_OBJECT_TEXT || b->kind == RF_OBJECT_TEXT)
        advice = "; convert with float() or str(), or give param() a number as its default";
    else if (rf_is_sequence(a) || rf_is_sequence(b))
        advice = "; for arithmetic, write array([...])";
    RF_REFUSE(in, "cannot apply %s to %s and %s%s", rf_operator_spelling(op), rf_describe(in, a),
              rf_describe(in, b), advice);
}

/* For objects that are not arrays, and not both numbers or both strings. */
static rf_node *are_equal(rf_interpreter *in, rf_operator op, rf_object *a, rf_object *b) {
    if (a->kind == b->kind && rf_is_container(a)) return rf_containers_equal(in, a, b);
    if (a->kind == RF_OBJECT_TYPE || b->kind == RF_OBJECT_TYPE)
        return rf_bool(in, rf_types_equal(in, a, b));
    if (a->kind == RF_OBJECT_DTYPE || b->kind == RF_OBJECT_DTYPE) {
        rf_dtype first, second;
        bool both = rf_try_dtype(in, a, &first) && rf_try_dtype(in, b, &second);
        return rf_int_as(in, both && first == second, RF_BOOL);
    }
    if (a->kind == b->kind && a->kind != RF_OBJECT_NONE) refuse_operands(in, op, a, b);
    return rf_int_as(in, a->kind == b->kind, RF_BOOL);
}

static rf_object *compare_plain(rf_interpreter *in, rf_operator op, rf_object *a, rf_object *b) {
    if (a->kind == RF_OBJECT_TEXT && b->kind == RF_OBJECT_TEXT) {
        const char *first = rf_to_text(in, a, "this"), *second = rf_to_text(in, b, "this");
        return rf_new_bool(in, rf_order_satisfies(op, strcmp(first, second)));
    }
    if (op != RF_EQUAL && op != RF_UNEQUAL) {
        if (a->kind != b->kind || !rf_is_sequence(a)) refuse_operands(in, op, a, b);
        return rf_order_sequences(in, op, a, b);
    }
    rf_node *equal = are_equal(in, op, a, b);
    return rf_new_number(in, op == RF_EQUAL ? equal : rf_unary(in, RF_OP_NOT, equal));
}

static bool can_join(const rf_object *x) { return x->kind == RF_OBJECT_TEXT || rf_is_sequence(x); }

/* Strings, lists or tuples of the given kind, end to end. */
static rf_object *join(rf_interpreter *in, rf_object_kind kind, rf_object *const *parts,
                       int count) {
    if (kind == RF_OBJECT_TEXT) return rf_join_texts(in, parts, count);
    RF_LIST(rf_object *) items = {0};
    for (int i = 0; i < count && items.count <= RF_MAX_ITEMS; i++) {
        rf_spend(in, 32 * (int64_t)parts[i]->count);
        for (int k = 0; k < parts[i]->count; k++) RF_PUSH(in->arena, items, parts[i]->items[k]);
    }
    return rf_new_sequence(in, kind, items.at, items.count);
}

/* Whether a list times x repeats the list. An array multiplies it, even an array of no axes. */
static bool is_count(rf_interpreter *in, rf_object *x) {
    return !x->memory && rf_is_integer(in, x);
}

static rf_object *repeat(rf_interpreter *in, rf_object *x, rf_object *times) {
    int64_t count = rf_to_settled_integer(in, times, "the number of repeats");
    if (count > RF_MAX_ITEMS)
        RF_REFUSE(in, "too many repeats: a string or list is limited to %d items", RF_MAX_ITEMS);
    count = RF_MAX(count, 0);
    rf_spend(in, count * (int64_t)sizeof(rf_object *));
    rf_object **copies = RF_NEW(in->arena, rf_object *, count);
    for (int i = 0; i < count; i++) copies[i] = x;
    return join(in, x->kind, copies, (int)count);
}

static bool is_numeric(const rf_object *x) {
    return x->kind == RF_OBJECT_NUMBER || x->kind == RF_OBJECT_RANGE || rf_is_array(x) ||
           rf_is_sequence(x);
}

static rf_object *is_none(rf_interpreter *in, rf_operator op, rf_object *a, rf_object *b) {
    if (a->kind != RF_OBJECT_NONE && b->kind != RF_OBJECT_NONE)
        RF_REFUSE(in, "'is' is supported only with None; write ==");
    return rf_new_bool(in, (a->kind == b->kind) == (op == RF_IS));
}

/* One string is a TEXT, and an attribute's list is the array that h5py gives. */
static rf_object *as_operand(rf_interpreter *in, rf_operator op, rf_object *x) {
    if (rf_is_attribute_array(x) && op != RF_EQUAL && op != RF_UNEQUAL)
        RF_REFUSE(in,
                  "this attribute is an array, as in h5py, where %s would work on each element; "
                  "for a list, write list(x)",
                  rf_operator_spelling(op));
    return rf_scalar_string_as_text(in, rf_attribute_as_array(in, x));
}

rf_object *rf_operate(rf_interpreter *in, rf_operator op, rf_object *a, rf_object *b) {
    if (op == RF_IS || op == RF_IS_NOT) return is_none(in, op, a, b);
    if (op == RF_MATMUL) return rf_matrix_product(in, a, b);
    if (a->kind == RF_OBJECT_NUMBER && (!b || b->kind == RF_OBJECT_NUMBER))
        return rf_number_operate(in, op, a, b);
    a = as_operand(in, op, a);
    if (b) b = as_operand(in, op, b);
    if (rf_as_composite(in, a) || (b && rf_as_composite(in, b)))
        return rf_composite_operate(in, op, a, b);
    if (!b) {
        if (rf_is_array(a)) return rf_new_array(in, rf_array_operate(in, op, a, NULL));
        RF_REFUSE(in, "cannot apply %s to %s", rf_operator_spelling(op), rf_describe(in, a));
    }
    if (op == RF_TIMES && can_join(a) && is_count(in, b)) return repeat(in, a, b);
    if (op == RF_TIMES && can_join(b) && is_count(in, a)) return repeat(in, b, a);
    if (rf_is_array(a) || rf_is_array(b)) {
        if (!is_numeric(a) || !is_numeric(b)) refuse_operands(in, op, a, b);
        return rf_new_array(in, rf_array_operate(in, op, a, b));
    }
    if (rf_operator_compares(op)) return compare_plain(in, op, a, b);
    if (op != RF_PLUS || a->kind != b->kind || !can_join(a)) refuse_operands(in, op, a, b);
    return join(in, a->kind, (rf_object *[]){a, b}, 2);
}

rf_object *rf_operate_in_place(rf_interpreter *in, rf_operator op, rf_object *a, rf_object *b) {
    if (a->kind == RF_OBJECT_DATASET) {
        rf_object *dataset = a;
        a = rf_to_operand(in, dataset);
        dataset->memory = a->memory;
    }
    rf_object *result = rf_operate(in, op, a, b);
    if (!a->memory) return result;
    *a->memory = (rf_memory){.overwritten = true, .at = in->g->at};
    const char *spelling = rf_operator_spelling(op);

    const rf_node *before = a->node, *after = result->node;
    if (!rf_casts_within_kind(after->dtype, before->dtype))
        RF_REFUSE(
            in, "%s= keeps the array's dtype, %s, which cannot hold a %s result; write x = x %s y",
            spelling, rf_dtype_name(before->dtype), rf_dtype_name(after->dtype), spelling);
    bool grows = after->shape.ndim != before->shape.ndim;
    for (int axis = 0; axis < before->shape.ndim; axis++)
        grows |= before->shape.dim[axis] == 1 && after->shape.dim[axis] != 1;
    if (grows)
        RF_REFUSE(in, "%s= keeps the array's shape, %s, but the result has %s; write x = x %s y",
                  spelling, rf_shape_text(in, &before->shape), rf_shape_text(in, &after->shape),
                  spelling);
    return rf_new_ndarray(in, rf_cast(in, result->node, before->dtype));
}
