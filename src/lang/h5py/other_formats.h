/* src/lang/h5py/other_formats.h: what a copy keeps where libhdf5 does not have both files. It is
 * asked of the host, and given to the output as if the job had set it. */
#ifndef RF_LANG_H5PY_OTHER_FORMATS_H
#define RF_LANG_H5PY_OTHER_FORMATS_H
#include "lang/h5py/copying.h"
#include "lang/object/object.h"

/* Whether both are HDF5, so that the writer takes all from the origin by itself. */
bool rf_copies_natively(rf_context *cx, const rf_file_object *input, const rf_file_object *output);

/* Without what only an HDF5 file has: byte order, enum names, padding. Accepts NULL. */
const rf_type *rf_plain_type(rf_context *cx, const rf_type *type);
/* Texts get the one type that readers of HDF5 take for text. Accepts NULL. */
const rf_type *rf_type_for_hdf5(rf_context *cx, const rf_type *type);
/* How a dataset is stored, without its filters. The nearest to those that the output's format has
 * go to `storage`, unless the job has chosen others. */
const rf_input_storage *rf_translate_storage(rf_context *cx, const rf_dataset_copy *copy,
                                             const rf_file_object *output, rf_storage *storage);
/* Gives an output's object the attributes of its `origin`, but for those that it has. */
void rf_copy_attributes(rf_context *cx, const rf_file_object *output);
/* Likewise the names of a dataset's dimensions, if it has as many. */
void rf_copy_dimensions(rf_context *cx, const rf_file_object *output, int ndim, bool is_whole);
/* Whether a member of a group has no counterpart in another format: a named type, a netCDF
 * dimension with no variable, or with a warning, a link that leads nowhere or a dataset with no
 * values. */
bool rf_is_left_behind(rf_context *cx, const rf_file_object *member);
bool rf_has_no_values(const rf_entry *entry);
/* Warns as the job runs. */
void rf_warn_of_loss(rf_context *cx, const char *fmt, ...) RF_PRINTF(2, 3);

/* dimension_names=, for a dataset that has its contents. */
void rf_name_dimensions(rf_context *cx, const rf_file_object *output, rf_object *names, int ndim);
#endif
