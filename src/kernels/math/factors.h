/* src/kernels/math/factors.h: turns factors into terms that can be added, and their sums back into
 * a product. lang/lower/product.h explains how they are used. None of these has a branch. */
#ifndef RF_KERNELS_MATH_FACTORS_H
#define RF_KERNELS_MATH_FACTORS_H
#include "kernels/math/logarithms.h"

/* log2(x) - rough, to within 2^-68, where x is not negative and `rough` is within 2^-20 of log2(x).
 * It is 0 if that is not finite. */
RF_INLINE double rf_log2_rest_f64(double x, double rough) {
    double k, f = rf_log_reduce_f64(x, &k);
    rf_pair fraction = rf_pair_mul(rf_log_as_pair(1 + f), rf_pair_log2_e());
    double rest = ((k - rough) + fraction.high) + fraction.low;
    return rf_fabs(rough) < RF_INF_F64 ? rest : 0;
}

/* 2^(a + b), for a finite b. One step of Newton's method with the wide logarithm leaves little more
 * than the last rounding. The whole power of 2 is applied in two halves, as in exp_log.h. */
RF_INLINE double rf_exp2_of_sum_f64(double a, double b) {
    const double rounder = RF_ROUNDER_F64 + 2 * 1023;
    rf_pair sum = rf_pair_sum(a, b);
    double clamped = rf_clamp_f64(sum.high, 1100), rounded = clamped + rounder;
    rf_pair fraction =
        rf_pair_sum(clamped - (rounded - rounder), clamped == sum.high ? sum.low : 0);
    rf_pair wanted = rf_pair_mul(fraction, rf_pair_ln2());
    double power = rf_exp_of_pair(wanted);
    rf_pair reached = rf_log_as_pair(power);
    power = rf_fma(power, (wanted.high - reached.high) + (wanted.low - reached.low), power);
    uint64_t exponents = rf_bits_of_f64(rounded) & 0xfff, half = exponents >> 1;
    return power * rf_f64_of_bits(half << 52) * rf_f64_of_bits((exponents - half) << 52);
}

/* An integer above 0 is 2^z times an odd number, which modulo 2^16 is (-1)^s 5^t. The exponents z,
 * s and t add up under multiplication. They lie in one word, with room for the sums of 64 factors,
 * which is more than a product below 2^64 has besides ones. */
enum { RF_RESIDUE_BITS = 16, RF_RESIDUE_S_AT = 24, RF_RESIDUE_Z_AT = 32 };

RF_INLINE uint64_t rf_residue_log_u64(uint64_t x) {
    uint64_t z = 63 - (uint64_t)rf_leading_zeros((x & (0 - x)) | 1);
    uint32_t odd = (uint32_t)(x >> z), s = odd >> 1 & 1, t = 0;
    uint32_t left = s ? 0 - odd : odd, inverse = 0xcccccccd; /* of 5^(2^bit), modulo 2^32 */
    for (int bit = 0; bit < RF_RESIDUE_BITS - 2; bit++) {
        uint32_t is_set = left >> (bit + 2) & 1;
        left *= is_set ? inverse : 1;
        t |= is_set << bit;
        inverse *= inverse;
    }
    return z << RF_RESIDUE_Z_AT | s << RF_RESIDUE_S_AT | t;
}

/* The integer nearest to `estimate` whose low 16 bits are those that a sum of such words stands
 * for. It wraps at 2^64. */
RF_INLINE uint64_t rf_match_residue_u64(uint64_t estimate, uint64_t logs) {
    uint64_t z = logs >> RF_RESIDUE_Z_AT;
    uint32_t odd = logs >> RF_RESIDUE_S_AT & 1 ? 0xffffffff : 1, power = 5;
    for (int bit = 0; bit < RF_RESIDUE_BITS - 2; bit++) {
        odd *= logs >> bit & 1 ? power : 1;
        power *= power;
    }
    uint64_t residue = z < RF_RESIDUE_BITS ? (uint64_t)odd << z : 0;
    const uint64_t modulus = 1 << RF_RESIDUE_BITS;
    return estimate + (residue - estimate + modulus / 2) % modulus - modulus / 2;
}
#endif
