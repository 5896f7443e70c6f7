/* src/kernels/cuda/cache.h: compiled kernels on disk, in $RIFFLE_CACHE or the user's cache folder.
 * An entry holds its whole key and a checksum, so a damaged or colliding one is only a miss. Any
 * number of processes may share the folder, and one that cannot be written costs only time. */
#ifndef RF_KERNELS_CUDA_CACHE_H
#define RF_KERNELS_CUDA_CACHE_H
#include <stddef.h>

/* NULL on a miss. The caller frees the result. */
char *rf_cache_get(const char *key);
void rf_cache_put(const char *key, const char *bytes, size_t size);
#endif
