/* One stamp for all the files under a folder. */
#include "io/fs/file_identity.h"

#include "base/interrupt.h"
#include "base/prelude.h"

#include <dirent.h>
#include <errno.h>
#include <fcntl.h>
#include <string.h>
#include <unistd.h>

/* Deeper than the keys of chunks go. It also ends a loop of links. */
enum { DEEPEST = 10 };

/* Hashes are added, so that the order of a listing does not matter. */
static int add_folder(int parent, const char *name, rf_hash128 place, int depth, rf_stamp *stamp) {
    int descriptor = openat(parent, name, O_RDONLY | O_DIRECTORY | O_CLOEXEC);
    DIR *listing = descriptor < 0 ? NULL : fdopendir(descriptor);
    int cause = listing ? 0 : errno;
    if (!listing) {
        if (descriptor >= 0) close(descriptor);
        return cause;
    }
    for (const struct dirent *entry; !cause && (errno = 0, entry = readdir(listing));) {
        struct statx status;
        const char *member = entry->d_name;
        if (*member == '.') continue; /* no chunk is hidden, and a desktop's own files are */
        if (statx(descriptor, member, AT_STATX_FORCE_SYNC, STATX_BASIC_STATS, &status) != 0) {
            cause = errno == ENOENT ? 0 : errno;
            continue;
        }
        rf_hash128 within = rf_hash128_of(place, member, strlen(member));
        stamp->status_changed = RF_MAX(stamp->status_changed, rf_nanoseconds(status.stx_ctime));
        if (S_ISDIR(status.stx_mode)) {
            cause =
                depth < DEEPEST ? add_folder(descriptor, member, within, depth + 1, stamp) : ELOOP;
            continue;
        }
        const uint64_t facts[] = {status.stx_size, rf_nanoseconds(status.stx_mtime)};
        stamp->size += status.stx_size;
        stamp->modified =
            (stamp->modified + rf_hash128_of(within, facts, sizeof facts).low) & INT64_MAX;
        if (rf_interrupt_signal()) cause = EINTR;
    }
    if (!cause) cause = errno;
    closedir(listing);
    return cause;
}

int rf_stamp_add_tree(rf_stamp *stamp) {
    stamp->size = stamp->modified = 0;
    return add_folder(AT_FDCWD, stamp->path, (rf_hash128){0}, 0, stamp);
}
