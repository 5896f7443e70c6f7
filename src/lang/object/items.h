/* src/lang/object/items.h: square brackets, iteration and len(), on any object. */
#ifndef RF_LANG_OBJECT_ITEMS_H
#define RF_LANG_OBJECT_ITEMS_H
#include "lang/object/object.h"

rf_object *rf_get_item(rf_context *cx, rf_object *owner, rf_object *index);
void rf_set_item(rf_context *cx, rf_object *owner, rf_object *index, rf_object *value);

/* A kind of iterator has this as its first member. */
typedef struct rf_iterator {
    rf_object *(*next)(rf_context *cx, struct rf_iterator *self);
    bool finished;
} rf_iterator;

rf_iterator *rf_iterate(rf_context *cx, rf_object *x);
rf_object *rf_next(rf_context *cx, rf_iterator *iterator); /* NULL at the end */
rf_object *rf_new_iterator(rf_context *cx, rf_iterator *iterator);
/* All that iterating over x gives, as a new list; a tuple or list is its own. */
rf_object *rf_items_of(rf_context *cx, rf_object *x);
void rf_extend(rf_context *cx, rf_object *list, rf_object *iterable);

rf_object *rf_length_of(rf_context *cx, rf_object *x);
/* The left side of `in`, which must be one value. */
rf_object *rf_to_sought_item(rf_context *cx, rf_object *item);
/* `item in x`, as a bool constant, where x's protocol has `contains`. For any x, see
 * numpy/operators/compare.h. */
rf_node *rf_ask_contains(rf_context *cx, rf_object *x, rf_object *item);
#endif
