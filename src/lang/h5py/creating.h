/* src/lang/h5py/creating.h: starts an output, and refuses what its format cannot hold. */
#ifndef RF_LANG_H5PY_CREATING_H
#define RF_LANG_H5PY_CREATING_H
#include "lang/object/call.h"

rf_object *rf_call_create(rf_context *cx, const rf_call *call);

/* Of the file that an output's object is in. */
const rf_output_traits *rf_traits_at(rf_context *cx, const rf_file_object *output);
/* Raises unless the file can take a new member of that kind and absolute name. */
void rf_check_room_for(rf_context *cx, const rf_file_object *near, rf_object_kind kind,
                       const char *name);
/* Raises unless it is a tree. `what` is what only those have, as in "attributes". */
void rf_check_is_tree(rf_context *cx, const rf_file_object *output, const char *what);
/* Raises for records that zarr-python could not open, and lets no shards be chosen for them. */
void rf_check_zarr_records(rf_context *cx, const rf_file_object *place, rf_output_dataset *output);
#endif
