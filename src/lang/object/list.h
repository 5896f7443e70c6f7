/* src/lang/object/list.h: Python's lists, tuples and ranges: their items and methods. A list
 * changes in place, so every name for it sees the change. */
#ifndef RF_LANG_OBJECT_LIST_H
#define RF_LANG_OBJECT_LIST_H
#include "lang/common/operator.h"
#include "lang/object/object.h"

rf_object *rf_new_list(rf_context *cx);
/* x[index], with an integer or a slice. */
rf_object *rf_sequence_get(rf_context *cx, const rf_object *x, rf_object *index);
rf_object *rf_range_get(rf_context *cx, const rf_object *x, rf_object *index);
rf_object *rf_range_item(rf_context *cx, const rf_object *x, int64_t position);
void rf_list_set(rf_context *cx, rf_object *list, rf_object *index, rf_object *value);
/* list op= operand. Returns the list. */
rf_object *rf_list_operate_in_place(rf_context *cx, rf_operator op, rf_object *list,
                                    rf_object *operand);
void rf_list_reverse(rf_context *cx, rf_object *list);
/* Stable. `key` is a function or NULL. */
void rf_list_sort(rf_context *cx, rf_object *list, rf_object *key, bool reverse);
/* What a sort compares in place of the item. */
rf_object *rf_sort_key(rf_context *cx, rf_object *key, rf_object *item);
#endif
