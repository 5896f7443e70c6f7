/* bench/kernels/textbook_scans.h: the textbook scans on a GPU, and compaction built on them, on the
 * terms of fixtures.h. Each is an exclusive sum of int32. */
#ifndef RF_BENCH_TEXTBOOK_SCANS_H
#define RF_BENCH_TEXTBOOK_SCANS_H
#include "fixtures.h"

#ifdef __cplusplus
extern "C" {
#endif
/* `out` and `scratch` have room for n elements, rounded up to a power of two. */
typedef struct {
    const int32_t *in;
    int32_t *out, *scratch;
    int64_t n;
    int block; /* threads: a power of two, from 32 to 1024 */
} scan_task;
typedef void scan_function(const scan_task *task);

/* n log n additions: at each level, every element adds the one at twice the last distance. */
void scan_hillis_steele(const scan_task *task);
/* 2n additions, up a tree and down it, with a thread for every element at every level. */
void scan_blelloch(const scan_task *task);
/* With threads only for the nodes of each level. */
void scan_blelloch_compacted(const scan_task *task);
/* Each block's tree is in shared memory, and the blocks' totals are scanned in the same way. */
void scan_blelloch_shared(const scan_task *task);

/* Keeps the float32 above 0: marks them in `marks`, scans those by `task`, and scatters. */
void compact_by_scan(scan_function *scan, scan_task task, int32_t *marks, const float *in,
                     float *out);
#ifdef __cplusplus
}
#endif
#endif
