/* src/kernels/math/within_row.h: sums and maxima along later axes, on 64-bit words.
 *
 * They round, so their order is fixed by the shape alone. A scan, and a reduction of up to
 * RF_UNROLLED_EXTENT terms, go first to last. A longer reduction is cut into parts, whose results
 * are then reduced in their turn. A part is folded in one of two ways.
 *
 * "Down", if at least RF_FEWEST_SIDE_BY_SIDE kept elements follow the reduced axes: first to last.
 * "Along", otherwise: lane l takes terms l, l + RF_ROW_LANES, ..., and then lane l takes in
 * lane l + 16, then l + 8, down to l + 1. */
#ifndef RF_KERNELS_MATH_WITHIN_ROW_H
#define RF_KERNELS_MATH_WITHIN_ROW_H
#include "kernels/math/exact.h"

enum { RF_UNROLLED_EXTENT = 16, RF_ROW_LANES = 32, RF_FEWEST_SIDE_BY_SIDE = 8 };

/* Elements are lines of `extent` x `beside`, and results are lines of `parts` x `beside`. */
typedef struct {
    int64_t extent, beside; /* beside is 1 along */
    int64_t part, parts;    /* the most terms in a part, and how many that makes */
} rf_fold;

RF_INLINE rf_fold rf_fold_of(int64_t extent, int64_t kept_after) {
    bool down = kept_after >= RF_FEWEST_SIDE_BY_SIDE;
    int64_t part = down ? 64 : 4096;
    rf_fold fold = {extent, down ? kept_after : 1, part, rf_ceil_div(extent, part)};
    return fold;
}

RF_INLINE uint64_t rf_row_combine(rf_combine combine, rf_dtype dtype, uint64_t a, uint64_t b) {
    if (dtype == RF_F64) return rf_bits_of_f64(rf_f64_of_bits(a) + rf_f64_of_bits(b));
    return rf_word_combine(combine, a, b);
}

/* Scans line number `line` of an array whose scanned axis has `extent` elements `stride` apart. */
RF_INLINE void rf_row_scan_line(rf_combine combine, rf_dtype dtype, const uint64_t *in,
                                uint64_t *out, uint32_t line, uint32_t extent, uint32_t stride) {
    uint32_t at = line / stride * extent * stride + line % stride;
    uint64_t so_far = 0;
    for (uint32_t i = 0; i < extent; i++, at += stride) {
        so_far = i ? rf_row_combine(combine, dtype, so_far, in[at]) : in[at];
        out[at] = so_far;
    }
}
#endif
