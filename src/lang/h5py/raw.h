/* src/lang/h5py/raw.h: open(path, dtype=, shape=, offset=, order=), for raw binary files. */
#ifndef RF_LANG_H5PY_RAW_H
#define RF_LANG_H5PY_RAW_H
#include "lang/object/protocol.h"

/* The name of the array with that layout (base/numpy_text.h). All but `dtype` may be NULL. */
const char *rf_raw_name(rf_context *cx, rf_object *dtype, rf_object *shape, rf_object *offset,
                        rf_object *order);
#endif
