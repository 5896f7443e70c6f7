/* src/runner/machine/resources.h: this rank's share of its host. */
#ifndef RF_RUNNER_MACHINE_RESOURCES_H
#define RF_RUNNER_MACHINE_RESOURCES_H
#include "runner/machine/affinity.h"

#include <limits.h>

/* The defaults of the options of these names. */
typedef struct {
    int threads;
    int64_t memory;
    char scratch[PATH_MAX];
    int64_t host_share; /* and all of the host's memory that is this rank's */
} rf_resources;

/* Collective, and agrees. Where Open MPI bound the rank by its own default, widens the calling
 * thread's binding first, so call it before starting threads. A binding that the user or Slurm
 * chose stays, and so does any if the host has ranks of a program that are not among these. */
rf_status rf_resources_measure(const rf_ranks *ranks, bool owns_launch, rf_resources *out,
                               rf_error *err);
/* Collective, and agrees. How many CPUs this rank would have to itself if each ran on its `cpus`.
 */
rf_status rf_resources_share(const rf_ranks *ranks, const rf_cpu_mask *cpus, double *share,
                             rf_error *err);

typedef struct {
    int obstacle; /* errno, or 0 if files can be made there */
    bool in_memory;
    int64_t free_bytes;
} rf_scratch_state;

/* These three are local. */
rf_scratch_state rf_scratch_examine(const char *folder);
int64_t rf_peak_resident_bytes(void);
/* What the process could take now without swapping or being killed, within its cgroups. */
int64_t rf_available_memory(void);
#endif
