/* bench/kernels/peer_kernels.h: CUB's and cuRAND's versions of the kernels, on the terms of
 * fixtures.h. */
#ifndef RF_BENCH_PEER_KERNELS_H
#define RF_BENCH_PEER_KERNELS_H
#include "fixtures.h"

#ifdef __cplusplus
extern "C" {
#endif
typedef struct {
    const void *in;
    void *out;
    int64_t n;
    float limit; /* of a selection */
} peer_task;

void peer_scan(const peer_task *task);    /* exclusive, of int32 */
void peer_cumsum(const peer_task *task);  /* inclusive, of float32, inexactly */
void peer_above(const peer_task *task);   /* keeps the float32 above the limit */
void peer_between(const peer_task *task); /* keeps those from -limit to limit */
void peer_sum_floats(const peer_task *task);
void peer_sum_doubles(const peer_task *task);
void peer_histogram(const peer_task *task); /* of float32, into int32 counts */
void peer_uniform(const peer_task *task);   /* float32 from Philox */
void peer_normal(const peer_task *task);

/* Unsigned keys with uint32 places. */
typedef struct {
    int key_bytes;
    int64_t n;
    const void *keys, *places;
    void *sorted, *order, *workspace;
    int64_t workspace_bytes;
} peer_pairs;
/* Without a workspace it sorts nothing, and returns the bytes of the one that it needs. */
int64_t peer_sort(const peer_pairs *pairs);
#ifdef __cplusplus
}
#endif
#endif
