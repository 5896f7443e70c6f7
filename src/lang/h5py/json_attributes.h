/* src/lang/h5py/json_attributes.h: attributes that only JSON can hold, as a Zarr store's do: None,
 * dicts, and lists that make no array. */
#ifndef RF_LANG_H5PY_JSON_ATTRIBUTES_H
#define RF_LANG_H5PY_JSON_ATTRIBUTES_H
#include "lang/object/object.h"

bool rf_needs_json(rf_context *cx, const rf_object *x);
/* Refuses anything in it that is yet to be computed. */
rf_value rf_to_json_value(rf_context *cx, rf_object *x);
#endif
