#include "lang/object/items.h"

#include "lang/object/convert.h"
#include "lang/object/dict.h"
#include "lang/object/list.h"
#include "lang/object/protocol.h"
#include "lang/object/strings.h"
#include "lang/object/times.h"

#include <inttypes.h>

enum { MOST_ITERATED_ROWS = 1024 };

rf_object *rf_get_item(rf_context *cx, rf_object *owner, rf_object *index) {
    const rf_protocol *protocol = rf_protocol_of(owner);
    if (!protocol->get_item)
        RF_REFUSE_AS(cx, TYPE, "%s cannot be indexed%s", rf_describe(cx, owner),
                     rf_is_lazy(owner) ? "; write list(x)[index]" : "");
    if (rf_is_array(owner) && !protocol->pick && rf_protocol_of(index)->pick)
        return rf_protocol_of(index)->pick(cx, owner, index);
    return protocol->get_item(cx, owner, index);
}

void rf_set_item(rf_context *cx, rf_object *owner, rf_object *index, rf_object *value) {
    const rf_protocol *protocol = rf_protocol_of(owner);
    if (!protocol->set_item)
        RF_REFUSE_AS(cx, TYPE, "cannot assign to an item of %s; build a new one",
                     rf_describe(cx, owner));
    protocol->set_item(cx, owner, index, value);
}

/* Gives x[0], x[1] and so on. A list is seen as it changes, as in Python. */
typedef struct {
    rf_iterator base;
    rf_object *x;
    int64_t position, count;
} indexer;

static rf_object *next_indexed(rf_context *cx, rf_iterator *base) {
    indexer *self = (indexer *)base;
    rf_object *x = self->x;
    int64_t at = self->position++;
    if (rf_is_sequence(x)) return at < x->count ? x->items[at] : NULL;
    if (at >= self->count) return NULL;
    if (x->kind == RF_OBJECT_RANGE) return rf_range_item(cx, x, at);
    return rf_get_item(cx, x, rf_new_int(cx, at));
}

static int64_t rows_to_iterate(rf_context *cx, rf_object *x) {
    if (!rf_protocol_of(x)->length && !rf_has_axes(cx, x))
        RF_REFUSE_AS(cx, TYPE, "%s cannot be unpacked or looped over%s", rf_describe(cx, x),
                     rf_is_integer(cx, x) ? "; to count, write range(n)" : "");
    int64_t count = rf_to_computed_integer(cx, rf_length_of(cx, x), "a length");
    const rf_composite *strings = rf_as_strings(cx, x);
    if (count > MOST_ITERATED_ROWS && !(strings && strings->shape.ndim == 1))
        RF_REFUSE(cx,
                  "too many rows to unpack or loop over: %" PRId64 ", and the limit is %d; work "
                  "on the whole array, or on its columns x[:, 0], x[:, 1]",
                  count, MOST_ITERATED_ROWS);
    return count;
}

rf_iterator *rf_iterate(rf_context *cx, rf_object *x) {
    if (x->kind == RF_OBJECT_ITERATOR) return x->iterator;
    if (x->kind == RF_OBJECT_DICT || x->kind == RF_OBJECT_VIEW) return rf_iterate_mapping(cx, x);
    const rf_protocol *protocol = rf_protocol_of(x);
    indexer *self = RF_NEW(cx->arena, indexer, 1);
    self->base.next = next_indexed;
    self->x = protocol->items ? protocol->items(cx, x) : x;
    if (x->kind == RF_OBJECT_RANGE)
        self->count = x->range.count;
    else if (!rf_is_sequence(self->x))
        self->count = rows_to_iterate(cx, x);
    return &self->base;
}

rf_object *rf_next(rf_context *cx, rf_iterator *iterator) {
    if (iterator->finished) return NULL;
    rf_pos at = cx->g->at;
    rf_count_step(cx);
    rf_descend(cx);
    rf_object *item = iterator->next(cx, iterator);
    rf_ascend(cx);
    cx->g->at = at;
    iterator->finished = !item;
    return item;
}

rf_object *rf_new_iterator(rf_context *cx, rf_iterator *iterator) {
    rf_object *object = rf_object_new(cx, RF_OBJECT_ITERATOR);
    object->iterator = iterator;
    return object;
}

void rf_extend(rf_context *cx, rf_object *list, rf_object *iterable) {
    if (rf_is_sequence(iterable)) { /* which may be the list itself */
        for (int i = 0, count = iterable->count; i < count; i++)
            rf_append(cx, list, iterable->items[i]);
        return;
    }
    rf_iterator *iterator = rf_iterate(cx, iterable);
    for (rf_object *item; (item = rf_next(cx, iterator));) rf_append(cx, list, item);
}

rf_object *rf_items_of(rf_context *cx, rf_object *x) {
    if (rf_is_sequence(x)) return x;
    rf_object *list = rf_new_list(cx);
    rf_extend(cx, list, x);
    return list;
}

rf_object *rf_length_of(rf_context *cx, rf_object *x) {
    const rf_protocol *protocol = rf_protocol_of(x);
    if (protocol->length) return protocol->length(cx, x);
    if (protocol->items) x = protocol->items(cx, x);
    if (rf_is_sequence(x)) return rf_new_int(cx, x->count);
    if (!rf_has_axes(cx, x))
        RF_REFUSE_AS(cx, TYPE, "%s has no len()%s", rf_describe(cx, x),
                     rf_is_lazy(x) ? "; write len(list(x))" : "");
    return rf_new_length(cx, rf_to_node(cx, x)->shape.rows->length);
}

rf_object *rf_to_sought_item(rf_context *cx, rf_object *item) {
    item = rf_scalar_string_as_text(cx, item);
    if (rf_time_type_of(item) && !rf_array_shape(cx, item).ndim) return item;
    if (item->kind == RF_OBJECT_COMPOSITE ||
        (item->kind == RF_OBJECT_ARRAY && item->node->shape.ndim))
        RF_REFUSE(cx, "'in' tests one value, not each element of an array; write isin(x, values), "
                      "or (x == a) | (x == b)");
    return item;
}

rf_node *rf_ask_contains(rf_context *cx, rf_object *x, rf_object *item) {
    return rf_bool(cx, rf_protocol_of(x)->contains(cx, x, rf_to_sought_item(cx, item)));
}
