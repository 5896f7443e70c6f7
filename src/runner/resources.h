/* src/runner/resources.h: this rank's share of its host. */
#ifndef RF_RUNNER_RESOURCES_H
#define RF_RUNNER_RESOURCES_H
#include "runner/options.h"
#include "runner/ranks.h"

/* Collective. Fills in `threads`, `memory` and `scratch` where they ask for the default.
 * Where Open MPI bound the rank by its own default, widens the calling thread's binding first, so
 * call it before starting threads. A binding that the user or Slurm chose stays. */
rf_status rf_resources_settle(const rf_ranks *ranks, rf_options *options, rf_error *err);
int64_t rf_peak_resident_bytes(void);
#endif
