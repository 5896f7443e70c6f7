/* src/kernels/cuda/device/thread.cuh: what one thread holds and moves. */
#ifndef RF_KERNELS_CUDA_DEVICE_THREAD_CUH
#define RF_KERNELS_CUDA_DEVICE_THREAD_CUH
#include "base/dtype.h"
#include "kernels/cuda/device/arguments.h"
#include "kernels/math/bits.h"

#define RF_METHOD __device__ __forceinline__

template <int SLOTS> struct rf_arguments {
    rf_kernel_head head;
    uint64_t slot[SLOTS ? SLOTS : 1];
};

/* ITEMS consecutive rows of WIDTH elements, moved up to 16 bytes at a time. Its first row must be
 * a multiple of ITEMS; the padding of columns lets it run past the last. */
template <class T, int ITEMS, int WIDTH = 1> struct alignas(RF_MIN(ITEMS * sizeof(T), 16)) rf_pack {
    T at[ITEMS * WIDTH];

    RF_METHOD void load(const void *column, uint32_t row) {
        *this = *(const rf_pack *)((const T *)column + row * WIDTH);
    }
    /* Starts bringing rows into the L2 cache. Both numbers are multiples of 16. */
    static RF_METHOD void prefetch(const void *column, uint32_t row, uint32_t rows) {
#if __CUDA_ARCH__ >= 900
        asm("cp.async.bulk.prefetch.L2.global [%0], %1;" ::"l"((const T *)column + row * WIDTH),
            "r"(rows * WIDTH * (uint32_t)sizeof(T)));
#endif
    }
    RF_METHOD void store(void *column, uint32_t row) const {
        *(rf_pack *)((T *)column + row * WIDTH) = *this;
    }
};

template <class T> RF_INLINE T rf_from_word(uint64_t word) { return (T)word; }
template <> RF_METHOD float rf_from_word<float>(uint64_t word) {
    return rf_f32_of_bits((uint32_t)word);
}
template <> RF_METHOD double rf_from_word<double>(uint64_t word) { return rf_f64_of_bits(word); }

template <class T> RF_INLINE uint64_t rf_to_word(T x) { return (uint64_t)x; }
RF_INLINE uint64_t rf_to_word(float x) { return rf_bits_of_f32(x); }
RF_INLINE uint64_t rf_to_word(double x) { return rf_bits_of_f64(x); }

template <class T> RF_INLINE T rf_look_up(uint64_t table, uint64_t size, int64_t index) {
    return (uint64_t)index < size ? __ldg((const T *)table + index) : T(0);
}
#endif
