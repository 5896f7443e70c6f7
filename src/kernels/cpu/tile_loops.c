#include "kernels/cpu/tile_loops.h"

#include "kernels/math/search.h"
#include "kernels/math/within_row.h"

#include <string.h>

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
    for (four base = {0}; i + 4 <= n; i += 4, base += 4) {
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
    int count = 0;
    for (int i = 0; i < n; i++) count += mask[i];
    return count;
}

static uint64_t *cell_of_lane(const rf_lanes *lanes, int i) {
    return lanes->cells + (lanes->first + i) % lanes->cell_count * rf_acc_words(lanes->kind);
}

/* rf_front_pair_add without branches: what the pairs cannot hold is set aside, and added
 * afterwards. */
static void add_to_pairs(const rf_lanes *lanes, uint64_t *words, const double *restrict x, int n) {
    uint64_t *restrict sums = words, *restrict errors = words + lanes->stride, any = 0;
    double aside[RF_TILE];
    for (int i = 0; i < n; i++) {
        double error, lost, old_sum = rf_f64_of_bits(sums[i]),
                            old_errors = rf_f64_of_bits(errors[i]);
        double sum = rf_two_sum(old_sum, x[i], &error);
        double all_errors = rf_two_sum(old_errors, error, &lost);
        bool finite = lost == lost;
        sums[i] = rf_bits_of_f64(finite ? sum : old_sum);
        errors[i] = rf_bits_of_f64(finite ? all_errors : old_errors);
        aside[i] = finite ? lost : x[i];
        any |= rf_bits_of_f64(lost);
    }
    for (int i = 0; any << 1 && i < n; i++)
        if (aside[i] != 0)
            rf_exact_add(lanes->kind, cell_of_lane(lanes, i), aside[i], false, lanes->shared);
}

static void add_squares(const rf_lanes *lanes, const double *restrict x, int n) {
    double high[RF_TILE], low[RF_TILE];
    int64_t extreme = 0;
    if (n <= 0) return;
    for (int i = 0; i < n; i++) {
        double size = rf_fabs(x[i]);
        double tame = (size >= 0x1p-480) & (size <= 0x1p500) ? size : 0;
        high[i] = tame * tame;
        low[i] = rf_fma(tame, tame, -high[i]);
        extreme |= tame != size;
    }
    add_to_pairs(lanes, lanes->words, high, n);
    add_to_pairs(lanes, lanes->words + 2 * lanes->stride, low, n);
    for (int i = 0; extreme && i < n; i++)
        if (!rf_squares_in_two(x[i]))
            rf_exact_add(lanes->kind, cell_of_lane(lanes, i), x[i], true, lanes->shared);
}

RF_INLINE uint64_t term_at(rf_accumulator kind, const void *terms, int i) {
    return kind == RF_ACC_COUNT ? ((const uint8_t *)terms)[i] : ((const bits64 *)terms)[i];
}

RF_INLINE void add_integers(rf_accumulator kind, const rf_lanes *lanes, const void *terms, int n) {
    uint64_t *restrict words = lanes->words;
    int64_t stride = lanes->stride;
#pragma omp simd
    for (int i = 0; i < n; i++) {
        uint64_t term = term_at(kind, terms, i);
        if (rf_front_words(kind) == 1) {
            words[i] = rf_word_combine(rf_acc_combine(kind), words[i], term);
            continue;
        }
        uint64_t low = kind == RF_ACC_UNSIGNED_SQUARE ? term * term : term;
        words[i] += low & RF_PLANE_MASK;
        words[stride + i] += kind == RF_ACC_SIGNED ? (uint64_t)((int64_t)low >> 32) : low >> 32;
        if (kind != RF_ACC_UNSIGNED_SQUARE) continue;
        words[2 * stride + i] += rf_mul_high(term, term) & RF_PLANE_MASK;
        words[3 * stride + i] += rf_mul_high(term, term) >> 32;
    }
}

static void add_to_lanes(const rf_lanes *lanes, const void *terms, int n) {
    switch (lanes->kind) {
    case RF_ACC_COUNT: add_integers(RF_ACC_COUNT, lanes, terms, n); break;
    case RF_ACC_MAX: add_integers(RF_ACC_MAX, lanes, terms, n); break;
    case RF_ACC_SIGNED: add_integers(RF_ACC_SIGNED, lanes, terms, n); break;
    case RF_ACC_UNSIGNED: add_integers(RF_ACC_UNSIGNED, lanes, terms, n); break;
    case RF_ACC_UNSIGNED_SQUARE: add_integers(RF_ACC_UNSIGNED_SQUARE, lanes, terms, n); break;
    case RF_ACC_FLOAT64_SQUARE: add_squares(lanes, terms, n); break;
    default: add_to_pairs(lanes, lanes->words, terms, n);
    }
}

RF_INLINE void add_each_by_key(rf_accumulator kind, bool shared, const rf_lanes *to,
                               const void *terms, const int64_t *keys, int n) {
    uint64_t *cells = to->cells, cell_count = (uint64_t)to->cell_count;
    for (int i = 0; i < n; i++) {
        if ((uint64_t)keys[i] >= cell_count) continue;
        uint64_t *cell = cells + keys[i] * rf_acc_words(kind);
        rf_front front = {{0}};
        rf_front_add(kind, &front, term_at(kind, terms, i), cell, shared);
        rf_front_empty(kind, &front, cell, shared);
    }
}

static void add_by_key(const rf_lanes *to, const void *terms, const int64_t *keys, int n) {
    if (to->kind == RF_ACC_COUNT && !to->shared)
        add_each_by_key(RF_ACC_COUNT, false, to, terms, keys, n);
    else
        add_each_by_key(to->kind, to->shared, to, terms, keys, n);
}

RF_INLINE void combine_into_lanes(uint64_t *restrict lanes, rf_combine combine, rf_dtype dtype,
                                  const bits64 *restrict terms, int lane, int n) {
    while (n > 0) {
        int count = RF_MIN(n, RF_ROW_LANES - lane);
        for (int i = 0; i < count; i++)
            lanes[lane + i] = rf_row_combine(combine, dtype, lanes[lane + i], terms[i]);
        terms += count;
        n -= count;
        lane = 0;
    }
}

static void row_lanes(uint64_t *lanes, rf_combine combine, rf_dtype dtype, const uint64_t *terms,
                      int64_t first, int n) {
    int lane = (int)(first % RF_ROW_LANES);
    if (dtype == RF_F64)
        combine_into_lanes(lanes, RF_COMBINE_ADD, RF_F64, terms, lane, n);
    else if (combine == RF_COMBINE_ADD)
        combine_into_lanes(lanes, RF_COMBINE_ADD, RF_U64, terms, lane, n);
    else
        combine_into_lanes(lanes, RF_COMBINE_MAX, RF_U64, terms, lane, n);
}

/* The commonest scans get loops of their own, with the kind known to the compiler. */
#define WITH_KNOWN_KIND(call, ...)                                                                 \
    do {                                                                                           \
        bool plain = kind.combine == RF_COMBINE_ADD && !kind.exclusive;                            \
        if (plain && kind.in == RF_F32 && kind.out == RF_F32)                                      \
            call((rf_scan_kind){RF_F32, RF_F32, RF_COMBINE_ADD, false}, __VA_ARGS__);              \
        else if (plain && kind.in == RF_F64 && kind.out == RF_F64)                                 \
            call((rf_scan_kind){RF_F64, RF_F64, RF_COMBINE_ADD, false}, __VA_ARGS__);              \
        else if (plain && kind.in == RF_I32 && kind.out == RF_I64)                                 \
            call((rf_scan_kind){RF_I32, RF_I64, RF_COMBINE_ADD, false}, __VA_ARGS__);              \
        else if (plain && kind.in == RF_I64 && kind.out == RF_I64)                                 \
            call((rf_scan_kind){RF_I64, RF_I64, RF_COMBINE_ADD, false}, __VA_ARGS__);              \
        else if (plain && kind.in == RF_BOOL && kind.out == RF_I64)                                \
            call((rf_scan_kind){RF_BOOL, RF_I64, RF_COMBINE_ADD, false}, __VA_ARGS__);             \
        else                                                                                       \
            call(kind, __VA_ARGS__);                                                               \
    } while (0)

static void scan_total(rf_scan_kind kind, const void *in, rf_run_extent run, uint64_t *state) {
    WITH_KNOWN_KIND(rf_scan_run_total, in, run, state);
}

static void scan_run(rf_scan_kind kind, const void *in, void *out, rf_run_extent run,
                     const uint64_t *start, uint64_t *state, uint64_t *fault) {
    WITH_KNOWN_KIND(rf_scan_run, in, out, run, start, state, fault);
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
    .add_to_lanes = add_to_lanes,
    .add_by_key = add_by_key,
    .row_lanes = row_lanes,
    .scan_total = scan_total,
    .scan_run = scan_run,
};
