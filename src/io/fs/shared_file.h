/* src/io/fs/shared_file.h: files that are open for reading once in the process, however many
 * readers they have, since a job may read hundreds of one file's datasets at once. Private to
 * src/io. Safe on any thread. */
#ifndef RF_IO_FS_SHARED_FILE_H
#define RF_IO_FS_SHARED_FILE_H
#include "io/fs/file.h"

/* `inode` is the one that the borrower saw at the path. It keeps a later computation from getting a
 * file that has been replaced while an earlier one still reads it. NULL on failure. */
rf_file *rf_shared_file_borrow(const char *path, uint64_t inode, rf_error *err);
void rf_shared_file_return(rf_file *file); /* accepts NULL */
#endif
