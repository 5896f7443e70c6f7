/* Stands in for nccl.c in a build with RIFFLE_CUDA=OFF. Since loading fails, nothing is opened. */
#include "runner/comm/nccl.h"

#include <stdlib.h>

rf_status rf_nccl_load(rf_error *err) {
    return rf_fail(err, RF_ERR_DEVICE, "this riffle was built without NCCL");
}

int rf_nccl_version(void) { return 0; }

const char *rf_nccl_path(void) { return ""; }

rf_status rf_nccl_open(const rf_ranks *ranks, const rf_processor *gpu, rf_nccl **out,
                       rf_error *err) {
    (void)ranks, (void)gpu;
    *out = NULL;
    return rf_nccl_load(err);
}

void rf_nccl_close(rf_nccl *nccl) { (void)nccl; }

void rf_nccl_gather(rf_nccl *nccl, const uint64_t *mine, uint64_t *all, int64_t words) {
    (void)nccl, (void)mine, (void)all, (void)words;
    abort();
}

void rf_nccl_reduce(rf_nccl *nccl, rf_combine combine, uint64_t *words, int64_t count) {
    (void)nccl, (void)combine, (void)words, (void)count;
    abort();
}

void rf_nccl_swap(rf_nccl *nccl, int to, const void *sent, int64_t sent_bytes, int from,
                  void *received, int64_t received_bytes) {
    (void)nccl, (void)to, (void)sent, (void)sent_bytes, (void)from, (void)received,
        (void)received_bytes;
    abort();
}
