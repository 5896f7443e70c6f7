/* src/kernels/cuda/operations.h: what a kernel's operations need of the generated code. */
#ifndef RF_KERNELS_CUDA_OPERATIONS_H
#define RF_KERNELS_CUDA_OPERATIONS_H
#include "plan/program.h"

/* How much of the math headers a kernel uses, as RF_MATH_LEVEL in device/kernels.cuh. */
int rf_math_level(const rf_kernel *kernel);

/* Whether the instruction draws consecutive elements of one stream, in the kernel's own order.
 * Then the items of a pack can share their Philox blocks. Row reductions load no packs. */
bool rf_draws_in_order(const rf_program *program, const rf_kernel *kernel, int instruction);
/* Whether the instruction is needed for the key or the index of such a draw. */
bool rf_locates_draw(const rf_program *program, const rf_kernel *kernel, int instruction);
#endif
