#include "kernels/cpu/tile_loops.h"

#include "kernels/math/search.h"

#include <string.h>
#ifdef __AVX512F__
#include <immintrin.h>
#endif

/* Columns are read as whatever type has their elements' size. */
typedef uint8_t __attribute__((may_alias)) bits8;
typedef uint16_t __attribute__((may_alias)) bits16;
typedef uint32_t __attribute__((may_alias)) bits32;
typedef uint64_t __attribute__((may_alias)) bits64;

#define EVERY(T, stride)                                                                           \
    for (int i = 0; i < n; i++) ((T *)out)[i] = ((const T *)in)[(int64_t)i * (stride)]

/* Small constant strides vectorise into shuffles. */
#define DEFINE_MOVES(T)                                                                            \
    static void fill_##T(void *restrict out, uint64_t bits, int n) {                               \
        for (int i = 0; i < n; i++) ((T *)out)[i] = (T)bits;                                       \
    }                                                                                              \
    static void take_every_##T(void *restrict out, const void *restrict in, int64_t stride,        \
                               int n) {                                                            \
        switch (stride) {                                                                          \
        case 0: EVERY(T, 0); break;                                                                \
        case 1: EVERY(T, 1); break;                                                                \
        case 2: EVERY(T, 2); break;                                                                \
        case 3: EVERY(T, 3); break;                                                                \
        case 4: EVERY(T, 4); break;                                                                \
        default: EVERY(T, stride);                                                                 \
        }                                                                                          \
    }                                                                                              \
    static void gather_##T(void *restrict out, const void *restrict in, const int32_t *offsets,    \
                           int n) {                                                                \
        for (int i = 0; i < n; i++) ((T *)out)[i] = ((const T *)in)[offsets[i]];                   \
    }                                                                                              \
    static void gather_every_##T(void *restrict out, const void *restrict in, int64_t stride,      \
                                 const int32_t *rows, int n) {                                     \
        for (int i = 0; i < n; i++) ((T *)out)[i] = ((const T *)in)[rows[i] * stride];             \
    }                                                                                              \
    static void scatter_##T(void *restrict out, const void *restrict in, const int32_t *offsets,   \
                            int n) {                                                               \
        for (int i = 0; i < n; i++) ((T *)out)[offsets[i]] = ((const T *)in)[i];                   \
    }                                                                                              \
    static void lookup_##T(void *restrict out, const void *restrict table, int64_t size,           \
                           const int64_t *index, int n) {                                          \
        for (int i = 0; i < n; i++)                                                                \
            ((T *)out)[i] =                                                                        \
                (uint64_t)index[i] < (uint64_t)size ? ((const T *)table)[index[i]] : 0;            \
    }
DEFINE_MOVES(bits8)
DEFINE_MOVES(bits16)
DEFINE_MOVES(bits32)
DEFINE_MOVES(bits64)
#define BY_SIZE(name)                                                                              \
    { name##_bits8, name##_bits16, name##_bits32, name##_bits64 }

/* Without guesses, the tile's extremes bound all the answers, closely if x is nearly sorted. Then
 * all the searches take each step together, so that their loads overlap. */
#define DEFINE_SEARCH(T)                                                                           \
    static void search_together_##T(int64_t *restrict out, const rf_##T *table, int64_t size,      \
                                    const rf_##T *x, int n) {                                      \
        rf_##T least = x[0], most = x[0];                                                          \
        for (int i = 0; i < n; i++) {                                                              \
            least = x[i] < least ? x[i] : least;                                                   \
            most = x[i] > most ? x[i] : most;                                                      \
        }                                                                                          \
        int64_t first = rf_search_##T(table, size, least, 0);                                      \
        int64_t last = least <= most ? rf_search_##T(table, size, most, 0) : size;                 \
        for (int i = 0; i < n; i++) out[i] = least <= x[i] ? first : 0;                            \
        for (int64_t left = last - first + 1; left > 1; left -= left / 2)                          \
            for (int64_t i = 0, half = left / 2; i < n; i++)                                       \
                out[i] += half & -(int64_t)(table[out[i] + half - 1] <= x[i]);                     \
    }                                                                                              \
    static void search_##T(int64_t *restrict out, const void *table, int64_t size, const void *x,  \
                           const int64_t *guess, int n) {                                          \
        if (!guess) search_together_##T(out, table, size, x, n);                                   \
        for (int i = 0; guess && i < n; i++)                                                       \
            out[i] = rf_search_##T(table, size, ((const rf_##T *)x)[i], guess[i]);                 \
    }
DEFINE_SEARCH(f32)
DEFINE_SEARCH(f64)
DEFINE_SEARCH(i64)
DEFINE_SEARCH(u64)

static void offset_by(int64_t *restrict out, int64_t base, const int32_t *offsets, int n) {
    for (int i = 0; i < n; i++) out[i] = base + offsets[i];
}

/* For each 4 bits, the places of those that are set. */
static const int32_t set_places[16][4] = {
    {0}, {0},    {1},    {0, 1},    {2},    {0, 2},    {1, 2},    {0, 1, 2},
    {3}, {0, 3}, {1, 3}, {0, 1, 3}, {2, 3}, {0, 2, 3}, {1, 2, 3}, {0, 1, 2, 3}};

static int true_places(int32_t *restrict places, const uint8_t *mask, int n) {
    typedef int32_t four __attribute__((vector_size(16), aligned(4), may_alias));
    int count = 0, i = 0;
#ifdef __AVX512F__
    for (__v16si all = {0, 1, 2, 3, 4, 5, 6, 7, 8, 9, 10, 11, 12, 13, 14, 15}; i + 16 <= n;
         i += 16, all += 16) {
        __m128i flags = _mm_loadu_epi8(mask + i);
        __mmask16 set = _mm_test_epi8_mask(flags, flags);
        _mm512_storeu_epi32(places + count,
                            _mm512_mask_compress_epi32((__m512i)all, set, (__m512i)all));
        count += __builtin_popcount(set);
    }
#endif
    for (four base = {i, i, i, i}; i + 4 <= n; i += 4, base += 4) {
        uint32_t flags;
        memcpy(&flags, mask + i, sizeof flags);
        *(four *)(places + count) = *(const four *)set_places[flags * 0x01020408U >> 24] + base;
        count += (int)(flags * 0x01010101U >> 24);
    }
    for (; i < n; i++) {
        places[count] = i;
        count += mask[i];
    }
    return count;
}

static int count_true(const uint8_t *mask, int n) {
    enum { FITS_A_BYTE = 192 };
    int count = 0, i = 0;
    for (; i + FITS_A_BYTE <= n; i += FITS_A_BYTE) {
        uint8_t some = 0;
        for (int k = 0; k < FITS_A_BYTE; k++) some += mask[i + k];
        count += some;
    }
    for (; i < n; i++) count += mask[i];
    return count;
}

static void or_masks(uint8_t *restrict any, const uint8_t *restrict other, int n) {
    for (int i = 0; i < n; i++) any[i] |= other[i];
}

RF_INLINE void combine_each(rf_combine combine, rf_dtype dtype, uint64_t *restrict into,
                            const bits64 *restrict terms, int n) {
    for (int i = 0; i < n; i++) into[i] = rf_row_combine(combine, dtype, into[i], terms[i]);
}

/* Term 0 goes to `lane`. */
RF_INLINE void fill_lanes(rf_combine combine, rf_dtype dtype, uint64_t *lanes, int lane,
                          const bits64 *terms, int n) {
    int done = lane ? RF_MIN(n, RF_ROW_LANES - lane) : 0;
    combine_each(combine, dtype, lanes + lane, terms, done);
    for (; done + RF_ROW_LANES <= n; done += RF_ROW_LANES)
        combine_each(combine, dtype, lanes, terms + done, RF_ROW_LANES);
    combine_each(combine, dtype, lanes, terms + done, n - done);
}

RF_INLINE void fold_along(rf_combine combine, rf_dtype dtype, const rf_folding *f,
                          const bits64 *terms, int64_t first, int n) {
    int64_t at = first % f->fold.extent, in_part = at % f->fold.part;
    uint64_t *result = f->results + first / f->fold.extent * f->fold.parts + at / f->fold.part;
    for (int count; n; n -= count, terms += count, in_part = 0) {
        int64_t left = RF_MIN(f->fold.part - in_part, f->fold.extent - at);
        count = (int)RF_MIN(n, left);
        if (!in_part) memset(f->lanes, 0, RF_ROW_LANES * sizeof *f->lanes);
        fill_lanes(combine, dtype, f->lanes, (int)(in_part % RF_ROW_LANES), terms, count);
        if (count < left) return;
#pragma GCC unroll 5
        for (int half = RF_ROW_LANES / 2; half; half /= 2)
            combine_each(combine, dtype, f->lanes, f->lanes + half, half);
        *result++ = f->lanes[0];
        at = at + count < f->fold.extent ? at + count : 0;
    }
}

RF_INLINE void fold_down(rf_combine combine, rf_dtype dtype, const rf_folding *f,
                         const bits64 *terms, int64_t first, int n) {
    int64_t beside = f->fold.beside, lane = first % beside, step = first / beside;
    int64_t at = step % f->fold.extent, in_part = at % f->fold.part;
    uint64_t *results =
        f->results + (step / f->fold.extent * f->fold.parts + at / f->fold.part) * beside;
    for (int count; n; n -= count, terms += count, lane = 0) {
        count = (int)RF_MIN(n, beside - lane);
        if (!in_part) memset(results + lane, 0, (size_t)count * sizeof *results);
        combine_each(combine, dtype, results + lane, terms, count);
        at = at + 1 < f->fold.extent ? at + 1 : 0;
        in_part = at && in_part + 1 < f->fold.part ? in_part + 1 : 0;
        if (!in_part) results += beside;
    }
}

RF_INLINE void fold_as(rf_combine combine, rf_dtype dtype, const rf_folding *f, const bits64 *terms,
                       int64_t first, int n) {
    if (f->fold.beside > 1)
        fold_down(combine, dtype, f, terms, first, n);
    else
        fold_along(combine, dtype, f, terms, first, n);
}

static void fold(const rf_folding *f, const uint64_t *terms, int64_t first, int n) {
    if (f->dtype == RF_F64)
        fold_as(RF_COMBINE_ADD, RF_F64, f, terms, first, n);
    else if (f->combine == RF_COMBINE_ADD)
        fold_as(RF_COMBINE_ADD, RF_U64, f, terms, first, n);
    else
        fold_as(RF_COMBINE_MAX, RF_U64, f, terms, first, n);
}

const rf_tile_loops RF_PER_ISA(rf_tile_loops_for) = {
    .fill = BY_SIZE(fill),
    .take_every = BY_SIZE(take_every),
    .gather = BY_SIZE(gather),
    .gather_every = BY_SIZE(gather_every),
    .scatter = BY_SIZE(scatter),
    .lookup = BY_SIZE(lookup),
    .search = {[RF_F32] = search_f32,
               [RF_F64] = search_f64,
               [RF_I64] = search_i64,
               [RF_U64] = search_u64},
    .offset_by = offset_by,
    .true_places = true_places,
    .count_true = count_true,
    .or_masks = or_masks,
    .sums = &RF_PER_ISA(rf_sum_loops_for),
    .fold = fold,
};
