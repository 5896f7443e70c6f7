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

#define DEFINE_SEARCH(T)                                                                           \
    static void search_##T(int64_t *restrict out, const void *table, int64_t size, const void *x,  \
                           const int64_t *guess, int n) {                                          \
        for (int i = 0; i < n; i++)                                                                \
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

static bool add_floats(uint64_t *restrict sums, const double *restrict x, double *restrict rest,
                       int n) {
    uint64_t any = 0;
    for (int i = 0; i < n; i++) {
        double old = rf_f64_of_bits(sums[i]), term = x[i], error,
               sum = rf_two_sum(old, term, &error);
        /* As a choice, this would become a masked store, which is slow on some processors. */
        sums[i] ^= (sums[i] ^ rf_bits_of_f64(sum)) & (0 - (uint64_t)(error == error));
        rest[i] = error == error ? error : term;
        any |= rf_bits_of_f64(error);
    }
    return any << 1;
}

static bool split_squares(double *restrict high, double *restrict low, const double *restrict x,
                          int n) {
    int64_t extreme = 0;
    for (int i = 0; i < n; i++) {
        double size = rf_fabs(x[i]);
        double tame = ((size >= 0x1p-480) & (size <= 0x1p500)) ? size : 0;
        high[i] = tame * tame;
        low[i] = rf_fma(tame, tame, -high[i]);
        extreme |= tame != size;
    }
    return extreme;
}

RF_INLINE uint64_t term_at(rf_accumulator kind, const void *terms, int i) {
    return kind == RF_ACC_COUNT ? ((const uint8_t *)terms)[i] : ((const bits64 *)terms)[i];
}

RF_INLINE void add_each_integer(rf_accumulator kind, uint64_t *restrict words, int64_t stride,
                                const void *terms, int n) {
#pragma omp simd
    for (int i = 0; i < n; i++) {
        uint64_t term = term_at(kind, terms, i);
        if (rf_register_sum_words(kind) == 1) {
            words[i] = rf_word_combine(rf_acc_combine(kind), words[i], term);
            continue;
        }
        uint64_t low = kind == RF_ACC_UNSIGNED_SQUARE ? term * term : term;
        words[i] += low & RF_LIMB_MASK;
        words[stride + i] += kind == RF_ACC_SIGNED ? (uint64_t)((int64_t)low >> 32) : low >> 32;
        if (kind != RF_ACC_UNSIGNED_SQUARE) continue;
        words[2 * stride + i] += rf_mul_high(term, term) & RF_LIMB_MASK;
        words[3 * stride + i] += rf_mul_high(term, term) >> 32;
    }
}

/* Each kind gets a loop of its own, in which the compiler knows it. */
#define KNOWN_KIND(known, call, ...)                                                               \
    case known:                                                                                    \
        call(known, __VA_ARGS__);                                                                  \
        break
#define INTEGER_KINDS(...)                                                                         \
    KNOWN_KIND(RF_ACC_COUNT, __VA_ARGS__);                                                         \
    KNOWN_KIND(RF_ACC_MAX, __VA_ARGS__);                                                           \
    KNOWN_KIND(RF_ACC_SIGNED, __VA_ARGS__);                                                        \
    KNOWN_KIND(RF_ACC_UNSIGNED, __VA_ARGS__);                                                      \
    KNOWN_KIND(RF_ACC_UNSIGNED_SQUARE, __VA_ARGS__)

static void add_integers(rf_accumulator kind, uint64_t *words, int64_t stride, const void *terms,
                         int n) {
    switch (kind) {
        INTEGER_KINDS(add_each_integer, words, stride, terms, n);
    default: break;
    }
}

RF_INLINE void prefetch_cell(rf_accumulator kind, const rf_cells *cells, uint64_t *copy,
                             int64_t key, uint64_t term) {
    int limb = rf_acc_is_float(kind) ? rf_term_bit(kind, term) >> 5 : 0;
    limb = RF_MIN(RF_MAX(limb, cells->first_limb), cells->first_limb + cells->limbs - 1);
    uint64_t *word = rf_cell_limb(rf_cells_at(cells, copy, key), limb);
    __builtin_prefetch(word, 1);
    if (cells->limbs > 1) __builtin_prefetch(word + cells->count, 1);
}

/* Touches the word for rounding errors only if there is one, which for float32 is seldom. */
RF_INLINE void add_to_own_register_sum(rf_accumulator kind, const rf_cells *cells, uint64_t *copy,
                                       uint64_t *register_sums, int64_t key, uint64_t term) {
    if (kind == RF_ACC_COUNT) {
        uint8_t *count = (uint8_t *)register_sums + (key - cells->first);
        if (__builtin_add_overflow(*count, (uint8_t)term, count))
            rf_cells_add(kind, cells, copy, key, 1 << 8);
        return;
    }
    uint64_t *words = register_sums + (key - cells->first);
    if (rf_acc_is_float(kind) && kind != RF_ACC_FLOAT64_SQUARE) {
        double error, sum = rf_two_sum(rf_f64_of_bits(*words), rf_f64_of_bits(term), &error);
        if (error == 0) {
            *words = rf_bits_of_f64(sum);
            return;
        }
    }
    rf_register_sum partial;
    for (int w = 0; w < rf_register_sum_words(kind); w++) partial.word[w] = words[w * cells->count];
    rf_register_sum_add(kind, &partial, term, rf_cells_at(cells, copy, key), true);
    for (int w = 0; w < rf_register_sum_words(kind); w++) words[w * cells->count] = partial.word[w];
}

RF_INLINE void add_each_by_key(rf_accumulator kind, rf_cells cells, uint64_t *copy,
                               uint64_t *register_sums, const void *terms, const int64_t *keys,
                               int n) {
    enum { AHEAD = 32, CACHED_CELLS = 32 << 10 };
    int fetched = cells.count > CACHED_CELLS ? n - AHEAD : 0;
    for (int i = 0; register_sums && i < n; i++) {
        if (i < fetched && rf_cells_hold(&cells, keys[i + AHEAD]))
            __builtin_prefetch((char *)register_sums +
                                   (keys[i + AHEAD] - cells.first) * (kind == RF_ACC_COUNT ? 1 : 8),
                               1);
        if (rf_cells_hold(&cells, keys[i]))
            add_to_own_register_sum(kind, &cells, copy, register_sums, keys[i],
                                    term_at(kind, terms, i));
    }
    rf_keyed_register_sum partial = {0};
    for (int i = 0; !register_sums && i < n; i++) {
        if (i < fetched && rf_cells_hold(&cells, keys[i + AHEAD]))
            prefetch_cell(kind, &cells, copy, keys[i + AHEAD], term_at(kind, terms, i + AHEAD));
        rf_keyed_register_sum_add(kind, &partial, &cells, copy, keys[i], term_at(kind, terms, i));
    }
    rf_keyed_register_sum_empty(kind, &partial, &cells, copy);
}

static void add_by_key(rf_accumulator kind, const rf_cells *cells, uint64_t *copy,
                       uint64_t *register_sums, const void *terms, const int64_t *keys, int n) {
    switch (kind) {
        INTEGER_KINDS(add_each_by_key, *cells, copy, register_sums, terms, keys, n);
        KNOWN_KIND(RF_ACC_FLOAT32, add_each_by_key, *cells, copy, register_sums, terms, keys, n);
        KNOWN_KIND(RF_ACC_FLOAT32_SQUARED, add_each_by_key, *cells, copy, register_sums, terms,
                   keys, n);
        KNOWN_KIND(RF_ACC_FLOAT64, add_each_by_key, *cells, copy, register_sums, terms, keys, n);
        KNOWN_KIND(RF_ACC_FLOAT64_SQUARE, add_each_by_key, *cells, copy, register_sums, terms, keys,
                   n);
    }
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
    .add_integers = add_integers,
    .add_floats = add_floats,
    .split_squares = split_squares,
    .add_by_key = add_by_key,
    .fold = fold,
};
