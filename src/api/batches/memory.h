/* src/api/batches/memory.h: the memory of the arrays that a loader hands out. The program frees it
 * whenever it likes, with riffle_free_batch. Fresh pages cost more than the rows that fill them, so
 * what is freed on the host serves a later batch. A GPU has a cache of its own. Any thread may
 * call.
 */
#ifndef RF_API_BATCHES_MEMORY_H
#define RF_API_BATCHES_MEMORY_H
#include <stdint.h>

/* Blocks of one size. */
typedef struct rf_batch_memory rf_batch_memory;

/* It keeps at most `most_spare` freed blocks. These two give NULL, and set the thread's
 * riffle_error, on failure. */
rf_batch_memory *rf_batch_memory_open(int gpu, int64_t bytes, int64_t most_spare);
void *rf_batch_memory_take(rf_batch_memory *memory);
/* The blocks that have been taken stay valid. Accepts NULL. */
void rf_batch_memory_close(rf_batch_memory *memory);
#endif
