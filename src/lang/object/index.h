/* src/lang/object/index.h: square brackets on any array, and what the result shares with it. */
#ifndef RF_LANG_OBJECT_INDEX_H
#define RF_LANG_OBJECT_INDEX_H
#include "lang/object/protocol.h"

/* The index of a composite may name fields. One string is a TEXT. */
rf_object *rf_index_array(rf_context *cx, rf_object *array, rf_object *index);
/* array[:, :, index], with the index at that axis. */
rf_object *rf_index_along(rf_context *cx, rf_object *array, int axis, rf_object *index);
/* array[index] = value. It refuses a dataset. */
void rf_set_array_item(rf_context *cx, rf_object *array, rf_object *index, rf_object *value);

extern const rf_protocol rf_array_protocol, rf_composite_protocol;
#endif
