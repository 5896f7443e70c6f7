#include "runner/comm/nccl.h"

#include "base/clock.h"
#include "base/thread.h"
#include "kernels/cuda/gpu.h"
#include "kernels/cuda/library.h"

#include <math.h>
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

enum { POLL_MICROSECONDS = 500, GRACE_SECONDS = 2 };

struct rf_nccl {
    const rf_ranks *ranks;
    rf_device *gpu;
    ncclComm_t communicator;
    /* An abort may come from the watchdog's thread, and frees the communicator. So the driver holds
     * the lock while it is inside NCCL, and an abort never gives it back. */
    pthread_mutex_t inside;
    atomic_bool aborting; /* or the polling driver might always win the lock */
};

/* If the driver is blocked inside NCCL, the end of the process has to do. */
static void abort_communicator(void *context) {
    rf_nccl *nccl = context;
    nccl->aborting = true;
    struct timespec soon;
    clock_gettime(CLOCK_REALTIME, &soon);
    soon.tv_sec += 2;
    if (pthread_mutex_timedlock(&nccl->inside, &soon) == 0 && nccl->communicator)
        api.ncclCommAbort(nccl->communicator);
}

static void enter(rf_nccl *nccl) {
    rf_ranks_mark(nccl->ranks, "NCCL");
    pthread_mutex_lock(&nccl->inside);
}

static void leave(rf_nccl *nccl) {
    pthread_mutex_unlock(&nccl->inside);
    rf_ranks_mark(nccl->ranks, NULL);
}

rf_status rf_nccl_load(rf_error *err) {
    const rf_symbol symbols[] = {NCCL_FUNCTIONS(RF_LIBRARY_SYMBOL){0}};
    return rf_library_load("nvidia/nccl/lib", "libnccl.so.2", symbols, err);
}

int rf_nccl_version(void) {
    int version = 0;
    api.ncclGetVersion(&version);
    return version;
}

const char *rf_nccl_path(void) { return rf_library_path((void (*)(void))api.ncclGetVersion); }

static rf_status check(ncclResult_t result, rf_error *err) {
    if (result == ncclSuccess) return err->status;
    return rf_fail(err, RF_ERR_DEVICE,
                   "NCCL failed: %s. %s (NCCL_DEBUG=WARN says more; --collectives mpi avoids NCCL)",
                   api.ncclGetErrorString(result), api.ncclGetLastError(NULL));
}

static void release(rf_nccl *nccl, ncclResult_t (*how)(ncclComm_t)) {
    if (!nccl->communicator) return;
    enter(nccl);
    how(nccl->communicator);
    nccl->communicator = NULL;
    leave(nccl);
    rf_ranks_on_abort(nccl->ranks, NULL, nccl);
}

/* A rank can be blocked in NCCL for good when another has failed. So the calls that connect are
 * made by a thread that can be left behind, while the driver keeps in touch with the others. */
typedef struct {
    pthread_t thread;
    rf_device *gpu;
    int rank, count;
    ncclUniqueId id;
    void *word;                                          /* on the device */
    _Atomic enum { CALLING, RETURNED, ABANDONED } state; /* once abandoned, the thread frees this */
    ncclComm_t communicator;
    rf_error err;
} start;

static void *connect_ranks(void *context) {
    start *s = context;
    if (rf_cuda_make_current(s->gpu, &s->err) == RF_OK) {
        void *stream = rf_cuda_stream(s->gpu);
        if (check(api.ncclCommInitRank(&s->communicator, s->count, s->id, s->rank), &s->err))
            s->communicator = NULL;
        else if (s->state == CALLING)
            check(api.ncclAllReduce(s->word, s->word, 1, ncclUint64, ncclSum, s->communicator,
                                    stream),
                  &s->err);
    }
    if (atomic_exchange(&s->state, RETURNED) != ABANDONED) return NULL;
    if (s->communicator) api.ncclCommAbort(s->communicator);
    free(s);
    return NULL;
}

static bool is_starting(start *s, rf_error *err) {
    if (s->state == CALLING) return true;
    ncclResult_t result = ncclSuccess;
    if (s->err.status != RF_OK) *err = s->err;
    if (err->status == RF_OK) check(api.ncclCommGetAsyncError(s->communicator, &result), err);
    return check(result, err) == RF_OK && rf_cuda_is_busy(s->gpu, err);
}

/* Collective, and agrees. Until all ranks have the sum, or one has failed. */
static rf_status await_start(const rf_ranks *ranks, start *s, rf_error *err) {
    double waited = 0, then = rf_now();
    for (uint64_t pending = 1; pending && rf_agree(ranks, err) == RF_OK;) {
        usleep(POLL_MICROSECONDS);
        double now = rf_now();
        waited += fmin(now - then, 0.1); /* a job that was suspended has not been waiting */
        then = now;
        pending = is_starting(s, err);
        if (pending && waited > rf_ranks_timeout(ranks))
            rf_fail(err, RF_ERR_DEVICE,
                    "NCCL has not started in %.0f s (--timeout sets this limit; NCCL_DEBUG=WARN "
                    "says more; --collectives mpi avoids NCCL)",
                    waited);
        rf_ranks_reduce(ranks, RF_COMBINE_MAX, &pending, 1);
    }
    return rf_agree(ranks, err);
}

/* Takes the communicator. False if the thread stays inside NCCL, and so keeps `s` and its word. */
static bool end_start(start *s, rf_nccl *nccl) {
    for (double deadline = rf_now() + GRACE_SECONDS; s->state == CALLING && rf_now() < deadline;)
        usleep(POLL_MICROSECONDS);
    pthread_t thread = s->thread;
    if (atomic_exchange(&s->state, ABANDONED) == CALLING) {
        pthread_detach(thread);
        return false;
    }
    pthread_join(thread, NULL);
    enter(nccl);
    nccl->communicator = s->communicator;
    leave(nccl);
    if (nccl->communicator) rf_ranks_on_abort(nccl->ranks, abort_communicator, nccl);
    return true;
}

rf_status rf_nccl_open(const rf_ranks *ranks, const rf_processor *gpu, rf_nccl **out,
                       rf_error *err) {
    ncclUniqueId id = {0};
    void *word = NULL;
    rf_nccl *nccl = calloc(1, sizeof *nccl);
    start *s = malloc(sizeof *s);
    if (!nccl || !s) rf_fail_memory(err);
    gpu->backend->allocate(gpu->device, sizeof(uint64_t), &word, err);
    if (ranks->rank == 0) check(api.ncclGetUniqueId(&id), err);
    if (rf_agree(ranks, err) != RF_OK || !nccl || !s) goto done;
    rf_ranks_broadcast(ranks, 0, &id, sizeof id);
    *nccl = (rf_nccl){ranks, gpu->device, .inside = PTHREAD_MUTEX_INITIALIZER};
    *s = (start){
        .gpu = gpu->device, .rank = ranks->rank, .count = ranks->count, .id = id, .word = word};
    int cause = rf_thread_start(&s->thread, NULL, 0, connect_ranks, s);
    if (cause) rf_fail(err, RF_ERR_MEMORY, "cannot start a thread for NCCL: %s", strerror(cause));
    await_start(ranks, s, err);
    if (!cause && !end_start(s, nccl)) s = word = NULL;
    if (err->status != RF_OK) release(nccl, api.ncclCommAbort);
done:
    gpu->backend->release(gpu->device, word, sizeof(uint64_t));
    free(s);
    *out = err->status == RF_OK ? nccl : NULL;
    if (!*out) free(nccl);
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
        pthread_mutex_unlock(&nccl->inside);
        sched_yield();
        while (nccl->aborting) pause();
        pthread_mutex_lock(&nccl->inside);
        check(api.ncclCommGetAsyncError(nccl->communicator, &result), &err);
    }
    leave(nccl);
    if (err.status != RF_OK) rf_ranks_abort(nccl->ranks, &err);
}

void rf_nccl_gather(rf_nccl *nccl, const uint64_t *mine, uint64_t *all, int64_t words) {
    enter(nccl);
    complete(nccl, api.ncclAllGather(mine, all, (size_t)words, ncclUint64, nccl->communicator,
                                     rf_cuda_stream(nccl->gpu)));
}

void rf_nccl_reduce(rf_nccl *nccl, rf_combine combine, uint64_t *words, int64_t count) {
    enter(nccl);
    complete(nccl, api.ncclAllReduce(words, words, (size_t)count, ncclUint64,
                                     combine == RF_COMBINE_ADD ? ncclSum : ncclMax,
                                     nccl->communicator, rf_cuda_stream(nccl->gpu)));
}

void rf_nccl_swap(rf_nccl *nccl, int to, const void *sent, int64_t sent_bytes, int from,
                  void *received, int64_t received_bytes) {
    enter(nccl);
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
