/* src/kernels/math/trig.h: sin and cos, within 1 ulp for every finite argument.
 * The rf_*_near functions have no branches, so loops over them vectorise. They give the same bits
 * as the full functions unless rf_angle_is_far, and some harmless value if it is. */
#ifndef RF_KERNELS_MATH_TRIG_H
#define RF_KERNELS_MATH_TRIG_H
#include "kernels/math/coefficients.h"
#include "kernels/math/pair.h"

RF_INLINE bool rf_angle_is_far_f32(float x) { return rf_fabsf(x) >= 0x1p40f; }
RF_INLINE bool rf_angle_is_far_f64(double x) { return rf_fabs(x) >= 0x1p40; }

/* sin(quarters * pi / 2 + r), for |r| up to pi / 4. */
RF_INLINE double rf_sin_reduced_f64(uint64_t quarters, rf_pair r) {
    double square = r.high * r.high, minus_half = -0.5 * r.high;
    double head = rf_fma(minus_half, r.high, 1);
    double head_error = rf_fma(-r.high, r.low, rf_fma(minus_half, r.high, 1 - head));
    double cosine = head + rf_fma(square * square, rf_cos_tail_f64(square), head_error);
    double sine = r.high + rf_fma(r.high * square, rf_sin_tail_f64(square), r.low * head);
    return rf_f64_of_bits(rf_bits_of_f64(quarters & 1 ? cosine : sine) ^ (quarters >> 1 << 63));
}

/* sin(quarters * pi / 2 + x), for x that is not negative or far. */
RF_INLINE double rf_sin_shifted_near_f64(uint64_t quarters, double x) {
    double rounded = rf_fma(x, RF_TWO_OVER_PI_F64, RF_ROUNDER_F64), k = rounded - RF_ROUNDER_F64;
    rf_pair rest = rf_pair_scale(rf_pair_of(RF_HALF_PI_PART2_F64, RF_HALF_PI_PART3_F64), -k);
    double error, r = rf_two_sum(rf_fma(k, -RF_HALF_PI_PART1_F64, x), rest.high, &error);
    return rf_sin_reduced_f64(quarters + rf_bits_of_f64(rounded), rf_pair_of(r, error + rest.low));
}

/* The 64 bits of 2 / pi that start `offset` bits into its table. */
RF_INLINE uint64_t rf_two_over_pi_at(int offset) {
    const uint64_t *word = rf_two_over_pi_words + offset / 64;
    return word[0] << offset % 64 | word[1] >> 1 >> (63 - offset % 64);
}

/* The same for a positive far x, by Payne and Hanek's method: multiply the significand by the
 * 192 bits of 2 / pi that matter, as earlier ones add whole turns and later ones too little. */
RF_COLD double rf_sin_shifted_far_f64(uint64_t quarters, double x) {
    if (x == RF_INF_F64) return RF_NAN_F64;
    uint64_t significand = (rf_bits_of_f64(x) & 0xfffffffffffff) | (uint64_t)1 << 52;
    int offset = (int)(rf_bits_of_f64(x) >> 52) - 1075 + 62;
    uint64_t second = rf_two_over_pi_at(offset + 64), third = rf_two_over_pi_at(offset + 128);
    uint64_t bottom = significand * third, carried = rf_mul_high(significand, third);
    uint64_t middle = significand * second + carried;
    uint64_t top = significand * rf_two_over_pi_at(offset) + rf_mul_high(significand, second) +
                   (middle < carried);

    /* Two bits count quarter turns. The next 128, read as signed, are the way from the nearest. */
    uint64_t high = top << 2 | middle >> 62, low = middle << 2 | bottom >> 62;
    double error, sum = rf_two_sum((double)(int64_t)(high >> 11 << 11) * 0x1p-64,
                                   (double)((high & 0x7ff) << 42 | low >> 22) * 0x1p-106, &error);
    rf_pair fraction = rf_pair_ordered_sum(sum, error + (double)(low & 0x3fffff) * 0x1p-128);
    rf_pair r = rf_pair_mul(fraction, rf_pair_of(RF_HALF_PI_PART1_F64, RF_HALF_PI_PART2_F64));
    return rf_sin_reduced_f64(quarters + (top >> 62) + (high >> 63), r);
}

RF_INLINE double rf_times_sign_of(double value, double x) {
    return rf_f64_of_bits(rf_bits_of_f64(value) ^ (rf_bits_of_f64(x) & RF_SIGN_BIT_F64));
}

RF_INLINE double rf_sin_near_f64(double x) {
    return rf_times_sign_of(rf_sin_shifted_near_f64(0, rf_fabs(x)), x);
}
RF_INLINE double rf_cos_near_f64(double x) { return rf_sin_shifted_near_f64(1, rf_fabs(x)); }

RF_INLINE double rf_sin_f64(double x) {
    if (rf_angle_is_far_f64(x)) return rf_times_sign_of(rf_sin_shifted_far_f64(0, rf_fabs(x)), x);
    return rf_sin_near_f64(x);
}
RF_INLINE double rf_cos_f64(double x) {
    return rf_angle_is_far_f64(x) ? rf_sin_shifted_far_f64(1, rf_fabs(x)) : rf_cos_near_f64(x);
}

/* sin(quarters * pi / 2 + x) to float32 accuracy, for 0 or 1 quarters. Working in float64 allows
 * one polynomial over half a turn, and costs no more than two in float32 with their corrections. */
RF_INLINE double rf_sin_shifted_near_f32(double quarters, double x) {
    double rounded = rf_fma(x, RF_TWO_OVER_PI_F64 / 2, quarters / 2) + RF_ROUNDER_F64;
    double k = rf_fma(rounded - RF_ROUNDER_F64, 2, -quarters);
    double r = rf_fma(k, -RF_HALF_PI_PART2_F64, rf_fma(k, -RF_HALF_PI_PART1_F64, x));
    double sine = rf_fma(r * r * r, rf_sin_wide_tail_f64(r * r), r);
    return rf_f64_of_bits(rf_bits_of_f64(sine) ^ rf_bits_of_f64(rounded) << 63);
}

RF_INLINE float rf_sin_near_f32(float x) {
    float sine = (float)rf_sin_shifted_near_f32(0, x);
    return x == 0 ? x : sine;
}
RF_INLINE float rf_cos_near_f32(float x) { return (float)rf_sin_shifted_near_f32(1, x); }

RF_INLINE float rf_sin_f32(float x) {
    if (!rf_angle_is_far_f32(x)) return rf_sin_near_f32(x);
    return (float)rf_times_sign_of(rf_sin_shifted_far_f64(0, rf_fabs(x)), x);
}
RF_INLINE float rf_cos_f32(float x) {
    if (!rf_angle_is_far_f32(x)) return rf_cos_near_f32(x);
    return (float)rf_sin_shifted_far_f64(1, rf_fabs(x));
}
#endif
