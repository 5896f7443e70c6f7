/* src/kernels/cuda/step_cache.h: the modules of steps that a GPU has loaded, by their source.
 * It keeps those in use, and the 64 others that were used last. Private to this folder. */
#ifndef RF_KERNELS_CUDA_STEP_CACHE_H
#define RF_KERNELS_CUDA_STEP_CACHE_H
#include <cuda.h>
#include <stdbool.h>

typedef struct rf_step_module {
    struct rf_step_module *next;
    char *source;
    size_t source_size;
    int users;
    CUmodule module;
    CUfunction main, totals, states, advance; /* the last three are a scan's */
} rf_step_module;

/* Start as {0}. */
typedef struct {
    rf_step_module *first; /* the most recently used */
} rf_step_cache;

/* From any thread, while none changes the cache. NULL on a miss. */
rf_step_module *rf_step_cache_find(const rf_step_cache *cache, const char *source);
/* Gives the source's module, with so many of its kernels, which it loads from the image if it must.
 * *out is NULL on failure. */
CUresult rf_step_cache_acquire(rf_step_cache *cache, const char *source, const char *image,
                               int kernels, rf_step_module **out);
/* Only this unloads modules, so what was found stays until it is next called. Accepts NULL. */
void rf_step_cache_release(rf_step_cache *cache, rf_step_module *module);
void rf_step_cache_close(rf_step_cache *cache);
#endif
