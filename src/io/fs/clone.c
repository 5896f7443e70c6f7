#include "io/fs/clone.h"

#include "base/interrupt.h"
#include "base/prelude.h"

#include <errno.h>
#include <fcntl.h>
#include <string.h>
#include <sys/sendfile.h>
#include <unistd.h>

enum { PIECE_BYTES = 64 << 20 }; /* between two looks for a signal */

/* Some file systems refuse copy_file_range, which shares the blocks on those that can. */
static ssize_t copy_piece(int from, int to, off_t at, size_t size) {
    ssize_t copied = copy_file_range(from, &(off_t){at}, to, &(off_t){at}, size, 0);
    if (copied >= 0 ||
        (errno != EXDEV && errno != EINVAL && errno != ENOSYS && errno != EOPNOTSUPP))
        return copied;
    return lseek(to, at, SEEK_SET) < 0 ? -1 : sendfile(to, from, &at, size);
}

/* Returns errno, or 0. */
static int copy_data(int from, int to, rf_error *err) {
    off_t size = lseek(from, 0, SEEK_END), at = 0, end = 0;
    if (size < 0 || ftruncate(to, size) != 0) return errno;
    while (at < size && rf_interrupt_check(err) == RF_OK) {
        if (at == end && (at = lseek(from, at, SEEK_DATA)) < 0) return errno == ENXIO ? 0 : errno;
        if (at >= end && (end = lseek(from, at, SEEK_HOLE)) < 0) return errno;
        ssize_t copied = copy_piece(from, to, at, (size_t)RF_MIN(end - at, PIECE_BYTES));
        if (copied < 0 && errno == EINTR) continue;
        if (copied <= 0) return copied ? errno : EIO;
        at += copied;
    }
    return 0;
}

rf_status rf_clone_file(const char *from, int to, const char *label, rf_error *err) {
    int descriptor = open(from, O_RDONLY | O_CLOEXEC);
    int cause = descriptor < 0 ? errno : copy_data(descriptor, to, err);
    if (descriptor >= 0) close(descriptor);
    if (!cause) return err->status;
    return rf_fail(err, RF_BECAUSE(RF_ERR_IO, rf_cause_of_errno(cause)),
                   "cannot write the new version of %s: %s", label, strerror(cause));
}
