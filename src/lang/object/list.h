/* src/lang/object/list.h: Python's lists, tuples and ranges, and their items. A list
 * changes in place, so every name for it sees the change. */
#ifndef RF_LANG_OBJECT_LIST_H
#define RF_LANG_OBJECT_LIST_H
#include "lang/object/protocol.h"

rf_object *rf_new_list(rf_context *cx);
/* A tuple whose items are also its attributes. The names end with NULL, and are borrowed. */
rf_object *rf_new_named_tuple(rf_context *cx, const char *const *names, rf_object *const *items);
/* x[index], with an integer or a slice. */
rf_object *rf_sequence_get(rf_context *cx, const rf_object *x, rf_object *index);
rf_object *rf_range_item(rf_context *cx, const rf_object *x, int64_t position);
/* The place that an integer names among `count` items of x. Raises if there is none. */
int64_t rf_position_in(rf_context *cx, const rf_object *x, int64_t count, rf_object *index);
/* Where a slice's bound, or insert(), puts an index. */
int64_t rf_list_clamp(rf_context *cx, const rf_object *list, rf_object *index);
/* Puts `count` items in place of `removed` at `start`. They may not be the list's own. */
void rf_list_splice(rf_context *cx, rf_object *list, int64_t start, int64_t removed,
                    rf_object *const *items, int count);
/* del list[index] */
void rf_list_delete(rf_context *cx, rf_object *list, rf_object *index);

extern const rf_protocol rf_tuple_protocol, rf_list_protocol, rf_range_protocol;
#endif
