/* src/io/output/staging.h: a temporary file beside an output, for rows that all ranks write and
 * that the output's owner then converts. It is never given a name of its own, and a run that dies
 * leaves it to be removed like its output's temporary file. Local, for the rank that makes it. */
#ifndef RF_IO_OUTPUT_STAGING_H
#define RF_IO_OUTPUT_STAGING_H
#include "base/error.h"

#include <stdint.h>

typedef struct rf_staging rf_staging;

/* Close *out even on failure. */
rf_status rf_staging_create(const char *output_path, rf_staging **out, rf_error *err);
const char *rf_staging_path(const rf_staging *staging);
/* Finds room at its end. `what` names the bytes in a message. */
rf_status rf_staging_reserve(rf_staging *staging, const char *what, int64_t bytes, int64_t *offset,
                             rf_error *err);
void rf_staging_close(rf_staging *staging); /* removes it; accepts NULL */
#endif
