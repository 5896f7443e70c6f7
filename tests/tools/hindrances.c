/* Preloaded into riffle, this makes the system slow or poor in ways that a test chooses.
 *   HINDER_FSYNC=PATH      fsync makes the file PATH, and returns only once that is removed
 *   HINDER_ALLGATHER=PATH  MPI_Allgather never returns once the file PATH exists
 *   HINDER_FLOCK=N         flock fails with errno N, or for 1 with ENOSYS
 *   HINDER_TIME=SECONDS    what time() gives
 *   HINDER_NFS=PATH        every file system seems to be NFS version 3, and PATH gets a line for
 *                          each pwrite: the process, the offset, the size and the file */
#define _GNU_SOURCE
#include <dlfcn.h>
#include <errno.h>
#include <fcntl.h>
#include <limits.h>
#include <linux/magic.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/vfs.h>
#include <time.h>
#include <unistd.h>

#define REAL(function) ((__typeof__(function) *)dlsym(RTLD_NEXT, #function))

int fsync(int descriptor) {
    static int calls;
    const char *gate = getenv("HINDER_FSYNC");
    if (gate && !calls++) {
        close(creat(gate, 0666));
        while (access(gate, F_OK) == 0) usleep(10000);
    }
    return REAL(fsync)(descriptor);
}

int flock(int descriptor, int operation) {
    const char *chosen = getenv("HINDER_FLOCK");
    if (!chosen) return REAL(flock)(descriptor, operation);
    int cause = (int)strtol(chosen, NULL, 10);
    errno = cause > 1 ? cause : ENOSYS;
    return -1;
}

time_t time(time_t *out) {
    const char *chosen = getenv("HINDER_TIME");
    time_t now = chosen ? strtol(chosen, NULL, 10) : REAL(time)(NULL);
    if (out) *out = now;
    return now;
}

static int disguised(int result, struct statfs *disk) {
    if (getenv("HINDER_NFS")) disk->f_type = NFS_SUPER_MAGIC;
    return result;
}

int statfs(const char *path, struct statfs *disk) {
    return disguised(REAL(statfs)(path, disk), disk);
}

int fstatfs(int descriptor, struct statfs *disk) {
    return disguised(REAL(fstatfs)(descriptor, disk), disk);
}

int fallocate(int descriptor, int mode, off_t offset, off_t size) {
    if (!getenv("HINDER_NFS")) return REAL(fallocate)(descriptor, mode, offset, size);
    errno = EOPNOTSUPP;
    return -1;
}

static void log_write(int descriptor, off_t offset, size_t size) {
    const char *log_path = getenv("HINDER_NFS");
    char link[32], path[PATH_MAX] = "";
    snprintf(link, sizeof link, "/proc/self/fd/%d", descriptor);
    if (!log_path || readlink(link, path, sizeof path - 1) < 0) return;
    int log = open(log_path, O_WRONLY | O_CREAT | O_APPEND, 0666);
    dprintf(log, "%d %lld %zu %s\n", (int)getpid(), (long long)offset, size, path);
    close(log);
}

/* The C library would write to every block. */
int posix_fallocate(int descriptor, off_t offset, off_t size) {
    log_write(descriptor, offset, (size_t)size);
    return REAL(posix_fallocate)(descriptor, offset, size);
}

ssize_t pwrite(int descriptor, const void *bytes, size_t size, off_t offset) {
    log_write(descriptor, offset, size);
    return REAL(pwrite)(descriptor, bytes, size, offset);
}

ssize_t pwrite64(int descriptor, const void *bytes, size_t size, off64_t offset) {
    return pwrite(descriptor, bytes, size, offset);
}

/* A handle of any MPI is passed as a pointer is. */
int MPI_Allgather(void *sent, int sent_count, void *sent_type, void *received, int received_count,
                  void *received_type, void *among) {
    const char *gate = getenv("HINDER_ALLGATHER");
    while (gate && access(gate, F_OK) == 0) pause();
    return REAL(MPI_Allgather)(sent, sent_count, sent_type, received, received_count, received_type,
                               among);
}
