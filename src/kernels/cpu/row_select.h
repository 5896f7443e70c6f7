/* src/kernels/cpu/row_select.h: the step that selects, orders or takes within rows. Private to this
 * folder. */
#ifndef RF_KERNELS_CPU_ROW_SELECT_H
#define RF_KERNELS_CPU_ROW_SELECT_H
#include "kernels/cpu/executable.h"
#include "kernels/math/isa.h"

typedef struct {
    void (*run)(rf_executable *exe, const rf_launch *launch);
} rf_row_selector;
RF_ISA_DECLARE(rf_row_selector, rf_row_selector_for);
#endif
