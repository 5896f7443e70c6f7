#include "runner/nccl.h"

#include "kernels/cuda/gpu.h"
#include "kernels/cuda/library.h"

#include <nccl.h>
#include <sched.h>
#include <stdlib.h>

#define NCCL_FUNCTIONS(X)                                                                          \
    X(ncclGetUniqueId)                                                                             \
    X(ncclCommInitRank)                                                                            \
    X(ncclCommDestroy)                                                                             \
    X(ncclCommAbort)                                                                               \
    X(ncclCommGetAsyncError)                                                                       \
    X(ncclGetErrorString)                                                                          \
    X(ncclGetLastError)                                                                            \
    X(ncclAllGather)                                                                               \
    X(ncclAllReduce)

static struct { NCCL_FUNCTIONS(RF_LIBRARY_POINTER) } api;

struct rf_nccl {
    const rf_ranks *ranks;
    rf_device *gpu;
    ncclComm_t communicator;
};

rf_status rf_nccl_load(rf_error *err) {
    const rf_symbol symbols[] = {NCCL_FUNCTIONS(RF_LIBRARY_SYMBOL){0}};
    return rf_library_load("libnccl.so.2", symbols, err);
}

static rf_status check(ncclResult_t result, rf_error *err) {
    if (result == ncclSuccess) return err->status;
    return rf_fail(err, RF_ERR_DEVICE,
                   "NCCL failed: %s. %s (NCCL_DEBUG=WARN says more; --collectives mpi avoids NCCL)",
                   api.ncclGetErrorString(result), api.ncclGetLastError(NULL));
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
    if (check(api.ncclCommInitRank(&nccl->communicator, ranks->count, id, ranks->rank), err) !=
        RF_OK)
        nccl->communicator = NULL;
    if (rf_agree(ranks, err) != RF_OK && nccl->communicator) {
        api.ncclCommAbort(nccl->communicator);
        nccl->communicator = NULL;
    }
    return err->status;
}

void rf_nccl_close(rf_nccl *nccl) {
    if (nccl && nccl->communicator) api.ncclCommDestroy(nccl->communicator);
    free(nccl);
}

/* A stream that waits on a failed peer never ends, so NCCL is asked for errors meanwhile. */
static void complete(rf_nccl *nccl, ncclResult_t result) {
    rf_error err = {0};
    while (check(result, &err) == RF_OK && rf_cuda_is_busy(nccl->gpu, &err)) {
        check(api.ncclCommGetAsyncError(nccl->communicator, &result), &err);
        sched_yield();
    }
    if (err.status != RF_OK) rf_ranks_abort(nccl->ranks, &err);
}

void rf_nccl_gather(rf_nccl *nccl, const uint64_t *mine, uint64_t *all, int64_t words) {
    complete(nccl, api.ncclAllGather(mine, all, (size_t)words, ncclUint64, nccl->communicator,
                                     rf_cuda_stream(nccl->gpu)));
}

void rf_nccl_reduce(rf_nccl *nccl, rf_combine combine, uint64_t *words, int64_t count) {
    complete(nccl, api.ncclAllReduce(words, words, (size_t)count, ncclUint64,
                                     combine == RF_COMBINE_ADD ? ncclSum : ncclMax,
                                     nccl->communicator, rf_cuda_stream(nccl->gpu)));
}
