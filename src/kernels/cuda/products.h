/* src/kernels/cuda/products.h: the steps that multiply matrices on a GPU. Private to this folder.
 * No choice here changes a result. */
#ifndef RF_KERNELS_CUDA_PRODUCTS_H
#define RF_KERNELS_CUDA_PRODUCTS_H
#include "graph/products.h"
#include "kernels/backend.h"
#include "kernels/cuda/device/product_arguments.h"
#include "kernels/cuda/source_writer.h"
#include "kernels/product_layout.h"

void rf_source_write_product(const rf_source_writer *w);

/* Of the workspace, for batches of up to so many rows. */
int64_t rf_product_workspace_words(const rf_step *step, int64_t rows);

/* One launch of the step's kernel, with RF_PRODUCT_THREADS in a block. */
typedef struct {
    int64_t blocks;
    union {
        rf_product_arguments within_rows;
        rf_product_sum_arguments across_rows;
    } arguments;
} rf_product_launch;
enum { RF_MOST_PRODUCT_LAUNCHES = 5 };

/* Lists in order those that a batch with some rows takes, and returns their count. */
int rf_product_launches(const rf_step *step, const rf_bindings *bindings, const rf_launch *batch,
                        void *workspace, int multiprocessors, rf_product_launch *out);
#endif
