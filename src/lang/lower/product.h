/* src/lang/lower/product.h: products, as sums. Rounded multiplication depends on its order, and
 * Riffle's sums do not. So each factor becomes a few terms, any reduction or scan adds those up,
 * and the sums become the product.
 *
 * The terms are the base 2 logarithm of the magnitude, in two parts, and whether the sign is
 * negative. The first part is a multiple of 2^-20, so that float64 holds its sums exactly. Zeros,
 * infinities and NaN need no more, since their logarithms add up to the right thing. That gives 53
 * bits of a product. An integer gets its lowest bits from a discrete logarithm
 * (kernels/math/factors.h). */
#ifndef RF_LANG_LOWER_PRODUCT_H
#define RF_LANG_LOWER_PRODUCT_H
#include "lang/lower/context.h"

/* Arrays of one shape, of float64 or bool. All are zero for a factor of 1. */
typedef struct {
    rf_node *at[4];
    int count;
} rf_product_terms;

static inline rf_dtype rf_dtype_of_term_sum(const rf_node *term) {
    return term->dtype == RF_BOOL ? RF_I64 : RF_F64;
}

/* For a product of `dtype`, which must be a float if the factors are. */
rf_product_terms rf_terms_of_factors(rf_context *cx, rf_node *factors, rf_dtype dtype);
/* An integer product that the dtype cannot hold fails the run. */
rf_node *rf_product_of_sums(rf_context *cx, const rf_product_terms *sums, rf_dtype dtype);
#endif
