/* src/runner/output/shared_writes.h: lets many ranks write one file where the file system is not
 * coherent (io/fs/partial_pages.h). Calls are collective, and agree. */
#ifndef RF_RUNNER_OUTPUT_SHARED_WRITES_H
#define RF_RUNNER_OUTPUT_SHARED_WRITES_H
#include "io/fs/partial_pages.h"
#include "runner/comm/ranks.h"

/* Leaves *pages NULL, and ranks may then write any bytes, if there is one rank or all find the
 * files coherent. Ranks count as separate hosts even on one machine, where each may have its own
 * mount. */
rf_status rf_shared_writes_start(const rf_ranks *ranks, bool is_coherent, rf_shared_files files,
                                 const char *scratch, rf_partial_pages **pages, rf_error *err);
/* Has the owners write all that was held back. No write may be under way. Accepts NULL. */
rf_status rf_shared_writes_flush(const rf_ranks *ranks, rf_partial_pages *pages, rf_error *err);
#endif
