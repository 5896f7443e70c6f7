/* src/kernels/cuda/source.h: writes a program as CUDA source. Needs no toolkit and no GPU.
 * The source depends on dtypes and row shapes only: lengths and values are passed as arguments, and
 * no text of the job appears in it.
 * The n-th step of a source is kernel "step<n>"; a scan along axis 0 also has "step<n>_totals",
 * "step<n>_states" and "step<n>_advance". */
#ifndef RF_KERNELS_CUDA_SOURCE_H
#define RF_KERNELS_CUDA_SOURCE_H
#include "kernels/cuda/geometry.h"

/* Self-contained source for `count` steps from `first`. The caller frees *out. */
rf_status rf_cuda_source(const rf_program *program, int first, int count,
                         const rf_cuda_tuning *tuning, char **out, rf_error *err);
#endif
