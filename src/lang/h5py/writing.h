/* src/lang/h5py/writing.h: h5py's ways to fill a file. What they make is recorded as effects. */
#ifndef RF_LANG_H5PY_WRITING_H
#define RF_LANG_H5PY_WRITING_H
#include "lang/object/protocol.h"

/* group[name] = value */
void rf_group_set(rf_context *cx, rf_object *group, rf_object *name, rf_object *value);
/* dataset.dims */
rf_object *rf_axes_of(rf_context *cx, rf_object *dataset);

extern const rf_function rf_group_methods[], rf_dataset_methods[];
#endif
