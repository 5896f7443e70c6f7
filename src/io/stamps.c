#include "io/stamps.h"

#include <errno.h>
#include <fcntl.h>
#include <string.h>
#include <sys/stat.h>

/* A network file system is made to ask its server, not its cache. Returns errno, or 0. */
static int take_stamp(const char *path, rf_stamp *stamp) {
    struct statx status;
    if (statx(AT_FDCWD, path, AT_STATX_FORCE_SYNC, STATX_BASIC_STATS, &status) != 0) return errno;
    *stamp = (rf_stamp){path, (int64_t)status.stx_size, status.stx_mtime.tv_sec,
                        status.stx_mtime.tv_nsec, status.stx_ino};
    return S_ISREG(status.stx_mode) ? 0 : ENOENT;
}

void rf_stamps_note(rf_arena *arena, rf_stamps *stamps, const char *path) {
    void **known = rf_map_slot(arena, &stamps->by_path, path, strlen(path));
    if (*known) return;
    rf_stamp stamp;
    *known = rf_arena_copy(arena, path, strlen(path));
    if (take_stamp(*known, &stamp) == 0) RF_PUSH(arena, stamps->files, stamp);
}

/* NULL if nothing has happened to the file. */
static const char *fate_of(const rf_stamp *then) {
    rf_stamp now = {0};
    int cause = take_stamp(then->path, &now);
    if (cause) return cause == ENOENT ? "was removed" : "became unreadable";
    if (now.inode != then->inode) return "was replaced";
    bool same = now.size == then->size && now.seconds == then->seconds &&
                now.nanoseconds == then->nanoseconds;
    return same ? NULL : "was changed";
}

rf_status rf_stamps_check(const rf_stamps *stamps, rf_error *err) {
    for (int i = 0; i < stamps->files.count; i++) {
        const char *fate = fate_of(&stamps->files.at[i]);
        if (fate)
            return rf_fail(err, RF_ERR_IO, "the input %s %s during the run, so nothing was written",
                           stamps->files.at[i].path, fate);
    }
    return err->status;
}
