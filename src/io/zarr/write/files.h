/* src/io/zarr/write/files.h: the files of chunks and shards, as one rank writes them. Private to
 * this folder. These are the slots of io/output/chunk_files.h, which has their contracts. */
#ifndef RF_IO_ZARR_WRITE_FILES_H
#define RF_IO_ZARR_WRITE_FILES_H
#include "io/zarr/write/array.h"

struct rf_chunk_files {
    const rf_open_folder *folder;
    const rf_output_form *form;
    void *growing;                  /* a tree of the files that are under way */
    struct rf_growing_file **queue; /* those that the next flush writes to */
    int64_t queued, queue_room;
};

rf_status rf_zarr_files_open(const rf_open_folder *folder, const rf_output_form *form,
                             rf_chunk_files **out, rf_error *err);
int rf_zarr_writer_of(const rf_output_form *form, const int64_t *corner, int ranks);
rf_status rf_zarr_files_add(rf_chunk_files *files, const int64_t *corner, const char *bytes,
                            int64_t size, rf_error *err);
rf_status rf_zarr_files_flush(rf_chunk_files *files, rf_pool *pool, rf_error *err);
rf_status rf_zarr_files_finish(rf_chunk_files *files, rf_pool *pool, rf_error *err);
void rf_zarr_files_close(rf_chunk_files *files);
rf_status rf_zarr_write_strings(rf_chunk_files *files, const rf_staged_strings *strings, int rank,
                                int ranks, rf_pool *pool, rf_error *err);

/* Makes the file `key` in the folder of the group or array `name`, with the folders that lead to
 * it. Returns its descriptor, or -1 with errno set. */
int rf_zarr_create_file(int root, const char *name, const char *key, int flags);
/* The same with its contents, from any thread. Returns errno, or 0. */
int rf_zarr_put_file(int root, const char *name, const char *key, const void *bytes, int64_t size);
#endif
