#include "io/fs/atomic_file.h"

#include "base/text.h"
#include "io/fs/clone.h"
#include "io/fs/coherence.h"
#include "io/fs/output_path.h"

#include <errno.h>
#include <fcntl.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <sys/statvfs.h>
#include <unistd.h>

enum { MOST_LINKS = 40 };

/* The length of the folder's part of a path, with its slash. */
static int folder_length(const char *path) {
    const char *slash = strrchr(path, '/');
    return slash ? (int)(slash - path) + 1 : 0;
}

/* Like the next, returns false with errno set on failure. */
RF_PRINTF(2, 3) static bool format_path(char path[PATH_MAX], const char *fmt, ...) {
    va_list args;
    va_start(args, fmt);
    int length = vsnprintf(path, PATH_MAX, fmt, args);
    va_end(args);
    if (length >= PATH_MAX) errno = ENAMETOOLONG;
    return length < PATH_MAX;
}

/* As realpath, but the file itself need not exist, even at the end of a symbolic link. */
static bool resolve(const char *path, char resolved[PATH_MAX]) {
    char current[PATH_MAX], part[PATH_MAX], folder[PATH_MAX];
    if (realpath(path, resolved)) return true; /* a folder's may end in "/" or ".." */
    if (errno == EIO || !format_path(current, "%s", path)) return false;
    for (int links = 0; links < MOST_LINKS; links++) {
        int split = folder_length(current);
        if (!format_path(part, "%.*s.", split, current) || !realpath(part, folder) ||
            !format_path(resolved, "%s/%s", folder[1] ? folder : "", current + split))
            return false;
        ssize_t length = readlink(resolved, part, sizeof part - 1);
        if (length < 0) return errno == EINVAL || errno == ENOENT;
        part[length] = '\0';
        if (!format_path(current, "%.*s%s", part[0] == '/' ? 0 : folder_length(resolved), resolved,
                         part))
            return false;
    }
    errno = ELOOP;
    return false;
}

rf_status rf_fail_to_write(const char *label, int cause, rf_error *err) {
    return rf_fail(err, RF_BECAUSE(RF_ERR_IO, rf_cause_of_errno(cause)), "cannot write %s: %s",
                   label, strerror(cause));
}

rf_status rf_fail_as_existing(const char *label, rf_error *err) {
    return rf_fail(err, RF_BECAUSE(RF_ERR_IO, RF_CAUSE_FILE_EXISTS),
                   "%s already exists; pass --overwrite to replace it", label);
}

/* Renaming over a file needs no right to write it, and root has every right. */
rf_status rf_check_unprotected(const char *path, mode_t mode, rf_error *err) {
    int cause = !(mode & (S_IWUSR | S_IWGRP | S_IWOTH)) ? EACCES : access(path, W_OK) ? errno : 0;
    if (cause != EACCES && cause != EPERM)
        return cause ? rf_fail_to_write(path, cause, err) : RF_OK;
    return rf_fail(err, RF_ERR_IO,
                   "cannot replace %s: it is write-protected; make it writable, or remove it",
                   path);
}

static rf_status check_replaceable(const char *path, mode_t mode, bool overwrite, rf_error *err) {
    if (!S_ISREG(mode))
        return rf_fail(err, RF_ERR_IO, "cannot write %s: it is a %s, not a plain file", path,
                       S_ISDIR(mode) ? "directory" : "pipe or device");
    return overwrite ? rf_check_unprotected(path, mode, err) : rf_fail_as_existing(path, err);
}

rf_status rf_resolve_target(const char *path, char target[PATH_MAX], rf_error *err) {
    if (!resolve(path, target))
        return errno == ENOENT ? rf_fail(err, RF_BECAUSE(RF_ERR_IO, RF_CAUSE_NO_FILE),
                                         "cannot write %s: its folder does not exist", path)
                               : rf_fail_to_write(path, errno, err);
    char folder[PATH_MAX];
    format_path(folder, "%.*s", folder_length(target), target);
    if (access(folder, W_OK | X_OK) != 0)
        return rf_fail(err, RF_BECAUSE(RF_ERR_IO, rf_cause_of_errno(errno)),
                       "cannot write %s: the folder %s is not writable (%s)", path, folder,
                       strerror(errno));
    return RF_OK;
}

static rf_status find_target(const char *path, bool overwrite, char target[PATH_MAX],
                             rf_error *err) {
    if (!path[0]) return rf_fail(err, RF_ERR_IO, "cannot write a file with an empty name");
    struct statx status;
    int cause = rf_stat_fresh(path, &status);
    if (cause == EIO) return rf_fail_to_write(path, cause, err);
    if (!cause && check_replaceable(path, status.stx_mode, overwrite, err) != RF_OK)
        return err->status;
    return rf_resolve_target(path, target, err);
}

rf_status rf_output_check(const char *path, bool overwrite, rf_error *err) {
    char target[PATH_MAX];
    return find_target(path, overwrite, target, err);
}

bool rf_output_same_path(const char *a, const char *b) {
    struct stat status_a, status_b;
    if (stat(a, &status_a) == 0 && stat(b, &status_b) == 0)
        return status_a.st_dev == status_b.st_dev && status_a.st_ino == status_b.st_ino;
    char resolved_a[PATH_MAX], resolved_b[PATH_MAX];
    if (!resolve(a, resolved_a) || !resolve(b, resolved_b)) return strcmp(a, b) == 0;
    return strcmp(resolved_a, resolved_b) == 0;
}

rf_status rf_output_shard_path(const char *path, int addition, int shard, int shards,
                               char out[PATH_MAX], rf_error *err) {
    char target[PATH_MAX];
    struct stat status;
    bool linked = lstat(path, &status) == 0 && S_ISLNK(status.st_mode) && resolve(path, target);
    const char *view = linked ? target : path, *name = view + folder_length(view);
    const char *dot = strrchr(name, '.'), *ending = dot && dot > name ? dot : name + strlen(name);
    char added[24] = "";
    if (addition) snprintf(added, sizeof added, ".add%04d", addition);
    return format_path(out, "%.*s%s.%0*d-of-%d%s", (int)(ending - view), view, added,
                       snprintf(NULL, 0, "%d", shards), shard, shards, ending)
               ? RF_OK
               : rf_fail_to_write(path, errno, err);
}

/* A file that is to have another's permissions is private until it is whole. Any other is not made
 * by mkstemp, whose files ignore the umask and the folder's default permissions. */
rf_status rf_atomic_file_create(rf_atomic_file *file, const char *path, const char *whole,
                                bool overwrite, rf_error *err) {
    const mode_t private_mode = S_IRUSR | S_IWUSR;
    *file = (rf_atomic_file){.descriptor = -1, .overwrite = overwrite};
    RF_TRY(find_target(path, overwrite, file->target, err));
    format_path(file->label, "%s", path);
    if (overwrite) RF_TRY(rf_permissions_read(path, path, &file->permissions, err));
    if (overwrite && !file->permissions)
        RF_TRY(rf_permissions_read(whole, whole, &file->permissions, err));
    const rf_permissions *old = file->permissions;
    mode_t claim_mode = old ? (old->mode & DEFFILEMODE) | private_mode : DEFFILEMODE;
    RF_TRY(rf_lockfile_take(file->target, path, claim_mode, &file->lock_file, err));
    if (format_path(file->temporary, "%s", rf_lockfile_temporary(file->lock_file)))
        file->descriptor = open(file->temporary, O_RDWR | O_CREAT | O_EXCL | O_CLOEXEC,
                                old ? private_mode : DEFFILEMODE);
    if (file->descriptor < 0) {
        file->temporary[0] = '\0';
        return rf_fail_to_write(path, errno, err);
    }
    if (old) rf_permissions_give_group(old, file->descriptor, path, err);
done:
    return err->status;
}

static rf_status fail_to_reserve(const rf_atomic_file *file, const char *what, int64_t size,
                                 int cause, rf_error *err) {
    return rf_fail(err, RF_ERR_IO, "cannot reserve %s for %s in %s: %s", rf_size_text(size).text,
                   what, file->label, strerror(cause));
}

rf_status rf_atomic_file_check_space(const rf_atomic_file *file, const char *what, int64_t size,
                                     rf_error *err) {
    struct statvfs disk;
    bool known = fstatvfs(file->descriptor, &disk) == 0 && disk.f_blocks > 0;
    if (known && (double)size > (double)disk.f_bfree * (double)disk.f_frsize)
        return fail_to_reserve(file, what, size, ENOSPC, err);
    return RF_OK;
}

/* Not posix_fallocate, which writes a byte to every block where the file system cannot reserve. */
rf_status rf_atomic_file_reserve(rf_atomic_file *file, const char *what, int64_t offset,
                                 int64_t size, rf_error *err) {
    int cause;
    do cause = fallocate(file->descriptor, 0, offset, size) ? errno : 0;
    while (cause == EINTR);
    if (!cause || cause == EOPNOTSUPP || cause == ENOSYS) return RF_OK;
    return fail_to_reserve(file, what, size, cause, err);
}

rf_status rf_atomic_file_clone_target(rf_atomic_file *file, rf_error *err) {
    if (ftruncate(file->descriptor, 0) != 0) return rf_fail_to_write(file->label, errno, err);
    return rf_clone_file(file->target, file->descriptor, file->label, err);
}

/* The earlier file may have been protected, or have appeared, while the job ran. */
static rf_status take_permissions(rf_atomic_file *file, rf_error *err) {
    char target[PATH_MAX];
    rf_permissions *now = NULL;
    if (find_target(file->label, true, target, err) == RF_OK &&
        rf_permissions_read(file->target, file->label, &now, err) == RF_OK &&
        (now || file->permissions))
        rf_permissions_give(now ? now : file->permissions, file->descriptor, file->label, err);
    free(now);
    return err->status;
}

rf_status rf_atomic_file_finish(rf_atomic_file *file, bool sync, rf_error *err) {
    if (file->overwrite && take_permissions(file, err) != RF_OK) return err->status;
    int cause = sync && fsync(file->descriptor) != 0 ? errno : 0;
    if (close(file->descriptor) != 0 && !cause) cause = errno;
    file->descriptor = -1;
    return cause ? rf_fail_to_write(file->label, cause, err)
                 : rf_lockfile_confirm(file->lock_file, file->label, err);
}

/* NFS and Lustre have no RENAME_NOREPLACE, and FAT has no links. */
static int rename_without_replacing(const char *from, const char *to) {
    if (renameat2(AT_FDCWD, from, AT_FDCWD, to, RENAME_NOREPLACE) == 0) return 0;
    if ((errno != EINVAL && errno != ENOSYS) || link(from, to) != 0) return -1;
    unlink(from);
    return 0;
}

/* The file is whole and in place by now, so a folder that cannot be synced fails nothing. */
void rf_sync_folder_of(const char *path) {
    char folder[PATH_MAX];
    format_path(folder, "%.*s", folder_length(path), path);
    int descriptor = open(folder, O_RDONLY | O_DIRECTORY | O_CLOEXEC);
    if (descriptor < 0) return;
    fsync(descriptor);
    close(descriptor);
}

/* By rename, or by link, which leaves it in place too. Returns errno, or 0. */
static int set_aside(rf_atomic_file *file, int (*move)(const char *, const char *)) {
    if (format_path(file->replaced, "%s", rf_lockfile_spare(file->lock_file)) &&
        move(file->target, file->replaced) == 0)
        return 0;
    file->replaced[0] = '\0';
    return errno;
}

rf_status rf_atomic_file_clear_path(rf_atomic_file *file, rf_error *err) {
    char target[PATH_MAX];
    if (find_target(file->label, file->overwrite, target, err) != RF_OK) return err->status;
    int cause = file->overwrite ? set_aside(file, rename) : 0;
    return cause && cause != ENOENT ? rf_fail_to_write(file->label, cause, err) : RF_OK;
}

rf_status rf_atomic_file_commit(rf_atomic_file *file, bool sync, rf_error *err) {
    bool was_free = !file->overwrite || (!file->replaced[0] && set_aside(file, link) == ENOENT);
    if ((file->overwrite ? rename : rename_without_replacing)(file->temporary, file->target) != 0)
        return errno == EEXIST ? rf_fail_as_existing(file->label, err)
                               : rf_fail_to_write(file->label, errno, err);
    file->temporary[0] = '\0';
    file->took_free_name = was_free;
    if (sync) rf_sync_folder_of(file->target);
    return RF_OK;
}

void rf_atomic_file_revert(rf_atomic_file *file) {
    if (file->took_free_name) unlink(file->target);
    /* An earlier file that cannot be put back is better left under its other name than removed. */
    if (file->replaced[0] && rename(file->replaced, file->target) != 0) file->replaced[0] = '\0';
}

void rf_atomic_file_discard(rf_atomic_file *file) {
    if (file->descriptor >= 0) close(file->descriptor);
    if (file->temporary[0]) unlink(file->temporary);
    if (file->replaced[0]) unlink(file->replaced);
    rf_lockfile_release(file->lock_file);
    free(file->permissions);
}
