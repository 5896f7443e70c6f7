/* src/lang/h5py/files.h: h5py's files, groups and datasets, as a job reads them. Inputs are looked
 * up through the host; outputs give back what was written to them (writing.h). */
#ifndef RF_LANG_H5PY_FILES_H
#define RF_LANG_H5PY_FILES_H
#include "lang/object/dataset.h"
#include "lang/object/protocol.h"

/* Whatever an input has at an absolute name: a GROUP, or else a DATASET, whose entry tells whether
 * it really is one. */
rf_object *rf_input_member(rf_context *cx, const rf_file_object *near, const char *name);

static inline bool rf_is_broken_link(const rf_entry *entry) {
    return entry->kind == RF_ENTRY_OTHER && entry->obstacle && !entry->cannot_concatenate;
}

/* A GROUP or DATASET called `name`, in the same file as `near`. */
rf_object *rf_new_member(rf_context *cx, rf_object_kind kind, const rf_file_object *near,
                         const char *name);
/* After its entry or origin is set. A DATASET may then turn out to be a named type or a link. */
void rf_update_protocol(rf_object *member);
/* Raises unless the output has it. */
rf_object *rf_written_member(rf_context *cx, int file, const char *name);
/* Text that is neither empty nor too long for a name or a path. */
const char *rf_to_name(rf_context *cx, rf_object *x, const char *what);
rf_object *rf_new_name_list(rf_context *cx, rf_names names);
#endif
