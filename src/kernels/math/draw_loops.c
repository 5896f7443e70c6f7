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
LOOP(random_permute_u64, u64, u64, i64, i64, rf_permutation_walk_all(out, a, b, c, n, false);)
LOOP(random_unpermute_u64, u64, u64, i64, i64, rf_permutation_walk_all(out, a, b, c, n, true);)

/* The samplers take up to RF_PHILOX_BATCH elements at a time. They do the usual case side by side,
 * in loops short enough for their iterations to overlap, and then the rest one by one. */
#define IN_BATCHES(call)                                                                           \
    for (int at = 0, count; count = RF_MIN(n - at, RF_PHILOX_BATCH), at < n; at += count) call;

static void fill_own_blocks(rf_philox_batch *batch, const uint64_t *key, uint64_t number, int n) {
    uint64_t numbers[RF_PHILOX_BATCH];
    for (int i = 0; i < RF_PHILOX_BATCH; i++) numbers[i] = number;
    rf_philox_fill(batch, key, numbers, n);
}

static void fill_exponentials(double *restrict out, const rf_philox_batch *batch, int part, int n) {
    EACH(rf_random_exponential_part_f64(rf_philox_batch_at(batch, i), (uint64_t)part))
}

static void draw_gammas(double *restrict out, const uint64_t *key, const double *shape, int n) {
    rf_philox_batch batch;
    double exponential[RF_PHILOX_BATCH];
    fill_own_blocks(&batch, key, 0, n);
    EACH(rf_random_normal_part_f64(rf_philox_batch_at(&batch, i), 0))
    fill_own_blocks(&batch, key, 1, n);
    fill_exponentials(exponential, &batch, 0, n);
    EACH(rf_gamma_attempt(out[i], exponential[i], shape[i]))
    int64_t small_shapes = 0;
    for (int i = 0; i < n; i++) small_shapes += shape[i] < 1;
    if (small_shapes) {
        fill_exponentials(exponential, &batch, 1, n);
        EACH(out[i] * rf_gamma_shrinkage(exponential[i], shape[i]))
    }
    for (int i = 0; i < n; i++) /* a rejection may have shrunk to -0 */
        if (__builtin_signbit(out[i]) || !rf_gamma_takes(shape[i]))
            out[i] = rf_random_gamma_f64(key[i], shape[i]);
}

typedef struct {
    double unit[RF_PHILOX_BATCH], mass[RF_PHILOX_BATCH], trials[RF_PHILOX_BATCH],
        odds[RF_PHILOX_BATCH];
} walks;

/* A walk that is not wanted ends at once. */
RF_INLINE void set_walk(walks *all, int i, rf_walk walk, bool is_wanted) {
    all->unit[i] = is_wanted ? walk.unit : -1;
    all->mass[i] = is_wanted ? walk.mass : 0;
    all->trials[i] = walk.trials;
    all->odds[i] = walk.odds;
}

static void walk_together(int64_t *restrict out, walks *w, double used, int n) {
    EACH(0)
    for (int64_t count = 0, going = 1; going; count++) {
        going = 0;
        for (int i = 0; i < n; i++) {
            int64_t passes = rf_walk_passes(&w->unit[i], &w->mass[i], w->trials[i], w->odds[i],
                                            used, (double)count);
            out[i] += passes;
            going |= passes;
        }
    }
}

RF_INLINE bool is_small(double mean) { return (mean >= 0) & (mean < RF_LEAST_REJECTION_MEAN); }

static void draw_poissons(int64_t *restrict out, const uint64_t *key, const double *mean, int n) {
    rf_philox_batch batch;
    walks all;
    fill_own_blocks(&batch, key, 0, n);
    for (int i = 0; i < n; i++)
        set_walk(&all, i, rf_poisson_walk(rf_philox_batch_at(&batch, i), mean[i]),
                 is_small(mean[i]));
    walk_together(out, &all, 0, n);
    for (int i = 0; i < n; i++)
        if (!is_small(mean[i]))
            out[i] = rf_poisson_from(key[i], rf_philox_batch_at(&batch, i), mean[i]);
}

static void draw_binomials(int64_t *restrict out, const uint64_t *key, const int64_t *trials,
                           const double *p, int n) {
    rf_philox_batch batch;
    walks all;
    int64_t walked[RF_PHILOX_BATCH];
    fill_own_blocks(&batch, key, 0, n);
    for (int i = 0; i < n; i++) {
        double real = rf_f64_of_i64(trials[i]), rarer = RF_MIN(p[i], 1 - p[i]);
        walked[i] = (real >= 0) & (rarer >= 0) & is_small(real * rarer);
        set_walk(&all, i, rf_binomial_walk(rf_philox_batch_at(&batch, i), real, rarer), walked[i]);
    }
    walk_together(out, &all, 1, n);
    for (int i = 0; i < n; i++)
        out[i] = !walked[i]
                     ? rf_binomial_from(key[i], rf_philox_batch_at(&batch, i), trials[i], p[i])
                 : p[i] > 0.5 ? trials[i] - out[i]
                              : out[i];
}

LOOP(random_gamma_f64, f64, u64, f64, f64, IN_BATCHES(draw_gammas(out + at, a + at, b + at, count)))
LOOP(random_poisson_f64, i64, u64, f64, f64,
     IN_BATCHES(draw_poissons(out + at, a + at, b + at, count)))
LOOP(random_binomial_f64, i64, u64, i64, f64,
     IN_BATCHES(draw_binomials(out + at, a + at, b + at, c + at, count)))
