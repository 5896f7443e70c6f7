/* Stands in for gpu.c in a build without the CUDA toolkit. No GPU is listed, so none is opened. */
#include "kernels/cuda/gpu.h"

rf_status rf_cuda_load_compiler(rf_error *err) {
    return rf_fail(err, RF_ERR_DEVICE, "this riffle was built without the CUDA toolkit");
}

int rf_cuda_compiler_version(void) { return 0; }

rf_status rf_cuda_check_architecture(int architecture, rf_error *err) {
    (void)architecture;
    return rf_cuda_load_compiler(err);
}

rf_status rf_cuda_list(rf_gpu_list *list, rf_error *err) {
    list->count = 0;
    return rf_cuda_load_compiler(err);
}

rf_status rf_cuda_open(int ordinal, rf_pool *pool, rf_processor *out, int64_t *free_bytes,
                       rf_error *err) {
    (void)ordinal, (void)pool;
    *out = (rf_processor){0};
    *free_bytes = 0;
    return rf_cuda_load_compiler(err);
}

rf_status rf_cuda_self_test(rf_device *dev, rf_error *err) {
    (void)dev;
    return rf_cuda_load_compiler(err);
}

void rf_cuda_tune(rf_device *dev, const rf_cuda_tuning *tuning) { (void)dev, (void)tuning; }

rf_status rf_cuda_precompile(const rf_device *dev, const rf_program *program,
                             const rf_cuda_tuning *tuning, rf_error *err) {
    (void)dev, (void)program, (void)tuning;
    return rf_cuda_load_compiler(err);
}

rf_status rf_cuda_free_bytes(rf_device *dev, int64_t *bytes, rf_error *err) {
    *bytes = 0;
    return rf_cuda_make_current(dev, err);
}

rf_status rf_cuda_make_current(rf_device *dev, rf_error *err) {
    (void)dev;
    return rf_cuda_load_compiler(err);
}
