/* src/kernels/math/gamma.h: gamma draws, by the rejection method of Marsaglia and Tsang (2000).
 * `key` names a stream that belongs to one element. Attempt j takes its blocks 2 j and 2 j + 1.
 * Released streams never change. */
#ifndef RF_KERNELS_MATH_GAMMA_H
#define RF_KERNELS_MATH_GAMMA_H
#include "kernels/math/draws.h"
#include "kernels/math/logarithms.h"

/* log(1 + w) - w + w^2 / 2 - w^3 / 3. Near 0 those terms would cancel. */
RF_INLINE double rf_log1p_from_fourth_term(double w) {
    double square = w * w, logarithm = rf_log1p_f64(w);
    double series = rf_fma(w, rf_fma(w, rf_fma(w, 1.0 / 7, -1.0 / 6), 1.0 / 5), -1.0 / 4);
    double difference = rf_fma(square, rf_fma(w, -1.0 / 3, 0.5), logarithm - w);
    return rf_fabs(w) < 0x1p-10 ? square * square * series : difference;
}

/* A draw for a shape of 1 or more, or else for shape + 1; negative if the attempt is rejected.
 * It has no branches, so loops over it vectorise. */
RF_INLINE double rf_gamma_attempt(double normal, double exponential, double shape) {
    double d = shape + (shape < 1 ? 2.0 / 3 : -1.0 / 3);
    double w = normal / (3 * RF_IEEE(sqrt)(d)), root = 1 + w;
    double log_chance = 3 * (d * rf_log1p_from_fourth_term(w)); /* NaN if w is below -1 */
    return -exponential < log_chance ? d * (root * root * root) : -1;
}

/* What takes an accepted draw for shape + 1 down to `shape`. */
RF_INLINE double rf_gamma_shrinkage(double exponential, double shape) {
    double factor = rf_exp_f64(-exponential / rf_fabs(shape));
    return shape < 1 ? factor : 1;
}

RF_INLINE bool rf_gamma_takes(double shape) { return (shape >= 0) & (shape < RF_INF_F64); }

/* An infinite shape gives infinity, and a negative one or NaN the canonical NaN. */
RF_COLD double rf_random_gamma_f64(uint64_t key, double shape) {
    if (!rf_gamma_takes(shape)) return shape > 0 ? shape : RF_NAN_F64;
    for (uint64_t attempt = 0; attempt < RF_MOST_ATTEMPTS; attempt++) {
        rf_philox_block second = rf_stream_block(key, 2 * attempt + 1);
        double value =
            rf_gamma_attempt(rf_random_normal_part_f64(rf_stream_block(key, 2 * attempt), 0),
                             rf_random_exponential_part_f64(second, 0), shape);
        if (value < 0) continue;
        if (shape >= 1) return value;
        return value * rf_gamma_shrinkage(rf_random_exponential_part_f64(second, 1), shape);
    }
    return shape;
}
#endif
