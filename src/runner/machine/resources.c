#include "runner/machine/resources.h"

#include "runner/comm/launcher.h"
#include "runner/machine/binding.h"
#include "runner/machine/cgroups.h"

#include <errno.h>
#include <linux/magic.h>
#include <math.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <sys/vfs.h>
#include <unistd.h>

/* What a rank tells the others on its host. */
typedef struct {
    rf_cpu_mask cpus;
    rf_cgroup_limits limits;
} allowance;

static const rf_limit_list *cpu_quotas_of(const allowance *rank) { return &rank->limits.cpus; }
static const rf_limit_list *memory_limits_of(const allowance *rank) { return &rank->limits.bytes; }

static double tightest_share(const rf_ranks *ranks, const allowance *allowances,
                             const rf_limit_list *(*limits_of)(const allowance *)) {
    const rf_limit_list *mine = limits_of(&allowances[ranks->node_rank]);
    double share = INFINITY;
    for (int level = 0; level < mine->count; level++) {
        int sharers = 0;
        for (int rank = 0; rank < ranks->node_count; rank++) {
            const rf_limit_list *theirs = limits_of(&allowances[rank]);
            for (int i = 0; i < theirs->count; i++)
                sharers += theirs->at[i].cgroup == mine->at[level].cgroup;
        }
        share = fmin(share, mine->at[level].amount / sharers);
    }
    return share;
}

rf_status rf_resources_share(const rf_ranks *ranks, const rf_cpu_mask *cpus, double *share,
                             rf_error *err) {
    rf_cpu_mask *masks = calloc((size_t)ranks->node_count, sizeof *masks);
    if (!masks) rf_fail_memory(err);
    if (rf_agree(ranks, err) == RF_OK && masks) {
        rf_ranks_gather_node(ranks, cpus, masks, sizeof *cpus);
        *share = rf_cpu_share(masks, ranks->node_count, ranks->node_rank);
    }
    free(masks);
    return err->status;
}

/* Not every Slurm confines a job to the CPUs that it was given. */
static int fair_threads(const rf_ranks *ranks, const allowance *allowances, double share) {
    double allocated = rf_launcher_number("SLURM_CPUS_ON_NODE");
    if (allocated > 0) share = fmin(share, allocated / ranks->node_count);
    share = fmin(share, ceil(tightest_share(ranks, allowances, cpu_quotas_of)));
    return RF_MAX((int)share, 1);
}

static int64_t fair_memory(const rf_ranks *ranks, const allowance *allowances) {
    double host = (double)sysconf(_SC_PHYS_PAGES) * (double)sysconf(_SC_PAGESIZE);
    double slurm_mib = rf_launcher_number("SLURM_MEM_PER_NODE");
    if (slurm_mib <= 0)
        slurm_mib =
            rf_launcher_number("SLURM_MEM_PER_CPU") * rf_launcher_number("SLURM_CPUS_ON_NODE");
    if (slurm_mib > 0) host = fmin(host, slurm_mib * (1 << 20));
    double share =
        fmin(host / ranks->node_count, tightest_share(ranks, allowances, memory_limits_of));
    return (int64_t)share;
}

rf_scratch_state rf_scratch_examine(const char *folder) {
    struct stat status;
    struct statfs disk;
    if (stat(folder, &status) != 0) return (rf_scratch_state){.obstacle = errno};
    if (!S_ISDIR(status.st_mode)) return (rf_scratch_state){.obstacle = ENOTDIR};
    if (access(folder, W_OK | X_OK) != 0) return (rf_scratch_state){.obstacle = errno};
    if (statfs(folder, &disk) != 0) return (rf_scratch_state){0};
    return (rf_scratch_state){.in_memory = disk.f_type == TMPFS_MAGIC || disk.f_type == RAMFS_MAGIC,
                              .free_bytes = (int64_t)disk.f_bavail * disk.f_bsize};
}

/* Spilling to a tmpfs would use the very memory that spilling is meant to save. Slurm sets TMPDIR
 * to /tmp where nobody has chosen one. */
static const char *default_scratch(void) {
    const char *const chosen[] = {getenv("SLURM_TMPDIR"), getenv("TMPDIR")};
    for (size_t i = 0; i < sizeof chosen / sizeof *chosen; i++)
        if (chosen[i] && strcmp(chosen[i], "/tmp") != 0 && !rf_scratch_examine(chosen[i]).obstacle)
            return chosen[i];
    rf_scratch_state usual = rf_scratch_examine("/tmp");
    return (usual.in_memory || usual.obstacle) && !rf_scratch_examine("/var/tmp").obstacle
               ? "/var/tmp"
               : "/tmp";
}

/* Collective. */
static void widen_binding(const rf_ranks *ranks, bool owns_launch, const allowance *allowances) {
    uint64_t origin = rf_affinity_origin();
    rf_ranks_reduce(ranks, RF_COMBINE_MAX, &origin, 1);
    bool has_all = ranks->node_count >= rf_launcher_number("OMPI_COMM_WORLD_LOCAL_SIZE");
    if (origin != RF_BINDING_DEFAULT || !(owns_launch || has_all)) return;
    rf_cpu_mask taken = {0};
    for (int rank = 0; rank < ranks->node_count; rank++)
        CPU_OR_S(sizeof taken, taken.sets, taken.sets, allowances[rank].cpus.sets);
    rf_affinity_widen(ranks, &taken);
}

rf_status rf_resources_measure(const rf_ranks *ranks, bool owns_launch, rf_resources *out,
                               rf_error *err) {
    allowance *allowances = calloc((size_t)ranks->node_count, sizeof *allowances);
    if (!allowances) rf_fail_memory(err);
    if (rf_agree(ranks, err) == RF_OK && allowances) {
        allowance mine = {.cpus = rf_cpus_of(0), .limits = rf_cgroup_limits_read()};
        rf_ranks_gather_node(ranks, &mine, allowances, sizeof mine);
        widen_binding(ranks, owns_launch, allowances);
        mine.cpus = rf_cpus_of(0);
        double share = 0;
        rf_resources_share(ranks, &mine.cpus, &share, err);
        out->threads = fair_threads(ranks, allowances, share);
        out->host_share = fair_memory(ranks, allowances);
        /* The rest is left to the page cache, the libraries and other programs. */
        out->memory = out->host_share / 2;
        snprintf(out->scratch, sizeof out->scratch, "%s", default_scratch());
    }
    free(allowances);
    return err->status;
}

/* The line of a file of /proc that starts with the key, and gives KiB. */
static int64_t read_bytes(const char *path, const char *key, int64_t otherwise) {
    FILE *file = fopen(path, "re");
    if (!file) return otherwise;
    int64_t bytes = otherwise;
    for (char line[256]; fgets(line, sizeof line, file);)
        if (strncmp(line, key, strlen(key)) == 0)
            bytes = strtoll(line + strlen(key), NULL, 10) << 10;
    fclose(file);
    return bytes;
}

/* Not getrusage, whose peak carries over from the process that launched this one. */
int64_t rf_peak_resident_bytes(void) { return read_bytes("/proc/self/status", "VmHWM:", 0); }

int64_t rf_available_memory(void) {
    int64_t bytes = read_bytes("/proc/meminfo", "MemAvailable:", INT64_MAX);
    rf_limit_list left = rf_cgroup_memory_left();
    for (int i = 0; i < left.count; i++)
        if (left.at[i].amount < (double)bytes) bytes = (int64_t)left.at[i].amount;
    return bytes;
}
