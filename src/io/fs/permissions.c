#include "io/fs/permissions.h"

#include "io/fs/coherence.h"

#include <errno.h>
#include <linux/limits.h>
#include <stdlib.h>
#include <string.h>
#include <sys/xattr.h>
#include <unistd.h>

static const char posix_acl[] = "system.posix_acl_access", nfs4_acl[] = "system.nfs4_acl";

static bool means_no_acl(int cause) { return cause == ENODATA || cause == EOPNOTSUPP; }

static rf_status fail_to_keep(const char *what, const char *label, int cause, rf_error *err) {
    return rf_fail(err, RF_ERR_IO, "cannot replace %s and keep its %s: %s", label, what,
                   strerror(cause));
}

/* Returns errno, or 0. */
static int read_acl(const char *path, const char *name, rf_permissions *found) {
    ssize_t size = getxattr(path, name, found->acl, XATTR_SIZE_MAX);
    if (size < 0) return means_no_acl(errno) ? 0 : errno;
    found->acl_name = size ? name : NULL;
    found->acl_size = (size_t)size;
    return 0;
}

rf_status rf_permissions_read(const char *path, const char *label, rf_permissions **out,
                              rf_error *err) {
    struct statx status;
    *out = NULL;
    int cause = rf_stat_fresh(path, &status);
    if (cause) return cause == ENOENT ? err->status : fail_to_keep("mode", label, cause, err);
    rf_permissions *found = *out = malloc(sizeof *found + XATTR_SIZE_MAX);
    if (!found) return rf_fail_memory(err);
    *found = (rf_permissions){status.stx_mode & ALLPERMS, status.stx_uid, .group = status.stx_gid};
    cause = read_acl(path, posix_acl, found);
    if (!cause && !found->acl_name) cause = read_acl(path, nfs4_acl, found);
    return cause ? fail_to_keep("ACL", label, cause, err) : err->status;
}

rf_status rf_permissions_give_group(const rf_permissions *old, int descriptor, const char *label,
                                    rf_error *err) {
    struct stat status;
    if (fstat(descriptor, &status) != 0) return fail_to_keep("group", label, errno, err);
    if (status.st_gid == old->group || fchown(descriptor, (uid_t)-1, old->group) == 0)
        return err->status;
    bool is_like_others = (old->mode & S_IRWXG) >> 3 == (old->mode & S_IRWXO);
    if (is_like_others && old->acl_name != posix_acl) return err->status;
    return rf_fail(err, RF_ERR_IO,
                   "cannot replace %s and keep its group %u: %s; remove the file first, or write "
                   "elsewhere",
                   label, (unsigned)old->group, strerror(errno));
}

/* The ACL comes first, and sets the mode's bits with it. Otherwise the group's bits would for a
 * moment apply to the whole group, or to those that the folder's default ACL names. */
rf_status rf_permissions_give(const rf_permissions *old, int descriptor, const char *label,
                              rf_error *err) {
    struct stat status;
    RF_TRY(rf_permissions_give_group(old, descriptor, label, err));
    if (old->acl_name ? fsetxattr(descriptor, old->acl_name, old->acl, old->acl_size, 0) != 0
                      : fremovexattr(descriptor, posix_acl) != 0 && !means_no_acl(errno))
        return fail_to_keep("ACL", label, errno, err);
    if (fstat(descriptor, &status) != 0 ||
        ((status.st_mode & ALLPERMS) != old->mode && fchmod(descriptor, old->mode) != 0))
        return fail_to_keep("mode", label, errno, err);
    if (status.st_uid != old->owner && fchown(descriptor, old->owner, (gid_t)-1) != 0 &&
        errno != EPERM && errno != EINVAL)
        return fail_to_keep("owner", label, errno, err);
done:
    return err->status;
}
