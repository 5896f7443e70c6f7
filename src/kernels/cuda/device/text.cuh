/* src/kernels/cuda/device/text.cuh: works on each string, with a thread for each. */
#ifndef RF_KERNELS_CUDA_DEVICE_TEXT_CUH
#define RF_KERNELS_CUDA_DEVICE_TEXT_CUH
#include "kernels/cuda/device/arguments.h"
#include "kernels/text/apply.h"

template <int OP, int64_t STRING, int64_t ARGUMENTS, int64_t RESULT, bool GIVES_NUMBER>
RF_INLINE void rf_text_kernel(const rf_select_arguments &a) {
    const int64_t line = (int64_t)blockIdx.x * blockDim.x + threadIdx.x;
    if (line < a.targets)
        rf_text_apply(rf_text_op(OP), {STRING, ARGUMENTS, RESULT, GIVES_NUMBER}, a.keys, a.ranks,
                      a.out, line);
}
#endif
