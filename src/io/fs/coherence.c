#include "io/fs/coherence.h"

#include <errno.h>
#include <fcntl.h>
#include <libgen.h>
#include <limits.h>
#include <linux/magic.h>
#include <stdint.h>
#include <stdio.h>
#include <sys/vfs.h>

/* linux/magic.h lacks these. */
enum { ZFS = 0x2fc12fc1, LUSTRE = 0x0bd00bd0, GPFS = 0x47504653, GFS2 = 0x01161970 };

static const uint32_t coherent_types[] = {
    EXT4_SUPER_MAGIC,
    XFS_SUPER_MAGIC,
    BTRFS_SUPER_MAGIC,
    F2FS_SUPER_MAGIC,
    TMPFS_MAGIC,
    RAMFS_MAGIC,
    OVERLAYFS_SUPER_MAGIC,
    OCFS2_SUPER_MAGIC,
    ZFS,
    LUSTRE,
    GPFS,
    GFS2,
};

bool rf_is_coherent(const char *path) {
    struct statfs disk;
    if (statfs(path, &disk) != 0) return false;
    for (size_t i = 0; i < sizeof coherent_types / sizeof *coherent_types; i++)
        if ((uint32_t)disk.f_type == coherent_types[i]) return true;
    return false;
}

static int ask_server(const char *path, struct statx *status) {
    return statx(AT_FDCWD, path, AT_STATX_FORCE_SYNC, STATX_BASIC_STATS | STATX_BTIME, status)
               ? errno
               : 0;
}

void rf_refresh_name(const char *path) {
    char copy[PATH_MAX];
    struct statx unused;
    snprintf(copy, sizeof copy, "%s", path);
    ask_server(dirname(copy), &unused);
}

int rf_stat_fresh(const char *path, struct statx *status) {
    rf_refresh_name(path);
    return ask_server(path, status);
}
