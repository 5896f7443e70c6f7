/* These take the place of the C library's calls, for Riffle and libhdf5 alike. Only files under
 * the working folder are struck, which leaves out those of MPI and the system. */
#undef _FORTIFY_SOURCE /* it would define some of them inline */
#include "fault.h"

#include <dirent.h>
#include <dlfcn.h>
#include <errno.h>
#include <fcntl.h>
#include <limits.h>
#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/file.h>
#include <sys/stat.h>
#include <sys/statvfs.h>
#include <sys/uio.h>
#include <sys/xattr.h>
#include <unistd.h>

#define REAL(function) ((__typeof__(function) *)dlsym(RTLD_NEXT, #function))

static bool path_is_struck(const char *function, int kinds, const char *path) {
    char folder[PATH_MAX];
    if (!fault_is_among(kinds | KILLED) || !getcwd(folder, sizeof folder)) return false;
    bool is_inside = strncmp(path, folder, strlen(folder)) == 0;
    if (path[0] == '/' && !is_inside) return false;
    if (!fault_strikes(function, is_inside ? path + strlen(folder) : path)) return false;
    errno = fault_is_among(FULL) ? ENOSPC : fault_is_among(INTERRUPTED) ? EINTR : EIO;
    return true;
}

static bool file_is_struck(const char *function, int kinds, int file) {
    if (!fault_is_among(kinds | KILLED)) return false;
    char link[32], path[PATH_MAX] = "";
    snprintf(link, sizeof link, "/proc/self/fd/%d", file);
    return REAL(readlink)(link, path, sizeof path - 1) > 0 && path[0] == '/' &&
           path_is_struck(function, kinds, path);
}

/* Its parameters include `path`, or `file`. */
#define FAILS(on, type, function, kinds, parameters, arguments, failure)                           \
    type function parameters {                                                                     \
        return on##_is_struck(#function, kinds, on) ? (failure) : REAL(function) arguments;        \
    }

FAILS(path, int, stat, ERROR, (const char *path, struct stat *out), (path, out), -1)
FAILS(path, int, lstat, ERROR, (const char *path, struct stat *out), (path, out), -1)
FAILS(path, int, statx, ERROR,
      (int at, const char *path, int flags, unsigned mask, struct statx *out),
      (at, path, flags, mask, out), -1)
FAILS(path, int, access, ERROR, (const char *path, int mode), (path, mode), -1)
FAILS(path, char *, realpath, ERROR, (const char *path, char *out), (path, out), NULL)
FAILS(path, ssize_t, readlink, ERROR, (const char *path, char *out, size_t size), (path, out, size),
      -1)
FAILS(path, FILE *, fopen, ERROR, (const char *path, const char *mode), (path, mode), NULL)
FAILS(path, DIR *, opendir, ERROR, (const char *path), (path), NULL)
FAILS(path, int, mkdir, ERROR | FULL, (const char *path, mode_t mode), (path, mode), -1)
FAILS(path, int, mkostemp, ERROR | FULL, (char *path, int flags), (path, flags), -1)
FAILS(path, int, link, ERROR | FULL, (const char *from, const char *path), (from, path), -1)
FAILS(path, int, symlink, ERROR | FULL, (const char *text, const char *path), (text, path), -1)
FAILS(path, int, linkat, ERROR | FULL,
      (int from_at, const char *from, int at, const char *path, int flags),
      (from_at, from, at, path, flags), -1)
FAILS(path, int, rename, ERROR, (const char *from, const char *path), (from, path), -1)
FAILS(path, int, renameat2, ERROR,
      (int from_at, const char *from, int at, const char *path, unsigned flags),
      (from_at, from, at, path, flags), -1)
FAILS(file, int, fstat, ERROR, (int file, struct stat *out), (file, out), -1)
FAILS(file, int, fstat64, ERROR, (int file, struct stat64 *out), (file, out), -1)
FAILS(file, int, fstatvfs, ERROR, (int file, struct statvfs *out), (file, out), -1)
FAILS(file, int, flock, ERROR, (int file, int operation), (file, operation), -1)
FAILS(file, int, fsync, ERROR | FULL, (int file), (file), -1)
FAILS(file, int, syncfs, ERROR | FULL, (int file), (file), -1)
FAILS(file, int, mkdirat, ERROR | FULL, (int file, const char *name, mode_t mode),
      (file, name, mode), -1)
FAILS(file, int, fdatasync, ERROR | FULL, (int file), (file), -1)
FAILS(file, int, ftruncate, ERROR | FULL, (int file, off_t size), (file, size), -1)
FAILS(file, int, ftruncate64, ERROR | FULL, (int file, off64_t size), (file, size), -1)
FAILS(file, int, fallocate, ERROR | FULL | INTERRUPTED, (int file, int mode, off_t at, off_t size),
      (file, mode, at, size), -1)
FAILS(file, int, fchmod, ERROR, (int file, mode_t mode), (file, mode), -1)
FAILS(file, int, fremovexattr, ERROR, (int file, const char *name), (file, name), -1)
FAILS(path, ssize_t, getxattr, ERROR, (const char *path, const char *name, void *out, size_t size),
      (path, name, out, size), -1)

#define MOVES(function, kinds, parameters, arguments)                                              \
    ssize_t function parameters {                                                                  \
        if (file_is_struck(#function, (kinds) | ERROR | INTERRUPTED, file)) return -1;             \
        if (file_is_struck(#function, SHORT, file)) size -= size / 2;                              \
        return REAL(function) arguments;                                                           \
    }

MOVES(read, 0, (int file, void *to, size_t size), (file, to, size))
MOVES(pread, 0, (int file, void *to, size_t size, off_t at), (file, to, size, at))
MOVES(pread64, 0, (int file, void *to, size_t size, off64_t at), (file, to, size, at))
MOVES(write, FULL, (int file, const void *from, size_t size), (file, from, size))
MOVES(pwrite, FULL, (int file, const void *from, size_t size, off_t at), (file, from, size, at))
MOVES(pwrite64, FULL, (int file, const void *from, size_t size, off64_t at), (file, from, size, at))

ssize_t pwritev(int file, const struct iovec *pieces, int count, off_t at) {
    if (file_is_struck("pwritev", FULL | ERROR | INTERRUPTED, file)) return -1;
    if (!file_is_struck("pwritev", SHORT, file)) return REAL(pwritev)(file, pieces, count, at);
    return REAL(pwrite)(file, pieces->iov_base, pieces->iov_len - pieces->iov_len / 2, at);
}

#define OPENS(function)                                                                            \
    int function(const char *path, int flags, ...) {                                               \
        va_list rest;                                                                              \
        va_start(rest, flags);                                                                     \
        mode_t mode =                                                                              \
            flags & O_CREAT || (flags & O_TMPFILE) == O_TMPFILE ? va_arg(rest, mode_t) : 0;        \
        va_end(rest);                                                                              \
        if (path_is_struck(#function, flags & O_CREAT ? ERROR | FULL : ERROR, path)) return -1;    \
        return REAL(function)(path, flags, mode);                                                  \
    }

OPENS(open)
OPENS(open64)

/* As on NFS, which reports a failed write late: the descriptor is closed all the same. */
int close(int file) {
    bool struck = file_is_struck("close", ERROR, file);
    int result = REAL(close)(file);
    if (struck) errno = EIO;
    return struck ? -1 : result;
}
