/* src/io/output/format.h: the table through which output files of one format are written.
 *
 * One rank, the owner, creates a file and lays it out. It grows under a temporary name beside its
 * path, and appears there whole or not at all. Every rank writes its rows of a flat dataset
 * straight into the temporary file, and so it does chunks that have been located. All else goes
 * through the owner, with its chunks already encoded. Slots are Local and for the driver thread:
 * the runner orders the steps between ranks. */
#ifndef RF_IO_OUTPUT_FORMAT_H
#define RF_IO_OUTPUT_FORMAT_H
#include "io/output/chunk_files.h"
#include "io/output/contents.h"

/* The owner's file. Each format defines it for itself. */
typedef struct rf_output rf_output;

typedef struct {
    int64_t at;
    uint32_t bytes; /* 0 for a chunk that is left unwritten */
    uint32_t skipped;
} rf_encoded_chunk;

/* Rows of a dataset whose elements vary in length, counted from the start of a file's share. */
typedef struct {
    int64_t first, count;
    const int64_t *offsets; /* one more than the elements */
    char *values;           /* from number offsets[0] on */
} rf_sequence_rows;

/* A view over shards that an earlier run wrote. */
typedef struct {
    int shards; /* 0 unless the file is such a view */
    int additions;
} rf_old_view;

typedef struct {
    /* For any rank. */

    /* Fails if `path` cannot become an output: it exists (without `overwrite`), is of the wrong
     * kind or is write-protected, or its folder is missing or not writable. It changes nothing. */
    rf_status (*check_path)(const char *path, bool overwrite, rf_error *err);
    /* Says how a type's leaves are packed. `leaf_bytes` has, for each leaf, the bytes of its array
     * that belong to one element. */
    rf_status (*describe_element)(rf_arena *arena, const rf_type *type, const int64_t *leaf_bytes,
                                  int leaf_count, rf_element *out, rf_error *err);
    /* NULL, or the last step of rf_form_complete, which may set the form's `format_part`. */
    rf_status (*complete_form)(rf_arena *arena, const rf_output_traits *traits,
                               const rf_storage *storage, rf_output_form *form, rf_error *err);
    /* NULL unless it is a folder. Then all rows go through this, and none through the owner. */
    const rf_chunk_file_ops *chunk_files;
    /* Whatever cannot be read counts as no view, and as no shard that the view's job wrote. These,
     * like any slot for what a format's traits rule out (base/output_traits.h), may be NULL. */
    rf_old_view (*old_view_at)(const char *path);
    bool (*is_old_shard)(const char *view, int addition, const char *path);

    /* The owner's edits, in the order that they come. */

    /* The file gets the permissions of the one that it replaces, or else of the one at `whole`,
     * which is the path of the output that it is all or a shard of. *out is NULL on failure. */
    rf_status (*create)(const char *path, const char *whole, bool overwrite, rf_output **out,
                        rf_error *err);
    const char *(*temporary_path)(const rf_output *output);
    /* Adds what datasets depend on, such as groups. The names must outlive the output. */
    rf_status (*begin)(rf_output *output, const rf_file_contents *contents, rf_error *err);
    /* Adds one shard's share of a dataset, with any groups above it. A flat one has its space
     * reserved, where the file system can do that, and its rows go at byte *offset of the temporary
     * file. */
    rf_status (*add_dataset)(rf_output *output, const rf_output_form *form, int shard,
                             int64_t *offset, rf_error *err);
    /* NULL, or for a dataset with rf_form_reserved_chunks, once its edits have ended. Finds where
     * in the temporary file each chunk goes, in C order. If it cannot tell, the first address is 0.
     */
    rf_status (*locate_chunks)(rf_output *output, const rf_output_form *form, int64_t *addresses,
                               rf_error *err);
    /* Adds a dataset that shows the shares in this output's shards as one. */
    rf_status (*add_view)(rf_output *output, const rf_output_form *form, rf_error *err);
    /* These two count rows from the start of this file's share, and `form` must stay in place. The
     * first appends the chunks across a row, each found in `bytes`. The second converts packed
     * elements. */
    rf_status (*write_chunks)(rf_output *output, const rf_output_form *form, int64_t row,
                              const rf_encoded_chunk *chunks, const char *bytes, rf_error *err);
    rf_status (*write_rows)(rf_output *output, const rf_output_form *form, int64_t row,
                            int64_t rows, const char *elements, rf_error *err);
    /* As write_rows, for a form whose type is one sequence, or one string of varying length. */
    rf_status (*write_sequences)(rf_output *output, const rf_output_form *form,
                                 const rf_sequence_rows *rows, rf_error *err);
    /* For a form that is exact and chunked. Moves a share of its origin's chunks as they are
     * stored, from `first` to `end` out of `all`, and adds their size to *bytes. */
    rf_status (*move_chunks)(rf_output *output, const rf_output_form *form, int64_t first,
                             int64_t end, int64_t all, int64_t *bytes, rf_error *err);
    /* Adds all that no pass has written. It fails if a stop is asked for. */
    rf_status (*complete)(rf_output *output, const rf_file_contents *contents, rf_error *err);
    /* Ends a run of edits, so that the owner's library holds nothing of the file. */
    rf_status (*end_edits)(rf_output *output, rf_error *err);

    /* The owner's last steps, once every rank has closed its writers. */

    /* With `sync`, the file is made durable. */
    rf_status (*finish)(rf_output *output, bool sync, rf_error *err);
    /* Takes away the file that it is to replace, ahead of the commit. */
    rf_status (*clear_path)(rf_output *output, rf_error *err);
    /* Gives the file its name. Without `overwrite`, a file that appeared meanwhile stays. */
    rf_status (*commit)(rf_output *output, bool sync, rf_error *err);
    /* Undoes those two, as far as the file system allows. */
    void (*revert)(rf_output *output);
    void (*close)(rf_output *output); /* removes an uncommitted file; accepts NULL */
} rf_file_format;

/* `end_edits` of a format that no library edits. */
static inline rf_status rf_no_edits_to_end(rf_output *output, rf_error *err) {
    (void)output;
    return err->status;
}
#endif
