/* src/kernels/cpu/reorder.h: the back end's slots that sort and move. Private to this folder. */
#ifndef RF_KERNELS_CPU_REORDER_H
#define RF_KERNELS_CPU_REORDER_H
#include "kernels/backend.h"

int64_t rf_cpu_sort_bytes(const rf_device *dev, int64_t count, int key_bytes);
rf_status rf_cpu_sort(rf_device *dev, const rf_sorting *sorting, rf_error *err);
rf_status rf_cpu_move_rows(rf_device *dev, const rf_row_move *move, rf_error *err);
#endif
