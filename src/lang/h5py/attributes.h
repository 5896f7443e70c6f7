/* src/lang/h5py/attributes.h: h5py's .attrs. Those of inputs come from the host, and those that a
 * job sets on its outputs are recorded as effects. */
#ifndef RF_LANG_H5PY_ATTRIBUTES_H
#define RF_LANG_H5PY_ATTRIBUTES_H
#include "lang/object/file_object.h"
#include "lang/object/protocol.h"

/* owner.attrs, and attributes[name] */
rf_object *rf_attributes_of(rf_context *cx, rf_file_object *owner);
rf_object *rf_attribute_get(rf_context *cx, const rf_object *attributes, rf_object *name);
void rf_attribute_set(rf_context *cx, const rf_object *attributes, rf_object *name,
                      rf_object *value);

rf_object *rf_from_value(rf_context *cx, const rf_value *value);

extern const rf_protocol rf_attributes_protocol;

/* h5py gives an attribute of several strings as an array. Here it is a LIST that is marked as one,
 * so that any number of names can be looped over and looked up at no cost. Whatever a list and an
 * array do differently goes to the array. */
static inline bool rf_is_attribute_array(const rf_object *x) {
    return x->kind == RF_OBJECT_LIST && x->is_ndarray;
}
/* The array of strings that such a list stands for. Any other object is returned as it is. */
rf_object *rf_attribute_as_array(rf_context *cx, rf_object *x);
extern const rf_function rf_attribute_array_methods[]; /* those that need no array */
#endif
