/* src/kernels/math/product_sum.h: a.T @ b across rows, as exact sums of float64 products.
 *
 * The rows are cut into strips. Within a strip, each column is scaled by a power of two to below 1.
 * A product is then added to a few bins: float64 numbers that start so large that their last place
 * is a fixed unit. What one bin rounds away goes to the next, whose unit is 2^45 times smaller. The
 * last bin loses nothing, provided that neither factor is too far below 1. The few elements that
 * are, and those that are not finite, are outliers: the bins take them as zero, and their products
 * go to the cells one by one. So the cells get the same sum however the rows are cut. */
#ifndef RF_KERNELS_MATH_PRODUCT_SUM_H
#define RF_KERNELS_MATH_PRODUCT_SUM_H
#include "kernels/math/cells.h"
#include "kernels/math/product.h"

enum {
    RF_BIN_ROWS = 128, /* that a bin takes before it is emptied into an integer */
    RF_BIN_BITS = 45,  /* 52, less what those need */
    RF_MOST_STRIP_ROWS = 32 * RF_BIN_ROWS,
    /* Two bins serve ordinary columns, and four those that are deep: of a wide range. */
    RF_SHALLOW_BINS = 2,
    RF_DEEP_BINS = 4,
    /* Within 2 to the power of this, no product overflows or underflows. */
    RF_MOST_SCALE_EXPONENT = 400,
    RF_OUTLIERS_ARE_ONE_IN = 64, /* at most, or else the column is deep */
};

RF_INLINE double rf_two_to_the(int exponent) {
    return rf_f64_of_bits((uint64_t)(exponent + 1023) << 52);
}

RF_INLINE int rf_bin_unit_exponent(int bin) { return 1 - RF_BIN_BITS * (bin + 1); }
/* A bin's bits, less those of this, are its sum in units. */
RF_INLINE double rf_empty_bin(int bin) {
    return RF_ROUNDER_F64 * rf_two_to_the(rf_bin_unit_exponent(bin));
}

/* One column of a strip. */
typedef struct {
    double factor;
    double least;               /* magnitude, before scaling, that the bins take */
    int exponent;               /* of 1 / factor */
    uint32_t outlier_stretches; /* bit k is set if the k-th RF_BIN_ROWS rows may have an outlier */
    bool is_deep, has_nan;
} rf_column_scale;

/* 0 for what no scale suits. */
RF_INLINE double rf_scalable_magnitude(double x) {
    return rf_fabs(x) < rf_two_to_the(RF_MOST_SCALE_EXPONENT) ? rf_fabs(x) : 0;
}

RF_INLINE bool rf_is_outlier(double least, double x) {
    return x != 0 && rf_scalable_magnitude(x) < least;
}

/* The last place of a product of two such is the last bin's unit, or more. */
RF_INLINE double rf_least_binned(int exponent, int bins) {
    return rf_two_to_the(exponent + (rf_bin_unit_exponent(bins - 1) + 52) / 2);
}

/* From the largest of its scalable magnitudes. rf_settle_scale completes it. */
RF_INLINE rf_column_scale rf_scale_below(double largest) {
    int exponent = RF_MAX((int)(rf_bits_of_f64(largest) >> 52) - 1022, -RF_MOST_SCALE_EXPONENT);
    double least = rf_least_binned(exponent, RF_SHALLOW_BINS);
    rf_column_scale scale = {rf_two_to_the(-exponent), least, exponent, 0, false, false};
    return scale;
}

/* Given how many outliers that scale leaves, and where. With a NaN, the others do not matter. */
RF_INLINE void rf_settle_scale(rf_column_scale *scale, int64_t outliers, uint32_t stretches,
                               bool has_nan, int64_t rows) {
    scale->has_nan = has_nan;
    scale->outlier_stretches = has_nan ? 0 : stretches;
    scale->is_deep = !has_nan && outliers > 1 + rows / RF_OUTLIERS_ARE_ONE_IN;
    if (scale->is_deep) scale->least = rf_least_binned(scale->exponent, RF_DEEP_BINS);
}

RF_INLINE double rf_scaled(double factor, double least, double x) {
    return rf_scalable_magnitude(x) < least ? 0 : x * factor;
}

typedef struct {
    const void *x; /* a batch's rows */
    int64_t width;
    rf_column_scale *scales; /* `width` for each strip */
    bool is_f32;
} rf_factor;

/* In a triangle the factors are the same, and only the cells with j <= i exist. */
typedef struct {
    rf_factor factors[2];
    bool is_triangle;
    int64_t rows, strip_rows;
    rf_cells cells;
} rf_product_sum;

RF_INLINE int64_t rf_strip_length(const rf_product_sum *s, int64_t strip) {
    return RF_MIN(s->strip_rows, s->rows - strip * s->strip_rows);
}

RF_INLINE double rf_strip_element(const rf_product_sum *s, int side, int64_t strip, int64_t row,
                                  int64_t column) {
    const rf_factor *f = &s->factors[side];
    return rf_factor_at(f->x, f->is_f32, (strip * s->strip_rows + row) * f->width + column);
}

RF_INLINE rf_column_scale *rf_strip_scale(const rf_product_sum *s, int side, int64_t strip,
                                          int64_t column) {
    return &s->factors[side].scales[strip * s->factors[side].width + column];
}

RF_INLINE int64_t rf_pair_key(const rf_product_sum *s, int64_t i, int64_t j) {
    return s->is_triangle ? i * (i + 1) / 2 + j : i * s->factors[1].width + j;
}

/* Whether the window may hold a cell of the tile that starts at (i, j), and has so many lines. */
RF_INLINE bool rf_tile_has_cells(const rf_product_sum *s, int64_t i, int64_t j, int lines) {
    return i < s->factors[0].width && j < s->factors[1].width &&
           (!s->is_triangle || j < i + lines) && rf_pair_key(s, i + lines, 0) > s->cells.first &&
           rf_pair_key(s, i, 0) < s->cells.first + s->cells.count;
}

/* Adds what a bin took from a strip to cell (i, j), if there is one. */
RF_INLINE void rf_add_bin(const rf_product_sum *s, uint64_t *copy, int64_t strip, int64_t i,
                          int64_t j, int bin, int64_t units, bool shared) {
    if (!units || i >= s->factors[0].width || j >= (s->is_triangle ? i + 1 : s->factors[1].width))
        return;
    int64_t key = rf_pair_key(s, i, j);
    if (!rf_cells_hold(&s->cells, key)) return;
    int exponent = rf_strip_scale(s, 0, strip, i)->exponent +
                   rf_strip_scale(s, 1, strip, j)->exponent + rf_bin_unit_exponent(bin);
    rf_limbs_add(rf_cells_at(&s->cells, copy, key),
                 exponent - rf_acc_lowest_exponent(RF_ACC_FLOAT64),
                 (uint64_t)(units < 0 ? -units : units), units < 0, shared);
}

/* Adds a term for a column of one side and a column of the other. */
RF_INLINE void rf_add_pair_term(const rf_product_sum *s, uint64_t *copy, int side, int64_t column,
                                int64_t other, double term) {
    bool is_first = s->is_triangle ? column > other : !side;
    int64_t key = is_first ? rf_pair_key(s, column, other) : rf_pair_key(s, other, column);
    if (rf_cells_hold(&s->cells, key))
        rf_exact_add(RF_ACC_FLOAT64, rf_cells_at(&s->cells, copy, key), term, false, true);
}

/* Adds an outlier's product with one element of the other side. Of two outliers, the first adds it.
 */
RF_INLINE void rf_add_outlier(const rf_product_sum *s, uint64_t *copy, int side, int64_t strip,
                              int64_t row, int64_t column, int64_t other) {
    double y = rf_strip_element(s, !side, strip, row, other);
    bool comes_later = s->is_triangle ? other < column : side;
    if (comes_later && rf_is_outlier(rf_strip_scale(s, !side, strip, other)->least, y)) return;
    rf_add_pair_term(s, copy, side, column, other,
                     rf_strip_element(s, side, strip, row, column) * y);
}
#endif
