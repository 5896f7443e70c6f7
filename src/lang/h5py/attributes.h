/* src/lang/h5py/attributes.h: h5py's .attrs. Those of inputs come from the host, and those that a
 * job sets on its outputs are recorded as effects. */
#ifndef RF_LANG_H5PY_ATTRIBUTES_H
#define RF_LANG_H5PY_ATTRIBUTES_H
#include "lang/object/protocol.h"

/* owner.attrs, and attributes[name] = value */
rf_object *rf_attributes_of(rf_context *cx, rf_file_object *owner);
void rf_attribute_set(rf_context *cx, rf_object *attributes, rf_object *name, rf_object *value);

/* Those methods of an attribute's array (object/strings.h) that need no array. */
extern const rf_function rf_attribute_array_methods[];
#endif
