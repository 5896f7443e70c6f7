/* src/lang/h5py/storage_attributes.h: how an input's dataset is stored, in h5py's words. Of several
 * files, the first that has the dataset tells. */
#ifndef RF_LANG_H5PY_STORAGE_ATTRIBUTES_H
#define RF_LANG_H5PY_STORAGE_ATTRIBUTES_H
#include "lang/object/object.h"

/* .chunks, .maxshape, .compression, .compression_opts, .shuffle, .fletcher32 or .scales. NULL for
 * any other name. */
rf_object *rf_storage_attribute(rf_context *cx, const rf_file_object *dataset, const char *name);
#endif
