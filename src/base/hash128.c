#include "base/hash128.h"

#include <string.h>

static uint64_t rotate(uint64_t word, int bits) { return word << bits | word >> (64 - bits); }

static void mix(uint64_t v[4], int rounds) {
    for (int i = 0; i < rounds; i++) {
        v[0] += v[1];
        v[2] += v[3];
        v[1] = rotate(v[1], 13) ^ v[0];
        v[3] = rotate(v[3], 16) ^ v[2];
        v[0] = rotate(v[0], 32) + v[3];
        v[2] += v[1];
        v[1] = rotate(v[1], 17) ^ v[2];
        v[3] = rotate(v[3], 21) ^ v[0];
        v[2] = rotate(v[2], 32);
    }
}

static void absorb(uint64_t v[4], uint64_t word) {
    v[3] ^= word;
    mix(v, 2);
    v[0] ^= word;
}

static uint64_t squeeze(uint64_t v[4]) {
    mix(v, 4);
    return v[0] ^ v[1] ^ v[2] ^ v[3];
}

rf_hash128 rf_hash128_of(rf_hash128 key, const void *bytes, size_t size) {
    uint64_t v[4] = {key.low ^ 0x736f6d6570736575U, key.high ^ 0x646f72616e646f6dU ^ 0xee,
                     key.low ^ 0x6c7967656e657261U, key.high ^ 0x7465646279746573U};
    uint64_t word;
    size_t at = 0;
    for (; size - at >= sizeof word; at += sizeof word) {
        memcpy(&word, (const char *)bytes + at, sizeof word);
        absorb(v, word);
    }
    word = 0;
    if (at < size) memcpy(&word, (const char *)bytes + at, size - at);
    absorb(v, word | (uint64_t)size << 56);
    rf_hash128 hash;
    v[2] ^= 0xee;
    hash.low = squeeze(v);
    v[1] ^= 0xdd;
    hash.high = squeeze(v);
    return hash;
}
