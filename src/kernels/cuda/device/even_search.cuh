/* src/kernels/cuda/device/even_search.cuh: math/search.h for a float table that is about evenly
 * spaced, as a histogram's edges are. Most searches read nothing of it.
 *
 * position() never decreases, and puts entry i near i + 1/2. So a value that is nearer to the
 * integer k than any entry comes has exactly k entries below it. */
#ifndef RF_KERNELS_CUDA_DEVICE_EVEN_SEARCH_CUH
#define RF_KERNELS_CUDA_DEVICE_EVEN_SEARCH_CUH
#include "kernels/cuda/device/warp.cuh"
#include "kernels/math/search.h"

template <class T>
RF_COLD int64_t rf_search_near(const T *table, int64_t size, T x, T low, T scale) {
    const T place = (x - low) * scale;
    const int64_t guess = place >= 0 && place < T(size) ? (int64_t)place + 1 : 0;
    if constexpr (sizeof(T) == 4)
        return rf_search_f32(table, size, x, guess);
    else
        return rf_search_f64(table, size, x, guess);
}

template <class T> struct rf_even_search {
    static constexpr int MOST_SURVEYED = 8192;
    static constexpr float ROUNDER = 0x1.8p23F; /* adding it leaves an integer in the low bits */
    T low = 0, scale = 0;
    float top = 0, clearance = 0; /* NaN or at most 0 for an uneven table */

    RF_METHOD float position(T x) const {
        if constexpr (sizeof(T) == 4)
            return fmaf(x - low, scale, 0.5F);
        else
            return (float)fma(x - low, scale, 0.5);
    }

    /* The whole warp. */
    RF_METHOD void begin(const T *table, int64_t size) {
        if (size < 2) return;
        low = table[0];
        scale = T(size - 1) / (table[size - 1] - low);
        if (size > MOST_SURVEYED) return;
        top = (float)(int)size;
        uint32_t furthest = 0; /* a float's bits, among which NaN is the largest */
#pragma unroll 4
        for (int i = rf_lane(); i < (int)size; i += RF_WARP) {
            const uint32_t astray = rf_bits_of_f32(fabsf(position(table[i]) - ((float)i + 0.5F)));
            furthest = RF_MAX(furthest, astray);
        }
        /* A little under a half, for the roundings in these differences. */
        clearance = 0x1.ffffp-2F - rf_f32_of_bits(rf_warp_total<RF_COMBINE_MAX>(furthest));
    }

    RF_METHOD int64_t find(const T *table, int64_t size, T x) const {
        const float at = fminf(fmaxf(position(x), 0), top); /* NaN becomes 0 */
        const float rounded = at + ROUNDER;
        if (fabsf(at - (rounded - ROUNDER)) < clearance)
            return rf_bits_of_f32(rounded) - rf_bits_of_f32(ROUNDER);
        return rf_search_near(table, size, x, low, scale);
    }
};
#endif
