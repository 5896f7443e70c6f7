#include "io/fs/atomic_folder.h"

#include "io/fs/coherence.h"
#include "io/fs/link_switch.h"
#include "io/fs/output_path.h"
#include "io/fs/tree.h"

#include <errno.h>
#include <fcntl.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

/* A folder that has a switch is inspected once that is gone. */
static rf_status find_target(const char *path, bool overwrite, rf_folder_check *is_replaceable,
                             char target[PATH_MAX], rf_error *err) {
    struct stat status;
    rf_refresh_name(path);
    if ((is_replaceable ? lstat : stat)(path, &status) != 0) {
        if (errno == EIO) return rf_fail_to_write(path, errno, err);
    } else if (S_ISLNK(status.st_mode)) {
        return rf_fail(err, RF_ERR_IO,
                       "cannot write %s: it is a symbolic link; give the path that it leads to, or "
                       "remove it",
                       path);
    } else if (!overwrite) {
        return rf_fail_as_existing(path, err);
    } else if (!S_ISDIR(status.st_mode)) {
        return rf_fail(err, RF_ERR_IO, "cannot replace %s: it is a file, not a folder; remove it",
                       path);
    } else if (rf_check_unprotected(path, status.st_mode, err) ||
               (is_replaceable && !rf_switch_is_in(path) && is_replaceable(path, err))) {
        return err->status;
    }
    return rf_resolve_target(path, target, err);
}

rf_status rf_atomic_folder_check(const char *path, bool overwrite, rf_folder_check *is_replaceable,
                                 rf_error *err) {
    char target[PATH_MAX];
    return find_target(path, overwrite, is_replaceable, target, err);
}

/* It has the permissions of the one that it replaces from the start, so that its files take the
 * group which that one passed on. */
rf_status rf_atomic_folder_create(rf_atomic_file *folder, const char *path, bool overwrite,
                                  rf_folder_check *is_replaceable, rf_error *err) {
    *folder = (rf_atomic_file){.descriptor = -1, .overwrite = overwrite};
    snprintf(folder->label, sizeof folder->label, "%s", path);
    RF_TRY(find_target(path, overwrite, is_replaceable, folder->target, err));
    RF_TRY(rf_lockfile_take(folder->target, path, DEFFILEMODE, &folder->lock_file, err));
    /* Taking the lock may have put back what a killed run was replacing. */
    if (!overwrite) RF_TRY(find_target(path, false, is_replaceable, folder->target, err));
    int cause = rf_switch_remove(folder->target, true);
    if (cause) return rf_fail_to_write(path, cause, err);
    if (overwrite) RF_TRY(rf_permissions_read(path, path, &folder->permissions, err));
    const char *temporary = rf_lockfile_temporary(folder->lock_file);
    if (strlen(rf_lockfile_spare(folder->lock_file)) >= PATH_MAX)
        return rf_fail_to_write(path, ENAMETOOLONG, err);
    if (mkdir(temporary, folder->permissions ? S_IRWXU : ACCESSPERMS) != 0)
        return rf_fail_to_write(path, errno, err);
    snprintf(folder->temporary, sizeof folder->temporary, "%s", temporary);
    folder->descriptor = open(temporary, O_RDONLY | O_DIRECTORY | O_NOFOLLOW | O_CLOEXEC);
    if (folder->descriptor < 0) return rf_fail_to_write(path, errno, err);
    if (folder->permissions)
        rf_permissions_give(folder->permissions, folder->descriptor, path, err);
done:
    return err->status;
}

/* The earlier folder may have appeared, or have been added to, while the job ran. */
rf_status rf_atomic_folder_finish(rf_atomic_file *folder, bool sync,
                                  rf_folder_check *is_replaceable, rf_error *err) {
    rf_permissions *now = NULL;
    RF_TRY(rf_atomic_folder_check(folder->label, folder->overwrite, is_replaceable, err));
    RF_TRY(rf_permissions_read(folder->target, folder->label, &now, err));
    if (now) RF_TRY(rf_permissions_give(now, folder->descriptor, folder->label, err));
    folder->took_free_name = !now;
    if (sync && fsync(folder->descriptor) != 0) RF_TRY(rf_fail_to_write(folder->label, errno, err));
    rf_lockfile_confirm(folder->lock_file, folder->label, err);
done:
    free(now);
    return err->status;
}

/* Swaps the folders at the target and at `other`, by way of the unused `third` where the file
 * system cannot do that in one step. Returns errno, or 0. */
static int exchange(const char *target, const char *other, const char *third) {
    if (renameat2(AT_FDCWD, other, AT_FDCWD, target, RENAME_EXCHANGE) == 0) return 0;
    if (errno != EINVAL && errno != ENOSYS) return errno;
    if (rename(other, third) != 0) return errno;
    int cause = rename(target, other) ? errno : 0;
    if (!cause && rename(third, target) == 0) return 0;
    if (!cause) {
        cause = errno;
        if (rename(other, target) != 0) return cause;
    }
    rename(third, other);
    return cause;
}

/* A rename replaces no folder that has anything in it, so one that has appeared meanwhile stays. */
rf_status rf_atomic_folder_commit(rf_atomic_file *folder, bool sync, rf_error *err) {
    const char *spare = rf_lockfile_spare(folder->lock_file);
    if (rename(folder->temporary, folder->took_free_name ? folder->target : spare) != 0)
        return errno == EEXIST || errno == ENOTEMPTY ? rf_fail_as_existing(folder->label, err)
                                                     : rf_fail_to_write(folder->label, errno, err);
    if (!folder->took_free_name) {
        snprintf(folder->replaced, sizeof folder->replaced, "%s", spare);
        int cause = exchange(folder->target, spare, folder->temporary);
        if (cause) return rf_fail_to_write(folder->label, cause, err);
    }
    folder->temporary[0] = '\0';
    if (sync) rf_sync_folder_of(folder->target);
    return RF_OK;
}

void rf_atomic_folder_revert(rf_atomic_file *folder) {
    const char *temporary = rf_lockfile_temporary(folder->lock_file);
    if (folder->temporary[0]) return;
    if (folder->took_free_name)
        rename(folder->target, temporary);
    else if (exchange(folder->target, folder->replaced, temporary) != 0)
        folder->replaced[0] = '\0'; /* better left under its other name than removed */
}

void rf_atomic_folder_discard(rf_atomic_file *folder) {
    if (folder->descriptor >= 0) close(folder->descriptor);
    if (folder->lock_file) {
        const char *temporary = rf_lockfile_temporary(folder->lock_file);
        rf_tree_remove(temporary);
        /* Under its spare name, a part of it could be taken for the whole. */
        if (folder->replaced[0] && access(folder->target, F_OK) == 0 &&
            rename(folder->replaced, temporary) == 0)
            rf_tree_remove(temporary);
    }
    rf_lockfile_release(folder->lock_file);
    free(folder->permissions);
}
