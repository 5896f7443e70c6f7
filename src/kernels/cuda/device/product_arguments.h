/* src/kernels/cuda/device/product_arguments.h: what the host and the kernels of matrix products
 * share. C11 and NVRTC. */
#ifndef RF_KERNELS_CUDA_DEVICE_PRODUCT_ARGUMENTS_H
#define RF_KERNELS_CUDA_DEVICE_PRODUCT_ARGUMENTS_H
#include "kernels/math/product_sum.h"

enum {
    RF_PRODUCT_THREADS = 256,
    RF_PRODUCT_SIDE = 16, /* across rows, a block's threads form a square */
};

typedef struct {
    const void *a, *b;
    void *out;
    int64_t rows;
} rf_product_arguments;

/* One kernel is launched for each of these in turn. */
typedef enum { RF_FIND_SCALES, RF_ADD_TILES, RF_ADD_OUTLIERS } rf_product_sum_stage;

typedef struct {
    rf_product_sum sum;
    rf_product_sum_stage stage;
    int side; /* for scales and outliers */
} rf_product_sum_arguments;
#endif
