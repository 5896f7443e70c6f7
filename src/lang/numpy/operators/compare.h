/* src/lang/numpy/operators/compare.h: Python's comparisons of lists, tuples, dicts and ranges, item
 * by item; `in`; and the choices that planning makes from comparisons. Nodes here are bool scalars.
 */
#ifndef RF_LANG_NUMPY_COMPARE_H
#define RF_LANG_NUMPY_COMPARE_H
#include "lang/common/operator.h"
#include "lang/object/object.h"

static inline bool rf_is_container(const rf_object *x) {
    return rf_is_sequence(x) || x->kind == RF_OBJECT_DICT || x->kind == RF_OBJECT_RANGE;
}

/* `a is b or a == b`, which is how containers compare their items. */
rf_node *rf_items_equal(rf_context *cx, rf_object *a, rf_object *b);
/* These two take objects of one kind. */
rf_node *rf_containers_equal(rf_context *cx, rf_object *a, rf_object *b);
rf_object *rf_order_sequences(rf_context *cx, rf_operator op, rf_object *a, rf_object *b);

/* Decides a < b, which costs passes if that depends on the data. */
bool rf_precedes(rf_context *cx, rf_object *a, rf_object *b);

/* `item in x`, as a bool scalar. */
rf_node *rf_contains(rf_context *cx, rf_object *x, rf_object *item);
/* Whether a comparison holds of two values, given the sign of their difference. */
bool rf_order_satisfies(rf_operator op, int order);
#endif
