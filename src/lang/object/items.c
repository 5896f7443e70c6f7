#include "lang/object/items.h"

#include "lang/eval/advice.h"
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

#include <inttypes.h>

enum { MOST_ITERATED_ROWS = 1024 };

rf_object *rf_get_item(rf_interpreter *in, rf_object *owner, rf_object *index) {
    if (rf_is_attribute_array(owner) && index->kind != RF_OBJECT_SLICE && !rf_is_integer(in, index))
        owner = rf_attribute_as_array(in, owner);
    if (rf_is_array(owner)) return rf_index_array(in, owner, index);
    if (rf_is_sequence(owner)) return rf_sequence_get(in, owner, index);
    if (owner->kind == RF_OBJECT_RANGE) return rf_range_get(in, owner, index);
    if (owner->kind == RF_OBJECT_GROUP) return rf_group_get(in, owner, index);
    if (owner->kind == RF_OBJECT_ATTRIBUTES) return rf_attribute_get(in, owner, index);
    if (owner->kind == RF_OBJECT_TYPE) return rf_field_type(in, owner->type, index);
    if (owner->kind == RF_OBJECT_TEXT) {
        rf_object *found = rf_sequence_get(in, rf_characters(in, owner), index);
        return rf_is_sequence(found) ? rf_join_texts(in, found->items, found->count) : found;
    }
    if (owner->kind == RF_OBJECT_DICT) return rf_dict_get(in, owner, index);
    RF_REFUSE(in, "%s cannot be indexed%s", rf_describe(in, owner),
              rf_is_lazy(owner) ? "; write list(x)[index]" : "");
}

void rf_set_item(rf_interpreter *in, rf_object *owner, rf_object *index, rf_object *value) {
    switch (owner->kind) {
    case RF_OBJECT_GROUP: rf_group_set(in, owner, index, value); return;
    case RF_OBJECT_ATTRIBUTES: rf_attribute_set(in, owner, index, value); return;
    case RF_OBJECT_DICT: rf_dict_set(in, owner, index, value); return;
    case RF_OBJECT_LIST: rf_list_set(in, owner, index, value); return;
    case RF_OBJECT_ARRAY:
    case RF_OBJECT_COMPOSITE:
    case RF_OBJECT_DATASET: rf_refuse_assignment(in, owner, index, NULL, value);
    default:
        RF_REFUSE(in, "cannot assign to an item of %s; build a new one", rf_describe(in, owner));
    }
}

/* Gives x[0], x[1] and so on. A list is seen as it changes, as in Python. */
typedef struct {
    rf_iterator base;
    rf_object *x;
    int64_t position, count;
} indexer;

static rf_object *next_indexed(rf_interpreter *in, rf_iterator *base) {
    indexer *self = (indexer *)base;
    rf_object *x = self->x;
    int64_t at = self->position++;
    if (rf_is_sequence(x)) return at < x->count ? x->items[at] : NULL;
    if (at >= self->count) return NULL;
    if (x->kind == RF_OBJECT_RANGE) return rf_range_item(in, x, at);
    return rf_get_item(in, x, rf_new_int(in, at));
}

static bool has_rows(rf_interpreter *in, rf_object *x) {
    return rf_is_array(x) && rf_to_node(in, x)->shape.ndim;
}

static int64_t rows_to_iterate(rf_interpreter *in, rf_object *x) {
    if (!rf_protocol_of(x)->length && !has_rows(in, x))
        RF_REFUSE(in, "%s cannot be unpacked or looped over%s", rf_describe(in, x),
                  rf_is_integer(in, x) ? "; to count, write range(n)" : "");
    int64_t count = rf_to_settled_integer(in, rf_length_of(in, x), "a length");
    if (count > MOST_ITERATED_ROWS)
        RF_REFUSE(in,
                  "too many rows to unpack or loop over: %" PRId64 ", and the limit is %d; work "
                  "on the whole array, or on its columns x[:, 0], x[:, 1]",
                  count, MOST_ITERATED_ROWS);
    return count;
}

rf_iterator *rf_iterate(rf_interpreter *in, rf_object *x) {
    if (x->kind == RF_OBJECT_ITERATOR) return x->iterator;
    if (x->kind == RF_OBJECT_DICT || x->kind == RF_OBJECT_VIEW) return rf_iterate_mapping(in, x);
    const rf_protocol *protocol = rf_protocol_of(x);
    indexer *self = RF_NEW(in->arena, indexer, 1);
    self->base.next = next_indexed;
    self->x = protocol->items ? protocol->items(in, x) : x;
    if (x->kind == RF_OBJECT_RANGE)
        self->count = x->range.count;
    else if (!rf_is_sequence(self->x))
        self->count = rows_to_iterate(in, x);
    return &self->base;
}

rf_object *rf_next(rf_interpreter *in, rf_iterator *iterator) {
    if (iterator->finished) return NULL;
    rf_pos at = in->g->at;
    rf_step(in);
    rf_descend(in);
    rf_object *item = iterator->next(in, iterator);
    rf_ascend(in);
    in->g->at = at;
    iterator->finished = !item;
    return item;
}

rf_object *rf_new_iterator(rf_interpreter *in, rf_iterator *iterator) {
    rf_object *object = rf_object_new(in, RF_OBJECT_ITERATOR);
    object->iterator = iterator;
    return object;
}

void rf_extend(rf_interpreter *in, rf_object *list, rf_object *iterable) {
    if (rf_is_sequence(iterable)) { /* which may be the list itself */
        for (int i = 0, count = iterable->count; i < count; i++)
            rf_append(in, list, iterable->items[i]);
        return;
    }
    rf_iterator *iterator = rf_iterate(in, iterable);
    for (rf_object *item; (item = rf_next(in, iterator));) rf_append(in, list, item);
}

rf_object *rf_items_of(rf_interpreter *in, rf_object *x) {
    if (rf_is_sequence(x)) return x;
    rf_object *list = rf_new_list(in);
    rf_extend(in, list, x);
    return list;
}

rf_object *rf_length_of(rf_interpreter *in, rf_object *x) {
    const rf_protocol *protocol = rf_protocol_of(x);
    if (protocol->length) return protocol->length(in, x);
    if (protocol->items) x = protocol->items(in, x);
    if (rf_is_sequence(x)) return rf_new_int(in, x->count);
    if (!has_rows(in, x))
        RF_REFUSE(in, "%s has no len()%s", rf_describe(in, x),
                  rf_is_lazy(x) ? "; write len(list(x))" : "");
    return rf_new_length(in, rf_to_node(in, x)->shape.rows->length);
}

rf_node *rf_contains(rf_interpreter *in, rf_object *x, rf_object *item) {
    const rf_protocol *protocol = rf_protocol_of(x);
    item = rf_scalar_string_as_text(in, item);
    if (item->kind == RF_OBJECT_COMPOSITE ||
        (item->kind == RF_OBJECT_ARRAY && item->node->shape.ndim))
        RF_REFUSE(in, "'in' tests one value, not each element of an array; write isin(x, values), "
                      "or (x == a) | (x == b)");
    if (protocol->contains) return rf_bool(in, protocol->contains(in, x, item));
    if (rf_is_array(x)) {
        rf_node *equal = rf_flatten(in, rf_to_node(in, rf_operate(in, RF_EQUAL, x, item)));
        return rf_with(in, RF_OP_NE, rf_graph_count(in->g, equal), 0);
    }
    rf_node *found = rf_bool(in, false);
    rf_iterator *iterator = rf_is_sequence(x) ? NULL : rf_iterate(in, x);
    for (int i = 0;; i++) {
        rf_object *candidate = iterator ? rf_next(in, iterator) : i < x->count ? x->items[i] : NULL;
        if (!candidate) return found;
        rf_node *same = rf_items_equal(in, candidate, item);
        if (!rf_is_known(same))
            found = rf_binary(in, RF_OP_OR, found, same);
        else if (same->value.b8)
            return same;
    }
}
