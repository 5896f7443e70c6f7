/* src/kernels/math/philox_batch.h: rf_stream_block for many blocks at once, on the host.
 * Compilers do not find the 32 by 32-bit vector multiplication in Philox, so it is spelled out. */
#ifndef RF_KERNELS_MATH_PHILOX_BATCH_H
#define RF_KERNELS_MATH_PHILOX_BATCH_H
#include "kernels/math/draws.h"

#include <string.h>

enum { RF_PHILOX_BATCH = 128 };

typedef struct {
    uint64_t low[RF_PHILOX_BATCH], high[RF_PHILOX_BATCH];
} rf_philox_batch;

RF_INLINE rf_philox_block rf_philox_batch_at(const rf_philox_batch *batch, int64_t i) {
    return (rf_philox_block){batch->low[i], batch->high[i]};
}

#ifdef __AVX2__
#include <immintrin.h>

/* Each lane holds a word in its low half. The multiplication ignores what is above. */
typedef uint64_t rf_philox_lanes __attribute__((vector_size(32)));
enum { RF_PHILOX_LANES = 4, RF_PHILOX_CHAINS = 2 }; /* a second chain hides the first's latency */

RF_INLINE rf_philox_lanes rf_philox_times(rf_philox_lanes words, uint32_t factor) {
    return (rf_philox_lanes)_mm256_mul_epu32((__m256i)words, _mm256_set1_epi64x(factor));
}

/* Fills whole groups of lanes, and returns how many blocks that was. */
RF_INLINE int rf_philox_fill_lanes(rf_philox_batch *batch, const uint64_t *key,
                                   const uint64_t *number, int count) {
    enum { GROUP = RF_PHILOX_LANES * RF_PHILOX_CHAINS };
    for (int at = 0; at + GROUP <= count; at += GROUP) {
        struct {
            rf_philox_lanes w0, w1, w2, w3, key0, key1;
        } chains[RF_PHILOX_CHAINS], *s = chains;
        for (int c = 0; c < RF_PHILOX_CHAINS; c++) {
            memcpy(&s[c].w0, number + at + c * RF_PHILOX_LANES, sizeof s[c].w0);
            memcpy(&s[c].key0, key + at + c * RF_PHILOX_LANES, sizeof s[c].key0);
            s[c].w1 = s[c].w0 >> 32;
            s[c].w2 = (rf_philox_lanes){0};
            s[c].w3 = s[c].w2 + RF_PHILOX_DRAW;
            s[c].key1 = s[c].key0 >> 32;
        }
        for (int round = 0; round < RF_PHILOX_ROUNDS; round++) {
            for (int c = 0; c < RF_PHILOX_CHAINS; c++) {
                rf_philox_lanes first = rf_philox_times(s[c].w0, RF_PHILOX_FACTOR0);
                rf_philox_lanes second = rf_philox_times(s[c].w2, RF_PHILOX_FACTOR1);
                s[c].w0 = (second >> 32) ^ (s[c].w1 ^ s[c].key0);
                s[c].w1 = second;
                s[c].w2 = (first >> 32) ^ (s[c].w3 ^ s[c].key1);
                s[c].w3 = first;
                s[c].key0 += RF_PHILOX_KEY_STEP0;
                s[c].key1 += RF_PHILOX_KEY_STEP1;
            }
        }
        for (int c = 0; c < RF_PHILOX_CHAINS; c++) {
            rf_philox_lanes low = s[c].w1 << 32 | (s[c].w0 & 0xffffffff);
            rf_philox_lanes high = s[c].w3 << 32 | (s[c].w2 & 0xffffffff);
            memcpy(batch->low + at + c * RF_PHILOX_LANES, &low, sizeof low);
            memcpy(batch->high + at + c * RF_PHILOX_LANES, &high, sizeof high);
        }
    }
    return count - count % GROUP;
}
#endif

/* Block i becomes block number[i] of stream key[i], for i below `count`, at most RF_PHILOX_BATCH.
 */
static inline void rf_philox_fill(rf_philox_batch *batch, const uint64_t *key,
                                  const uint64_t *number, int count) {
    int i = 0;
#ifdef __AVX2__
    i = rf_philox_fill_lanes(batch, key, number, count);
#endif
    for (; i < count; i++) {
        rf_philox_block block = rf_stream_block(key[i], number[i]);
        batch->low[i] = block.low;
        batch->high[i] = block.high;
    }
}
#endif
