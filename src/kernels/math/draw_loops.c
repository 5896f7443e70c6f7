/* The loops over random draws. Compiled once for each instruction set. */
#include "kernels/math/counts.h"
#include "kernels/math/gamma.h"
#include "kernels/math/loop_macros.h"
#include "kernels/math/permutation_batch.h"
#include "kernels/math/philox_batch.h"

/* Whether these are consecutive elements of one stream, as they are unless rows were filtered. */
static bool is_one_run(const uint64_t *key, const uint64_t *index, int n) {
    uint64_t differences = index[n - 1] < index[0], expected = index[0];
    for (int i = 0; i < n; i++, expected++)
        differences |= (key[i] ^ key[0]) | (index[i] ^ expected);
    return differences == 0;
}

/* Runs the body for each i below `total`, with `block` taken from the stream key[i]. */
#define EACH_BLOCK(total, key, number_of_i, ...)                                                   \
    for (int start = 0, count; start < (total); start += count) {                                  \
        rf_philox_batch batch;                                                                     \
        uint64_t numbers[RF_PHILOX_BATCH];                                                         \
        count = RF_MIN((total)-start, RF_PHILOX_BATCH);                                            \
        for (int64_t j = 0, i = start; j < count; j++, i++) numbers[j] = number_of_i;              \
        rf_philox_fill(&batch, (key) + start, numbers, count);                                     \
        for (int64_t j = 0, i = start; j < count; j++, i++) {                                      \
            rf_philox_block block = rf_philox_batch_at(&batch, j);                                 \
            __VA_ARGS__;                                                                           \
        }                                                                                          \
    }

/* Unrolled first, the parts share their work, and it is the loop around them that vectorises. */
#define PARTS(t) ((int)(sizeof(rf_philox_block) / sizeof(rf_##t)))
#define ALL_PARTS(t, name, parts)                                                                  \
    _Pragma("GCC unroll 4") for (int part = 0; part < PARTS(t); part++)(parts)[part] =             \
        rf_##name##_part_##t(block, (uint64_t)part)

/* A run of elements shares Philox blocks. Others, and the ends of a run, take a block each. */
#define DRAW(t, dtype, name)                                                                       \
    LOOP(name##_singly_##t, t, u64, u64, t,                                                        \
         EACH_BLOCK(n, a, b[i] / PARTS(t), out[i] = rf_##name##_part_##t(block, b[i])))            \
    LOOP(name##_##t, t, u64, u64, t, {                                                             \
        int done = 0;                                                                              \
        if (n >= PARTS(t) && is_one_run(a, b, n)) {                                                \
            int before = (int)(-b[0] % PARTS(t)), blocks = (n - before) / PARTS(t);                \
            uint64_t number = b[before] / PARTS(t);                                                \
            LOOP_NAME(name##_singly_##t)(out, a, b, NULL, before);                                 \
            EACH_BLOCK(blocks, a, number + (uint64_t)i,                                            \
                       ALL_PARTS(t, name, out + before + i * PARTS(t)))                            \
            done = before + blocks * PARTS(t);                                                     \
        }                                                                                          \
        LOOP_NAME(name##_singly_##t)(out + done, a + done, b + done, NULL, n - done);              \
    })

FOR_U64(DRAW, random_bits)
FOR_REAL(DRAW, random_unit)
FOR_REAL(DRAW, random_normal)
FOR_REAL(DRAW, random_exponential)
LOOP(random_up_to_u64, u64, u64, u64, u64,
     EACH_BLOCK(n, a, b[i], out[i] = rf_block_up_to(block, c[i])))
LOOP(random_poisson_f64, i64, u64, f64, f64,
     EACH_BLOCK(n, a, 0, out[i] = rf_poisson_from(a[i], block, b[i])))
LOOP(random_binomial_f64, i64, u64, i64, f64,
     EACH_BLOCK(n, a, 0, out[i] = rf_binomial_from(a[i], block, b[i], c[i])))

/* First attempts are made side by side, and the few that fail are redone one by one. */
static void draw_gammas(double *restrict out, const uint64_t *key, const double *shape, int n) {
    rf_philox_batch first, second;
    uint64_t numbers[RF_PHILOX_BATCH] = {0};
    rf_philox_fill(&first, key, numbers, n);
    for (int i = 0; i < n; i++) numbers[i] = 1;
    rf_philox_fill(&second, key, numbers, n);
    int64_t small_shapes = 0;
    for (int i = 0; i < n; i++) {
        out[i] = rf_gamma_attempt(rf_philox_batch_at(&first, i), rf_philox_batch_at(&second, i),
                                  shape[i]);
        small_shapes += shape[i] < 1;
    }
    if (small_shapes)
        for (int i = 0; i < n; i++)
            out[i] *= rf_gamma_shrinkage(rf_philox_batch_at(&second, i), shape[i]);
    for (int i = 0; i < n; i++) /* a rejection may have shrunk to -0 */
        if (__builtin_signbit(out[i]) || !rf_gamma_takes(shape[i]))
            out[i] = rf_random_gamma_f64(key[i], shape[i]);
}

LOOP(random_gamma_f64, f64, u64, f64, f64, {
    for (int at = 0; at < n; at += RF_PHILOX_BATCH)
        draw_gammas(out + at, a + at, b + at, RF_MIN(n - at, RF_PHILOX_BATCH));
})
LOOP(random_permute_u64, u64, u64, i64, i64, rf_permutation_walk_all(out, a, b, c, n, false);)
LOOP(random_unpermute_u64, u64, u64, i64, i64, rf_permutation_walk_all(out, a, b, c, n, true);)
