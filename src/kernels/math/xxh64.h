/* src/kernels/math/xxh64.h: the XXH64 hash, as its specification defines it. Valid as C11 and under
 * NVRTC, on little-endian machines. */
#ifndef RF_KERNELS_MATH_XXH64_H
#define RF_KERNELS_MATH_XXH64_H
#include "base/prelude.h"

#define RF_XXH_PRIME_1 0x9E3779B185EBCA87u
#define RF_XXH_PRIME_2 0xC2B2AE3D27D4EB4Fu
#define RF_XXH_PRIME_3 0x165667B19E3779F9u
#define RF_XXH_PRIME_4 0x85EBCA77C2B2AE63u
#define RF_XXH_PRIME_5 0x27D4EB2F165667C5u
enum { RF_XXH_LANES = 4, RF_XXH_STRIPE = 8 * RF_XXH_LANES };

RF_INLINE uint64_t rf_xxh_rotate(uint64_t x, int bits) { return x << bits | x >> (64 - bits); }

/* The number in 4 or 8 bytes at any address. */
RF_INLINE uint64_t rf_xxh_read(const uint8_t *bytes, int count) {
    uint64_t word = 0;
#ifdef __CUDACC_RTC__
    if (count == 8) { /* from the one or two aligned words that hold them */
        const int skipped = (int)((uint64_t)bytes % 8);
        const uint64_t *words = (const uint64_t *)(bytes - skipped);
        return skipped ? words[0] >> 8 * skipped | words[1] << (64 - 8 * skipped) : words[0];
    }
    if ((uint64_t)bytes % 4 == 0)
        for (int i = 0; i < count; i += 4)
            word |= (uint64_t) * (const uint32_t *)(bytes + i) << 8 * i;
    else
        for (int i = 0; i < count; i++) word |= (uint64_t)bytes[i] << 8 * i;
#else
    __builtin_memcpy(&word, bytes, (unsigned)count);
#endif
    return word;
}

RF_INLINE uint64_t rf_xxh_round(uint64_t lane, uint64_t word) {
    return rf_xxh_rotate(lane + word * RF_XXH_PRIME_2, 31) * RF_XXH_PRIME_1;
}

/* What follows the last whole stripe goes in by 8, 4 and single bytes. */
RF_INLINE uint64_t rf_xxh_take_8(uint64_t hash, uint64_t word) {
    return rf_xxh_rotate(hash ^ rf_xxh_round(0, word), 27) * RF_XXH_PRIME_1 + RF_XXH_PRIME_4;
}
RF_INLINE uint64_t rf_xxh_take_4(uint64_t hash, uint64_t word) {
    return rf_xxh_rotate(hash ^ word * RF_XXH_PRIME_1, 23) * RF_XXH_PRIME_2 + RF_XXH_PRIME_3;
}
RF_INLINE uint64_t rf_xxh_take_1(uint64_t hash, uint64_t byte) {
    return rf_xxh_rotate(hash ^ byte * RF_XXH_PRIME_5, 11) * RF_XXH_PRIME_1;
}

RF_INLINE uint64_t rf_xxh_avalanche(uint64_t hash) {
    hash = (hash ^ hash >> 33) * RF_XXH_PRIME_2;
    hash = (hash ^ hash >> 29) * RF_XXH_PRIME_3;
    return hash ^ hash >> 32;
}

RF_INLINE void rf_xxh_start(uint64_t *lane, uint64_t seed) {
    lane[0] = seed + RF_XXH_PRIME_1 + RF_XXH_PRIME_2;
    lane[1] = seed + RF_XXH_PRIME_2;
    lane[2] = seed;
    lane[3] = seed - RF_XXH_PRIME_1;
}

/* The lanes stay in scalars: a vector's 64-bit multiplications take several times as long. */
RF_INLINE void rf_xxh_add_stripes(uint64_t *lane, const uint8_t *bytes, uint64_t stripes) {
    uint64_t a = lane[0], b = lane[1], c = lane[2], d = lane[3];
    for (; stripes; stripes--, bytes += RF_XXH_STRIPE) {
        a = rf_xxh_round(a, rf_xxh_read(bytes, 8));
        b = rf_xxh_round(b, rf_xxh_read(bytes + 8, 8));
        c = rf_xxh_round(c, rf_xxh_read(bytes + 16, 8));
        d = rf_xxh_round(d, rf_xxh_read(bytes + 24, 8));
    }
    lane[0] = a, lane[1] = b, lane[2] = c, lane[3] = d;
}

/* The hash of `length` bytes, from the lanes that took their whole stripes, and the rest. */
RF_INLINE uint64_t rf_xxh_finish(const uint64_t *lane, const uint8_t *rest, uint64_t length,
                                 uint64_t seed) {
    uint64_t hash = seed + RF_XXH_PRIME_5, left = length % RF_XXH_STRIPE, at = 0;
    if (length >= RF_XXH_STRIPE) {
        hash = rf_xxh_rotate(lane[0], 1) + rf_xxh_rotate(lane[1], 7) + rf_xxh_rotate(lane[2], 12) +
               rf_xxh_rotate(lane[3], 18);
        for (int i = 0; i < RF_XXH_LANES; i++)
            hash = (hash ^ rf_xxh_round(0, lane[i])) * RF_XXH_PRIME_1 + RF_XXH_PRIME_4;
    }
    hash += length;
    for (; at + 8 <= left; at += 8) hash = rf_xxh_take_8(hash, rf_xxh_read(rest + at, 8));
    for (; at + 4 <= left; at += 4) hash = rf_xxh_take_4(hash, rf_xxh_read(rest + at, 4));
    for (; at < left; at++) hash = rf_xxh_take_1(hash, rest[at]);
    return rf_xxh_avalanche(hash);
}

/* Of `length` bytes at any address. It reads no others, but on a GPU those of the same words. */
RF_INLINE uint64_t rf_xxh64(const uint8_t *bytes, uint64_t length, uint64_t seed) {
    uint64_t lane[RF_XXH_LANES], stripes = length / RF_XXH_STRIPE;
    rf_xxh_start(lane, seed);
    rf_xxh_add_stripes(lane, bytes, stripes);
    return rf_xxh_finish(lane, bytes + stripes * RF_XXH_STRIPE, length, seed);
}

/* The same, without the zeros at their end. */
RF_INLINE uint64_t rf_xxh64_unpadded(const uint8_t *bytes, uint64_t length, uint64_t seed) {
    while (length >= 8 && !rf_xxh_read(bytes + length - 8, 8)) length -= 8;
    while (length && !bytes[length - 1]) length--;
    return rf_xxh64(bytes, length, seed);
}

/* The operations of op.h: the hash of a word's 8 bytes, and of its lowest 4. */
RF_INLINE uint64_t rf_hash_of_8_u64(uint64_t word, uint64_t seed) {
    return rf_xxh_avalanche(rf_xxh_take_8(seed + RF_XXH_PRIME_5 + 8, word));
}
RF_INLINE uint64_t rf_hash_of_4_u64(uint64_t word, uint64_t seed) {
    return rf_xxh_avalanche(rf_xxh_take_4(seed + RF_XXH_PRIME_5 + 4, (uint32_t)word));
}
#endif
