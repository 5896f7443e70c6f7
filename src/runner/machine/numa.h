/* src/runner/machine/numa.h: keeping a rank's threads and memory beside its GPU. Local, and only
 * ever a preference: what the system does not tell or allow is left as it is. */
#ifndef RF_RUNNER_MACHINE_NUMA_H
#define RF_RUNNER_MACHINE_NUMA_H
#include "kernels/cuda/gpu.h"
#include "runner/machine/affinity.h"

/* The CPUs of the GPU's NUMA node, or all if that is unknown. */
rf_cpu_mask rf_numa_cpus_beside(rf_gpu_address gpu);
/* For the calling thread, and those that it starts afterwards. */
void rf_numa_bind_threads(const rf_cpu_mask *cpus);
/* Pages that the calling thread touches or pins come from beside these CPUs while there is room. */
void rf_numa_prefer_memory(const rf_cpu_mask *cpus);
#endif
