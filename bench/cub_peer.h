/* bench/cub_peer.h: CUB's and cuRAND's versions of the kernels, with the data, timers and checks
 * for both. Pointers are device memory. All work goes in one stream, and a CUDA error ends the
 * program. */
#ifndef RF_BENCH_CUB_PEER_H
#define RF_BENCH_CUB_PEER_H
#include <stdbool.h>
#include <stdint.h>

#ifdef __cplusplus
extern "C" {
#endif
void peer_use_stream(void *stream);
void peer_start_timer(void);
double peer_stop_timer(void); /* milliseconds */

/* Seeded: standard-normal float32, or int32 from -100 to 100. */
void peer_fill_floats(void *out, int64_t n);
void peer_fill_integers(void *out, int64_t n);
void peer_fill_bits(void *out, int64_t n);   /* random uint32 */
void peer_fill_places(void *out, int64_t n); /* uint32 from 0 up */

void peer_scan(const void *in, void *out, int64_t n);    /* exclusive sum of int32 */
void peer_compact(const void *in, void *out, int64_t n); /* the float32 above 0 */
void peer_sum(const void *in, void *out, int64_t n);     /* of float32, inexactly */

/* float32 from Philox. They ignore `in`. */
void peer_uniform(const void *in, void *out, int64_t n);
void peer_normal(const void *in, void *out, int64_t n);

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

int64_t peer_compacted(void);
double peer_sum_in_float64(const void *in, int64_t n);
double peer_squares(const void *in, int64_t n);                 /* their sum */
bool peer_equal_words(const void *a, const void *b, int64_t n); /* 32 bits each */
#ifdef __cplusplus
}
#endif
#endif
