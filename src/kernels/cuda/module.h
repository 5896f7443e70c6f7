/* src/kernels/cuda/module.h: kernels that no job changes, compiled when they are first needed.
 * Private to this folder. */
#ifndef RF_KERNELS_CUDA_MODULE_H
#define RF_KERNELS_CUDA_MODULE_H
#include "kernels/backend.h"

#include <cuda.h>

enum { RF_MOST_MODULE_KERNELS = 6 };

/* Start as {0}. */
typedef struct {
    CUmodule module;
    CUfunction kernels[RF_MOST_MODULE_KERNELS];
} rf_cuda_module;

#define RF_CUDA_KERNEL(number, bounds, arguments, call)                                            \
    "extern \"C\" __global__ void __launch_bounds__(" bounds ") kernel" number                     \
    "(const __grid_constant__ " arguments " a) { " call "(a); }\n"

/* Its source is `code`, `constants` and then the RF_CUDA_KERNELs, up to a NULL. */
rf_status rf_cuda_module_load(rf_device *dev, const unsigned char *code, const char *constants,
                              const char *const *kernels, rf_cuda_module *out, rf_error *err);
void rf_cuda_module_unload(rf_cuda_module *loaded);
#endif
