/* src/kernels/scan_layout.h: a program's scan steps in the terms of math/scan_run.h. */
#ifndef RF_KERNELS_SCAN_LAYOUT_H
#define RF_KERNELS_SCAN_LAYOUT_H
#include "kernels/math/hash_scan.h"
#include "kernels/math/scan_run.h"
#include "plan/program.h"

static inline rf_scan_kind rf_scan_kind_of(const rf_step *step) {
    const rf_node *scan = step->scan;
    bool rolls = scan->kind == RF_NODE_ROLLING;
    return (rf_scan_kind){
        scan->args[0]->dtype,          scan->dtype, scan->combine,  scan->exclusive,
        !rolls && scan->arg_count > 1, rolls,       scan->statistic};
}

/* RF_ROLLING_LEAST or RF_ROLLING_DDOF of a moving window, and 0 for any other scan. */
static inline int64_t rf_rolling_constant(const rf_step *step, int operand) {
    return step->scan->kind == RF_NODE_ROLLING ? step->scan->args[operand]->value.i64 : 0;
}

/* An overflow is noted this many rows before the one that would show it. */
static inline int rf_scan_fault_lead(const rf_step *step) {
    return step->kind == RF_STEP_SCAN && step->scan->exclusive &&
           !rf_scan_faults_late(rf_scan_kind_of(step));
}

static inline bool rf_step_hashes(const rf_step *step) {
    return step->kind == RF_STEP_SCAN && step->scan->combine == RF_COMBINE_HASH;
}

static inline rf_hash_batch rf_hash_batch_of(const rf_step *step, void *const *columns,
                                             int64_t rows) {
    return (rf_hash_batch){.bytes = columns[step->in],
                           .is_last = columns[step->resets],
                           .seeds = step->ranks < 0 ? NULL : columns[step->ranks],
                           .seed = step->scan->args[2]->value.u64,
                           .out = columns[step->out],
                           .row_bytes = (uint64_t)rf_node_row_bytes(step->scan->args[0]),
                           .rows = (uint32_t)rows};
}

/* The words of one state for each element of a row. */
static inline int64_t rf_scan_row_words(const rf_step *step) {
    if (rf_step_hashes(step)) return RF_HASH_STATE_WORDS;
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
