/* Variables are inherited, so those of a Slurm step also reach what is not one of its tasks: a
 * command in the shell of `srun --pty`, a step started there, or a batch job submitted from there.
 */
#include "runner/comm/launcher.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#define SLURM_NAMESPACE "slurm.pmix."

double rf_launcher_number(const char *variable) {
    const char *value = getenv(variable);
    return value ? strtod(value, NULL) : 0;
}

static bool starts_with(const char *text, const char *prefix) {
    return strncmp(text, prefix, strlen(prefix)) == 0;
}

/* The start of a file in /proc, or "". */
static char *read_process_file(long process, const char *name, char *text, size_t size) {
    snprintf(text, size, "/proc/%ld/%s", process, name);
    FILE *file = fopen(text, "re");
    text[file ? fread(text, 1, size - 1, file) : 0] = '\0';
    if (file) fclose(file);
    return text;
}

typedef struct {
    long parent, terminal; /* 0 for none */
} process_status;

static bool get_status(long process, process_status *out) {
    char text[256], *at = strrchr(read_process_file(process, "stat", text, sizeof text), ')');
    if (!at || strlen(at) < strlen(") S ")) return false;
    out->parent = strtol(at + strlen(") S "), &at, 10);
    for (int field = 0; field < 3; field++) /* after the group and the session */
        out->terminal = strtol(at, &at, 10);
    return true;
}

/* Whether this process is what srun started as a task, or runs in a script that is. */
static bool is_in_task(void) {
    if (rf_launcher_number("SLURM_PROCID") > 0) return true; /* a shell or batch script is task 0 */
    bool after_pty = getenv("SLURM_PTY_PORT");
    long task = (long)rf_launcher_number("SLURM_TASK_PID");
    process_status status;
    /* A container may hide the task. */
    if (!task || !(get_status(task, &status) || get_status(getpid(), &status))) return !after_pty;
    char title[64];
    read_process_file(status.parent, "cmdline", title, sizeof title);
    if (starts_with(title, "slurmstepd") && strstr(title, ".batch]")) return false;
    /* A step that is started from the shell has its port, but not its terminal. */
    return !after_pty || !status.terminal || task == getpid();
}

static int srun_tasks(void) {
    int tasks = (int)rf_launcher_number("SLURM_STEP_NUM_TASKS");
    return tasks > 1 && is_in_task() ? tasks : 0;
}

/* Slurm's PMI servers are named "JOB.STEP". */
static bool names_another_step(const char *name) {
    char *end;
    double job = (double)strtol(name, &end, 10);
    return end > name && *end == '.' && getenv("SLURM_STEP_ID") &&
           (job != rf_launcher_number("SLURM_JOB_ID") ||
            (double)strtol(end + 1, NULL, 10) != rf_launcher_number("SLURM_STEP_ID"));
}

/* MPICH's mpiexec sets PMI_ variables too, over any that it inherits. */
static bool has_slurms_pmi(void) {
    return getenv("SLURM_JOB_ID") && getenv("PMI_JOBID") && !getenv("MPI_LOCALNRANKS");
}

static int mpirun_tasks(void) {
    if (getenv("OMPI_COMM_WORLD_SIZE")) return (int)rf_launcher_number("OMPI_COMM_WORLD_SIZE");
    return has_slurms_pmi() ? 0 : (int)rf_launcher_number("PMI_SIZE");
}

bool rf_launcher_offers_peers(void) {
    if (mpirun_tasks()) return mpirun_tasks() > 1;
    const char *space = getenv("PMIX_NAMESPACE"), *job = getenv("PMI_JOBID");
    bool pmix = getenv("PMIX_RANK"), pmi = getenv("PMI_RANK") || getenv("PMI_PORT");
    if (pmix && space && !starts_with(space, SLURM_NAMESPACE)) return true;
    if (pmi && !has_slurms_pmi()) return true;
    if (pmix && space) pmix = !names_another_step(space + strlen(SLURM_NAMESPACE));
    if (pmi && job) pmi = !names_another_step(job);
    return (pmix || pmi) && rf_launcher_number("SLURM_STEP_NUM_TASKS") != 1 && is_in_task();
}

rf_status rf_launcher_check(const rf_ranks *ranks, rf_error *err) {
    int by_mpirun = mpirun_tasks(), by_srun = srun_tasks();
    int tasks = by_mpirun ? by_mpirun : by_srun; /* mpirun may use srun for its daemons */
    if (ranks->count > 1 || tasks <= 1) return err->status;
    return rf_fail(err, RF_ERR_JOB,
                   "%s started %d tasks that MPI has not joined, so each would run the whole job; "
                   "%s. If the tasks are meant to be separate runs, pass --alone",
                   tasks == by_srun ? "srun" : "the launcher", tasks,
                   tasks == by_srun ? "use srun --mpi=pmix (srun --mpi=list shows what there is)"
                                    : "use the mpirun of the MPI that riffle was built with");
}

int rf_launcher_task(void) {
    if (!mpirun_tasks()) return (int)rf_launcher_number("SLURM_PROCID");
    return (int)RF_MAX(rf_launcher_number("OMPI_COMM_WORLD_RANK"), rf_launcher_number("PMI_RANK"));
}
