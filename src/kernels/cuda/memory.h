/* src/kernels/cuda/memory.h: device memory, which may outlive the computation and the context that
 * asked for it. A GPU is named by its ordinal. Any thread may call, and keeps its CUDA context.
 *
 * The driver takes longer to allocate and free a large block than a kernel takes to fill it. So
 * freed blocks are cached, up to a sixteenth of the GPU's memory for the whole process. */
#ifndef RF_KERNELS_CUDA_MEMORY_H
#define RF_KERNELS_CUDA_MEMORY_H
#include "base/error.h"
#include "base/prelude.h"

/* No earlier work on the GPU, in any stream, still uses the block. *out is NULL on failure. */
rf_status rf_cuda_allocate(int ordinal, int64_t bytes, void **out, rf_error *err);
/* Kernels that use the block may still be running. Accepts NULL. */
void rf_cuda_free(int ordinal, void *memory);
int64_t rf_cuda_cached_bytes(int ordinal);
/* Gives the cached blocks of all GPUs back to the driver. */
void rf_cuda_empty_cache(void);

/* Between that GPU's memory and the host's, or within either. It returns when it is done, and does
 * not wait for other streams. */
rf_status rf_cuda_copy(int ordinal, void *to, const void *from, int64_t bytes, rf_error *err);
/* Waits for all that the process has enqueued on the GPU, in any stream. */
rf_status rf_cuda_synchronize(int ordinal, rf_error *err);
/* The GPU that has this memory, and that of the calling thread's context; or -1 for none. */
int rf_cuda_gpu_of(const void *memory);
int rf_cuda_current_gpu(void);
int rf_cuda_gpu_count(void);
#endif
