/* src/kernels/math/permutation_batch.h: permutation.h for many indices, in loops that vectorise.
 * For the host only. */
#ifndef RF_KERNELS_MATH_PERMUTATION_BATCH_H
#define RF_KERNELS_MATH_PERMUTATION_BATCH_H
#include "kernels/math/permutation.h"

enum { RF_PERMUTATION_BATCH = 512 };

/* The indices that are still walking go through the network together. */
RF_INLINE void rf_permutation_walk_batch(uint64_t *out, uint64_t key, const int64_t *index,
                                         int64_t n, int count, bool backwards) {
    rf_feistel network = rf_feistel_of(key, n);
    uint32_t halves[2][RF_PERMUTATION_BATCH];
    int places[RF_PERMUTATION_BATCH], walking = 0;
    for (int i = 0; i < count; i++) {
        out[i] = (uint64_t)index[i];
        places[walking] = i;
        walking += index[i] >= 0 && index[i] < n;
    }
    while (walking) {
        for (int i = 0; i < walking; i++) {
            halves[0][i] = (uint32_t)out[places[i]] & ((1U << network.low_bits) - 1);
            halves[1][i] = (uint32_t)(out[places[i]] >> network.low_bits);
        }
        for (int done = 0; done < network.rounds; done++) {
            int round = backwards ? network.rounds - 1 - done : done;
            uint32_t *restrict changed = halves[round & 1];
            const uint32_t *restrict other = halves[~round & 1];
            for (int i = 0; i < walking; i++)
                changed[i] = rf_feistel_round(network, round, backwards, changed[i], other[i]);
        }
        int left = 0;
        for (int i = 0; i < walking; i++) {
            uint64_t x = out[places[i]] = (uint64_t)halves[1][i] << network.low_bits | halves[0][i];
            places[left] = places[i];
            left += x >= (uint64_t)n;
        }
        walking = left;
    }
}

RF_INLINE void rf_permutation_walk_all(uint64_t *out, const uint64_t *key, const int64_t *index,
                                       const int64_t *n, int count, bool backwards) {
    for (int first = 0, end; first < count; first = end) {
        int most = RF_MIN(first + RF_PERMUTATION_BATCH, count);
        for (end = first + 1; end < most && key[end] == key[first] && n[end] == n[first];) end++;
        rf_permutation_walk_batch(out + first, key[first], index + first, n[first], end - first,
                                  backwards);
    }
}
#endif
