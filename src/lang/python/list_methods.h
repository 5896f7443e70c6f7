/* src/lang/python/list_methods.h: the methods of lists and tuples, and the sorting of lists. */
#ifndef RF_LANG_PYTHON_LIST_METHODS_H
#define RF_LANG_PYTHON_LIST_METHODS_H
#include "lang/common/operator.h"
#include "lang/object/call.h"

/* list op= operand. Returns the list. */
rf_object *rf_list_operate_in_place(rf_context *cx, rf_operator op, rf_object *list,
                                    rf_object *operand);
void rf_list_reverse(rf_context *cx, rf_object *list);
/* Stable. `key` is a function or NULL. */
void rf_list_sort(rf_context *cx, rf_object *list, rf_object *key, bool reverse);
/* What a sort compares in place of the item. */
rf_object *rf_sort_key(rf_context *cx, rf_object *key, rf_object *item);

extern const rf_function rf_tuple_methods[], rf_list_methods[];
#endif
