#include "runner/machine/numa.h"

#include <hwloc.h>
#include <hwloc/linux.h>
#include <stdio.h>
#include <unistd.h>

/* Straight from the device's entry: having hwloc discover all PCI devices takes far longer. */
rf_cpu_mask rf_numa_cpus_beside(rf_gpu_address gpu) {
    char path[96];
    snprintf(path, sizeof path, "/sys/bus/pci/devices/%04x:%02x:%02x.0/local_cpus", gpu.domain,
             gpu.bus, gpu.device);
    hwloc_bitmap_t local = hwloc_bitmap_alloc();
    bool is_listed =
        local && hwloc_linux_read_path_as_cpumask(path, local) == 0 && !hwloc_bitmap_iszero(local);
    rf_cpu_mask mask = {0};
    for (unsigned cpu = 0; cpu < RF_MOST_CPUS; cpu++)
        if (!is_listed || hwloc_bitmap_isset(local, cpu)) CPU_SET_S(cpu, sizeof mask, mask.sets);
    hwloc_bitmap_free(local);
    return mask;
}

void rf_numa_bind_threads(const rf_cpu_mask *cpus) {
    sched_setaffinity(0, sizeof *cpus, cpus->sets);
}

void rf_numa_prefer_memory(const rf_cpu_mask *cpus) {
    hwloc_topology_t topology;
    if (rf_cpu_count(cpus) >= sysconf(_SC_NPROCESSORS_ONLN) || hwloc_topology_init(&topology) != 0)
        return;
    hwloc_topology_set_all_types_filter(topology, HWLOC_TYPE_FILTER_KEEP_NONE);
    hwloc_bitmap_t set = rf_cpus_as_bitmap(cpus);
    if (set && hwloc_topology_load(topology) == 0)
        hwloc_set_membind(topology, set, HWLOC_MEMBIND_BIND, HWLOC_MEMBIND_THREAD); /* not strict */
    hwloc_bitmap_free(set);
    hwloc_topology_destroy(topology);
}
