/* src/lang/object/dataset.h: what any kind of DATASET gives: its entry, and its elements. */
#ifndef RF_LANG_OBJECT_DATASET_H
#define RF_LANG_OBJECT_DATASET_H
#include "lang/object/object.h"

/* Of an input's DATASET whose type can be read; otherwise NULL. Its shape and type cost nothing. */
static inline const rf_entry *rf_readable_entry(const rf_object *x) {
    return x->kind == RF_OBJECT_DATASET && x->place->entry.type ? &x->place->entry : NULL;
}

/* A DATASET's elements, as an ARRAY or a COMPOSITE; any other object as it is. Only this needs the
 * dataset to be readable, so the attributes of any can be read. */
rf_object *rf_contents(rf_context *cx, rf_object *x);
/* One leaf (base/type.h) of an input dataset, or its stand-in (inputs/mixing.h). */
rf_node *rf_read_leaf(rf_context *cx, const rf_file_object *dataset, int leaf);
/* For a leaf of strings or lists whose elements have that many axes: their numbers, in C order. */
rf_node *rf_read_codes(rf_context *cx, const rf_file_object *dataset, int leaf, int ndim);

/* A value from the host. */
rf_object *rf_from_value(rf_context *cx, const rf_value *value);
#endif
