/* src/io/fs/scratch.h: scratch space, read and written by position from any number of threads.
 * Local.
 *
 * A file system lets one write at a time into a file. So all but the start of the space is striped
 * over a file for each thread. They have no names, and are gone however the process ends. */
#ifndef RF_IO_FS_SCRATCH_H
#define RF_IO_FS_SCRATCH_H
#include "base/error.h"
#include "base/pool.h"

#include <stdint.h>

typedef struct rf_scratch rf_scratch;

/* `folder` must stay in place. NULL on failure. */
rf_scratch *rf_scratch_open(const char *folder, int threads, rf_error *err);
/* For one thread at a time. Lets the bytes before `end` be written. */
rf_status rf_scratch_extend(rf_scratch *scratch, int64_t end, rf_error *err);
rf_status rf_scratch_read(const rf_scratch *scratch, int64_t offset, void *bytes, int64_t size,
                          rf_error *err);
rf_status rf_scratch_write(const rf_scratch *scratch, int64_t offset, const void *bytes,
                           int64_t size, rf_error *err);
/* Gives a range's space back where the file system can. */
void rf_scratch_discard(const rf_scratch *scratch, int64_t offset, int64_t size);
/* Freeing the files' pages takes a while, which the pool's threads share. Either may be NULL. */
void rf_scratch_close(rf_scratch *scratch, rf_pool *pool);
#endif
