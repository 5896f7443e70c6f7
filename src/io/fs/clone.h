/* src/io/fs/clone.h: copies a file's bytes, without moving them where the file system can share
 * them. Private to src/io. Local. */
#ifndef RF_IO_FS_CLONE_H
#define RF_IO_FS_CLONE_H
#include "base/error.h"

/* Into an empty file that is open for writing, and that messages call `label`. Holes stay holes.
 * Fails on a stop. */
rf_status rf_clone_file(const char *from, int to, const char *label, rf_error *err);
#endif
