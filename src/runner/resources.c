#include "runner/resources.h"

#include <errno.h>
#include <hwloc.h>
#include <limits.h>
#include <linux/magic.h>
#include <math.h>
#include <sched.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <sys/vfs.h>
#include <unistd.h>

enum { MOST_CPUS = 8192, MOST_LIMITS = 16, MOST_WRAPPERS = 16 };

typedef struct {
    cpu_set_t sets[MOST_CPUS / CPU_SETSIZE];
} cpu_mask;

/* The limits of the cgroups around a rank. Ranks in one cgroup share its limit. */
typedef struct {
    struct {
        ino_t cgroup;
        double amount;
    } at[MOST_LIMITS];
    int count;
} limit_list;

/* What a rank tells the others on its host. */
typedef struct {
    cpu_mask cpus;
    limit_list cpu_quotas, memory_limits;
} claim;

static cpu_mask cpus_of(pid_t process) {
    cpu_mask mask = {0};
    sched_getaffinity(process, sizeof mask, mask.sets);
    return mask;
}

static bool has_cpu(const cpu_mask *mask, int cpu) {
    return CPU_ISSET_S((size_t)cpu, sizeof *mask, mask->sets);
}

/* The first line of folder/name, or "" if there is none. */
static const char *read_line(const char *folder, const char *name, char *line, int size) {
    char path[PATH_MAX + 64];
    snprintf(path, sizeof path, "%s/%s", folder, name);
    FILE *file = fopen(path, "re");
    if (!file || !fgets(line, size, file)) line[0] = '\0';
    if (file) fclose(file);
    return line;
}

/* Binding */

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

static bool is_part_of_a_rank(const char *process_folder) {
    static const char marker[] = "OMPI_COMM_WORLD_RANK=";
    char path[64], *variable = NULL;
    snprintf(path, sizeof path, "%s/environ", process_folder);
    FILE *file = fopen(path, "re");
    if (!file) return false;
    size_t capacity = 0;
    bool found = false;
    while (!found && getdelim(&variable, &capacity, '\0', file) > 0)
        found = strncmp(variable, marker, sizeof marker - 1) == 0;
    free(variable);
    fclose(file);
    return found;
}

/* mpirun or its daemon: the nearest ancestor that is not a wrapper, such as a shell script. */
static pid_t find_launcher(void) {
    pid_t process = getppid();
    for (int wrappers = 0; wrappers < MOST_WRAPPERS; wrappers++) {
        char folder[32], line[256];
        snprintf(folder, sizeof folder, "/proc/%d", (int)process);
        if (!is_part_of_a_rank(folder)) break;
        const char *name_end = strrchr(read_line(folder, "stat", line, sizeof line), ')');
        if (!name_end || strlen(name_end) < sizeof ") S ") break;
        process = (pid_t)strtol(name_end + strlen(") S "), NULL, 10);
    }
    return process;
}

/* Deals the CPUs out to the host's ranks, keeping each part within as few sockets as it can. */
static void bind_to_part(const cpu_mask *cpus, const rf_ranks *ranks) {
    hwloc_topology_t topology;
    if (hwloc_topology_init(&topology) != 0) return;
    hwloc_topology_set_all_types_filter(topology, HWLOC_TYPE_FILTER_KEEP_NONE);
    hwloc_topology_set_type_filter(topology, HWLOC_OBJ_PACKAGE, HWLOC_TYPE_FILTER_KEEP_ALL);
    hwloc_topology_set_type_filter(topology, HWLOC_OBJ_CORE, HWLOC_TYPE_FILTER_KEEP_ALL);
    hwloc_bitmap_t whole = hwloc_bitmap_alloc();
    hwloc_bitmap_t *parts = calloc((size_t)ranks->node_count, sizeof *parts);
    for (int cpu = 0; whole && cpu < MOST_CPUS; cpu++)
        if (has_cpu(cpus, cpu)) hwloc_bitmap_set(whole, (unsigned)cpu);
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
static void widen_binding(const rf_ranks *ranks, const claim *claims) {
    if (!bound_by_open_mpi_default()) return;
    cpu_mask given = cpus_of(find_launcher()), taken = {0};
    for (int i = 0; i < ranks->node_count; i++)
        CPU_OR_S(sizeof taken, taken.sets, taken.sets, claims[i].cpus.sets);
    if (!CPU_EQUAL_S(sizeof taken, taken.sets, given.sets)) bind_to_part(&given, ranks);
}

/* Limits. Where there is none, the files say "max" or -1, or are missing: all read as not positive.
 */

static double read_number(const char *folder, const char *name) {
    char line[64];
    return strtod(read_line(folder, name, line, sizeof line), NULL);
}

static double cpu_quota_v1(const char *folder) {
    return read_number(folder, "cpu.cfs_quota_us") /
           fmax(read_number(folder, "cpu.cfs_period_us"), 1);
}

static double cpu_quota_v2(const char *folder) {
    char line[64], *period;
    double quota = strtod(read_line(folder, "cpu.max", line, sizeof line), &period);
    return quota / fmax(strtod(period, NULL), 1);
}

static double memory_limit_v1(const char *folder) {
    return read_number(folder, "memory.limit_in_bytes");
}

static double memory_limit_v2(const char *folder) {
    double hard = read_number(folder, "memory.max"), soft = read_number(folder, "memory.high");
    return hard > 0 && soft > 0 ? fmin(hard, soft) : fmax(hard, soft);
}

static void add_limits(const char *mount, const char *cgroup, double (*read_limit)(const char *),
                       limit_list *limits) {
    char folder[PATH_MAX];
    snprintf(folder, sizeof folder, "%s%s", mount, strcmp(cgroup, "/") == 0 ? "" : cgroup);
    for (; strlen(folder) >= strlen(mount); *strrchr(folder, '/') = '\0') {
        double amount = read_limit(folder);
        struct stat status;
        if (amount <= 0 || limits->count == MOST_LIMITS || stat(folder, &status) != 0) continue;
        limits->at[limits->count].cgroup = status.st_ino;
        limits->at[limits->count++].amount = amount;
    }
}

/* Each line is "number:controllers:path", with no controllers in version 2. */
static void read_cgroups(claim *mine) {
    FILE *file = fopen("/proc/self/cgroup", "re");
    if (!file) return;
    for (char line[PATH_MAX]; fgets(line, sizeof line, file);) {
        char *path = line;
        line[strcspn(line, "\n")] = '\0';
        strsep(&path, ":");
        char *controllers = strsep(&path, ":");
        if (!path) continue;
        for (const char *controller; (controller = strsep(&controllers, ","));) {
            if (!controller[0]) {
                add_limits("/sys/fs/cgroup", path, cpu_quota_v2, &mine->cpu_quotas);
                add_limits("/sys/fs/cgroup", path, memory_limit_v2, &mine->memory_limits);
            } else if (strcmp(controller, "cpu") == 0) {
                add_limits("/sys/fs/cgroup/cpu", path, cpu_quota_v1, &mine->cpu_quotas);
            } else if (strcmp(controller, "memory") == 0) {
                add_limits("/sys/fs/cgroup/memory", path, memory_limit_v1, &mine->memory_limits);
            }
        }
    }
    fclose(file);
}

/* Shares */

static const limit_list *cpu_quotas_of(const claim *rank) { return &rank->cpu_quotas; }
static const limit_list *memory_limits_of(const claim *rank) { return &rank->memory_limits; }

static double tightest_share(const rf_ranks *ranks, const claim *claims,
                             const limit_list *(*limits_of)(const claim *)) {
    const limit_list *mine = limits_of(&claims[ranks->node_rank]);
    double share = INFINITY;
    for (int level = 0; level < mine->count; level++) {
        int sharers = 0;
        for (int rank = 0; rank < ranks->node_count; rank++) {
            const limit_list *theirs = limits_of(&claims[rank]);
            for (int i = 0; i < theirs->count; i++)
                sharers += theirs->at[i].cgroup == mine->at[level].cgroup;
        }
        share = fmin(share, mine->at[level].amount / sharers);
    }
    return share;
}

/* A CPU counts for each rank that may run on it in equal parts. */
static int fair_threads(const rf_ranks *ranks, const claim *claims) {
    double share = 0;
    for (int cpu = 0; cpu < MOST_CPUS; cpu++) {
        if (!has_cpu(&claims[ranks->node_rank].cpus, cpu)) continue;
        int sharers = 0;
        for (int rank = 0; rank < ranks->node_count; rank++)
            sharers += has_cpu(&claims[rank].cpus, cpu);
        share += 1.0 / sharers;
    }
    share = fmin(share + 1e-6, ceil(tightest_share(ranks, claims, cpu_quotas_of)));
    return RF_MAX((int)share, 1);
}

static double number_from(const char *variable) {
    const char *value = getenv(variable);
    return value ? strtod(value, NULL) : 0;
}

/* Half, which leaves the rest to the page cache, the libraries and other programs. */
static int64_t fair_memory(const rf_ranks *ranks, const claim *claims) {
    double host = (double)sysconf(_SC_PHYS_PAGES) * (double)sysconf(_SC_PAGESIZE);
    double slurm_mib = number_from("SLURM_MEM_PER_NODE");
    if (slurm_mib <= 0)
        slurm_mib = number_from("SLURM_MEM_PER_CPU") * number_from("SLURM_CPUS_ON_NODE");
    if (slurm_mib > 0) host = fmin(host, slurm_mib * (1 << 20));
    double share = fmin(host / ranks->node_count, tightest_share(ranks, claims, memory_limits_of));
    return (int64_t)(share / 2);
}

/* Scratch */

/* Zero, or why files cannot be made in the folder. */
static int scratch_obstacle(const char *folder) {
    struct stat status;
    if (stat(folder, &status) != 0) return errno;
    if (!S_ISDIR(status.st_mode)) return ENOTDIR;
    return access(folder, W_OK | X_OK) == 0 ? 0 : errno;
}

/* Spilling to a tmpfs would use the very memory that spilling is meant to save. */
static const char *default_scratch(void) {
    const char *chosen = getenv("TMPDIR");
    if (chosen && !scratch_obstacle(chosen)) return chosen;
    struct statfs disk;
    bool in_memory = statfs("/tmp", &disk) == 0 && disk.f_type == TMPFS_MAGIC;
    return (in_memory || scratch_obstacle("/tmp")) && !scratch_obstacle("/var/tmp") ? "/var/tmp"
                                                                                    : "/tmp";
}

rf_status rf_resources_settle(const rf_ranks *ranks, rf_options *options, rf_error *err) {
    int obstacle = options->scratch ? scratch_obstacle(options->scratch) : 0;
    if (obstacle)
        rf_fail(err, RF_ERR_IO, "cannot use %s as the scratch folder: %s", options->scratch,
                strerror(obstacle));
    claim *claims = calloc((size_t)ranks->node_count, sizeof *claims);
    if (!claims) rf_fail_memory(err);
    if (rf_agree(ranks, err) == RF_OK && claims) {
        claim mine = {.cpus = cpus_of(0)};
        read_cgroups(&mine);
        rf_ranks_gather_node(ranks, &mine, claims, sizeof mine);
        widen_binding(ranks, claims);
        mine.cpus = cpus_of(0);
        rf_ranks_gather_node(ranks, &mine, claims, sizeof mine);
        if (!options->threads) options->threads = fair_threads(ranks, claims);
        if (!options->memory) options->memory = fair_memory(ranks, claims);
        if (!options->scratch) options->scratch = default_scratch();
    }
    free(claims);
    return err->status;
}

/* Not getrusage, whose peak carries over from the process that launched this one. */
int64_t rf_peak_resident_bytes(void) {
    static const char key[] = "VmHWM:";
    FILE *file = fopen("/proc/self/status", "re");
    if (!file) return 0;
    int64_t kib = 0;
    for (char line[256]; fgets(line, sizeof line, file);)
        if (strncmp(line, key, sizeof key - 1) == 0) kib = strtoll(line + sizeof key - 1, NULL, 10);
    fclose(file);
    return kib << 10;
}
