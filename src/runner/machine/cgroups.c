#include "runner/machine/cgroups.h"

#include <limits.h>
#include <math.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>

/* The first line of folder/name, or "" if there is none. */
static const char *read_line(const char *folder, const char *name, char *line, int size) {
    char path[PATH_MAX + 64];
    snprintf(path, sizeof path, "%s/%s", folder, name);
    FILE *file = fopen(path, "re");
    if (!file || !fgets(line, size, file)) line[0] = '\0';
    if (file) fclose(file);
    return line;
}

/* With no limit, a file is missing or says "max" or -1. None of those reads as positive. */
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

/* The sum of the entries of memory.stat for the page cache, whose names start with the prefix. */
static double page_cache(const char *folder, const char *prefix) {
    char path[PATH_MAX + 64];
    snprintf(path, sizeof path, "%s/memory.stat", folder);
    FILE *file = fopen(path, "re");
    if (!file) return 0;
    double bytes = 0;
    for (char line[128]; fgets(line, sizeof line, file);) {
        char *number = line;
        const char *name = strsep(&number, " ");
        if (!number || strncmp(name, prefix, strlen(prefix)) != 0) continue;
        name += strlen(prefix);
        if (strcmp(name, "active_file") == 0 || strcmp(name, "inactive_file") == 0)
            bytes += strtod(number, NULL);
    }
    fclose(file);
    return bytes;
}

/* At least a byte, since 0 stands for no limit. */
static double memory_left(const char *folder, double limit, const char *usage, const char *prefix) {
    return limit > 0 ? fmax(limit - read_number(folder, usage) + page_cache(folder, prefix), 1) : 0;
}

static double memory_left_v1(const char *folder) {
    return memory_left(folder, memory_limit_v1(folder), "memory.usage_in_bytes", "total_");
}

static double memory_left_v2(const char *folder) {
    return memory_left(folder, memory_limit_v2(folder), "memory.current", "");
}

typedef double limit_reader(const char *folder);

static void add_limits(const char *mount, const char *cgroup, limit_reader *read_limit,
                       rf_limit_list *limits) {
    char folder[PATH_MAX];
    snprintf(folder, sizeof folder, "%s%s", mount, strcmp(cgroup, "/") == 0 ? "" : cgroup);
    for (; strlen(folder) >= strlen(mount); *strrchr(folder, '/') = '\0') {
        double amount = read_limit(folder);
        struct stat status;
        if (amount <= 0 || limits->count == RF_MOST_LIMITS || stat(folder, &status) != 0) continue;
        limits->at[limits->count].cgroup = status.st_ino;
        limits->at[limits->count++].amount = amount;
    }
}

/* Each line is "number:controllers:path", with no controllers in version 2. */
static rf_cgroup_limits read_limits(limit_reader *memory_v1, limit_reader *memory_v2) {
    rf_cgroup_limits limits = {0};
    FILE *file = fopen("/proc/self/cgroup", "re");
    if (!file) return limits;
    for (char line[PATH_MAX]; fgets(line, sizeof line, file);) {
        char *path = line;
        line[strcspn(line, "\n")] = '\0';
        strsep(&path, ":");
        char *controllers = strsep(&path, ":");
        if (!path) continue;
        for (const char *controller; (controller = strsep(&controllers, ","));) {
            if (!controller[0]) {
                add_limits("/sys/fs/cgroup", path, cpu_quota_v2, &limits.cpus);
                add_limits("/sys/fs/cgroup", path, memory_v2, &limits.bytes);
            } else if (strcmp(controller, "cpu") == 0) {
                add_limits("/sys/fs/cgroup/cpu", path, cpu_quota_v1, &limits.cpus);
            } else if (strcmp(controller, "memory") == 0) {
                add_limits("/sys/fs/cgroup/memory", path, memory_v1, &limits.bytes);
            }
        }
    }
    fclose(file);
    return limits;
}

rf_cgroup_limits rf_cgroup_limits_read(void) {
    return read_limits(memory_limit_v1, memory_limit_v2);
}

rf_limit_list rf_cgroup_memory_left(void) {
    return read_limits(memory_left_v1, memory_left_v2).bytes;
}
