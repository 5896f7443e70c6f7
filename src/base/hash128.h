/* src/base/hash128.h: a hash that is wide enough to stand for its input, so that equal hashes may
 * be taken for equal inputs. It is the same in every process. */
#ifndef RF_BASE_HASH128_H
#define RF_BASE_HASH128_H
#include <stddef.h>
#include <stdint.h>

typedef struct {
    uint64_t low, high;
} rf_hash128;

/* SipHash-2-4 with 128 bits of output. Earlier hashes chain through `key`; start with {0}. */
rf_hash128 rf_hash128_of(rf_hash128 key, const void *bytes, size_t size);
#endif
