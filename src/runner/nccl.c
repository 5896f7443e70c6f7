#include "runner/nccl.h"

#include "kernels/cuda/gpu.h"
#include "kernels/cuda/library.h"

#include <nccl.h>
#include <pthread.h>
#include <sched.h>
#include <stdatomic.h>
#include <stdlib.h>
#include <time.h>
#include <unistd.h>

#define NCCL_FUNCTIONS(X)                                                                          \
    X(ncclGetVersion)                                                                              \
    X(ncclGetUniqueId)                                                                             \
    X(ncclCommInitRank)                                                                            \
    X(ncclCommDestroy)                                                                             \
    X(ncclCommAbort)                                                                               \
    X(ncclCommGetAsyncError)                                                                       \
    X(ncclGetErrorString)                                                                          \
    X(ncclGetLastError)                                                                            \
    X(ncclGroupStart)                                                                              \
    X(ncclGroupEnd)                                                                                \
    X(ncclSend)                                                                                    \
    X(ncclRecv)                                                                                    \
    X(ncclAllGather)                                                                               \
    X(ncclAllReduce)

static struct { NCCL_FUNCTIONS(RF_LIBRARY_POINTER) } api;

struct rf_nccl {
    const rf_ranks *ranks;
    rf_device *gpu;
    ncclComm_t communicator;
};

/* An abort may come from the watch's thread, and frees the communicator. So the driver holds the
 * lock while it is inside NCCL, and an abort never gives it back. */
static pthread_mutex_t inside = PTHREAD_MUTEX_INITIALIZER;
static ncclComm_t abortable;
static atomic_bool aborting; /* or the polling driver might always win the lock */

/* If the driver is blocked inside NCCL, the end of the process has to do. */
static void abort_communicator(void) {
    aborting = true;
    struct timespec soon;
    clock_gettime(CLOCK_REALTIME, &soon);
    soon.tv_sec += 2;
    if (pthread_mutex_timedlock(&inside, &soon) == 0 && abortable) api.ncclCommAbort(abortable);
}

static void enter(void) {
    rf_watch_mark("NCCL");
    pthread_mutex_lock(&inside);
}

static void leave(void) {
    pthread_mutex_unlock(&inside);
    rf_watch_mark(NULL);
}

rf_status rf_nccl_load(rf_error *err) {
    const rf_symbol symbols[] = {NCCL_FUNCTIONS(RF_LIBRARY_SYMBOL){0}};
    return rf_library_load("libnccl.so.2", symbols, err);
}

int rf_nccl_version(void) {
    int version = 0;
    api.ncclGetVersion(&version);
    return version;
}

static rf_status check(ncclResult_t result, rf_error *err) {
    if (result == ncclSuccess) return err->status;
    return rf_fail(err, RF_ERR_DEVICE,
                   "NCCL failed: %s. %s (NCCL_DEBUG=WARN says more; --collectives mpi avoids NCCL)",
                   api.ncclGetErrorString(result), api.ncclGetLastError(NULL));
}

static void release(rf_nccl *nccl, ncclResult_t (*how)(ncclComm_t)) {
    if (!nccl->communicator) return;
    enter();
    how(nccl->communicator);
    abortable = nccl->communicator = NULL;
    leave();
}

rf_status rf_nccl_open(const rf_ranks *ranks, rf_device *gpu, rf_nccl **out, rf_error *err) {
    ncclUniqueId id = {0};
    rf_nccl *nccl = *out = malloc(sizeof *nccl);
    if (nccl)
        *nccl = (rf_nccl){ranks, gpu, NULL};
    else
        rf_fail_memory(err);
    if (ranks->rank == 0) check(api.ncclGetUniqueId(&id), err);
    if (rf_agree(ranks, err) != RF_OK || !nccl) return err->status;
    rf_ranks_broadcast(ranks, 0, &id, sizeof id);
    rf_watch_on_abort(abort_communicator);
    enter();
    if (check(api.ncclCommInitRank(&nccl->communicator, ranks->count, id, ranks->rank), err) !=
        RF_OK)
        nccl->communicator = NULL;
    abortable = nccl->communicator;
    leave();
    if (rf_agree(ranks, err) != RF_OK) release(nccl, api.ncclCommAbort);
    return err->status;
}

void rf_nccl_close(rf_nccl *nccl) {
    if (nccl) release(nccl, api.ncclCommDestroy);
    free(nccl);
}

/* Follows enter() and the call that gave `result`. A stream that waits on a failed peer never ends,
 * so NCCL is asked for errors meanwhile. */
static void complete(rf_nccl *nccl, ncclResult_t result) {
    rf_error err = {0};
    while (check(result, &err) == RF_OK && rf_cuda_is_busy(nccl->gpu, &err)) {
        pthread_mutex_unlock(&inside);
        sched_yield();
        while (aborting) pause();
        pthread_mutex_lock(&inside);
        check(api.ncclCommGetAsyncError(nccl->communicator, &result), &err);
    }
    leave();
    if (err.status != RF_OK) rf_ranks_abort(nccl->ranks, &err);
}

void rf_nccl_gather(rf_nccl *nccl, const uint64_t *mine, uint64_t *all, int64_t words) {
    enter();
    complete(nccl, api.ncclAllGather(mine, all, (size_t)words, ncclUint64, nccl->communicator,
                                     rf_cuda_stream(nccl->gpu)));
}

void rf_nccl_reduce(rf_nccl *nccl, rf_combine combine, uint64_t *words, int64_t count) {
    enter();
    complete(nccl, api.ncclAllReduce(words, words, (size_t)count, ncclUint64,
                                     combine == RF_COMBINE_ADD ? ncclSum : ncclMax,
                                     nccl->communicator, rf_cuda_stream(nccl->gpu)));
}

void rf_nccl_swap(rf_nccl *nccl, int to, const void *sent, int64_t sent_bytes, int from,
                  void *received, int64_t received_bytes) {
    enter();
    void *stream = rf_cuda_stream(nccl->gpu);
    ncclResult_t result = api.ncclGroupStart();
    if (result == ncclSuccess && sent_bytes)
        result = api.ncclSend(sent, (size_t)sent_bytes, ncclUint8, to, nccl->communicator, stream);
    if (result == ncclSuccess && received_bytes)
        result = api.ncclRecv(received, (size_t)received_bytes, ncclUint8, from, nccl->communicator,
                              stream);
    ncclResult_t ended = api.ncclGroupEnd();
    complete(nccl, result == ncclSuccess ? ended : result);
}
