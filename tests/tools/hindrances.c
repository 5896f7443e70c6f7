/* Preloaded into riffle, this makes the system slow or poor in ways that a test chooses.
 *   HINDER_FSYNC=PATH      fsync makes the file PATH, and returns only once that is removed
 *   HINDER_ALLGATHER=PATH  MPI_Allgather never returns once the file PATH exists
 *   HINDER_FLOCK=1         there is no flock */
#define _GNU_SOURCE
#include <dlfcn.h>
#include <errno.h>
#include <fcntl.h>
#include <stdlib.h>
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
    if (!getenv("HINDER_FLOCK")) return REAL(flock)(descriptor, operation);
    errno = ENOSYS;
    return -1;
}

/* A handle of any MPI is passed as a pointer is. */
int MPI_Allgather(void *sent, int sent_count, void *sent_type, void *received, int received_count,
                  void *received_type, void *among) {
    const char *gate = getenv("HINDER_ALLGATHER");
    while (gate && access(gate, F_OK) == 0) pause();
    return REAL(MPI_Allgather)(sent, sent_count, sent_type, received, received_count, received_type,
                               among);
}
