/* src/kernels/cuda/reorder.h: the back end's slots that sort and move. Private to this folder.
 * Their kernels are loaded when first used, and kept with the device. */
#ifndef RF_KERNELS_CUDA_REORDER_H
#define RF_KERNELS_CUDA_REORDER_H
#include "kernels/backend.h"

int64_t rf_cuda_sort_bytes(const rf_device *dev, int64_t count, int key_bytes);
rf_status rf_cuda_sort(rf_device *dev, const rf_sorting *sorting, rf_error *err);
rf_status rf_cuda_move_rows(rf_device *dev, const rf_row_move *move, rf_error *err);
void rf_cuda_unload_reordering(rf_device *dev);
#endif
