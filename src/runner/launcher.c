#include "runner/launcher.h"

#include <stdlib.h>

double rf_launcher_number(const char *variable) {
    const char *value = getenv(variable);
    return value ? strtod(value, NULL) : 0;
}

/* What a user types into the shell of `srun --pty` is started once. */
static int srun_tasks(void) {
    return getenv("SLURM_PTY_PORT") ? 0 : (int)rf_launcher_number("SLURM_STEP_NUM_TASKS");
}

static int mpirun_tasks(void) {
    return (int)RF_MAX(rf_launcher_number("OMPI_COMM_WORLD_SIZE"), rf_launcher_number("PMI_SIZE"));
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
