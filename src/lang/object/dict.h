/* src/lang/object/dict.h: Python's dicts, which keep their keys in order, and what all mappings
 * share. */
#ifndef RF_LANG_OBJECT_DICT_H
#define RF_LANG_OBJECT_DICT_H
#include "lang/object/items.h"
#include "lang/object/protocol.h"

rf_object *rf_new_dict(rf_context *cx);
rf_object *rf_dict_find(rf_context *cx, rf_object *dict, rf_object *key); /* or NULL */
rf_object *rf_dict_get(rf_context *cx, rf_object *dict, rf_object *key);
void rf_dict_set(rf_context *cx, rf_object *dict, rf_object *key, rf_object *value);
bool rf_dict_remove(rf_context *cx, rf_object *dict, rf_object *key); /* if it was there */
/* From any mapping, or an iterable of pairs. */
void rf_dict_update(rf_context *cx, rf_object *dict, rf_object *source);
/* What dict() makes of the same arguments. */
rf_object *rf_dict_of_arguments(rf_context *cx, const rf_call *call);

/* Over a DICT or a VIEW. */
rf_iterator *rf_iterate_mapping(rf_context *cx, rf_object *x);
extern const rf_function rf_mapping_methods[]; /* keys, values, items and get */

bool rf_is_keys_view(const rf_object *x);

extern const rf_protocol rf_dict_protocol;
const rf_protocol *rf_view_protocol(const rf_object *view);
#endif
