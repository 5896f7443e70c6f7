#include "runner/machine/affinity.h"

#include "runner/comm/launcher.h"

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

int rf_cpu_count(const rf_cpu_mask *mask) { return CPU_COUNT_S(sizeof *mask, mask->sets); }

rf_cpu_mask rf_cpus_in_both(const rf_cpu_mask *a, const rf_cpu_mask *b) {
    rf_cpu_mask both;
    CPU_AND_S(sizeof both, both.sets, a->sets, b->sets);
    return both;
}

hwloc_bitmap_t rf_cpus_as_bitmap(const rf_cpu_mask *mask) {
    hwloc_bitmap_t bitmap = hwloc_bitmap_alloc();
    for (int cpu = 0; bitmap && cpu < RF_MOST_CPUS; cpu++)
        if (rf_has_cpu(mask, cpu)) hwloc_bitmap_set(bitmap, (unsigned)cpu);
    return bitmap;
}

/* Whether an option of mpirun, or one of its MCA variables, is about binding. */
static bool chooses_binding(const char *word) {
    static const char *const marks[] = {
        "bind-to",   "bind_to",   "binding_policy", "cpu-list",  "cpu_list", "cpu-set",  "cpu_set",
        "cpus-per-", "cpus_per_", "rankfile",       "rank_file", ":pe=",     ":pe-list="};
    for (size_t i = 0; i < sizeof marks / sizeof *marks; i++)
        if (strcasestr(word, marks[i])) return true;
    return false;
}

/* A daemon on another host was not given mpirun's options, and so tells nothing. */
static rf_binding_origin origin_by_command_line(pid_t launcher) {
    char path[64], *word = NULL;
    snprintf(path, sizeof path, "/proc/%d/cmdline", (int)launcher);
    FILE *file = fopen(path, "re");
    if (!file) return RF_BINDING_UNKNOWN;
    size_t capacity = 0;
    rf_binding_origin origin = RF_BINDING_UNKNOWN;
    if (getdelim(&word, &capacity, '\0', file) > 0 && strcmp(basename(word), "prterun") == 0)
        origin = RF_BINDING_DEFAULT;
    while (origin == RF_BINDING_DEFAULT && getdelim(&word, &capacity, '\0', file) > 0)
        if (chooses_binding(word)) origin = RF_BINDING_CHOSEN;
    free(word);
    fclose(file);
    return origin;
}

/* Open MPI 4 passes its options on as variables. Version 5, whose mpirun is prterun, does not. */
rf_binding_origin rf_affinity_origin(void) {
    for (char **variable = environ; *variable; variable++) {
        bool is_mca =
            strncmp(*variable, "OMPI_MCA_", 9) == 0 || strncmp(*variable, "PRTE_MCA_", 9) == 0;
        if (is_mca && chooses_binding(*variable)) return RF_BINDING_CHOSEN;
    }
    if (getenv("OMPI_MCA_orte_bound_at_launch")) return RF_BINDING_DEFAULT;
    return getenv("PRTE_LAUNCHED") ? origin_by_command_line(rf_launcher_process())
                                   : RF_BINDING_UNKNOWN;
}

/* Deals the CPUs out to the host's ranks, keeping each part within as few sockets as it can. */
static void bind_to_part(const rf_cpu_mask *cpus, const rf_ranks *ranks) {
    hwloc_topology_t topology;
    if (hwloc_topology_init(&topology) != 0) return;
    hwloc_topology_set_all_types_filter(topology, HWLOC_TYPE_FILTER_KEEP_NONE);
    hwloc_topology_set_type_filter(topology, HWLOC_OBJ_PACKAGE, HWLOC_TYPE_FILTER_KEEP_ALL);
    hwloc_topology_set_type_filter(topology, HWLOC_OBJ_CORE, HWLOC_TYPE_FILTER_KEEP_ALL);
    hwloc_bitmap_t whole = rf_cpus_as_bitmap(cpus);
    hwloc_bitmap_t *parts = calloc((size_t)ranks->node_count, sizeof *parts);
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
    rf_cpu_mask given = rf_cpus_of(rf_launcher_process());
    if (!CPU_EQUAL_S(sizeof given, given.sets, taken->sets)) bind_to_part(&given, ranks);
}
