/* src/lang/h5py/files.h: h5py's files, groups and datasets, as a job reads them. Inputs are looked
 * up through the host; outputs give back what was written to them (writing.h). */
#ifndef RF_LANG_H5PY_FILES_H
#define RF_LANG_H5PY_FILES_H
#include "lang/object/file_object.h"
#include "lang/object/protocol.h"

/* group[name] */
rf_object *rf_group_get(rf_context *cx, const rf_object *group, rf_object *name);
/* Whatever an input has at an absolute name: a GROUP, or else a DATASET, whose entry tells whether
 * it really is one. */
rf_object *rf_input_member(rf_context *cx, const rf_file_object *near, const char *name);

static inline bool rf_is_broken_link(const rf_entry *entry) {
    return entry->kind == RF_ENTRY_OTHER && entry->obstacle && !entry->unjoinable;
}

/* Of an input's DATASET whose type can be read; otherwise NULL. Its shape and type cost nothing. */
static inline const rf_entry *rf_readable_entry(const rf_object *x) {
    return x->kind == RF_OBJECT_DATASET && x->place->entry.type ? &x->place->entry : NULL;
}

/* A DATASET's elements, as an ARRAY or a COMPOSITE; any other object as it is. Only this needs the
 * dataset to be readable, so the attributes of any can be read. */
rf_object *rf_contents(rf_context *cx, rf_object *x);
/* One leaf (base/type.h) of an input dataset, or its stand-in (mixing.h). */
rf_node *rf_read_leaf(rf_context *cx, const rf_file_object *dataset, int leaf);

/* Of a GROUP or a DATASET. */
const rf_protocol *rf_member_protocol(const rf_object *x);
#endif
