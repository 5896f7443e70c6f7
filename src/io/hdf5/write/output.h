/* src/io/hdf5/write/output.h: an HDF5 file that one rank lays out and every rank fills.
 * It grows under a temporary name beside its path, and appears there whole or not at all.
 * Local: the caller orders the steps between ranks. */
#ifndef RF_IO_HDF5_WRITE_OUTPUT_H
#define RF_IO_HDF5_WRITE_OUTPUT_H
#include "io/hdf5/write/form.h"

#include <limits.h>

/* The owner's side. */
typedef struct rf_output rf_output;

/* Fails if `path` cannot become an output: it exists (without `overwrite`), is no plain file or is
 * write-protected, or its folder is missing or not writable. Changes nothing. */
rf_status rf_output_check(const char *path, bool overwrite, rf_error *err);
/* Whether two paths, which need not exist, name one file. */
bool rf_output_same_path(const char *a, const char *b);
/* "out.h5" gives "out.0-of-4.h5" and so on, in the folder that a link at `path` leads to. */
rf_status rf_output_shard_path(const char *path, int shard, int shards, char out[PATH_MAX],
                               rf_error *err);

/* It gets the permissions of the file that it replaces, or else of the one at `whole`, which is the
 * path of the output that it is all or a shard of. *out is NULL on failure. */
rf_status rf_output_create(const char *path, const char *whole, bool overwrite, rf_output **out,
                           rf_error *err);
const char *rf_output_temporary_path(const rf_output *output);

/* Adds one shard's share of a dataset, with any groups above it. A flat one has its space on the
 * disk reserved, where the file system can do that, and its rows go at byte *offset of the
 * temporary file. */
rf_status rf_output_add_dataset(rf_output *output, const rf_output_form *form, int shard,
                                int64_t *offset, rf_error *err);
/* Adds a virtual dataset that joins the shares in this output's shards. */
rf_status rf_output_add_view(rf_output *output, const rf_output_form *form, rf_error *err);

typedef struct {
    int64_t at;
    uint32_t bytes; /* 0 for a chunk that is left unwritten */
    uint32_t skipped;
} rf_encoded_chunk;
/* These count rows from the start of this file's share, and `form` must stay in place. The first
 * appends the chunks across a row, each found in `bytes`; the second converts packed elements. */
rf_status rf_output_write_chunks(rf_output *output, const rf_output_form *form, int64_t row,
                                 const rf_encoded_chunk *chunks, const char *bytes, rf_error *err);
rf_status rf_output_write_rows(rf_output *output, const rf_output_form *form, int64_t row,
                               int64_t rows, const char *elements, rf_error *err);

/* As rf_output_attribute in graph/effects.h describes. */
rf_status rf_output_set_attribute(rf_output *output, const char *object, const char *name,
                                  const rf_value *value, rf_error *err);
/* Ends a run of edits: libhdf5 lets go of the file. */
rf_status rf_output_end_edits(rf_output *output, rf_error *err);

/* After every rank has closed its writers: settles and, with `sync`, makes the file durable. */
rf_status rf_output_finish(rf_output *output, bool sync, rf_error *err);
/* Gives a finished file its name. Without `overwrite`, a file that appeared meanwhile stays. */
rf_status rf_output_commit(rf_output *output, bool sync, rf_error *err);
/* Before that, takes away the file that it is to replace. */
rf_status rf_output_clear_path(rf_output *output, rf_error *err);
/* Undoes those two, as far as the file system allows. Possible until the output is closed. */
void rf_output_revert(rf_output *output);
void rf_output_close(rf_output *output); /* removes an uncommitted file; accepts NULL */
#endif
