/* src/io/fs/output_path.h: the paths that outputs are to have. Local. */
#ifndef RF_IO_FS_OUTPUT_PATH_H
#define RF_IO_FS_OUTPUT_PATH_H
#include "base/error.h"

#include <limits.h>

/* Fails if `path` cannot become an output: it exists (without `overwrite`), is no plain file or is
 * write-protected, or its folder is missing or not writable. Changes nothing. */
rf_status rf_output_check(const char *path, bool overwrite, rf_error *err);
/* Whether two paths, which need not exist, name one file. */
bool rf_output_same_path(const char *a, const char *b);
/* "out.h5" gives "out.0-of-4.h5" and so on, in the folder that a link at `path` leads to. The first
 * job that adds to it has "out.add0001.0-of-4.h5", so that the names sort as the rows do. */
rf_status rf_output_shard_path(const char *path, int addition, int shard, int shards,
                               char out[PATH_MAX], rf_error *err);
/* `cause` is an errno. */
rf_status rf_fail_to_write(const char *label, int cause, rf_error *err);
#endif
