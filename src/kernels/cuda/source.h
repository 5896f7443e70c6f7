/* src/kernels/cuda/source.h: writes a program as CUDA source. Needs no toolkit and no GPU.
 * The source depends on dtypes and row shapes only: lengths and values are passed as arguments, and
 * no text of the job appears in it.
 * Step n is kernel "step<n>". A scan along axis 0 also has "step<n>_totals", "step<n>_states" and
 * "step<n>_advance", and a program that accumulates has "carry". */
#ifndef RF_KERNELS_CUDA_SOURCE_H
#define RF_KERNELS_CUDA_SOURCE_H
#include "kernels/cuda/geometry.h"

/* One self-contained translation unit. The caller frees *out. */
rf_status rf_cuda_source(const rf_program *program, const rf_cuda_tuning *tuning, char **out,
                         rf_error *err);
#endif
