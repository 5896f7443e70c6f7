#include "io/fs/tree.h"

#include <errno.h>
#include <fcntl.h>
#include <limits.h>
#include <stdio.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

/* Some file systems do not say it in a listing. */
static int type_of(int folder, const struct dirent *entry) {
    struct stat status;
    if (entry->d_type != DT_UNKNOWN || fstatat(folder, entry->d_name, &status, AT_SYMLINK_NOFOLLOW))
        return entry->d_type;
    return (int)IFTODT(status.st_mode);
}

int rf_folder_each(int parent, const char *name,
                   int (*visit)(void *context, int folder, const char *member, int type),
                   void *context) {
    int folder = openat(parent, name, O_RDONLY | O_DIRECTORY | O_NOFOLLOW | O_CLOEXEC);
    DIR *listing = folder < 0 ? NULL : fdopendir(folder);
    int cause = listing ? 0 : errno;
    if (!listing) {
        if (folder >= 0) close(folder);
        return cause;
    }
    while (!cause) {
        errno = 0;
        const struct dirent *entry = readdir(listing);
        if (!entry) {
            cause = errno;
            break;
        }
        if (strcmp(entry->d_name, ".") != 0 && strcmp(entry->d_name, "..") != 0)
            cause = visit(context, folder, entry->d_name, type_of(folder, entry));
    }
    closedir(listing);
    return cause;
}

/* Another thread or host may still be adding to a folder, until that is gone. */
static int remove_member(void *unused, int parent, const char *name, int type) {
    enum { MOST_TRIES = 8 };
    if (type != DT_DIR) return unlinkat(parent, name, 0) == 0 || errno == ENOENT ? 0 : errno;
    int cause = ENOTEMPTY;
    for (int try = 0; cause == ENOTEMPTY && try < MOST_TRIES; try++) {
        cause = rf_folder_each(parent, name, remove_member, unused);
        if (!cause && unlinkat(parent, name, AT_REMOVEDIR) != 0) cause = errno;
    }
    return cause == ENOENT ? 0 : cause;
}

int rf_tree_remove(const char *path) {
    if (unlink(path) == 0 || errno == ENOENT) return 0;
    return errno == EISDIR ? remove_member(NULL, AT_FDCWD, path, DT_DIR) : errno;
}

int rf_tree_sync(const char *path) {
    int folder = open(path, O_RDONLY | O_DIRECTORY | O_CLOEXEC);
    int cause = folder < 0 || syncfs(folder) != 0 ? errno : 0;
    if (folder >= 0) close(folder);
    return cause;
}

int rf_tree_make_parents(int root, const char *path) {
    char parent[PATH_MAX];
    if (snprintf(parent, sizeof parent, "%s", path) >= PATH_MAX) return ENAMETOOLONG;
    size_t length = strlen(parent);
    char *end = parent + length;
    int cause = ENOENT;
    while (cause == ENOENT && (end = strrchr(parent, '/'))) { /* up, until one can be made */
        *end = '\0';
        cause = mkdirat(root, parent, ACCESSPERMS) == 0 || errno == EEXIST ? 0 : errno;
    }
    while (!cause && end) {
        *end = '/';
        end += strlen(end);
        if (end == parent + length) break;
        cause = mkdirat(root, parent, ACCESSPERMS) == 0 || errno == EEXIST ? 0 : errno;
    }
    return cause;
}
