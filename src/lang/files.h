/* src/lang/files.h: h5py's files, groups, datasets and attributes. Inputs are looked up through the
 * host, and outputs are recorded as effects. */
#ifndef RF_LANG_FILES_H
#define RF_LANG_FILES_H
#include "lang/object.h"

/* group[name] */
rf_object *rf_group_get(rf_interpreter *in, const rf_object *group, rf_object *name);
void rf_group_set(rf_interpreter *in, const rf_object *group, rf_object *name, rf_object *value);

/* A dataset's elements. Only this needs it to hold numbers, so any dataset's attrs can be read. */
rf_node *rf_dataset_node(rf_interpreter *in, rf_object *dataset);

/* owner.attrs, and attributes[name] */
rf_object *rf_attributes_of(rf_interpreter *in, const rf_object *owner);
rf_object *rf_attribute_get(rf_interpreter *in, const rf_object *attributes, rf_object *name);
void rf_attribute_set(rf_interpreter *in, const rf_object *attributes, rf_object *name,
                      rf_object *value);
#endif
