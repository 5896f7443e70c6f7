#include "lang/items.h"

#include "lang/convert.h"
#include "lang/files.h"
#include "lang/index.h"
#include "lang/shape.h"
#include "lang/slice.h"
#include "lang/text.h"

#include <inttypes.h>

enum { MOST_UNPACKED_ROWS = 1024 };

rf_object *rf_new_dict(rf_interpreter *in) {
    rf_object *dict = rf_object_new(in, RF_OBJECT_DICT);
    dict->entries = RF_NEW(in->arena, rf_map, 1);
    return dict;
}

/* A key as Python would show it, which is also what the entries are filed under. */
static const char *key_text(rf_interpreter *in, rf_object *key) {
    if (key->kind == RF_OBJECT_TEXT)
        return rf_arena_printf(in->arena, "'%s'", rf_to_text(in, key, "a key"));
    return rf_wide_text(in->arena, rf_to_settled_integer(in, key, "a key that is not a string"));
}

static void **dict_slot(rf_interpreter *in, rf_object *dict, const char *key) {
    return rf_map_slot(in->arena, dict->entries, key, strlen(key));
}

static rf_object *sequence_item(rf_interpreter *in, const rf_object *x, rf_object *index) {
    if (index->kind == RF_OBJECT_SLICE) {
        rf_range range = rf_settle_slice(in, index, x->count);
        rf_object **items = RF_NEW(in->arena, rf_object *, range.count);
        for (int i = 0; i < range.count; i++) items[i] = x->items[range.start + i * range.step];
        return rf_new_sequence(in, x->kind, items, (int)range.count);
    }
    if (rf_is_array(index) && !rf_is_integer(in, index))
        RF_REFUSE(in, "only an array can be indexed by an array; write array([...])[index]");
    int64_t at = rf_to_settled_integer(in, index, "this index");
    if (at < -x->count || at >= x->count)
        RF_REFUSE(in, "index %" PRId64 " is out of range for %s of length %d", at,
                  rf_describe(in, x), x->count);
    return x->items[at < 0 ? at + x->count : at];
}

rf_object *rf_get_item(rf_interpreter *in, rf_object *owner, rf_object *index) {
    if (rf_is_array(owner)) return rf_index_array(in, owner, index);
    if (rf_is_sequence(owner)) return sequence_item(in, owner, index);
    if (owner->kind == RF_OBJECT_GROUP) return rf_group_get(in, owner, index);
    if (owner->kind == RF_OBJECT_ATTRIBUTES) return rf_attribute_get(in, owner, index);
    if (owner->kind == RF_OBJECT_TEXT) {
        rf_object *found = sequence_item(in, rf_characters(in, owner), index);
        return rf_is_sequence(found) ? rf_join_texts(in, found->items, found->count) : found;
    }
    if (owner->kind != RF_OBJECT_DICT)
        RF_REFUSE(in, "%s cannot be indexed", rf_describe(in, owner));
    const char *key = key_text(in, index);
    rf_object *value = *dict_slot(in, owner, key);
    if (!value) RF_REFUSE(in, "the dict has no key %s", key);
    return value;
}

void rf_set_item(rf_interpreter *in, rf_object *owner, rf_object *index, rf_object *value) {
    switch (owner->kind) {
    case RF_OBJECT_GROUP: rf_group_set(in, owner, index, value); return;
    case RF_OBJECT_ATTRIBUTES: rf_attribute_set(in, owner, index, value); return;
    case RF_OBJECT_DICT: *dict_slot(in, owner, key_text(in, index)) = value; return;
    case RF_OBJECT_ARRAY:
    case RF_OBJECT_DATASET:
        RF_REFUSE(in, "arrays are values, so their elements cannot be assigned; write "
                      "x = where(mask, value, x)");
    default:
        RF_REFUSE(in, "cannot assign to an item of %s; build a new one", rf_describe(in, owner));
    }
}

rf_object *rf_items_of(rf_interpreter *in, rf_object *x) {
    if (rf_is_sequence(x)) return x;
    if (x->kind == RF_OBJECT_TEXT) return rf_characters(in, x);
    const rf_node *node = rf_is_array(x) ? rf_to_node(in, x) : NULL;
    if (!node || !node->shape.ndim) RF_REFUSE(in, "%s cannot be unpacked", rf_describe(in, x));
    int64_t count = rf_settled_dim(in, node, 0);
    if (count > MOST_UNPACKED_ROWS)
        RF_REFUSE(in, "too many rows to unpack: %" PRId64 "; for columns, write x[:, 0], x[:, 1]",
                  count);
    rf_object **rows = RF_NEW(in->arena, rf_object *, count);
    for (int i = 0; i < count; i++) rows[i] = rf_index_array(in, x, rf_new_int(in, i));
    return rf_new_sequence(in, RF_OBJECT_TUPLE, rows, (int)count);
}
