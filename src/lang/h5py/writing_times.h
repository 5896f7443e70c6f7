/* src/lang/h5py/writing_times.h: times in outputs. They are numbers with CF's attributes, which
 * other tools decode. Where CF cannot tell their unit, and in records, they have h5py's opaque
 * type. A copy of such a dataset keeps that. */
#ifndef RF_LANG_H5PY_WRITING_TIMES_H
#define RF_LANG_H5PY_WRITING_TIMES_H
#include "lang/object/object.h"

/* Sets the node and the type of a dataset that holds the COMPOSITE `times`, and its attributes. */
void rf_store_times(rf_context *cx, rf_file_object *place, const rf_object *times,
                    rf_output_dataset *output);
/* For rows of a dataset that has that type already, and the attributes that go with it. */
void rf_store_times_as(rf_context *cx, const rf_object *times, const rf_type *type,
                       rf_output_dataset *output);
#endif
