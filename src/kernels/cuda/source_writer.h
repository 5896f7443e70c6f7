/* src/kernels/cuda/source_writer.h: what the files behind source.h share. */
#ifndef RF_KERNELS_CUDA_SOURCE_WRITER_H
#define RF_KERNELS_CUDA_SOURCE_WRITER_H
#include "kernels/cuda/geometry.h"

#include <stdio.h>

typedef struct {
    FILE *out;
    const rf_program *program;
    const rf_step *step;
    const rf_kernel *kernel;
    int number;
    rf_geometry geometry;
} rf_source_writer;

/* Each leaves its body open. */
void rf_source_open_struct(const rf_source_writer *w);
void rf_source_open_kernel(const rf_source_writer *w, const char *suffix, int threads);

void rf_source_write_fused(const rf_source_writer *w);
#endif
