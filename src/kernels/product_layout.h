/* src/kernels/product_layout.h: a step that sums products across rows, in the terms of
 * math/product_sum.h. */
#ifndef RF_KERNELS_PRODUCT_LAYOUT_H
#define RF_KERNELS_PRODUCT_LAYOUT_H
#include "kernels/math/product_sum.h"
#include "plan/program.h"

/* With only what is the same in every batch. */
static inline rf_product_sum rf_product_sum_of(const rf_step *step) {
    rf_product_sum sum = {.is_triangle = step->scan->cell_rule == RF_CELL_TRIANGLE};
    for (int side = 0; side < 2; side++) {
        const rf_node *x = step->scan->args[side];
        sum.factors[side] = (rf_factor){.width = x->shape.dim[1], .is_f32 = x->dtype == RF_F32};
    }
    return sum;
}
#endif
