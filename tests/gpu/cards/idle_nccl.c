/* An NCCL that moves no data. NCCL_FAILS_IN names a function that fails, and NCCL_HANGS_IN one that
 * never returns, as NCCL's do when another rank has failed. */
#include <nccl.h>
#include <stdbool.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

static bool names(const char *variable, const char *function) {
    const char *value = getenv(variable);
    return value && strcmp(value, function) == 0;
}

static ncclResult_t outcome(const char *function) {
    while (names("NCCL_HANGS_IN", function)) pause();
    return names("NCCL_FAILS_IN", function) ? ncclSystemError : ncclSuccess;
}

#define CALL(declaration, ...)                                                                     \
    ncclResult_t declaration {                                                                     \
        __VA_ARGS__;                                                                               \
        return outcome(__func__);                                                                  \
    }

const char *ncclGetErrorString(ncclResult_t result) { return "unhandled system error"; }
const char *ncclGetLastError(ncclComm_t comm) { return "The stand-in was told to fail"; }

ncclResult_t ncclCommGetAsyncError(ncclComm_t comm, ncclResult_t *error) {
    *error = outcome(__func__);
    return ncclSuccess;
}

CALL(ncclGetVersion(int *version), *version = NCCL_VERSION_CODE)
CALL(ncclGetUniqueId(ncclUniqueId *id))
CALL(ncclCommInitRank(ncclComm_t *comm, int count, ncclUniqueId id, int rank), *comm = (void *)comm)
CALL(ncclCommDestroy(ncclComm_t comm))
CALL(ncclCommAbort(ncclComm_t comm))
CALL(ncclGroupStart(void))
CALL(ncclGroupEnd(void))
CALL(ncclSend(const void *from, size_t count, ncclDataType_t type, int peer, ncclComm_t comm,
              cudaStream_t stream))
CALL(ncclRecv(void *to, size_t count, ncclDataType_t type, int peer, ncclComm_t comm,
              cudaStream_t stream))
CALL(ncclAllGather(const void *from, void *to, size_t count, ncclDataType_t type, ncclComm_t comm,
                   cudaStream_t stream))
CALL(ncclAllReduce(const void *from, void *to, size_t count, ncclDataType_t type, ncclRedOp_t op,
                   ncclComm_t comm, cudaStream_t stream))
