/* src/lang/h5py/kept_attributes.h: an output of stored numbers says truly what they stand for. */
#ifndef RF_LANG_H5PY_KEPT_ATTRIBUTES_H
#define RF_LANG_H5PY_KEPT_ATTRIBUTES_H
#include "lang/object/object.h"

/* For an output's dataset that holds `value`. A copy has the attributes of its first file, so this
 * raises if they do not fit the others. Numbers that were reshaped or concatenated get the CF
 * attributes on which their sources agree. */
void rf_keep_attributes(rf_context *cx, rf_file_object *output, rf_object *value);
/* What to write for a member of a group that is copied: the member itself, or the first file's if
 * it is a table of categories that all the files share. */
rf_object *rf_member_to_copy(rf_context *cx, rf_object *member);

/* Sets an attribute of any name to a text or an array that outlives the graph. */
void rf_set_constant_attribute(rf_context *cx, rf_file_object *output, const char *name,
                               const rf_value *value);
#endif
