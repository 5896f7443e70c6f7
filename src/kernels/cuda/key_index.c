#include "kernels/cuda/key_index.h"

#include "kernels/cuda/driver.h"
#include "kernels/math/key_index.h"

extern const unsigned char rf_key_index_code[];

enum { THREADS = 256, MEASURING_BLOCKS = 8 /* for each multiprocessor */ };

typedef enum { MEASURE, INSERT, FIND } index_kernel;

#define KERNEL(number, call) RF_CUDA_KERNEL(number, "256", "rf_key_search", call)
static const char *const kernels[] = {KERNEL("0", "rf_measure_keys_kernel"),
                                      KERNEL("1", "rf_insert_keys_kernel"),
                                      KERNEL("2", "rf_find_keys_kernel"), NULL};

static rf_status launch(rf_device *dev, index_kernel kernel, int64_t threads, rf_key_search search,
                        rf_error *err) {
    rf_cuda_module *loaded = &dev->key_index;
    if (!loaded->module && rf_cuda_module_load(dev, rf_key_index_code, "", kernels, loaded, err))
        return err->status;
    return rf_cuda_launch(dev, loaded->kernels[kernel], rf_ceil_div(threads, THREADS), THREADS, 0,
                          &search, err);
}

rf_status rf_cuda_index_keys(rf_device *dev, const rf_key_search *search, rf_error *err) {
    int64_t resident = (int64_t)dev->multiprocessors * MEASURING_BLOCKS * THREADS;
    RF_TRY(rf_cuda_zero(dev, search->index, rf_index_bytes(search->rows), err));
    if (search->key_bytes <= 8)
        RF_TRY(launch(dev, MEASURE, RF_MIN(search->rows, resident), *search, err));
    launch(dev, INSERT, search->rows, *search, err);
done:
    return err->status;
}

rf_status rf_cuda_find_keys(rf_device *dev, const rf_key_search *search, rf_error *err) {
    return launch(dev, FIND, search->count, *search, err);
}
