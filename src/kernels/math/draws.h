/* src/kernels/math/draws.h: random draws, as functions of a stream's key and an element's index.
 *
 * One Philox block yields four float32 or two 64-bit elements: element i is part i % 4 of block
 * i / 4, or part i % 2 of block i / 2. The rf_*_part functions take the block and i; called with
 * constants for each part of one block, they share their work.
 * Released streams never change, and that covers every rounding in the draws. */
#ifndef RF_KERNELS_MATH_DRAWS_H
#define RF_KERNELS_MATH_DRAWS_H
#include "kernels/math/exp_log.h"
#include "kernels/math/permutation.h"
#include "kernels/math/philox.h"
#include "kernels/math/trig.h"

/* A rejection sampler accepts over half of its attempts. The limit ends its loop regardless. */
enum { RF_MOST_ATTEMPTS = 128 };

RF_INLINE rf_philox_block rf_stream_block(uint64_t key, uint64_t number) {
    return rf_philox(key, number, 0, RF_PHILOX_DRAW);
}

RF_INLINE uint64_t rf_random_bits_part_u64(rf_philox_block block, uint64_t index) {
    return index & 1 ? block.high : block.low;
}

RF_INLINE uint32_t rf_random_bits_part_u32(rf_philox_block block, uint64_t index) {
    uint64_t words = rf_random_bits_part_u64(block, index / 2);
    return (uint32_t)(index & 1 ? words >> 32 : words);
}

RF_INLINE float rf_random_unit_part_f32(rf_philox_block block, uint64_t index) {
    return (float)(int32_t)(rf_random_bits_part_u32(block, index) >> 8) * 0x1p-24f;
}

RF_INLINE double rf_random_unit_part_f64(rf_philox_block block, uint64_t index) {
    return rf_f64_of_u64(rf_random_bits_part_u64(block, index) >> 11) * 0x1p-53;
}

/* The middle of one of the equal steps of (0, 1), which may round to 1. */
RF_INLINE float rf_step_middle_f32(uint32_t bits) {
    return rf_fmaf((float)bits, 0x1p-32f, 0x1p-33f);
}
RF_INLINE double rf_step_middle_f64(uint64_t bits) {
    return rf_fma(rf_f64_of_u64(bits), 0x1p-64, 0x1p-65);
}

/* Never 0. */
RF_INLINE float rf_random_exponential_part_f32(rf_philox_block block, uint64_t index) {
    float unit = rf_step_middle_f32(rf_random_bits_part_u32(block, index));
    return -rf_log_normal_f32(RF_MIN(unit, 1 - 0x1p-24f), 0);
}

RF_INLINE double rf_random_exponential_part_f64(rf_philox_block block, uint64_t index) {
    double unit = rf_step_middle_f64(rf_random_bits_part_u64(block, index));
    return -rf_log_positive_f64(RF_MIN(unit, 1 - 0x1p-53));
}

/* The correctly rounded root of 0, or of a number from 2^-100 to 2^100. These are the steps of
 * CUDA's own sqrtf, without its branch for other numbers, which would cut a pack's work apart. */
RF_INLINE float rf_moderate_sqrt_f32(float x) {
#ifdef __CUDACC_VER_MAJOR__
    float inverse;
    asm("rsqrt.approx.ftz.f32 %0, %1;" : "=f"(inverse) : "f"(fmaxf(x, 0x1p-100f)));
    float root = x * inverse;
    return rf_fmaf(rf_fmaf(-root, root, x), 0.5f * inverse, root);
#else
    return RF_IEEE(sqrtf)(x);
#endif
}

/* The Box-Muller transform: an even element is a radius times a cosine, and the next one is that
 * radius times the sine. The two inputs pick the middles of equal steps, of (0, 1) and of a turn.
 */
RF_INLINE float rf_random_normal_part_f32(rf_philox_block block, uint64_t index) {
    uint64_t words = rf_random_bits_part_u64(block, index / 2);
    uint32_t radial = (uint32_t)words, angular = (uint32_t)(words >> 32);
    float radius =
        rf_moderate_sqrt_f32(rf_fmaf(-2, rf_log_normal_f32(rf_step_middle_f32(radial), 0), 0));
    uint32_t quarters = ((angular + (1u << 29)) >> 30) + (~(uint32_t)index & 1);
    float r = (float)(int32_t)(angular << 2 | 2) * (RF_HALF_PI_F32 * 0x1p-32f), square = r * r;
    float sine = rf_fmaf(r * square, rf_sin_tail_f32(square), r);
    float cosine = rf_fmaf(square, rf_fmaf(square, rf_cos_tail_f32(square), -0.5f), 1);
    uint32_t wave = quarters & 1 ? rf_bits_of_f32(cosine) : rf_bits_of_f32(sine);
    return radius * rf_f32_of_bits(wave ^ (quarters >> 1 << 31));
}

RF_INLINE double rf_random_normal_part_f64(rf_philox_block block, uint64_t index) {
    double radius = RF_IEEE(sqrt)(0 - 2 * rf_log_positive_f64(rf_step_middle_f64(block.low)));
    uint64_t quarters = (block.high + ((uint64_t)1 << 61)) >> 62;
    double r = rf_f64_of_i64((int64_t)(block.high << 2 | 2)) * (RF_HALF_PI_PART1_F64 * 0x1p-64);
    return radius * rf_sin_reduced(rf_reduced_angle_of(quarters, rf_pair_of(r, 0)), ~index & 1);
}

/* Takes a whole block as a fraction of 128 bits, and scales it by the number of values.
 * No value's probability is off by more than 2^-64 of itself, so nothing is rejected. */
RF_INLINE uint64_t rf_block_up_to(rf_philox_block block, uint64_t highest) {
    uint64_t values = highest + 1, from_low = rf_mul_high(block.low, values);
    uint64_t scaled = rf_mul_high(block.high, values) + (block.high * values + from_low < from_low);
    return values == 0 ? block.high : scaled;
}

#define RF_ONE_PART(name, t, type)                                                                 \
    RF_INLINE type rf_##name##_##t(uint64_t key, int64_t index) {                                  \
        uint64_t number = (uint64_t)index / (sizeof(rf_philox_block) / sizeof(type));              \
        return rf_##name##_part_##t(rf_stream_block(key, number), (uint64_t)index);                \
    }
RF_ONE_PART(random_bits, u64, uint64_t)
RF_ONE_PART(random_unit, f32, float)
RF_ONE_PART(random_unit, f64, double)
RF_ONE_PART(random_normal, f32, float)
RF_ONE_PART(random_normal, f64, double)
RF_ONE_PART(random_exponential, f32, float)
RF_ONE_PART(random_exponential, f64, double)
#undef RF_ONE_PART

RF_INLINE uint64_t rf_random_up_to_u64(uint64_t key, int64_t index, uint64_t highest) {
    return rf_block_up_to(rf_stream_block(key, (uint64_t)index), highest);
}
#endif
