/* src/kernels/math/permutation.h: a random bijection on [0, n), and its inverse, as functions of a
 * stream's key. A Feistel network permutes the numbers of as many bits as n needs, and is applied
 * again until the result is below n. Its halves are added to and not XORed, which would give only
 * even permutations. Released streams never change. */
#ifndef RF_KERNELS_MATH_PERMUTATION_H
#define RF_KERNELS_MATH_PERMUTATION_H
#include "kernels/math/philox.h"

typedef struct {
    uint32_t key0, key1;
    int low_bits, high_bits, rounds;
} rf_feistel;

/* Narrow halves mix slowly, so there are at least 8 bits, and more rounds below 16. */
RF_INLINE rf_feistel rf_feistel_of(uint64_t key, int64_t n) {
    int bits = 0;
    for (int jump = 32; jump; jump /= 2)
        if (((uint64_t)n - 1) >> (bits + jump - 1)) bits += jump;
    bits = RF_MAX(bits, 8);
    key += (uint64_t)n * 0x9e3779b97f4a7c15u;
    rf_feistel network = {(uint32_t)key, (uint32_t)(key >> 32), bits / 2, bits - bits / 2,
                          bits < 16 ? 24 : 10};
    return network;
}

/* Even rounds change the low half by a hash of the high one, and odd rounds the other way. */
RF_INLINE uint32_t rf_feistel_round(rf_feistel network, int round, bool backwards, uint32_t changed,
                                    uint32_t other) {
    int unused_bits = 32 - (round & 1 ? network.high_bits : network.low_bits);
    uint32_t hash = (other + network.key0 + (uint32_t)round * RF_PHILOX_KEY_STEP0) * 0x85ebca6bu;
    hash =
        ((hash ^ hash >> 16) + network.key1 + (uint32_t)round * RF_PHILOX_KEY_STEP1) * 0xc2b2ae35u;
    hash = (hash ^ hash >> 15) * 0x7feb352du >> unused_bits;
    return (backwards ? changed - hash : changed + hash) & 0xffffffffu >> unused_bits;
}

RF_INLINE uint64_t rf_feistel_apply(rf_feistel network, bool backwards, uint64_t x) {
    uint32_t high = (uint32_t)(x >> network.low_bits);
    uint32_t low = (uint32_t)x & ((1u << network.low_bits) - 1);
    for (int done = 0; done < network.rounds; done += 2) {
        int even = backwards ? network.rounds - 2 - done : done;
        if (backwards) high = rf_feistel_round(network, even + 1, true, high, low);
        low = rf_feistel_round(network, even, backwards, low, high);
        if (!backwards) high = rf_feistel_round(network, even + 1, false, high, low);
    }
    return (uint64_t)high << network.low_bits | low;
}

/* An index out of range stays as it is. */
RF_INLINE uint64_t rf_permutation_walk(uint64_t key, int64_t index, int64_t n, bool backwards) {
    uint64_t x = (uint64_t)index;
    if (index < 0 || index >= n) return x;
    rf_feistel network = rf_feistel_of(key, n);
    do x = rf_feistel_apply(network, backwards, x);
    while (x >= (uint64_t)n);
    return x;
}

RF_INLINE uint64_t rf_random_permute_u64(uint64_t key, int64_t index, int64_t n) {
    return rf_permutation_walk(key, index, n, false);
}
RF_INLINE uint64_t rf_random_unpermute_u64(uint64_t key, int64_t index, int64_t n) {
    return rf_permutation_walk(key, index, n, true);
}
#endif
