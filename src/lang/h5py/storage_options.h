/* src/lang/h5py/storage_options.h: h5py's arguments for how a dataset is stored. One that is NULL
 * changes nothing. */
#ifndef RF_LANG_H5PY_STORAGE_OPTIONS_H
#define RF_LANG_H5PY_STORAGE_OPTIONS_H
#include "lang/object/object.h"

/* `filters` has compression, compression_opts, shuffle and fletcher32. With `replaces`, the first
 * was given, if only as None, and the compression and shuffle so far are dropped. */
void rf_set_filters(rf_context *cx, rf_storage *storage, rf_object *const *filters, bool replaces);
/* After the filters. It also checks that a dataset of this shape can have them. */
void rf_set_chunks(rf_context *cx, rf_storage *storage, rf_object *chunks, const rf_shape *shape);
#endif
