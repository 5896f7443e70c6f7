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
    rf_lockfile *lock_file;
    rf_permissions *permissions; /* that it is to have, or NULL for those of a new file */
    int descriptor;
    bool overwrite, took_free_name;
} rf_atomic_file;

/* It gets the permissions of the file that it replaces, or else of the one at `whole`, which is the
 * path of the output that it is all or a shard of. Call rf_atomic_file_discard afterwards, even on
 * failure. */
rf_status rf_atomic_file_create(rf_atomic_file *file, const char *path, const char *whole,
                                bool overwrite, rf_error *err);
/* Fails if the file system has not `size` bytes free. A reservation that is bound to fail would
 * fill the disk for everyone first. `what` names the bytes in the message. */
rf_status rf_atomic_file_check_space(const rf_atomic_file *file, const char *what, int64_t size,
                                     rf_error *err);
rf_status rf_atomic_file_reserve(rf_atomic_file *file, const char *what, int64_t offset,
                                 int64_t size, rf_error *err);
/* Gives it the bytes of the file that it is to replace. */
rf_status rf_atomic_file_clone_target(rf_atomic_file *file, rf_error *err);
rf_status rf_atomic_file_finish(rf_atomic_file *file, bool sync, rf_error *err);
rf_status rf_atomic_file_commit(rf_atomic_file *file, bool sync, rf_error *err);
rf_status rf_atomic_file_clear_path(rf_atomic_file *file, rf_error *err);
void rf_atomic_file_revert(rf_atomic_file *file);
void rf_atomic_file_discard(rf_atomic_file *file); /* leaves a committed file alone */

/* What atomic_folder.c shares. The first fails unless the path's folder can be written to. */
rf_status rf_resolve_target(const char *path, char target[PATH_MAX], rf_error *err);
rf_status rf_check_unprotected(const char *path, mode_t mode, rf_error *err);
rf_status rf_fail_as_existing(const char *label, rf_error *err);
void rf_sync_folder_of(const char *path);
#endif
