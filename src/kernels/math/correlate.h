/* src/kernels/math/correlate.h: weighted sums of neighbours along a line. Valid as C11 and under
 * NVRTC. Each sum takes its terms first to last: floats by fused multiply-adds, and integers modulo
 * 2^64. */
#ifndef RF_KERNELS_MATH_CORRELATE_H
#define RF_KERNELS_MATH_CORRELATE_H
#include "kernels/math/bits.h"

RF_INLINE double rf_add_product_f64(double sum, double a, double b) { return rf_fma(a, b, sum); }
RF_INLINE uint64_t rf_add_product_u64(uint64_t sum, uint64_t a, uint64_t b) { return sum + a * b; }

/* `sum` plus values[i + j] * weights[j], for j from `from` up to `to` where i + j is from bounds[0]
 * up to bounds[1]. */
#define RF_DEFINE_CORRELATION(t, T)                                                                \
    RF_INLINE T rf_correlate_##t(T sum, const T *values, const T *weights, int64_t from,           \
                                 int64_t to, const int64_t *bounds, int64_t i) {                   \
        const int64_t first = RF_MAX(bounds[0], i + from), end = RF_MIN(bounds[1], i + to);        \
        for (int64_t at = first; at < end; at++)                                                   \
            sum = rf_add_product_##t(sum, values[at], weights[at - i]);                            \
        return sum;                                                                                \
    }
RF_DEFINE_CORRELATION(f64, double)
RF_DEFINE_CORRELATION(u64, uint64_t)
#endif
