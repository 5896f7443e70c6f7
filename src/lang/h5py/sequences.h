/* src/lang/h5py/sequences.h: datasets of sequences, which are ragged arrays, and the writing of any
 * elements that vary in length. */
#ifndef RF_LANG_H5PY_SEQUENCES_H
#define RF_LANG_H5PY_SEQUENCES_H
#include "lang/object/composite.h"
#include "lang/ragged/ragged.h"

/* Whether a dataset, of an input or an output, holds a ragged array. */
bool rf_holds_ragged(const rf_file_object *dataset);
/* That of an input. */
rf_object *rf_read_ragged(rf_context *cx, const rf_file_object *dataset);
/* len() of such a DATASET, which reads nothing. */
rf_object *rf_length_of_sequences(rf_context *cx, rf_object *dataset);
/* Whether such a value is one file's whole dataset, which is copied with no pass. */
bool rf_copies_sequences_as_they_are(rf_context *cx, const rf_object *value,
                                     const rf_file_object *output);

/* Writes the rows of r, whose values have one axis, as the elements of an output's dataset in C
 * order. The type is a SEQUENCE of their dtype, or a STRING of varying length, whose bytes are not
 * zero. The dataset starts with the attributes of `place->origin`, if it has that. */
void rf_write_ragged(rf_context *cx, const rf_file_object *place, const rf_type *type,
                     const rf_shape *shape, const rf_storage *storage, rf_ragged r);
/* The same for a job's ragged array, which then is the dataset's contents. */
void rf_write_ragged_array(rf_context *cx, rf_object *dataset, rf_object *value,
                           const rf_storage *storage);

/* Whether strings or records have a leaf with a dictionary. The second function writes those. */
bool rf_has_uneven_strings(rf_context *cx, const rf_composite *x);
void rf_write_uneven_strings(rf_context *cx, const rf_file_object *place, const rf_type *type,
                             const rf_storage *storage, rf_object *value);
#endif
