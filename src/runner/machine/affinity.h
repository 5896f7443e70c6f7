/* src/runner/machine/affinity.h: the CPUs that a rank may run on. Local. */
#ifndef RF_RUNNER_MACHINE_AFFINITY_H
#define RF_RUNNER_MACHINE_AFFINITY_H
#include "runner/comm/ranks.h"

#include <sched.h>

enum { RF_MOST_CPUS = 8192 };

typedef struct {
    cpu_set_t sets[RF_MOST_CPUS / CPU_SETSIZE];
} rf_cpu_mask;

rf_cpu_mask rf_cpus_of(pid_t process); /* 0 is the calling thread */
bool rf_has_cpu(const rf_cpu_mask *mask, int cpu);
int rf_cpu_count(const rf_cpu_mask *mask);
rf_cpu_mask rf_cpus_in_both(const rf_cpu_mask *a, const rf_cpu_mask *b);
/* The caller frees it with hwloc_bitmap_free. NULL without memory. */
struct hwloc_bitmap_s *rf_cpus_as_bitmap(const rf_cpu_mask *mask);

/* Who bound the ranks: Open MPI by its default, or the user. Ranks differ in what they can see, and
 * the greatest of their answers holds for the run. */
typedef enum { RF_BINDING_UNKNOWN, RF_BINDING_DEFAULT, RF_BINDING_CHOSEN } rf_binding_origin;
rf_binding_origin rf_affinity_origin(void);
/* For ranks that Open MPI launched. `taken` holds the CPUs of all the host's ranks. If it leaves
 * out some of the run's CPUs, binds the calling thread to this rank's part of them all. */
void rf_affinity_widen(const rf_ranks *ranks, const rf_cpu_mask *taken);
#endif
