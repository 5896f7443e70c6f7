/* Variables are inherited, so those of a Slurm step also reach what is not one of its tasks: a
 * command in the shell of `srun --pty`, a step started there, or a batch job submitted from there.
 */
#include "runner/comm/launcher.h"

#include "runner/comm/libmpi.h"
#include "runner/comm/process.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

#define SLURM_NAMESPACE "slurm.pmix."

double rf_launcher_number(const char *variable) {
    const char *value = getenv(variable);
    return value ? strtod(value, NULL) : 0;
}

static bool starts_with(const char *text, const char *prefix) {
    return strncmp(text, prefix, strlen(prefix)) == 0;
}

/* Whether this process is what srun started as a task, or runs in a script that is. */
static bool is_in_task(void) {
    if (rf_launcher_number("SLURM_PROCID") > 0) return true; /* a shell or batch script is task 0 */
    bool after_pty = getenv("SLURM_PTY_PORT");
    pid_t task = (pid_t)rf_launcher_number("SLURM_TASK_PID");
    rf_process_status status;
    /* A container may hide the task. */
    if (!task ||
        !(rf_process_get_status(task, &status) || rf_process_get_status(getpid(), &status)))
        return !after_pty;
    char title[64];
    rf_process_title(status.parent, title, sizeof title);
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

rf_launcher_needs rf_launcher_mpi(void) {
    if (mpirun_tasks())
        return (rf_launcher_needs){getenv("OMPI_COMM_WORLD_SIZE") ? RF_OPEN_MPI : RF_MPICH, true};
    if (getenv("PMI_RANK") || getenv("PMI_PORT")) return (rf_launcher_needs){.family = RF_MPICH};
    return (rf_launcher_needs){.family = getenv("PMIX_RANK") ? RF_OPEN_MPI : RF_ANY_MPI};
}

/* Whether a process started with the variables that tell which task of which launch this one is. */
static bool is_in_same_task(pid_t process) {
    static const char *const names[] = {
        "OMPI_COMM_WORLD_RANK", "PMIX_NAMESPACE", "PMIX_RANK",     "PMI_RANK", "PMI_FD", "PMI_ID",
        "MPI_LOCALNRANKS",      "SLURM_PROCID",   "SLURM_STEP_ID", NULL};
    bool has_any = false;
    for (const char *const *name = names; *name; name++) {
        char own[256], other[256];
        has_any |= *rf_process_variable(getpid(), *name, own, sizeof own);
        if (strcmp(own, rf_process_variable(process, *name, other, sizeof other)) != 0)
            return false;
    }
    return has_any;
}

/* The parent, if that belongs to this task too, or else 0. */
static pid_t parent_in_task(pid_t process) {
    rf_process_status status;
    bool is_in = rf_process_get_status(process, &status) && is_in_same_task(status.parent);
    return is_in ? status.parent : 0;
}

pid_t rf_launcher_process(void) {
    pid_t first = getpid();
    for (pid_t parent; (parent = parent_in_task(first));) first = parent;
    rf_process_status status = {0};
    rf_process_get_status(first, &status);
    return status.parent;
}

static bool is_set_below(pid_t process, const char *variable) {
    char value[2];
    return getenv(variable) && !*rf_process_variable(process, variable, value, sizeof value);
}

/* An ancestor that uses neither Riffle nor MPI is taken for a wrapper, such as a shell or a
 * profiler. A profiler may preload MPI into those too. */
bool rf_launcher_is_child_of_task(void) {
    char preloaded[2];
    for (pid_t ancestor = getpid(); (ancestor = parent_in_task(ancestor));)
        if (is_set_below(ancestor, "TORCHELASTIC_RUN_ID") ||
            is_set_below(ancestor, "JPY_PARENT_PID") ||
            (!*rf_process_variable(ancestor, "LD_PRELOAD", preloaded, sizeof preloaded) &&
             rf_process_has_library(ancestor, "libmpi")) ||
            rf_process_has_library(ancestor, "libriffle"))
            return true;
    return false;
}

/* MPICH's launchers hand over a socket, which a wrapper may have closed. */
static bool has_lost_its_socket(void) {
    struct stat file;
    return getenv("PMI_FD") && rf_launcher_mpi().family == RF_MPICH && !getenv("PMIX_RANK") &&
           (fstat((int)rf_launcher_number("PMI_FD"), &file) != 0 || !S_ISSOCK(file.st_mode));
}

bool rf_launcher_offers_peers(void) {
    if (has_lost_its_socket()) return false;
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
    if (ranks->count > 1 || tasks <= 1 || rf_launcher_is_child_of_task()) return err->status;
    char loaded[640] = "";
    if (*rf_libmpi.path)
        snprintf(loaded, sizeof loaded,
                 ". The MPI library is %.400s, which must suit the launcher; RIFFLE_MPI_LIBRARY "
                 "names another, unless the program has loaded one",
                 rf_libmpi.path);
    const char *remedy =
        has_lost_its_socket() ? "a program in between has closed the launcher's socket (PMI_FD)"
        : tasks == by_srun    ? "use srun --mpi=pmix for Open MPI, or --mpi=pmi2 for MPICH (srun "
                                "--mpi=list shows what there is)"
                              : "use the mpirun that comes with the MPI library";
    return rf_fail(err, RF_ERR_JOB,
                   "%s started %d tasks that MPI has not joined, so each would run the whole job; "
                   "%s%s. If the tasks are meant to be separate runs, pass --alone or set "
                   "RIFFLE_ALONE=1",
                   tasks == by_srun ? "srun" : "the launcher", tasks, remedy, loaded);
}

int rf_launcher_task(void) {
    if (!mpirun_tasks()) return (int)rf_launcher_number("SLURM_PROCID");
    return (int)RF_MAX(rf_launcher_number("OMPI_COMM_WORLD_RANK"), rf_launcher_number("PMI_RANK"));
}
