/* src/kernels/math/accumulator.h: the state of a reduction or scan across rows.
 *
 * One cell of state is a few 64-bit words that start as zero and merge word by word, by integer
 * addition or unsigned maximum. So the order of merging never shows, and NCCL can do it.
 * A sum is one long fixed-point number (a superaccumulator), and its words are the limbs: limb p
 * holds a signed multiple of 2^(32 p + lowest exponent). A float sum's limbs come after three
 * counts: of NaNs, of +infinity and of -infinity. */
#ifndef RF_KERNELS_MATH_ACCUMULATOR_H
#define RF_KERNELS_MATH_ACCUMULATOR_H
#include "base/prelude.h"

/* The last is only for scans along axis 0: see hash_scan.h. */
typedef enum { RF_COMBINE_ADD, RF_COMBINE_MAX, RF_COMBINE_HASH } rf_combine;
typedef enum { RF_SUM, RF_MIN, RF_MAX, RF_MEAN, RF_VAR, RF_STD } rf_statistic;

RF_INLINE bool rf_is_spread(rf_statistic what) { return what == RF_VAR || what == RF_STD; }

/* Each comment gives the dtype that is added. */
typedef enum {
    RF_ACC_COUNT,           /* bool */
    RF_ACC_MAX,             /* uint64 */
    RF_ACC_SIGNED,          /* int64 */
    RF_ACC_UNSIGNED,        /* uint64 */
    RF_ACC_UNSIGNED_SQUARE, /* uint64, which is squared exactly */
    RF_ACC_FLOAT32,         /* float64 that holds a float32 */
    RF_ACC_FLOAT32_SQUARED, /* float64 that holds the square of a float32 */
    RF_ACC_FLOAT64,         /* float64 */
    RF_ACC_FLOAT64_SQUARE,  /* float64, which is squared exactly */
} rf_accumulator;

enum { RF_WORD_NAN, RF_WORD_PLUS_INF, RF_WORD_MINUS_INF, RF_FLAG_WORDS };
enum { RF_MOST_LIMBS = 136, RF_MOST_SCAN_WORDS = RF_FLAG_WORDS + 69 };

RF_INLINE bool rf_acc_is_float(rf_accumulator kind) { return kind >= RF_ACC_FLOAT32; }
RF_INLINE rf_combine rf_acc_combine(rf_accumulator kind) {
    return kind == RF_ACC_MAX ? RF_COMBINE_MAX : RF_COMBINE_ADD;
}

/* The exponent of the lowest bit of limb 0. */
RF_INLINE int rf_acc_lowest_exponent(rf_accumulator kind) {
    switch (kind) {
    case RF_ACC_FLOAT32: return -149;
    case RF_ACC_FLOAT32_SQUARED: return -298;
    case RF_ACC_FLOAT64: return -1074;
    case RF_ACC_FLOAT64_SQUARE: return -2148;
    default: return 0;
    }
}

/* The most significant bits in a float term, before any squaring by the accumulator. */
RF_INLINE int rf_acc_precision(rf_accumulator kind) {
    return kind == RF_ACC_FLOAT32 ? 24 : kind == RF_ACC_FLOAT32_SQUARED ? 48 : 53;
}

/* Enough for 2^63 of the largest terms, and a sign. */
RF_INLINE int rf_acc_limbs(rf_accumulator kind) {
    switch (kind) {
    case RF_ACC_COUNT:
    case RF_ACC_MAX: return 1;
    case RF_ACC_SIGNED:
    case RF_ACC_UNSIGNED: return 4;
    case RF_ACC_UNSIGNED_SQUARE: return 6;
    case RF_ACC_FLOAT32: return 12;
    case RF_ACC_FLOAT32_SQUARED: return 21;
    case RF_ACC_FLOAT64: return 69;
    default: return RF_MOST_LIMBS;
    }
}

RF_INLINE int rf_acc_first_limb(rf_accumulator kind) {
    return rf_acc_is_float(kind) ? RF_FLAG_WORDS : 0;
}
RF_INLINE int rf_acc_words(rf_accumulator kind) {
    return rf_acc_first_limb(kind) + rf_acc_limbs(kind);
}
#endif
