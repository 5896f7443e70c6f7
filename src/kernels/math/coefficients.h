/* src/kernels/math/coefficients.h: the output of tests/tools/coefficients.py. Do not edit.
 * A constant in several parts is their sum. Errors are absolute, with exact arithmetic. */
#ifndef RF_KERNELS_MATH_COEFFICIENTS_H
#define RF_KERNELS_MATH_COEFFICIENTS_H
#include "kernels/math/bits.h"

#define RF_LOG2_E_PART1_F32 0x1.715476p+0f
#define RF_LOG2_E_PART2_F32 0x1.4ae0cp-26f
#define RF_LOG2_E_PART1_F64 0x1.71547652b82fep+0
#define RF_LOG2_E_PART2_F64 0x1.777d0ffda0d24p-56
#define RF_LOG10_E_PART1_F32 0x1.bcb7b2p-2f
#define RF_LOG10_E_PART2_F32 (-0x1.5b235ep-27f)
#define RF_LOG10_E_PART1_F64 0x1.bcb7b1526e50ep-2
#define RF_LOG10_E_PART2_F64 0x1.95355baaafad3p-57
#define RF_LN2_F64 0x1.62e42fefa39efp-1
/* The first part is short, so its product with any exponent is exact. */
#define RF_LN2_PART1_F32 0x1.62e4p-1f
#define RF_LN2_PART2_F32 0x1.7f7d1cp-20f
#define RF_LN2_PART1_F64 0x1.62e42fefa38p-1
#define RF_LN2_PART2_F64 0x1.ef35793c7673p-45
#define RF_LOG10_2_PART1_F32 0x1.3442p-2f
#define RF_LOG10_2_PART2_F32 (-0x1.95ec1p-19f)
#define RF_LOG10_2_PART1_F64 0x1.34413509f78p-2
#define RF_LOG10_2_PART2_F64 0x1.fef311f12b358p-46
#define RF_SQRT_HALF_F32 0x1.6a09e6p-1f
#define RF_SQRT_HALF_F64 0x1.6a09e667f3bcdp-1
#define RF_TWO_THIRDS_PART1_F64 0x1.5555555555555p-1
#define RF_TWO_THIRDS_PART2_F64 0x1.5555555555555p-55
#define RF_TWO_FIFTHS_PART1_F64 0x1.999999999999ap-2
#define RF_TWO_FIFTHS_PART2_F64 (-0x1.999999999999ap-56)
#define RF_TWO_OVER_PI_F64 0x1.45f306dc9c883p-1
#define RF_HALF_PI_F32 0x1.921fb6p+0f
#define RF_HALF_PI_PART1_F64 0x1.921fb54442d18p+0
#define RF_HALF_PI_PART2_F64 0x1.1a62633145c07p-54
#define RF_HALF_PI_PART3_F64 (-0x1.f1976b7ed8fbcp-110)
#define RF_TAN_PI_EIGHTH_F64 0x1.a827999fcef32p-2

/* 2 / pi in binary, highest word first. The point follows the first word. */
RF_TABLE uint64_t rf_two_over_pi_words[] = {
    0x0000000000000000, 0xa2f9836e4e441529, 0xfc2757d1f534ddc0, 0xdb6295993c439041,
    0xfe5163abdebbc561, 0xb7246e3a424dd2e0, 0x06492eea09d1921c, 0xfe1deb1cb129a73e,
    0xe88235f52ebb4484, 0xe99c7026b45f7e41, 0x3991d639835339f4, 0x9c845f8bbdf9283b,
    0x1ff897ffde05980f, 0xef2f118b5a0a6d1f, 0x6d367ecf27cb09b7, 0x4f463f669e5fea2d,
    0x7527bac7ebe5f17b, 0x3d0739f78a5292ea, 0x6bfb5fb11f8d5d08, 0x56033046fc7b6bab,
};

/* log(k!) less Stirling's approximation to it, from k = 1. */
RF_TABLE double rf_stirling_errors[] = {
    0x1.4c071bcda0a5bp-4, 0x1.52a9b923ea649p-5, 0x1.c579a268d80b3p-6, 0x1.54a2662fd78a9p-6,
    0x1.10b4e513fcbedp-6, 0x1.c6b167bebdf36p-7, 0x1.85d4d612e4a86p-7, 0x1.552805e7b3076p-7,
    0x1.2f4871b12ab64p-7, 0x1.10f9d4c0743a7p-7, 0x1.f0593088014f8p-8, 0x1.c7018733aa9c6p-8,
    0x1.a40514700f36cp-8, 0x1.86076c002d4a7p-8, 0x1.6c08f6f194a10p-8,
};

/* (exp(t) - 1 - t) / t^2, for t in [-0.347, 0.347]; error 2^-27.7. */
RF_INLINE float rf_exp_tail_f32(float t) {
    float p = 0x1.a1256cp-13f;
    p = rf_fmaf(p, t, 0x1.6d43bp-10f);
    p = rf_fmaf(p, t, 0x1.1110ep-7f);
    p = rf_fmaf(p, t, 0x1.5554e8p-5f);
    p = rf_fmaf(p, t, 0x1.555556p-3f);
    return rf_fmaf(p, t, 0x1p-1f);
}

/* (exp(t) - 1 - t) / t^2, for t in [-0.347, 0.347]; error 2^-58.5. */
RF_INLINE double rf_exp_tail_f64(double t) {
    double p = 0x1.1f7340dbc337ep-29;
    p = rf_fma(p, t, 0x1.af4e554377204p-26);
    p = rf_fma(p, t, 0x1.27e4db46cddd1p-22);
    p = rf_fma(p, t, 0x1.71de01fdbf9cap-19);
    p = rf_fma(p, t, 0x1.a01a01a6e1e2ap-16);
    p = rf_fma(p, t, 0x1.a01a01abf85abp-13);
    p = rf_fma(p, t, 0x1.6c16c16c162c3p-10);
    p = rf_fma(p, t, 0x1.11111111100bep-7);
    p = rf_fma(p, t, 0x1.5555555555556p-5);
    p = rf_fma(p, t, 0x1.5555555555557p-3);
    return rf_fma(p, t, 0x1p-1);
}

/* (exp(t) - 1 - t) / t^2, for t in [-0.347, 0.347]; error 2^-29.4. */
RF_INLINE double rf_exp_short_tail_f64(double t) {
    double p = 0x1.a1256cd2f13c2p-13;
    p = rf_fma(p, t, 0x1.6d43af18200d3p-10);
    p = rf_fma(p, t, 0x1.1110e0c5c7f5p-7);
    p = rf_fma(p, t, 0x1.5554e8a22b84cp-5);
    p = rf_fma(p, t, 0x1.5555555a800cdp-3);
    return rf_fma(p, t, 0x1.0000000ba132cp-1);
}

/* (log(1 + t) - t) / t^2, for t in [-0.293, 0.414]; error 2^-27.3. */
RF_INLINE float rf_log_tail_f32(float t) {
    float p = 0x1.15425cp-4f;
    p = rf_fmaf(p, t, -0x1.d962f2p-4f);
    p = rf_fmaf(p, t, 0x1.e3d33ap-4f);
    p = rf_fmaf(p, t, -0x1.fcc1aep-4f);
    p = rf_fmaf(p, t, 0x1.237a56p-3f);
    p = rf_fmaf(p, t, -0x1.5559e6p-3f);
    p = rf_fmaf(p, t, 0x1.99a13p-3f);
    p = rf_fmaf(p, t, -0x1.000008p-2f);
    p = rf_fmaf(p, t, 0x1.55554ep-2f);
    return rf_fmaf(p, t, -0x1p-1f);
}

/* (2 atanh(s) - 2 s) / s^3 at t = s^2, for t in [0, 0.0295]; error 2^-54.6. */
RF_INLINE double rf_atanh_tail_f64(double t) {
    double p = 0x1.0c0aff044a97p-3;
    p = rf_fma(p, t, 0x1.0fbde0f4ad17bp-3);
    p = rf_fma(p, t, 0x1.3b1c3c1c81c8fp-3);
    p = rf_fma(p, t, 0x1.745cf8e4bba1bp-3);
    p = rf_fma(p, t, 0x1.c71c7201a55d7p-3);
    p = rf_fma(p, t, 0x1.2492492476a1ap-2);
    p = rf_fma(p, t, 0x1.9999999999a39p-2);
    return rf_fma(p, t, 0x1.5555555555555p-1);
}

/* (2 atanh(s) - 2 s) / s^3 at t = s^2, for t in [0, 0.0295]; error 2^-29.7. */
RF_INLINE double rf_atanh_short_tail_f64(double t) {
    double p = 0x1.ddd4dad98e4c4p-3;
    p = rf_fma(p, t, 0x1.245c273432202p-2);
    p = rf_fma(p, t, 0x1.9999eb9d6ddfep-2);
    return rf_fma(p, t, 0x1.5555554ba8b0ep-1);
}

/* 2/7 + 2/9 t + 2/11 t^2 + ..., for t in [0, 0.0295]; error 2^-51.7. */
RF_INLINE double rf_atanh_far_tail_f64(double t) {
    double p = 0x1.d9cc795cc9ae7p-4;
    p = rf_fma(p, t, 0x1.e01f44110e9cep-4);
    p = rf_fma(p, t, 0x1.1115a247755e8p-3);
    p = rf_fma(p, t, 0x1.3b13a51cd4d2fp-3);
    p = rf_fma(p, t, 0x1.745d175518b2dp-3);
    p = rf_fma(p, t, 0x1.c71c71c7153b2p-3);
    return rf_fma(p, t, 0x1.2492492492497p-2);
}

/* (sin(r) - r) / r^3 at t = r^2, for t in [0, 0.618]; error 2^-25.3. */
RF_INLINE float rf_sin_tail_f32(float t) {
    float p = -0x1.9ac6fcp-13f;
    p = rf_fmaf(p, t, 0x1.110c24p-7f);
    return rf_fmaf(p, t, -0x1.555552p-3f);
}

/* (cos(r) - 1 + r^2 / 2) / r^4 at t = r^2, for t in [0, 0.618]; error 2^-28.6. */
RF_INLINE float rf_cos_tail_f32(float t) {
    float p = 0x1.9bd67p-16f;
    p = rf_fmaf(p, t, -0x1.6c12cep-10f);
    return rf_fmaf(p, t, 0x1.555554p-5f);
}

/* (sin(r) - r) / r^3 at t = r^2, for t in [0, 0.618]; error 2^-56.6. */
RF_INLINE double rf_sin_tail_f64(double t) {
    double p = -0x1.ab161757f0c63p-41;
    p = rf_fma(p, t, 0x1.61217c1864fa1p-33);
    p = rf_fma(p, t, -0x1.ae64540f0ba18p-26);
    p = rf_fma(p, t, 0x1.71de3a545e7p-19);
    p = rf_fma(p, t, -0x1.a01a01a019926p-13);
    p = rf_fma(p, t, 0x1.111111111111p-7);
    return rf_fma(p, t, -0x1.5555555555555p-3);
}

/* (cos(r) - 1 + r^2 / 2) / r^4 at t = r^2, for t in [0, 0.618]; error 2^-58.6. */
RF_INLINE double rf_cos_tail_f64(double t) {
    double p = -0x1.907c0e63adbb6p-37;
    p = rf_fma(p, t, 0x1.1eeb66b683028p-29);
    p = rf_fma(p, t, -0x1.27e4fa15bd814p-22);
    p = rf_fma(p, t, 0x1.a01a019f4d0edp-16);
    p = rf_fma(p, t, -0x1.6c16c16c1696p-10);
    return rf_fma(p, t, 0x1.5555555555555p-5);
}

/* (sin(r) - r) / r^3 at t = r^2, for t in [0, 2.47]; error 2^-35.0. */
RF_INLINE double rf_sin_wide_tail_f64(double t) {
    double p = -0x1.9da9682c156a5p-26;
    p = rf_fma(p, t, 0x1.719648efb923dp-19);
    p = rf_fma(p, t, -0x1.a0190439fe6c3p-13);
    p = rf_fma(p, t, 0x1.11110fd8364f3p-7);
    return rf_fma(p, t, -0x1.555555545de0bp-3);
}

/* (atan(r) - r) / r^3 at t = r^2, for t in [0, 0.172]; error 2^-54.3. */
RF_INLINE double rf_atan_tail_f64(double t) {
    double p = -0x1.39f38ad451ea6p-6;
    p = rf_fma(p, t, 0x1.41495cefb6c73p-5);
    p = rf_fma(p, t, -0x1.a090d1950d2b4p-5);
    p = rf_fma(p, t, 0x1.dfe49b2919c4ep-5);
    p = rf_fma(p, t, -0x1.10fa5ee9ab25cp-4);
    p = rf_fma(p, t, 0x1.3b126143b5cbcp-4);
    p = rf_fma(p, t, -0x1.745d0b153ffadp-4);
    p = rf_fma(p, t, 0x1.c71c7184c32bfp-4);
    p = rf_fma(p, t, -0x1.24924924355d5p-3);
    p = rf_fma(p, t, 0x1.999999999933dp-3);
    return rf_fma(p, t, -0x1.5555555555555p-2);
}

/* (atan(r) - r) / r^3 at t = r^2, for t in [0, 0.172]; error 2^-25.9. */
RF_INLINE double rf_atan_short_tail_f64(double t) {
    double p = -0x1.082f6c98ac69ap-4;
    p = rf_fma(p, t, 0x1.b8099094da58fp-4);
    p = rf_fma(p, t, -0x1.241fe6a0f8387p-3);
    p = rf_fma(p, t, 0x1.99972e94b0b7p-3);
    return rf_fma(p, t, -0x1.55555445f9781p-2);
}
#endif
