#include "runner/affinity.h"

#include <hwloc.h>
#include <limits.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

rf_cpu_mask rf_cpus_of(pid_t process) {
    rf_cpu_mask mask = {0};
    sched_getaffinity(process, sizeof mask, mask.sets);
    return mask;
}

bool rf_has_cpu(const rf_cpu_mask *mask, int cpu) {
    return CPU_ISSET_S((size_t)cpu, sizeof *mask, mask->sets);
}

static bool bound_by_open_mpi_default(void) {
    static const char *const choices[] = {"OMPI_MCA_hwloc_base_binding_policy",
                                          "OMPI_MCA_hwloc_base_bind_to_core",
                                          "OMPI_MCA_hwloc_base_bind_to_socket",
                                          "OMPI_MCA_hwloc_base_cpu_list",
                                          "OMPI_MCA_hwloc_base_cpu_set",
                                          "OMPI_MCA_rmaps_base_cpus_per_proc",
                                          "OMPI_MCA_rmaps_base_cpus_per_rank",
                                          "OMPI_MCA_rmaps_rank_file_path",
                                          "OMPI_MCA_orte_rankfile"};
    for (size_t i = 0; i < sizeof choices / sizeof *choices; i++)
        if (getenv(choices[i])) return false;
    const char *mapping = getenv("OMPI_MCA_rmaps_base_mapping_policy");
    return getenv("OMPI_MCA_orte_bound_at_launch") && !(mapping && strcasestr(mapping, "pe="));
}

/* What follows `key` in the first record of /proc/PID/`name` that begins with it, as a number.
 * Negative if there is none. */
static long process_record(pid_t process, const char *name, char separator, const char *key) {
    char path[64], *record = NULL;
    snprintf(path, sizeof path, "/proc/%d/%s", (int)process, name);
    FILE *file = fopen(path, "re");
    if (!file) return -1;
    size_t capacity = 0;
    long number = -1;
    while (number < 0 && getdelim(&record, &capacity, separator, file) > 0)
        if (strncmp(record, key, strlen(key)) == 0) number = strtol(record + strlen(key), NULL, 10);
    free(record);
    fclose(file);
    return number;
}

/* mpirun or its daemon: the nearest ancestor that is not a rank's wrapper, such as a script. */
static pid_t find_launcher(void) {
    pid_t process = getppid();
    while (process_record(process, "environ", '\0', "OMPI_COMM_WORLD_RANK=") >= 0)
        process = (pid_t)process_record(process, "status", '\n', "PPid:");
    return process;
}

/* Deals the CPUs out to the host's ranks, keeping each part within as few sockets as it can. */
static void bind_to_part(const rf_cpu_mask *cpus, const rf_ranks *ranks) {
    hwloc_topology_t topology;
    if (hwloc_topology_init(&topology) != 0) return;
    hwloc_topology_set_all_types_filter(topology, HWLOC_TYPE_FILTER_KEEP_NONE);
    hwloc_topology_set_type_filter(topology, HWLOC_OBJ_PACKAGE, HWLOC_TYPE_FILTER_KEEP_ALL);
    hwloc_topology_set_type_filter(topology, HWLOC_OBJ_CORE, HWLOC_TYPE_FILTER_KEEP_ALL);
    hwloc_bitmap_t whole = hwloc_bitmap_alloc();
    hwloc_bitmap_t *parts = calloc((size_t)ranks->node_count, sizeof *parts);
    for (int cpu = 0; whole && cpu < RF_MOST_CPUS; cpu++)
        if (rf_has_cpu(cpus, cpu)) hwloc_bitmap_set(whole, (unsigned)cpu);
    if (whole && parts && hwloc_topology_load(topology) == 0 &&
        hwloc_topology_restrict(topology, whole, 0) == 0) {
        hwloc_obj_t root = hwloc_get_root_obj(topology);
        hwloc_distrib(topology, &root, 1, parts, (unsigned)ranks->node_count, INT_MAX, 0);
        if (parts[ranks->node_rank])
            hwloc_set_cpubind(topology, parts[ranks->node_rank], HWLOC_CPUBIND_THREAD);
        for (int i = 0; i < ranks->node_count; i++) hwloc_bitmap_free(parts[i]);
    }
    free(parts);
    hwloc_bitmap_free(whole);
    hwloc_topology_destroy(topology);
}

/* The launcher's own CPUs are what the user or the scheduler gave the run. */
void rf_affinity_widen(const rf_ranks *ranks, const rf_cpu_mask *taken) {
    if (!bound_by_open_mpi_default()) return;
    rf_cpu_mask given = rf_cpus_of(find_launcher());
    if (!CPU_EQUAL_S(sizeof given, given.sets, taken->sets)) bind_to_part(&given, ranks);
}
