/* src/kernels/cuda/device/sort_arguments.h: what the host passes to sort.cuh. C11 and NVRTC. */
#ifndef RF_KERNELS_CUDA_DEVICE_SORT_ARGUMENTS_H
#define RF_KERNELS_CUDA_DEVICE_SORT_ARGUMENTS_H
#include "base/prelude.h"

enum { RF_DIGIT_BITS = 8, RF_DIGIT_BINS = 1 << RF_DIGIT_BITS, RF_SORT_COUNTING_THREADS = 512 };

typedef struct {
    const void *keys;
    const uint32_t *order; /* NULL stands for 0, 1, 2 and so on */
    void *keys_out;
    uint32_t *order_out;
    uint32_t *starts;   /* of each bin of each digit */
    uint32_t *posts;    /* for each bin of each tile; zeroed before a pass */
    uint8_t *is_shared; /* by digit: whether all keys have the same */
    uint32_t count;
    int digits, digit; /* how many are counted, and the one that a pass sorts by */
} rf_sort_arguments;

/* A block's shared memory: its tile of pairs, and a word a bin for each warp and for the tile. */
RF_INLINE int rf_sort_shared_bytes(int key_bytes, int threads, int items) {
    return threads * items * (key_bytes + 4) + (threads / 32 + 1) * RF_DIGIT_BINS * 4;
}
#endif
