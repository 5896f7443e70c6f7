/* src/io/fs/parallel_write.h: writes into space that is reserved in a file, from many threads at
 * once. Local.
 *
 * A local file system lets one write at a time into a file, and takes most of that time to find
 * pages and copy. So threads that would wait for it copy into a mapping of the file instead. */
#ifndef RF_IO_FS_PARALLEL_WRITE_H
#define RF_IO_FS_PARALLEL_WRITE_H
#include "io/fs/file.h"

/* Writes go fastest if each is one such page of the file. */
enum { RF_PARALLEL_WRITE_PAGE_BYTES = 2 << 20 };

typedef struct rf_parallel_writer rf_parallel_writer;

/* If it will be synced, the disk is kept busy from the start. Close *out even on failure. */
rf_status rf_parallel_writer_open(const char *path, const char *label, bool will_sync,
                                  rf_parallel_writer **out, rf_error *err);
rf_status rf_parallel_writer_write(rf_parallel_writer *writer, int64_t offset, const void *bytes,
                                   int64_t size, rf_error *err);
/* As rf_file_close. */
rf_status rf_parallel_writer_close(rf_parallel_writer *writer, bool sync, rf_error *err);
#endif
