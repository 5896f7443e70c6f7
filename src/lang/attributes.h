/* src/lang/attributes.h: h5py's .attrs. Those of inputs come from the host, and those that a job
 * sets on its outputs are recorded as effects. */
#ifndef RF_LANG_ATTRIBUTES_H
#define RF_LANG_ATTRIBUTES_H
#include "lang/place.h"
#include "lang/protocol.h"

/* owner.attrs, and attributes[name] */
rf_object *rf_attributes_of(rf_interpreter *in, rf_place *owner);
rf_object *rf_attribute_get(rf_interpreter *in, const rf_object *attributes, rf_object *name);
void rf_attribute_set(rf_interpreter *in, const rf_object *attributes, rf_object *name,
                      rf_object *value);

rf_object *rf_from_value(rf_interpreter *in, const rf_value *value);

extern const rf_protocol rf_attributes_protocol;
#endif
