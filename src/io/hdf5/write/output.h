/* src/io/hdf5/write/output.h: an HDF5 file that is being written. These functions are the slots of
 * io/output/format.h, which has their contracts. Private to src/io/hdf5. */
#ifndef RF_IO_HDF5_WRITE_OUTPUT_H
#define RF_IO_HDF5_WRITE_OUTPUT_H
#include "io/output/format.h"

rf_status rf_element_describe(rf_arena *arena, const rf_type *type, const int64_t *leaf_bytes,
                              int leaf_count, rf_element *out, rf_error *err);
rf_status rf_output_begin(rf_output *output, const rf_file_contents *contents, rf_error *err);
rf_status rf_output_complete(rf_output *output, const rf_file_contents *contents, rf_error *err);
rf_status rf_output_create(const char *path, const char *whole, bool overwrite, rf_output **out,
                           rf_error *err);
rf_status rf_output_add_dataset(rf_output *output, const rf_output_form *form, int shard,
                                int64_t *offset, rf_error *err);
rf_status rf_output_locate_chunks(rf_output *output, const rf_output_form *form, int64_t *addresses,
                                  rf_error *err);
rf_status rf_output_add_view(rf_output *output, const rf_output_form *form, rf_error *err);
rf_status rf_output_write_chunks(rf_output *output, const rf_output_form *form, int64_t row,
                                 const rf_encoded_chunk *chunks, const char *bytes, rf_error *err);
rf_status rf_output_write_rows(rf_output *output, const rf_output_form *form, int64_t row,
                               int64_t rows, const char *elements, rf_error *err);
rf_status rf_output_write_sequences(rf_output *output, const rf_output_form *form,
                                    const rf_sequence_rows *rows, rf_error *err);
rf_status rf_output_end_edits(rf_output *output, rf_error *err);
rf_status rf_output_finish(rf_output *output, bool sync, rf_error *err);
void rf_output_close(rf_output *output);
#endif
