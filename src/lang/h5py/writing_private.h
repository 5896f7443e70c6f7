/* src/lang/h5py/writing_private.h: what the files that fill an output share. Names are absolute.
 */
#ifndef RF_LANG_H5PY_WRITING_PRIVATE_H
#define RF_LANG_H5PY_WRITING_PRIVATE_H
#include "lang/object/object.h"

/* Enters a new object in an output, with the groups that lead to it. */
rf_object *rf_add_output_member(rf_context *cx, rf_object_kind kind, const rf_file_object *near,
                                const char *name);
/* Fills in the object's file, name and position. */
void rf_add_output_object(rf_context *cx, const rf_file_object *place, rf_output_object object);
/* What the writer is to take after: nothing, unless the object is a copy from HDF5 to HDF5. */
rf_origin rf_origin_of(rf_context *cx, const rf_file_object *output);

/* `in_group` says that the value is copied along with its group. */
rf_object *rf_write_dataset(rf_context *cx, const rf_file_object *near, const char *name,
                            rf_object *value, const rf_storage *storage, bool in_group);
/* The same for a dataset that has been entered. */
void rf_write_value(rf_context *cx, rf_object *dataset, rf_object *value, const rf_storage *storage,
                    bool in_group);
/* Only the effect for rows that have the elements of `type`, with no attributes. */
void rf_write_rows_as(rf_context *cx, const rf_file_object *place, rf_object *rows,
                      const rf_type *type, const rf_storage *storage);
/* Copies an input's link, or else what its name leads to, with no pass. */
void rf_copy_as_it_is(rf_context *cx, rf_object *copy, rf_object *source, bool follows_link);
void rf_copy_group(rf_context *cx, const rf_file_object *from, rf_file_object *to);
#endif
