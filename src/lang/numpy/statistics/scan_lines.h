/* src/lang/numpy/statistics/scan_lines.h: a scan of an array with wide rows, as a scan that
 * streams. The lines along the axis are laid end to end, as rows of a few elements, with a reset
 * where each begins. */
#ifndef RF_LANG_NUMPY_SCAN_LINES_H
#define RF_LANG_NUMPY_SCAN_LINES_H
#include "lang/lower/grouping.h"

typedef struct {
    rf_node *x;
    rf_node *resets; /* NULL, or with axis 0, a flag for each row */
    int axis;
    const rf_grouping *by; /* NULL, or that by which both have been arranged */
} rf_scanned;

typedef struct {
    rf_scanned narrow; /* along axis 0 */
    /* How to put its result back. */
    rf_shape swapped;
    int axis, swapped_with;
} rf_scan_lines;

rf_scan_lines rf_lay_out_lines(rf_context *cx, rf_scanned wide);
/* The result of scanning lines->narrow, in the shape of the wide array. */
rf_node *rf_restore_lines(rf_context *cx, const rf_scan_lines *lines, rf_node *result);
#endif
