/* src/base/strided_copy.h: copies elements between two layouts in memory. For any thread. */
#ifndef RF_BASE_STRIDED_COPY_H
#define RF_BASE_STRIDED_COPY_H
#include <stdint.h>

enum { RF_MOST_COPY_LOOPS = 24 };

/* The steps are in bytes, and may be negative. `from` may be 0, to repeat an element. */
typedef struct {
    int64_t count, from, to;
} rf_copy_loop;

/* Copies `unit` bytes for each turn of the nested loops, which may come in any order, and each go
 * round at least once. Nothing that is read is written, and nothing need be aligned. Where the
 * layouts are transposed, it works in blocks that stay in the cache. */
void rf_copy_strided(char *to, const char *from, const rf_copy_loop *loops, int count,
                     int64_t unit);
#endif
