/* src/kernels/math/philox.h: Philox4x32-10, the counter-based generator of Salmon, Moraes, Dror
 * and Shaw (2011). Wider numbers are split into 32-bit words, low word first. */
#ifndef RF_KERNELS_MATH_PHILOX_H
#define RF_KERNELS_MATH_PHILOX_H
#include "base/prelude.h"

typedef struct {
    uint32_t w0, w1, w2, w3;
} rf_philox_block;

/* The counter's last word, which keeps the uses of one key apart. */
enum { RF_PHILOX_DRAW, RF_PHILOX_HASH_SEED, RF_PHILOX_HASH_CALL };

RF_INLINE rf_philox_block rf_philox_round(rf_philox_block in, uint64_t key, uint32_t round) {
    uint32_t key0 = (uint32_t)key + round * 0x9e3779b9u;
    uint32_t key1 = (uint32_t)(key >> 32) + round * 0xbb67ae85u;
    uint64_t first = (uint64_t)in.w0 * 0xd2511f53u, second = (uint64_t)in.w2 * 0xcd9e8d57u;
    rf_philox_block out = {(uint32_t)(second >> 32) ^ in.w1 ^ key0, (uint32_t)second,
                           (uint32_t)(first >> 32) ^ in.w3 ^ key1, (uint32_t)first};
    return out;
}

/* The counter is (number, attempt, purpose). */
RF_INLINE rf_philox_block rf_philox(uint64_t key, uint64_t number, uint32_t attempt,
                                    uint32_t purpose) {
    rf_philox_block block = {(uint32_t)number, (uint32_t)(number >> 32), attempt, purpose};
    for (uint32_t round = 0; round < 10; round++) block = rf_philox_round(block, key, round);
    return block;
}

RF_INLINE uint64_t rf_philox_low(rf_philox_block block) {
    return (uint64_t)block.w1 << 32 | block.w0;
}
RF_INLINE uint64_t rf_philox_high(rf_philox_block block) {
    return (uint64_t)block.w3 << 32 | block.w2;
}
#endif
