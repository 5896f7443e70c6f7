/* src/io/output/chunk_files.h: the table through which every rank stores chunks by itself, in a
 * format that is a folder of many files. The output's owner adds only the metadata. A chunk is
 * known by its `corner`, which is the index of its first element. Local, and for one thread at a
 * time unless a slot says otherwise. */
#ifndef RF_IO_OUTPUT_CHUNK_FILES_H
#define RF_IO_OUTPUT_CHUNK_FILES_H
#include "base/pool.h"
#include "io/fs/file.h"
#include "io/output/form.h"

/* An output's temporary folder, as one rank has it open. */
typedef struct {
    int descriptor;
    const char *label;
    bool will_sync;
} rf_open_folder;

/* The files that one rank is writing of one dataset. Each format defines it for itself. */
typedef struct rf_chunk_files rf_chunk_files;

/* All of a dataset's strings, end to end in a file, and an int64 for where each of them ends. */
typedef struct {
    rf_file *file;
    int64_t ends_at, values_at;
} rf_staged_strings;

typedef struct {
    /* Both are borrowed. *out is NULL on failure. */
    rf_status (*open)(const rf_open_folder *folder, const rf_output_form *form,
                      rf_chunk_files **out, rf_error *err);

    /* These four are for any thread. The first is the most that encoding makes of a chunk. */
    int64_t (*bound)(const rf_output_form *form);
    /* Replaces a chunk of packed elements with what is stored, and sets its size. */
    rf_status (*encode)(const rf_output_form *form, rf_codec *codec, char *chunk, int64_t *bytes,
                        rf_error *err);
    int64_t (*chunks_in_file)(const rf_output_form *form);
    /* The chunks of one file must all go to one rank. This shares the files out. */
    int (*writer_of)(const rf_output_form *form, const int64_t *corner, int ranks);

    /* Takes an encoded chunk, whose bytes must stay in place until the next flush. One of size 0 is
     * left out. The files do not depend on the order in which chunks come, but C order is fastest.
     */
    rf_status (*add)(rf_chunk_files *files, const int64_t *corner, const char *bytes, int64_t size,
                     rf_error *err);
    /* Writes those, ahead of the pool's other work, or forgets them if `err` holds a failure. */
    rf_status (*flush)(rf_chunk_files *files, rf_pool *pool, rf_error *err);
    /* Encodes and writes this rank's share of a dataset. It fails if a stop is asked for. */
    rf_status (*write_strings)(rf_chunk_files *files, const rf_staged_strings *strings, int rank,
                               int ranks, rf_pool *pool, rf_error *err);
    /* Completes the files that still wait for chunks. */
    rf_status (*finish)(rf_chunk_files *files, rf_pool *pool, rf_error *err);
    void (*close)(rf_chunk_files *files); /* accepts NULL */
} rf_chunk_file_ops;
#endif
