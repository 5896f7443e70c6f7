/* src/io/checkpoint/result_log.h: a file of entries, each of any bytes under a key. It only grows,
 * and a later entry hides an earlier one of the same key. An entry that was cut short or damaged
 * counts as missing. docs/checkpoints.md has the format. Local, for one thread. */
#ifndef RF_IO_CHECKPOINT_RESULT_LOG_H
#define RF_IO_CHECKPOINT_RESULT_LOG_H
#include "base/error.h"
#include "base/hash128.h"

#include <stdbool.h>

typedef struct rf_result_log rf_result_log;

/* Makes the file if need be. No other process may have it open. Close *out even on failure. */
rf_status rf_result_log_open(const char *path, rf_result_log **out, rf_error *err);
void rf_result_log_close(rf_result_log *log); /* accepts NULL */

/* The rest do nothing once `err` holds a failure. */

/* Whether it has a sound entry of that key. If so, the next reads give its bytes in order. */
bool rf_result_log_find(rf_result_log *log, rf_hash128 key, rf_error *err);
rf_status rf_result_log_read(rf_result_log *log, void *bytes, int64_t size, rf_error *err);

/* The first adds bytes to a new entry. The second gives it its key, and only then is it there.
 * Call the second even after a failure, which drops those bytes. */
rf_status rf_result_log_write(rf_result_log *log, const void *bytes, int64_t size, rf_error *err);
rf_status rf_result_log_end_entry(rf_result_log *log, rf_hash128 key, rf_error *err);
/* Waits until all entries are on the disk. Without it, they outlast the process but not the host.
 */
rf_status rf_result_log_sync(rf_result_log *log, rf_error *err);
#endif
