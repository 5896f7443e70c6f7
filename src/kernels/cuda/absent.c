/* Stands in for gpu.c and memory.c in a build with RIFFLE_CUDA=OFF. No GPU is listed, so none
 * is opened. */
#include "kernels/cuda/gpu.h"
#include "kernels/cuda/memory.h"

rf_status rf_cuda_load_compiler(rf_error *err) {
    return rf_fail(err, RF_ERR_DEVICE, "this riffle was built with RIFFLE_CUDA=OFF");
}

int rf_cuda_compiler_version(void) { return 0; }

const char *rf_cuda_compiler_path(void) { return ""; }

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

void rf_cuda_cache_memory(rf_device *dev, bool caches) { (void)dev, (void)caches; }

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

rf_status rf_cuda_enqueue_copy(rf_device *dev, void *to, const void *from, int64_t bytes,
                               rf_error *err) {
    (void)to, (void)from, (void)bytes;
    return rf_cuda_make_current(dev, err);
}

rf_status rf_cuda_move_strided(rf_device *dev, const rf_strided_move *move, rf_error *err) {
    (void)move;
    return rf_cuda_make_current(dev, err);
}

rf_status rf_cuda_allocate(int ordinal, int64_t bytes, void **out, rf_error *err) {
    (void)bytes;
    *out = NULL;
    return rf_cuda_synchronize(ordinal, err);
}

void rf_cuda_free(int ordinal, void *memory) { (void)ordinal, (void)memory; }

void rf_cuda_empty_cache(void) {}

rf_status rf_cuda_copy(int ordinal, void *to, const void *from, int64_t bytes, rf_error *err) {
    (void)to, (void)from, (void)bytes;
    return rf_cuda_synchronize(ordinal, err);
}

rf_status rf_cuda_synchronize(int ordinal, rf_error *err) {
    (void)ordinal;
    return rf_cuda_load_compiler(err);
}

int rf_cuda_gpu_of(const void *memory) {
    (void)memory;
    return -1;
}

int rf_cuda_current_gpu(void) { return -1; }

int rf_cuda_gpu_count(void) { return 0; }
