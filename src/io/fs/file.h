/* src/io/fs/file.h: plain files, read and written by position from any number of threads.
 * Transfers are whole, of any size, or they fail. Local. */
#ifndef RF_IO_FS_FILE_H
#define RF_IO_FS_FILE_H
#include "base/error.h"

#include <stdint.h>

typedef struct rf_file rf_file;

/* Messages call the file `label`, which is copied. *out is NULL on failure. */
rf_status rf_file_open(const char *path, const char *label, bool writing, rf_file **out,
                       rf_error *err);
/* A file that is open already, with no trip to the file system. The descriptor stays the caller's.
 */
rf_status rf_file_share(int descriptor, const char *label, rf_file **out, rf_error *err);
/* For reading and writing. A new one is private, and one that is there keeps its bytes. */
rf_status rf_file_create(const char *path, rf_file **out, rf_error *err);
/* A file with no name in `folder`, so it is gone however the process ends. */
rf_status rf_file_open_scratch(const char *folder, rf_file **out, rf_error *err);

/* For very many small reads: the same file, on a descriptor that few other threads use. The kernel
 * counts each read's use of a descriptor, so threads that share one take turns at its cache line.
 * It is the file itself where descriptors are scarce, and it lasts as long as that. */
rf_file *rf_file_for_thread(rf_file *file);

int rf_file_descriptor(const rf_file *file);
const char *rf_file_label(const rf_file *file);
rf_status rf_file_read(rf_file *file, int64_t offset, void *bytes, int64_t size, rf_error *err);
rf_status rf_file_write(rf_file *file, int64_t offset, const void *bytes, int64_t size,
                        rf_error *err);
/* Gives a range's space back where the file system can. */
void rf_file_discard(rf_file *file, int64_t offset, int64_t size);
/* Always frees the file, and reports what fsync (with `sync`) and close found. Accepts NULL. */
rf_status rf_file_close(rf_file *file, bool sync, rf_error *err);
#endif
