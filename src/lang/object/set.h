/* src/lang/object/set.h: Python's sets. Their items are what a dict's keys may be. Python leaves
 * their order open; here numbers come first and ascend, then strings, and then all else. */
#ifndef RF_LANG_OBJECT_SET_H
#define RF_LANG_OBJECT_SET_H
#include "lang/common/operator.h"
#include "lang/object/object.h"

/* `items` is any iterable, or NULL. */
rf_object *rf_new_set(rf_context *cx, rf_object *items, bool is_frozen);
bool rf_is_set(const rf_object *x);
bool rf_is_frozen_set(const rf_object *x);

/* a op b, where both are sets, or one is a mapping's keys. NULL for other operands or operators. */
rf_object *rf_set_operate(rf_context *cx, rf_operator op, rf_object *a, rf_object *b);
/* set op= operand. Returns what the name stands for from then on. */
rf_object *rf_set_operate_in_place(rf_context *cx, rf_operator op, rf_object *set,
                                   rf_object *operand);
#endif
