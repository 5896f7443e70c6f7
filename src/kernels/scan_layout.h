/* src/kernels/scan_layout.h: a program's scan steps in the terms of math/scan_run.h. */
#ifndef RF_KERNELS_SCAN_LAYOUT_H
#define RF_KERNELS_SCAN_LAYOUT_H
#include "kernels/math/scan_run.h"
#include "plan/program.h"

static inline rf_scan_kind rf_scan_kind_of(const rf_step *step) {
    const rf_node *scan = step->scan;
    return (rf_scan_kind){scan->args[0]->dtype, scan->dtype, scan->combine, scan->exclusive,
                          scan->arg_count > 1};
}

/* An overflow is noted this many rows before the one that would show it. */
static inline int rf_scan_fault_lead(const rf_step *step) {
    return step->kind == RF_STEP_SCAN && step->scan->exclusive &&
           !rf_scan_faults_late(rf_scan_kind_of(step));
}

/* The words of one state for each element of a row. */
static inline int64_t rf_scan_row_words(const rf_step *step) {
    return step->width * rf_scan_words(rf_scan_kind_of(step));
}

/* A scan along a later axis: how far apart its elements are. */
static inline int64_t rf_row_scan_stride(const rf_node *scan) {
    int64_t stride = 1;
    for (int axis = scan->axis + 1; axis < scan->shape.ndim; axis++)
        stride *= scan->shape.dim[axis];
    return stride;
}

static inline int64_t rf_step_most_rows(const rf_program *program, const rf_step *step,
                                        int64_t capacity) {
    return capacity * program->spaces.at[step->space].scale;
}
#endif
