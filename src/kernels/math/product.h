/* src/kernels/math/product.h: matrix products within rows, in float64.
 *
 * They round, so the number of terms alone fixes their order. The terms of an element are cut into
 * runs. A run is added first to last by fused multiply-adds, from zero. The runs' sums then meet
 * pairwise, as the bits of a counter carry: level l of a stack holds the sum of 2^l runs. A result
 * of zero is +0, so a kernel may pad its operands with zeros. */
#ifndef RF_KERNELS_MATH_PRODUCT_H
#define RF_KERNELS_MATH_PRODUCT_H
#include "kernels/math/bits.h"

enum {
    RF_QUAD = 4, /* terms. A run is a whole number of these */
    RF_LONGEST_RUN = 32,
    RF_MOST_RUN_LEVELS = 17, /* enough for any row that is not wide */
};

/* Each row of the first operand is `stack` matrices of `lines` x `terms`. The second is `stack`
 * matrices of `terms` x `columns`, either for each row or shared by all. */
typedef struct {
    int64_t stack, lines, terms, columns;
    bool shared;
    bool transposed; /* the second operand's matrices lie as `columns` x `terms` */
} rf_product;

/* About 32 runs, so that a term meets no more roundings than it would in within_row.h. */
RF_INLINE int rf_run_length(int64_t terms) {
    if (terms <= 16) return (int)rf_round_up(terms, RF_QUAD);
    return (int)RF_MIN(RF_MAX(terms / 32 / RF_QUAD, 1) * RF_QUAD, RF_LONGEST_RUN);
}

/* How many levels the stack takes for so many runs. */
RF_INLINE int rf_run_levels(int64_t runs) {
    return runs > 1 ? 64 - rf_leading_zeros((uint64_t)runs - 1) : 0;
}

/* A group is all the lines of a batch that meet one matrix of the second operand. */
RF_INLINE int64_t rf_product_groups(rf_product p, int64_t rows) {
    return p.shared ? p.stack : rows * p.stack;
}
RF_INLINE int64_t rf_group_lines(rf_product p, int64_t rows) {
    return p.shared ? rows * p.lines : p.lines;
}
/* The number in the batch of a group's line i. */
RF_INLINE int64_t rf_group_line(rf_product p, int64_t group, int64_t i) {
    if (!p.shared) return group * p.lines + i;
    return p.stack == 1 ? i : (i / p.lines * p.stack + group) * p.lines + i % p.lines;
}

/* An operand's elements are float32 or float64. */
RF_INLINE double rf_factor_at(const void *x, bool is_f32, int64_t i) {
    return is_f32 ? (double)((const float *)x)[i] : ((const double *)x)[i];
}

/* A sum as it is stored. A NaN is made canonical here, which spares a further step. */
RF_INLINE double rf_product_f64(double sum) { return sum == sum ? sum + 0.0 : RF_NAN_F64; }
RF_INLINE float rf_product_f32(double sum) { return sum == sum ? (float)(sum + 0.0) : RF_NAN_F32; }

/* The sum for element number `at` of a batch's result, for operands that are too small to tile. */
RF_INLINE double rf_product_element(rf_product p, const void *a, bool a_is_f32, const void *b,
                                    bool b_is_f32, int64_t at) {
    int64_t line = at / p.columns, column = at % p.columns, matrix = line / p.lines;
    int64_t in_a = line * p.terms, step = p.transposed ? 1 : p.columns;
    int64_t in_b = (p.shared ? matrix % p.stack : matrix) * p.terms * p.columns +
                   (p.transposed ? column * p.terms : column);
    double stack[RF_MOST_RUN_LEVELS];
    for (int run = 0, k = 0, length = rf_run_length(p.terms);; run++) {
        double sum = 0;
        for (int64_t end = RF_MIN(k + length, p.terms); k < end; k++)
            sum = rf_fma(rf_factor_at(a, a_is_f32, in_a + k),
                         rf_factor_at(b, b_is_f32, in_b + k * step), sum);
        int level = 0;
        for (; k == p.terms ? run >> level : run >> level & 1; level++)
            if (run >> level & 1) sum = stack[level] + sum;
        if (k == p.terms) return sum;
        stack[level] = sum;
    }
}
#endif
