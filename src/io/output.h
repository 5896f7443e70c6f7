/* src/io/output.h: an HDF5 file that one rank lays out and every rank fills.
 * It grows under a temporary name beside its path, and appears there whole or not at all.
 * Local: the caller orders the steps between ranks. */
#ifndef RF_IO_OUTPUT_H
#define RF_IO_OUTPUT_H
#include "base/error.h"
#include "base/value.h"

/* The owner's side. */
typedef struct rf_output rf_output;

/* Fails if `path` cannot become an output: it exists (without `overwrite`), is no plain file, or
 * its folder is missing or not writable. Changes nothing. */
rf_status rf_output_check(const char *path, bool overwrite, rf_error *err);
/* Whether two paths, which need not exist, name one file. */
bool rf_output_same_path(const char *a, const char *b);

/* *out is NULL on failure. */
rf_status rf_output_create(const char *path, bool overwrite, rf_output **out, rf_error *err);
const char *rf_output_temporary_path(const rf_output *output);

/* Adds a contiguous dataset, with any groups above it, and reserves its space on the disk.
 * `shape->data` is ignored. Its rows go at byte *offset of the temporary file. */
rf_status rf_output_add_dataset(rf_output *output, const char *name, const rf_array *shape,
                                int64_t *offset, rf_error *err);
/* As rf_output_attribute in graph/effects.h describes. */
rf_status rf_output_set_attribute(rf_output *output, const char *object, const char *name,
                                  const rf_value *value, rf_error *err);
/* Ends a run of the two calls above: libhdf5 lets go of the file, and rows may be written. */
rf_status rf_output_settle(rf_output *output, rf_error *err);

/* After every rank has closed its writers: settles and, with `sync`, makes the file durable. */
rf_status rf_output_finish(rf_output *output, bool sync, rf_error *err);
/* Gives a finished file its name. Without `overwrite`, a file that appeared meanwhile stays. */
rf_status rf_output_commit(rf_output *output, bool sync, rf_error *err);
void rf_output_close(rf_output *output); /* removes an uncommitted file; accepts NULL */
#endif
