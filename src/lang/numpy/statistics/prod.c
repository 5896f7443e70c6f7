/* The products of an array's elements. */
#include "lang/lower/product.h"
#include "lang/numpy/common/reduction_axes.h"
#include "lang/numpy/common/sums.h"

/* The variant is true for nanprod(). */
static rf_object *call_prod(rf_context *cx, const rf_call *call) {
    rf_extent e = rf_read_extent(cx, call, 4);
    if (call->variant) rf_extent_skip_nan(cx, &e);
    rf_dtype dtype = rf_prepare_sum(cx, &e.x, call->arg[2]);
    rf_node *initial = rf_extent_initial(cx, &e, dtype);
    rf_product_terms terms = rf_terms_of_factors(cx, e.x, dtype), first = {0};
    if (initial) first = rf_terms_of_factors(cx, initial, dtype);
    for (int i = 0; i < terms.count; i++)
        terms.at[i] =
            rf_extent_sum(cx, &e, terms.at[i], rf_dtype_of_term_sum(terms.at[i]), first.at[i]);
    return rf_new_array(cx, rf_product_of_sums(cx, &terms, dtype));
}

#define PROD "a axis? dtype? out!" RF_EXTENT_PARAMETERS

const rf_function rf_prod_functions[] = {
    {"prod", PROD, RF_FUNCTION_OR_METHOD, call_prod, false},
    {"nanprod", PROD, RF_FUNCTION, call_prod, true},
    {0},
};
