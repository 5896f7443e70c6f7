/* src/kernels/math/counts.h: Poisson and binomial draws. `key` names a stream that belongs to one
 * element, and `first` is its block 0. Released streams never change.
 *
 * A mean below 10 inverts the distribution. Others use Hormann's transformed rejection (PTRS and
 * BTRS, 1993), where attempt j takes block j. There a count is held as its distance from a whole
 * number near the mean, so that every integer can be drawn even beyond 2^53. */
#ifndef RF_KERNELS_MATH_COUNTS_H
#define RF_KERNELS_MATH_COUNTS_H
#include "kernels/math/draws.h"
#include "kernels/math/logarithms.h"

#define RF_LEAST_REJECTION_MEAN 10
/* NumPy's limit, which is ten standard deviations below 2^63. */
#define RF_MOST_POISSON_MEAN 9.223372006484771e18

/* A walk up the counts from 0, which takes each one's probability, `mass`, out of `unit`. */
typedef struct {
    double unit, mass, trials, odds;
} rf_walk;

RF_INLINE rf_walk rf_poisson_walk(rf_philox_block first, double mean) {
    rf_walk walk = {rf_random_unit_part_f64(first, 0), rf_exp_f64(-mean), 1, mean};
    return walk;
}

/* Of the rarer outcome. */
RF_INLINE rf_walk rf_binomial_walk(rf_philox_block first, double trials, double p) {
    rf_walk walk = {rf_random_unit_part_f64(first, 0), rf_exp_f64(trials * rf_log1p_f64(-p)),
                    trials, p / (1 - p)};
    return walk;
}

/* Whether the draw is above `count`; once false, it stays so. A count uses up `used` trials, 0
 * or 1. Rounding may leave some of `unit` when the mass is gone, and that ends the walk too. */
RF_INLINE bool rf_walk_passes(double *unit, double *mass, double trials, double odds, double used,
                              double count) {
    *unit -= *mass;
    *mass *= (trials - count * used) * odds * (1 / (count + 1));
    return (*unit >= 0) & (*mass > 0x1p-64);
}

RF_INLINE int64_t rf_walk_to_end(rf_walk w, double used) {
    int count = 0;
    while (rf_walk_passes(&w.unit, &w.mass, w.trials, w.odds, used, count)) count++;
    return count;
}

/* log(k!) - log(sqrt(2 pi k) (k / e)^k), for a whole k from 1. */
RF_INLINE double rf_stirling_error(double k) {
    const int listed = sizeof rf_stirling_errors / sizeof *rf_stirling_errors;
    if (k <= listed) return rf_stirling_errors[(int)k - 1];
    double inverse = 1 / k, t = inverse * inverse;
    return inverse * rf_fma(t, rf_fma(t, rf_fma(t, -1.0 / 1680, 1.0 / 1260), -1.0 / 360), 1.0 / 12);
}

/* The log of the Poisson probability of the whole number k, which is `excess` above the mean.
 * In Loader's form (2000) no large terms cancel: k log(k / mean) - excess is a series near the
 * mean. */
RF_COLD double rf_log_poisson(double k, double mean, double excess) {
    if (k == 0) return -mean;
    double s = excess / (k + mean), square = s * s;
    double deviance = square < 0.029 ? s * rf_fma(k * square, rf_atanh_tail_f64(square), excess)
                                     : rf_fma(k, rf_log_positive_f64(k / mean), -excess);
    return -deviance - rf_stirling_error(k) -
           0.5 * rf_log_positive_f64(4 * RF_HALF_PI_PART1_F64 * k);
}

/* The constants of a hat, and a candidate that it gives. */
typedef struct {
    double a, b, centre, squeeze;
} rf_hat;
typedef struct {
    double distance;
    double level; /* uniform below the hat's density there */
    bool is_sure; /* it lies in a box that is all below the distribution */
} rf_proposal;

RF_INLINE rf_proposal rf_hat_candidate(rf_hat hat, rf_philox_block block) {
    double u = (rf_random_unit_part_f64(block, 0) - 0.5) + 0x1p-54, margin = 0.5 - rf_fabs(u);
    double v = rf_step_middle_f64(block.high), steepness = hat.a / margin;
    rf_proposal candidate = {RF_IEEE(floor)(rf_fma(rf_fma(2, steepness, hat.b), u, hat.centre)),
                             v / (steepness / margin + hat.b), margin >= 0.07 && v <= hat.squeeze};
    return candidate;
}

RF_INLINE int64_t rf_count_at(double whole, double distance) {
    return (int64_t)((uint64_t)(int64_t)whole + (uint64_t)(int64_t)distance);
}

/* A mean that is negative or NaN gives 0. */
RF_COLD int64_t rf_poisson_from(uint64_t key, rf_philox_block first, double mean) {
    if (!(mean > 0)) return 0;
    if (mean < RF_LEAST_REJECTION_MEAN) return rf_walk_to_end(rf_poisson_walk(first, mean), 0);
    mean = RF_MIN(mean, RF_MOST_POISSON_MEAN);
    double whole = RF_IEEE(floor)(mean), rest = mean - whole;
    double b = 0.931 + 2.53 * RF_IEEE(sqrt)(mean);
    /* The published hat dips 0.6% below the distribution near a mean of 14, and its box pokes out
     * near 32. So the hat is raised by 1% and the box lowered by 2%. */
    rf_hat hat = {-0.059 + 0.02483 * b, b, rest + 0.43, 0.98 * (0.9277 - 3.6224 / (b - 2))};
    for (uint64_t attempt = 0; attempt < RF_MOST_ATTEMPTS; attempt++) {
        rf_proposal c = rf_hat_candidate(hat, attempt ? rf_stream_block(key, attempt) : first);
        double k = whole + c.distance;
        if (k < 0) continue;
        if (c.is_sure || rf_log_positive_f64(c.level * 1.01 * (1.1239 + 1.1328 / (b - 3.4))) <=
                             rf_log_poisson(k, mean, c.distance - rest))
            return rf_count_at(whole, c.distance);
    }
    return (int64_t)whole;
}

/* The mean of the successes is whole + rest, and that of the failures is others - rest. */
typedef struct {
    double whole, others, rest;
} rf_binomial_means;

/* Up to a constant: a binomial count is a pair of Poisson counts with a given sum. */
RF_INLINE double rf_log_binomial(rf_binomial_means m, double distance) {
    return rf_log_poisson(m.whole + distance, m.whole + m.rest, distance - m.rest) +
           rf_log_poisson(m.others - distance, m.others - m.rest, m.rest - distance);
}

/* For n and p above 0, and p up to 1/2. */
RF_INLINE int64_t rf_binomial_of_rarer(uint64_t key, rf_philox_block first, int64_t n, double p) {
    double trials = (double)n, mean = trials * p;
    if (mean < RF_LEAST_REJECTION_MEAN)
        return rf_walk_to_end(rf_binomial_walk(first, trials, p), 1);
    double whole = RF_IEEE(floor)(mean), high = (double)(n >> 11 << 11), low = (double)(n & 2047);
    rf_binomial_means means = {whole, (double)(n - (int64_t)whole),
                               rf_fma(low, p, rf_fma(high, p, -whole))};
    double spread = RF_IEEE(sqrt)(mean * (1 - p)), b = 1.15 + 2.53 * spread;
    rf_hat hat = {-0.0873 + 0.0248 * b + 0.01 * p, b, means.rest + 0.5, 0.92 - 4.2 / b};
    for (uint64_t attempt = 0; attempt < RF_MOST_ATTEMPTS; attempt++) {
        rf_proposal c = rf_hat_candidate(hat, attempt ? rf_stream_block(key, attempt) : first);
        if (c.distance < -whole || c.distance > means.others) continue;
        if (c.is_sure || rf_log_positive_f64(c.level * (2.83 + 5.1 / b) * spread) <=
                             rf_log_binomial(means, c.distance) -
                                 rf_log_binomial(means, RF_IEEE(floor)(means.rest + p)))
            return rf_count_at(whole, c.distance);
    }
    return (int64_t)whole;
}

/* A negative n, or a p that is negative or NaN, gives 0. */
RF_COLD int64_t rf_binomial_from(uint64_t key, rf_philox_block first, int64_t n, double p) {
    if (n <= 0 || !(p > 0)) return 0;
    if (p >= 1) return n;
    int64_t rarer = rf_binomial_of_rarer(key, first, n, p > 0.5 ? 1 - p : p);
    return p > 0.5 ? n - rarer : rarer;
}

RF_INLINE int64_t rf_random_poisson_f64(uint64_t key, double mean) {
    return rf_poisson_from(key, rf_stream_block(key, 0), mean);
}
RF_INLINE int64_t rf_random_binomial_f64(uint64_t key, int64_t n, double p) {
    return rf_binomial_from(key, rf_stream_block(key, 0), n, p);
}
#endif
