/* src/kernels/cuda/driver.h: CUDA's driver API, and this back end's parts. Private to this folder.
 */
#ifndef RF_KERNELS_CUDA_DRIVER_H
#define RF_KERNELS_CUDA_DRIVER_H
#include "kernels/cuda/gpu.h"
#include "kernels/cuda/library.h"
#include "kernels/cuda/module.h"
#include "kernels/cuda/step_cache.h"

#define RF_DRIVER_FUNCTIONS(X)                                                                     \
    X(cuInit)                                                                                      \
    X(cuDriverGetVersion)                                                                          \
    X(cuGetErrorString)                                                                            \
    X(cuDeviceGetCount)                                                                            \
    X(cuDeviceGet)                                                                                 \
    X(cuDeviceGetUuid_v2)                                                                          \
    X(cuDeviceGetName)                                                                             \
    X(cuDeviceGetAttribute)                                                                        \
    X(cuDevicePrimaryCtxRetain)                                                                    \
    X(cuCtxSetCurrent)                                                                             \
    X(cuCtxPushCurrent)                                                                            \
    X(cuCtxPopCurrent)                                                                             \
    X(cuCtxGetDevice)                                                                              \
    X(cuCtxSynchronize)                                                                            \
    X(cuPointerGetAttributes)                                                                      \
    X(cuMemGetAddressRange)                                                                        \
    X(cuMemGetInfo)                                                                                \
    X(cuMemAlloc)                                                                                  \
    X(cuMemFree)                                                                                   \
    X(cuMemHostAlloc)                                                                              \
    X(cuMemFreeHost)                                                                               \
    X(cuMemHostRegister)                                                                           \
    X(cuMemHostUnregister)                                                                         \
    X(cuMemsetD8Async)                                                                             \
    X(cuMemcpyAsync)                                                                               \
    X(cuStreamCreate)                                                                              \
    X(cuStreamDestroy)                                                                             \
    X(cuStreamSynchronize)                                                                         \
    X(cuStreamQuery)                                                                               \
    X(cuModuleLoadData)                                                                            \
    X(cuModuleUnload)                                                                              \
    X(cuModuleGetFunction)                                                                         \
    X(cuFuncSetAttribute)                                                                          \
    X(cuLaunchKernel)                                                                              \
    X(cuOccupancyMaxActiveBlocksPerMultiprocessor)

typedef struct {
    RF_DRIVER_FUNCTIONS(RF_LIBRARY_POINTER)
} rf_driver_api;
extern const rf_driver_api *const rf_cu;

rf_status rf_driver_load(rf_error *err);
/* Records a failed call, as "CUDA could not <doing>: <reason>". */
rf_status rf_driver_check(CUresult result, const char *doing, rf_error *err);

typedef enum {
    RF_FLUSHING,
    RF_FINISHING_TOTALS,
    RF_FINISHING_SPREADS,
    RF_CELL_MODULES
} rf_cell_module;

struct rf_device {
    CUcontext context;
    int ordinal;
    bool caches_memory;
    struct {
        void *pages;
        int64_t bytes;
        bool is_lent;
    } staging; /* the last that was pinned, if it is small, for the passes to come */
    int architecture, multiprocessors; /* 90 for compute capability 9.0 */
    rf_cuda_tuning tuning;             /* with this GPU's limits */
    uint64_t *kept; /* host memory for a kernel's answer, such as a compaction's count */
    struct rf_cuda_reordering *reordering; /* reorder.c's kernels, or NULL */
    rf_cuda_module cell_modules[RF_CELL_MODULES], key_index;
    rf_step_cache steps;
    rf_pool *pool;
    int workers;
    CUstream streams[]; /* by worker; steps run in the first */
};

/* The tuning, with this GPU's limits. */
static inline rf_cuda_tuning rf_cuda_fit(const rf_device *dev, const rf_cuda_tuning *tuning) {
    rf_cuda_tuning fitted = *tuning;
    fitted.limits = dev->tuning.limits;
    return fitted;
}

/* gpu.c, in the stream of the steps. A kernel has one parameter; no blocks is no launch. */
rf_status rf_cuda_launch(rf_device *dev, CUfunction kernel, int64_t blocks, int threads,
                         int shared_bytes, void *arguments, rf_error *err);
rf_status rf_cuda_zero(rf_device *dev, void *memory, int64_t bytes, rf_error *err);
rf_status rf_cuda_wait(rf_device *dev, rf_error *err);

/* compile.c, from any thread. The image is what the driver loads, and the caller frees it. The
 * first goes through the cache. */
rf_status rf_cuda_compile(const char *source, int architecture, char **image, rf_error *err);
rf_status rf_cuda_compile_afresh(const char *source, int architecture, char **image, size_t *size,
                                 rf_error *err);

/* executable.c: slots of the back end. */
int64_t rf_cuda_workspace_bytes(const rf_device *dev, const rf_program *program,
                                const rf_bindings *bindings);
rf_status rf_cuda_load(rf_device *dev, const rf_program *program, const rf_bindings *bindings,
                       rf_executable **out, rf_error *err);
void rf_cuda_unload(rf_executable *exe);
rf_status rf_cuda_run(rf_executable *exe, const rf_launch *launch, int64_t *kept, rf_error *err);
rf_status rf_cuda_scan_total(rf_executable *exe, const rf_launch *launch,
                             const rf_scan_state *state, rf_error *err);
rf_status rf_cuda_scan_apply(rf_executable *exe, const rf_launch *launch,
                             const rf_scan_state *state, rf_error *err);
rf_status rf_cuda_flush(rf_executable *exe, int slot, bool carries, rf_error *err);

/* cells.c. */
void rf_cuda_spread_cells(const rf_device *dev, const rf_node *accumulator, int64_t terms,
                          rf_cells *cells);
rf_status rf_cuda_flush_cells(rf_device *dev, rf_accumulator kind, rf_cells cells, bool carries,
                              rf_error *err);
rf_status rf_cuda_finish(rf_device *dev, const rf_finishing *finishing, rf_error *err);
#endif
