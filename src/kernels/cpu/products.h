/* src/kernels/cpu/products.h: the steps that multiply matrices. Private to this folder. */
#ifndef RF_KERNELS_CPU_PRODUCTS_H
#define RF_KERNELS_CPU_PRODUCTS_H
#include "graph/products.h"
#include "kernels/cpu/executable.h"
#include "kernels/math/isa.h"

typedef struct {
    /* Of the executable's common memory, for batches of up to so many rows. */
    int64_t (*bytes)(const rf_step *step, int64_t rows, int threads);
    void (*run)(rf_executable *exe, const rf_launch *launch);
} rf_multiplier;
RF_ISA_DECLARE(rf_multiplier, rf_products_for);     /* within rows */
RF_ISA_DECLARE(rf_multiplier, rf_product_sums_for); /* across them */

static inline const rf_multiplier *rf_multiplier_of(const rf_step *step) {
    if (step->scan->kind == RF_NODE_PRODUCT) return RF_ISA_PICK(rf_products_for);
    return RF_ISA_PICK(rf_product_sums_for);
}
#endif
