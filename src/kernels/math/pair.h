/* src/kernels/math/pair.h: numbers of about 100 bits, as the unevaluated sum of two float64.
 * `low` is within a few ulp of `high`. Nothing here may overflow. */
#ifndef RF_KERNELS_MATH_PAIR_H
#define RF_KERNELS_MATH_PAIR_H
#include "kernels/math/bits.h"

typedef struct {
    double high, low;
} rf_pair;

RF_INLINE rf_pair rf_pair_of(double high, double low) {
    rf_pair pair = {high, low};
    return pair;
}

/* Exact, if `large` is zero or its exponent is no less than that of `small`. */
RF_INLINE rf_pair rf_pair_ordered_sum(double large, double small) {
    double sum = large + small;
    return rf_pair_of(sum, (large - sum) + small);
}

RF_INLINE rf_pair rf_pair_sum(double a, double b) {
    double error, sum = rf_two_sum(a, b, &error);
    return rf_pair_of(sum, error);
}

RF_INLINE rf_pair rf_pair_plus(rf_pair a, double b) {
    rf_pair sum = rf_pair_sum(a.high, b);
    return rf_pair_of(sum.high, sum.low + a.low);
}

/* The operands are ordered as for rf_pair_ordered_sum. */
RF_INLINE rf_pair rf_pair_add(rf_pair large, rf_pair small) {
    rf_pair sum = rf_pair_ordered_sum(large.high, small.high);
    return rf_pair_of(sum.high, sum.low + (large.low + small.low));
}

RF_INLINE rf_pair rf_pair_scale(rf_pair a, double factor) {
    double product = a.high * factor;
    return rf_pair_of(product, rf_fma(a.low, factor, rf_fma(a.high, factor, -product)));
}

RF_INLINE rf_pair rf_pair_mul(rf_pair a, rf_pair b) {
    rf_pair product = rf_pair_scale(a, b.high);
    return rf_pair_of(product.high, rf_fma(a.high, b.low, product.low));
}

RF_INLINE rf_pair rf_pair_div(rf_pair a, rf_pair b) {
    double inverse = 1 / b.high, quotient = a.high * inverse;
    double remainder = rf_fma(-quotient, b.low, rf_fma(-quotient, b.high, a.high) + a.low);
    return rf_pair_of(quotient, remainder * inverse);
}

/* For an `a` that is not negative, and whose low part is within an ulp of its high one. */
RF_INLINE rf_pair rf_pair_sqrt(rf_pair a) {
    double root = RF_IEEE(sqrt)(a.high), low = (rf_fma(-root, root, a.high) + a.low) / (2 * root);
    return rf_pair_of(root, root == 0 ? 0 : low);
}
#endif
