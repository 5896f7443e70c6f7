/* src/kernels/cuda/cache.h: compiled kernels on disk, in $RIFFLE_CACHE or the user's cache folder.
 * An entry holds its whole key and a checksum, so a damaged or colliding one is only a miss. Any
 * number of processes may share the folder, and one that cannot be written costs only time. */
#ifndef RF_KERNELS_CUDA_CACHE_H
#define RF_KERNELS_CUDA_CACHE_H
#include <limits.h>
#include <stdbool.h>
#include <stddef.h>
#include <sys/uio.h>

/* NULL on a miss. The caller frees the result. */
char *rf_cache_get(const char *key);
void rf_cache_put(const char *key, const char *bytes, size_t size);

/* For other files in the folder. The first is false if there is no folder. The second replaces a
 * file all at once, and returns errno, or 0. */
bool rf_cache_path(const char *name, const char *suffix, char path[PATH_MAX]);
int rf_cache_write(char path[PATH_MAX], const struct iovec *parts, int count);
#endif
