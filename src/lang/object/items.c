#include "lang/object/items.h"

#include "lang/h5py/attributes.h"
#include "lang/h5py/files.h"
#include "lang/h5py/writing.h"
#include "lang/lower/shape.h"
#include "lang/numpy/index.h"
#include "lang/numpy/operators.h"
#include "lang/numpy/records.h"
#include "lang/numpy/string_arrays.h"
#include "lang/object/compare.h"
#include "lang/object/convert.h"
#include "lang/object/dict.h"
#include "lang/object/list.h"
#include "lang/object/protocol.h"
#include "lang/object/str.h"
#include "lang/registry/advice.h"

#include <inttypes.h>

enum { MOST_ITERATED_ROWS = 1024 };

rf_object *rf_get_item(rf_context *cx, rf_object *owner, rf_object *index) {
    if (rf_is_attribute_array(owner) && index->kind != RF_OBJECT_SLICE && !rf_is_integer(cx, index))
        owner = rf_attribute_as_array(cx, owner);
    if (rf_is_array(owner)) return rf_index_array(cx, owner, index);
    if (rf_is_sequence(owner)) return rf_sequence_get(cx, owner, index);
    if (owner->kind == RF_OBJECT_RANGE) return rf_range_get(cx, owner, index);
    if (owner->kind == RF_OBJECT_GROUP) return rf_group_get(cx, owner, index);
    if (owner->kind == RF_OBJECT_ATTRIBUTES) return rf_attribute_get(cx, owner, index);
    if (owner->kind == RF_OBJECT_TYPE) return rf_field_type(cx, owner->type, index);
    if (owner->kind == RF_OBJECT_TEXT) {
        rf_object *found = rf_sequence_get(cx, rf_characters(cx, owner), index);
        return rf_is_sequence(found) ? rf_join_texts(cx, found->items, found->count) : found;
    }
    if (owner->kind == RF_OBJECT_DICT) return rf_dict_get(cx, owner, index);
    RF_REFUSE(cx, "%s cannot be indexed%s", rf_describe(cx, owner),
              rf_is_lazy(owner) ? "; write list(x)[index]" : "");
}

void rf_set_item(rf_context *cx, rf_object *owner, rf_object *index, rf_object *value) {
    switch (owner->kind) {
    case RF_OBJECT_GROUP: rf_group_set(cx, owner, index, value); return;
    case RF_OBJECT_ATTRIBUTES: rf_attribute_set(cx, owner, index, value); return;
    case RF_OBJECT_DICT: rf_dict_set(cx, owner, index, value); return;
    case RF_OBJECT_LIST: rf_list_set(cx, owner, index, value); return;
    case RF_OBJECT_ARRAY:
    case RF_OBJECT_COMPOSITE:
    case RF_OBJECT_DATASET: rf_refuse_assignment(cx, owner, index, NULL, value);
    default:
        RF_REFUSE(cx, "cannot assign to an item of %s; build a new one", rf_describe(cx, owner));
    }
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
        RF_REFUSE(cx, "%s cannot be unpacked or looped over%s", rf_describe(cx, x),
                  rf_is_integer(cx, x) ? "; to count, write range(n)" : "");
    int64_t count = rf_to_computed_integer(cx, rf_length_of(cx, x), "a length");
    if (count > MOST_ITERATED_ROWS)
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
    rf_step(cx);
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
        RF_REFUSE(cx, "%s has no len()%s", rf_describe(cx, x),
                  rf_is_lazy(x) ? "; write len(list(x))" : "");
    return rf_new_length(cx, rf_to_node(cx, x)->shape.rows->length);
}

rf_node *rf_contains(rf_context *cx, rf_object *x, rf_object *item) {
    const rf_protocol *protocol = rf_protocol_of(x);
    item = rf_scalar_string_as_text(cx, item);
    if (item->kind == RF_OBJECT_COMPOSITE ||
        (item->kind == RF_OBJECT_ARRAY && item->node->shape.ndim))
        RF_REFUSE(cx, "'in' tests one value, not each element of an array; write isin(x, values), "
                      "or (x == a) | (x == b)");
    if (protocol->contains) return rf_bool(cx, protocol->contains(cx, x, item));
    if (rf_is_array(x)) {
        rf_node *equal = rf_flatten(cx, rf_to_node(cx, rf_operate(cx, RF_EQUAL, x, item)));
        return rf_with(cx, RF_OP_NE, rf_graph_count(cx->g, equal), 0);
    }
    rf_node *found = rf_bool(cx, false);
    rf_iterator *iterator = rf_is_sequence(x) ? NULL : rf_iterate(cx, x);
    for (int i = 0;; i++) {
        rf_object *candidate = iterator ? rf_next(cx, iterator) : i < x->count ? x->items[i] : NULL;
        if (!candidate) return found;
        rf_node *same = rf_items_equal(cx, candidate, item);
        if (!rf_is_const(same))
            found = rf_binary(cx, RF_OP_OR, found, same);
        else if (same->value.b8)
            return same;
    }
}
