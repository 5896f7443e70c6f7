/* src/kernels/cuda/gpu.h: the CUDA back end. Each pass becomes fused kernels, which NVRTC compiles
 * when they are not in the cache on disk. Local, from the driver thread. */
#ifndef RF_KERNELS_CUDA_GPU_H
#define RF_KERNELS_CUDA_GPU_H
#include "kernels/backend.h"
#include "kernels/cuda/geometry.h"

enum { RF_MOST_GPUS = 64 };

typedef struct {
    char bytes[16];
} rf_gpu_uuid;

typedef struct {
    int domain, bus, device; /* on PCI; -1 if unknown */
} rf_gpu_address;

typedef struct {
    int count, driver_version;              /* 12080 for CUDA 12.8 */
    rf_gpu_uuid uuids[RF_MOST_GPUS];        /* by ordinal; each MIG slice has its own */
    rf_gpu_address addresses[RF_MOST_GPUS]; /* the slices of a card have the same */
    int architectures[RF_MOST_GPUS];        /* 90 for compute capability 9.0 */
} rf_gpu_list;

/* The GPUs that this process sees. Fails, saying why, if there is none. */
rf_status rf_cuda_list(rf_gpu_list *list, rf_error *err);
/* Whether kernels could be compiled. */
rf_status rf_cuda_load_compiler(rf_error *err);
int rf_cuda_compiler_version(void);      /* once it is loaded; written as the driver's is */
const char *rf_cuda_compiler_path(void); /* likewise */
/* Fails, saying why, unless kernels can be compiled for such a GPU. */
rf_status rf_cuda_check_architecture(int architecture, rf_error *err);
/* After rf_cuda_list. Close `out` even on failure. The pool is borrowed. */
rf_status rf_cuda_open(int ordinal, rf_pool *pool, rf_processor *out, int64_t *free_bytes,
                       rf_error *err);
rf_status rf_cuda_free_bytes(rf_device *dev, int64_t *bytes, rf_error *err); /* with the cache's */
/* Whether the memory that the back end releases may stay in the cache (memory.h). At first, no. */
void rf_cuda_cache_memory(rf_device *dev, bool caches);
/* Compiles a small kernel, whatever the cache holds, runs it, and checks what it gives. */
rf_status rf_cuda_self_test(rf_device *dev, rf_error *err);
/* For the programs loaded, and the sorts measured and run, from now on. The limits in a tuning are
 * not used, here or below: the GPU's own are. */
void rf_cuda_tune(rf_device *dev, const rf_cuda_tuning *tuning);
/* From any thread. Puts the kernels in the cache, so that loading them with that tuning is quick.
 */
rf_status rf_cuda_precompile(const rf_device *dev, const rf_program *program,
                             const rf_cuda_tuning *tuning, rf_error *err);

/* These two enqueue, in the stream of the steps. */
rf_status rf_cuda_enqueue_copy(rf_device *dev, void *to, const void *from, int64_t bytes,
                               rf_error *err);
rf_status rf_cuda_move_strided(rf_device *dev, const rf_strided_move *move, rf_error *err);

/* From any thread, before it calls a library that works on the current GPU. */
rf_status rf_cuda_make_current(rf_device *dev, rf_error *err);
/* The cudaStream_t that steps run in, and whether it still has work. */
void *rf_cuda_stream(rf_device *dev);
bool rf_cuda_is_busy(rf_device *dev, rf_error *err);
#endif
