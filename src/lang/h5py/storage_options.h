/* src/lang/h5py/storage_options.h: h5py's and zarr-python's arguments for how a dataset is stored.
 * One that is NULL changes nothing, and one that the format does not take is refused. */
#ifndef RF_LANG_H5PY_STORAGE_OPTIONS_H
#define RF_LANG_H5PY_STORAGE_OPTIONS_H
#include "lang/object/object.h"

/* Raises unless the format has one of those options. */
void rf_check_takes(rf_context *cx, const rf_output_traits *traits, unsigned options,
                    const char *argument);
/* `filters` has compression, compression_opts, shuffle and fletcher32. With `replaces`, the first
 * was given, if only as None, and the compression and shuffle so far are dropped. */
void rf_set_filters(rf_context *cx, const rf_output_traits *traits, rf_storage *storage,
                    rf_object *const *filters, bool replaces);
/* After the filters. It also checks that a dataset of this shape can have them. */
void rf_set_chunks(rf_context *cx, const rf_output_traits *traits, rf_storage *storage,
                   rf_object *chunks, const rf_shape *shape);
/* After the chunks. */
void rf_set_shards(rf_context *cx, const rf_output_traits *traits, rf_storage *storage,
                   rf_object *shards, const rf_shape *shape);
void rf_set_order(rf_context *cx, const rf_output_traits *traits, rf_storage *storage,
                  rf_object *order);
/* For a dataset that holds `data`. */
void rf_set_fill(rf_context *cx, const rf_output_traits *traits, rf_storage *storage,
                 rf_object *fill, rf_object *data);
#endif
