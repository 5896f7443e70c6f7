/* src/io/fs/atomic_file.h: a file that is built under a temporary name and then takes its place
 * whole. It knows nothing of HDF5. Private to src/io. */
#ifndef RF_IO_FS_ATOMIC_FILE_H
#define RF_IO_FS_ATOMIC_FILE_H
#include "io/fs/lockfile.h"
#include "io/fs/permissions.h"

#include <limits.h>
#include <stdint.h>

typedef struct {
    char label[PATH_MAX];     /* the path as it was given */
    char target[PATH_MAX];    /* absolute, with symbolic links followed */
    char temporary[PATH_MAX]; /* empty unless that file exists */
    char replaced[PATH_MAX]; /* likewise: where the earlier file waits, in case it is wanted back */
    rf_lockfile *claim;
    rf_permissions *permissions; /* that it is to have, or NULL for those of a new file */
    int descriptor;
    bool overwrite, took_free_name;
} rf_staged_file;

/* As rf_output_create. Call rf_staged_discard afterwards, even on failure. */
rf_status rf_staged_create(rf_staged_file *file, const char *path, const char *whole,
                           bool overwrite, rf_error *err);
/* Fails if the file system has not `size` bytes free. A reservation that is bound to fail would
 * fill the disk for everyone first. `what` names the bytes in the message. */
rf_status rf_staged_check_room(const rf_staged_file *file, const char *what, int64_t size,
                               rf_error *err);
rf_status rf_staged_reserve(rf_staged_file *file, const char *what, int64_t offset, int64_t size,
                            rf_error *err);
rf_status rf_staged_finish(rf_staged_file *file, bool sync, rf_error *err);
rf_status rf_staged_commit(rf_staged_file *file, bool sync, rf_error *err);
rf_status rf_staged_clear_path(rf_staged_file *file, rf_error *err);
void rf_staged_revert(rf_staged_file *file);
void rf_staged_discard(rf_staged_file *file); /* leaves a committed file alone */
#endif
