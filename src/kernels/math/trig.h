/* src/kernels/math/trig.h: sin, cos and tan, within 1 ulp for every finite argument.
 * The rf_*_near functions have no branches, so loops over them vectorise. They give the same bits
 * as the full functions unless rf_angle_is_far, and some harmless value if it is. */
#ifndef RF_KERNELS_MATH_TRIG_H
#define RF_KERNELS_MATH_TRIG_H
#include "kernels/math/coefficients.h"
#include "kernels/math/pair.h"

RF_INLINE bool rf_angle_is_far_f32(float x) { return rf_fabsf(x) >= 0x1p40f; }
RF_INLINE bool rf_angle_is_far_f64(double x) { return rf_fabs(x) >= 0x1p40; }

/* quarters * pi / 2 + r, with |r| up to pi / 4. */
typedef struct {
    uint64_t quarters;
    rf_pair r;
} rf_reduced_angle;

RF_INLINE rf_reduced_angle rf_reduced_angle_of(uint64_t quarters, rf_pair r) {
    rf_reduced_angle angle = {quarters, r};
    return angle;
}

/* The sine and cosine of r, each as a leading term and the sum of the others. */
RF_INLINE void rf_sine_and_cosine(rf_pair r, rf_pair *sine, rf_pair *cosine) {
    double square = r.high * r.high, minus_half = -0.5 * r.high;
    double head = rf_fma(minus_half, r.high, 1);
    double head_error = rf_fma(-r.high, r.low, rf_fma(minus_half, r.high, 1 - head));
    *cosine = rf_pair_of(head, rf_fma(square * square, rf_cos_tail_f64(square), head_error));
    *sine = rf_pair_of(r.high, rf_fma(r.high * square, rf_sin_tail_f64(square), r.low * head));
}

/* The sine of an angle after that many more quarter turns. */
RF_INLINE double rf_sin_reduced(rf_reduced_angle angle, uint64_t more) {
    rf_pair s, c;
    rf_sine_and_cosine(angle.r, &s, &c);
    uint64_t quarters = angle.quarters + more;
    double sine = s.high + s.low, cosine = c.high + c.low;
    return rf_f64_of_bits(rf_bits_of_f64(quarters & 1 ? cosine : sine) ^ (quarters >> 1 << 63));
}

RF_INLINE double rf_tan_reduced(rf_reduced_angle angle) {
    rf_pair s, c;
    rf_sine_and_cosine(angle.r, &s, &c);
    bool odd = angle.quarters & 1;
    rf_pair ratio = rf_pair_div(rf_pair_ordered_sum(odd ? -c.high : s.high, odd ? -c.low : s.low),
                                rf_pair_ordered_sum(odd ? s.high : c.high, odd ? s.low : c.low));
    return ratio.high + ratio.low;
}

/* Of |x|, which is not far. */
RF_INLINE rf_reduced_angle rf_reduce_near(double x) {
    x = rf_fabs(x);
    double rounded = rf_fma(x, RF_TWO_OVER_PI_F64, RF_ROUNDER_F64), k = rounded - RF_ROUNDER_F64;
    rf_pair rest = rf_pair_scale(rf_pair_of(RF_HALF_PI_PART2_F64, RF_HALF_PI_PART3_F64), -k);
    return rf_reduced_angle_of(rf_bits_of_f64(rounded),
                               rf_pair_plus(rest, rf_fma(k, -RF_HALF_PI_PART1_F64, x)));
}

/* The 64 bits of 2 / pi that start `offset` bits into its table. */
RF_INLINE uint64_t rf_two_over_pi_at(int offset) {
    const uint64_t *word = rf_two_over_pi_words + offset / 64;
    return word[0] << offset % 64 | word[1] >> 1 >> (63 - offset % 64);
}

/* Of a far |x|, by Payne and Hanek's method: multiply the significand by the
 * 192 bits of 2 / pi that matter, as earlier ones add whole turns and later ones too little. */
RF_INLINE rf_reduced_angle rf_reduce_far(double x) {
    x = rf_fabs(x);
    if (x == RF_INF_F64) return rf_reduced_angle_of(0, rf_pair_of(RF_NAN_F64, 0));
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
    return rf_reduced_angle_of((top >> 62) + (high >> 63), r);
}

RF_INLINE double rf_times_sign_of(double value, double x) {
    return rf_f64_of_bits(rf_bits_of_f64(value) ^ (rf_bits_of_f64(x) & RF_SIGN_BIT_F64));
}

RF_INLINE double rf_sin_near_f64(double x) {
    return rf_times_sign_of(rf_sin_reduced(rf_reduce_near(x), 0), x);
}
RF_INLINE double rf_cos_near_f64(double x) { return rf_sin_reduced(rf_reduce_near(x), 1); }
RF_INLINE double rf_tan_near_f64(double x) {
    return rf_times_sign_of(rf_tan_reduced(rf_reduce_near(x)), x);
}

RF_COLD double rf_sin_far(double x) {
    return rf_times_sign_of(rf_sin_reduced(rf_reduce_far(x), 0), x);
}
RF_COLD double rf_cos_far(double x) { return rf_sin_reduced(rf_reduce_far(x), 1); }
RF_COLD double rf_tan_far(double x) {
    return rf_times_sign_of(rf_tan_reduced(rf_reduce_far(x)), x);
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
RF_INLINE float rf_tan_near_f32(float x) {
    float tangent = (float)(rf_sin_shifted_near_f32(0, x) / rf_sin_shifted_near_f32(1, x));
    return x == 0 ? x : tangent;
}

#define RF_NEAR_OR_FAR(name, t, type)                                                              \
    RF_INLINE type rf_##name##_##t(type x) {                                                       \
        return rf_angle_is_far_##t(x) ? (type)rf_##name##_far(x) : rf_##name##_near_##t(x);        \
    }
RF_NEAR_OR_FAR(sin, f32, float)
RF_NEAR_OR_FAR(sin, f64, double)
RF_NEAR_OR_FAR(cos, f32, float)
RF_NEAR_OR_FAR(cos, f64, double)
RF_NEAR_OR_FAR(tan, f32, float)
RF_NEAR_OR_FAR(tan, f64, double)
#undef RF_NEAR_OR_FAR
#endif
