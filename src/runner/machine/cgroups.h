/* src/runner/machine/cgroups.h: the limits that control groups, of either version, put on this
 * process. */
#ifndef RF_RUNNER_MACHINE_CGROUPS_H
#define RF_RUNNER_MACHINE_CGROUPS_H
#include <sys/types.h>

enum { RF_MOST_LIMITS = 16 };

/* One entry for each enclosing cgroup that has a limit. The processes in a cgroup share it. */
typedef struct {
    struct {
        ino_t cgroup;
        double amount;
    } at[RF_MOST_LIMITS];
    int count;
} rf_limit_list;

typedef struct {
    rf_limit_list cpus, bytes;
} rf_cgroup_limits;

rf_cgroup_limits rf_cgroup_limits_read(void);
/* Each limit on memory, less what is in use under it and could not be reclaimed. */
rf_limit_list rf_cgroup_memory_left(void);
#endif
