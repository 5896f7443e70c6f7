/* src/kernels/math/philox.h: Philox4x32-10, the counter-based generator of Salmon, Moraes, Dror
 * and Shaw (2011). Wider numbers are split into 32-bit words, low word first. */
#ifndef RF_KERNELS_MATH_PHILOX_H
#define RF_KERNELS_MATH_PHILOX_H
#include "base/prelude.h"

typedef struct {
    uint64_t low, high;
} rf_philox_block;

#define RF_PHILOX_ROUNDS 10
#define RF_PHILOX_FACTOR0 0xd2511f53u
#define RF_PHILOX_FACTOR1 0xcd9e8d57u
#define RF_PHILOX_KEY_STEP0 0x9e3779b9u
#define RF_PHILOX_KEY_STEP1 0xbb67ae85u

/* The counter's last word, which keeps the uses of one key apart. */
enum { RF_PHILOX_DRAW, RF_PHILOX_HASH_SEED, RF_PHILOX_HASH_CALL };

/* Returns the low word. From a 64-bit product, CUDA 13 makes half as many instructions again. */
RF_INLINE uint32_t rf_philox_product(uint32_t word, uint32_t factor, uint32_t *high) {
#ifdef __CUDACC_RTC__
    *high = __umulhi(word, factor);
    return word * factor;
#else
    uint64_t product = (uint64_t)word * factor;
    *high = (uint32_t)(product >> 32);
    return (uint32_t)product;
#endif
}

/* The counter is (number, attempt, purpose). */
RF_INLINE rf_philox_block rf_philox(uint64_t key, uint64_t number, uint32_t attempt,
                                    uint32_t purpose) {
    uint32_t w0 = (uint32_t)number, w1 = (uint32_t)(number >> 32), w2 = attempt, w3 = purpose;
    uint32_t key0 = (uint32_t)key, key1 = (uint32_t)(key >> 32);
    for (int round = 0; round < RF_PHILOX_ROUNDS; round++) {
        uint32_t high0, low0 = rf_philox_product(w0, RF_PHILOX_FACTOR0, &high0);
        uint32_t high1, low1 = rf_philox_product(w2, RF_PHILOX_FACTOR1, &high1);
        w0 = high1 ^ w1 ^ key0;
        w1 = low1;
        w2 = high0 ^ w3 ^ key1;
        w3 = low0;
        key0 += RF_PHILOX_KEY_STEP0;
        key1 += RF_PHILOX_KEY_STEP1;
    }
    rf_philox_block block = {(uint64_t)w1 << 32 | w0, (uint64_t)w3 << 32 | w2};
    return block;
}
#endif
