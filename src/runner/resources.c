#include "runner/resources.h"

#include "runner/affinity.h"
#include "runner/cgroups.h"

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
} claim;

static const rf_limit_list *cpu_quotas_of(const claim *rank) { return &rank->limits.cpus; }
static const rf_limit_list *memory_limits_of(const claim *rank) { return &rank->limits.bytes; }

static double tightest_share(const rf_ranks *ranks, const claim *claims,
                             const rf_limit_list *(*limits_of)(const claim *)) {
    const rf_limit_list *mine = limits_of(&claims[ranks->node_rank]);
    double share = INFINITY;
    for (int level = 0; level < mine->count; level++) {
        int sharers = 0;
        for (int rank = 0; rank < ranks->node_count; rank++) {
            const rf_limit_list *theirs = limits_of(&claims[rank]);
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
    for (int cpu = 0; cpu < RF_MOST_CPUS; cpu++) {
        if (!rf_has_cpu(&claims[ranks->node_rank].cpus, cpu)) continue;
        int sharers = 0;
        for (int rank = 0; rank < ranks->node_count; rank++)
            sharers += rf_has_cpu(&claims[rank].cpus, cpu);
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

/* Collective. */
static void widen_binding(const rf_ranks *ranks, const claim *claims) {
    uint64_t origin = rf_affinity_origin();
    rf_ranks_reduce(ranks, RF_COMBINE_MAX, &origin, 1);
    if (origin != RF_BINDING_DEFAULT) return;
    rf_cpu_mask taken = {0};
    for (int rank = 0; rank < ranks->node_count; rank++)
        CPU_OR_S(sizeof taken, taken.sets, taken.sets, claims[rank].cpus.sets);
    rf_affinity_widen(ranks, &taken);
}

rf_status rf_resources_settle(const rf_ranks *ranks, rf_options *options, rf_error *err) {
    int obstacle = options->scratch ? scratch_obstacle(options->scratch) : 0;
    if (obstacle)
        rf_fail(err, RF_ERR_IO, "cannot use %s as the scratch folder: %s", options->scratch,
                strerror(obstacle));
    claim *claims = calloc((size_t)ranks->node_count, sizeof *claims);
    if (!claims) rf_fail_memory(err);
    if (rf_agree(ranks, err) == RF_OK && claims) {
        claim mine = {.cpus = rf_cpus_of(0), .limits = rf_cgroup_limits_read()};
        rf_ranks_gather_node(ranks, &mine, claims, sizeof mine);
        widen_binding(ranks, claims);
        mine.cpus = rf_cpus_of(0);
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
