/* src/io/hdf5/write/earlier.h: an output that adds to a file takes in all that the file holds.
 * Mostly it starts as a copy of the file's bytes. libhdf5 cannot put one dataset in the place of
 * another, though, nor use again the space that an earlier run has freed. So for those it starts
 * empty, and each object is copied as in a copy of a whole file. Private to src/io/hdf5. Local, for
 * the owner. */
#ifndef RF_IO_HDF5_WRITE_EARLIER_H
#define RF_IO_HDF5_WRITE_EARLIER_H
#include "io/hdf5/write/private.h"

/* The first comes before any other edit, and the second once the job's datasets are there. */
rf_status rf_earlier_begin(rf_output *output, const rf_file_contents *contents, rf_error *err);
rf_status rf_earlier_complete(rf_output *output, const rf_file_contents *contents, rf_error *err);
void rf_earlier_free(struct rf_earlier *earlier); /* accepts NULL */

/* Its dimension scales, as heirs with no origin, so that new copies can be attached to them. */
const rf_heir *rf_earlier_scales(const struct rf_earlier *earlier, int *count);

/* During an edit. A dataset of the earlier file, and whether the output has it already. */
hid_t rf_earlier_open(rf_output *output, const char *name);
bool rf_earlier_is_cloned(const rf_output *output);

/* grow.c, during an edit. Whether rows can be added to the dataset where it is. */
bool rf_can_grow_in_place(hid_t dataset);
/* For a form that extends a dataset. Gives that its new length, with its kept rows in place. */
void rf_edit_extend(rf_output *output, const rf_output_form *form, rf_error *err);
/* Whether the form's chunks, as they are encoded, can be the dataset's. */
bool rf_takes_chunks_of(hid_t dataset, const rf_output_form *form);
/* For one that cannot: writes a chunk with no filters, whose corner is at `start` of the form. */
void rf_write_plain_chunk(hid_t dataset, const rf_output_form *form, const int64_t *start,
                          const void *elements);
#endif
