/* The checksums that can be filters. */
#include "io/codec/stages.h"

#include <libdeflate.h>
#include <pthread.h>

/* Modulo 65535, but only 0 gives 0. */
static uint64_t fold(uint64_t sum) { return sum ? (sum - 1) % 65535 + 1 : 0; }

/* Over big-endian words. A run is as long as its weighted sum allows in 32 bits. */
uint32_t rf_fletcher32(const void *bytes, int64_t size) {
    enum { RUN = 256 };
    const uint8_t *at = bytes;
    uint64_t sum = 0, sum_of_sums = 0;
    for (int64_t left = size / 2; left > 0; left -= RUN) {
        int words = (int)RF_MIN(left, RUN);
        uint32_t plain = 0, weighted = 0;
#pragma omp simd reduction(+ : plain, weighted)
        for (int i = 0; i < words; i++) {
            uint16_t word = (uint16_t)(at[2 * i] << 8 | at[2 * i + 1]);
            plain += word;
            weighted += (uint32_t)word * (uint16_t)(words - i);
        }
        sum_of_sums = fold(sum_of_sums + (uint64_t)words * sum + weighted);
        sum = fold(sum + plain);
        at += 2 * words;
    }
    if (size % 2) {
        sum = fold(sum + ((uint64_t)at[0] << 8));
        sum_of_sums = fold(sum_of_sums + sum);
    }
    return (uint32_t)(sum_of_sums << 16 | sum);
}

uint32_t rf_crc32(const void *bytes, int64_t size) {
    return libdeflate_crc32(0, bytes, (size_t)size);
}

uint32_t rf_adler32(const void *bytes, int64_t size) {
    return libdeflate_adler32(1, bytes, (size_t)size);
}

/* remainders[k][b] is that of the byte b with k zeros after it. */
enum { STRIDE = 16 };
static uint32_t remainders[STRIDE][256];

static void tabulate_remainders(void) {
    const uint32_t castagnoli = 0x82f63b78;
    for (uint32_t byte = 0; byte < 256; byte++) {
        uint32_t rest = byte;
        for (int k = 0; k < STRIDE; k++) {
            for (int bit = 0; bit < 8; bit++) rest = rest >> 1 ^ (rest & 1 ? castagnoli : 0);
            remainders[k][byte] = rest;
        }
    }
}

uint32_t rf_crc32c(const void *bytes, int64_t size) {
    static pthread_once_t once = PTHREAD_ONCE_INIT;
    pthread_once(&once, tabulate_remainders);
    const uint8_t *at = bytes;
    uint32_t sum = UINT32_MAX;
    for (; size >= STRIDE; size -= STRIDE, at += STRIDE) {
        uint32_t next = 0;
#pragma GCC unroll 16
        for (int i = STRIDE - 1; i >= 0; i--)
            next ^= remainders[STRIDE - 1 - i][i < 4 ? (uint8_t)(at[i] ^ sum >> 8 * i) : at[i]];
        sum = next;
    }
    for (; size > 0; size--) sum = sum >> 8 ^ remainders[0][(uint8_t)(sum ^ *at++)];
    return ~sum;
}
