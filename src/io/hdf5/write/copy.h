/* src/io/hdf5/write/copy.h: datasets that go from an input to an output as they are stored, and not
 * through a pass. Memory is needed for one chunk. Local, for the owner. */
#ifndef RF_IO_HDF5_WRITE_COPY_H
#define RF_IO_HDF5_WRITE_COPY_H
#include "io/hdf5/write/output.h"

/* These two are for a form that is exact and chunked. The first moves a share of its chunks, from
 * `first` to `end` out of `all`, and adds their size to *bytes. The second moves any that are
 * left, unless a stop is asked for. */
rf_status rf_output_move_chunks(rf_output *output, const rf_output_form *form, int64_t first,
                                int64_t end, int64_t all, int64_t *bytes, rf_error *err);
rf_status rf_output_move_other_chunks(rf_output *output, const rf_output_form *form, rf_error *err);

/* Copies `rows` rows from row `from` of an input dataset to row `to` of this file's share, with
 * every bit of the form's stored type. It can be stopped too. */
rf_status rf_output_copy_rows(rf_output *output, const rf_output_form *form, rf_origin origin,
                              int64_t from, int64_t to, int64_t rows, rf_error *err);
#endif
