/* src/runner/comm/nccl.h: NCCL on device memory, in the CUDA back end's stream.
 * The library is loaded when first needed. Calls return when the data have arrived. A collective
 * that fails cannot be agreed on, so it calls rf_ranks_abort. */
#ifndef RF_RUNNER_COMM_NCCL_H
#define RF_RUNNER_COMM_NCCL_H
#include "kernels/backend.h"
#include "runner/comm/ranks.h"

typedef struct rf_nccl rf_nccl;

/* Local: whether this rank has NCCL. */
rf_status rf_nccl_load(rf_error *err);
int rf_nccl_version(void);      /* once it is loaded: 22803 for 2.28.3 */
const char *rf_nccl_path(void); /* likewise */
/* Collective, and agrees. It includes a first sum, since NCCL connects the ranks only then. If that
 * fails on any rank, or outlasts the ranks' timeout, *out is NULL and the GPU can still be used.
 */
rf_status rf_nccl_open(const rf_ranks *ranks, const rf_processor *gpu, rf_nccl **out,
                       rf_error *err);
void rf_nccl_close(rf_nccl *nccl); /* accepts NULL */

void rf_nccl_gather(rf_nccl *nccl, const uint64_t *mine, uint64_t *all, int64_t words);
void rf_nccl_reduce(rf_nccl *nccl, rf_combine combine, uint64_t *words, int64_t count);
/* As rf_ranks_swap. */
void rf_nccl_swap(rf_nccl *nccl, int to, const void *sent, int64_t sent_bytes, int from,
                  void *received, int64_t received_bytes);
#endif
