/* src/kernels/math/draws.h: random draws, as functions of a stream's key and an element's index.
 *
 * One Philox block yields four float32 or two 64-bit elements: element i is part i % 4 of block
 * i / 4, or part i % 2 of block i / 2. The rf_*_block functions give all parts at once.
 * Released streams never change, and that covers every rounding in the normal draws. */
#ifndef RF_KERNELS_MATH_DRAWS_H
#define RF_KERNELS_MATH_DRAWS_H
#include "kernels/math/exp_log.h"
#include "kernels/math/philox.h"
#include "kernels/math/trig.h"

RF_INLINE rf_philox_block rf_stream_block(uint64_t key, uint64_t number) {
    return rf_philox(key, number, 0, RF_PHILOX_DRAW);
}

RF_INLINE float rf_unit_of_u32(uint32_t bits) { return (float)(int32_t)(bits >> 8) * 0x1p-24f; }
RF_INLINE double rf_unit_of_u64(uint64_t bits) { return rf_f64_of_u64(bits >> 11) * 0x1p-53; }

/* The Box-Muller transform: parts[0] and parts[1] are the radius times the cosine and the sine.
 * Both inputs stand for the middles of equal steps: of (0, 1), and of a turn. */
RF_INLINE void rf_box_muller_f32(uint32_t radial, uint32_t angular, float *parts) {
    float unit = rf_fmaf((float)radial, 0x1p-32f, 0x1p-33f);
    float radius = RF_IEEE(sqrtf)(0 - 2 * rf_log_normal_f32(unit, 0));
    uint32_t quarters = (angular + (1u << 29)) >> 30;
    float r = (float)(int32_t)(angular << 2 | 2) * (RF_HALF_PI_F32 * 0x1p-32f), square = r * r;
    float sine = rf_fmaf(r * square, rf_sin_tail_f32(square), r);
    float cosine = rf_fmaf(square, rf_fmaf(square, rf_cos_tail_f32(square), -0.5f), 1);
    radius = quarters & 2 ? -radius : radius;
    parts[0] = radius * (quarters & 1 ? -sine : cosine);
    parts[1] = radius * (quarters & 1 ? cosine : sine);
}

RF_INLINE void rf_box_muller_f64(uint64_t radial, uint64_t angular, double *parts) {
    double unit = rf_fma(rf_f64_of_u64(radial), 0x1p-64, 0x1p-65);
    double radius = RF_IEEE(sqrt)(0 - 2 * rf_log_f64(unit));
    uint64_t quarters = (angular + ((uint64_t)1 << 61)) >> 62;
    double r = rf_f64_of_i64((int64_t)(angular << 2 | 2)) * (RF_HALF_PI_PART1_F64 * 0x1p-64);
    parts[0] = radius * rf_sin_reduced_f64(quarters + 1, rf_pair_of(r, 0));
    parts[1] = radius * rf_sin_reduced_f64(quarters, rf_pair_of(r, 0));
}

RF_INLINE void rf_random_bits_block_u64(uint64_t key, uint64_t number, uint64_t *parts) {
    rf_philox_block block = rf_stream_block(key, number);
    parts[0] = rf_philox_low(block);
    parts[1] = rf_philox_high(block);
}

RF_INLINE void rf_random_unit_block_f32(uint64_t key, uint64_t number, float *parts) {
    rf_philox_block block = rf_stream_block(key, number);
    parts[0] = rf_unit_of_u32(block.w0);
    parts[1] = rf_unit_of_u32(block.w1);
    parts[2] = rf_unit_of_u32(block.w2);
    parts[3] = rf_unit_of_u32(block.w3);
}

RF_INLINE void rf_random_unit_block_f64(uint64_t key, uint64_t number, double *parts) {
    rf_philox_block block = rf_stream_block(key, number);
    parts[0] = rf_unit_of_u64(rf_philox_low(block));
    parts[1] = rf_unit_of_u64(rf_philox_high(block));
}

RF_INLINE void rf_random_normal_block_f32(uint64_t key, uint64_t number, float *parts) {
    rf_philox_block block = rf_stream_block(key, number);
    rf_box_muller_f32(block.w0, block.w1, parts);
    rf_box_muller_f32(block.w2, block.w3, parts + 2);
}

RF_INLINE void rf_random_normal_block_f64(uint64_t key, uint64_t number, double *parts) {
    rf_philox_block block = rf_stream_block(key, number);
    rf_box_muller_f64(rf_philox_low(block), rf_philox_high(block), parts);
}

RF_INLINE uint64_t rf_random_bits_u64(uint64_t key, int64_t index) {
    rf_philox_block block = rf_stream_block(key, (uint64_t)index / 2);
    return index & 1 ? rf_philox_high(block) : rf_philox_low(block);
}

RF_INLINE float rf_random_unit_f32(uint64_t key, int64_t index) {
    uint64_t words = rf_random_bits_u64(key, (int64_t)((uint64_t)index / 2));
    return rf_unit_of_u32((uint32_t)(index & 1 ? words >> 32 : words));
}

RF_INLINE double rf_random_unit_f64(uint64_t key, int64_t index) {
    return rf_unit_of_u64(rf_random_bits_u64(key, index));
}

RF_INLINE float rf_random_normal_f32(uint64_t key, int64_t index) {
    uint64_t words = rf_random_bits_u64(key, (int64_t)((uint64_t)index / 2));
    float parts[2];
    rf_box_muller_f32((uint32_t)words, (uint32_t)(words >> 32), parts);
    return index & 1 ? parts[1] : parts[0];
}

RF_INLINE double rf_random_normal_f64(uint64_t key, int64_t index) {
    double parts[2];
    rf_random_normal_block_f64(key, (uint64_t)index / 2, parts);
    return index & 1 ? parts[1] : parts[0];
}

/* Takes all of block `index` as a fraction of 128 bits, and scales it by the number of values.
 * No value's probability is off by more than 2^-64 of itself, so nothing is rejected. */
RF_INLINE uint64_t rf_random_up_to_u64(uint64_t key, int64_t index, uint64_t highest) {
    rf_philox_block block = rf_stream_block(key, (uint64_t)index);
    uint64_t high = rf_philox_high(block), values = highest + 1;
    uint64_t from_low = rf_mul_high(rf_philox_low(block), values);
    uint64_t scaled = rf_mul_high(high, values) + (high * values + from_low < from_low);
    return values == 0 ? high : scaled;
}
#endif
