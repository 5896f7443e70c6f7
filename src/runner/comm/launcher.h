/* src/runner/comm/launcher.h: what srun or mpirun says of this process, in its environment. Local.
 */
#ifndef RF_RUNNER_COMM_LAUNCHER_H
#define RF_RUNNER_COMM_LAUNCHER_H
#include "runner/comm/ranks.h"

#include <sys/types.h>

typedef enum { RF_ANY_MPI, RF_OPEN_MPI, RF_MPICH } rf_mpi_family;

typedef struct {
    rf_mpi_family family; /* that is likeliest to join its tasks */
    bool is_mpirun;       /* it comes with an MPI library, as srun does not */
} rf_launcher_needs;

/* The variable's value as a number, or 0. */
double rf_launcher_number(const char *variable);
rf_launcher_needs rf_launcher_mpi(void);
/* The launcher or its daemon: the nearest ancestor that is not a task's wrapper, such as a script.
 */
pid_t rf_launcher_process(void);
/* Whether the variables are only inherited from a task that has started this process for work of
 * its own, as a pool of workers, torchrun and a notebook's server do. Such a child is alone. */
bool rf_launcher_is_child_of_task(void);
/* Whether this is one of several processes that a launcher is ready to join through MPI. */
bool rf_launcher_offers_peers(void);
/* Fails if the launcher started several tasks that MPI has not joined into one run. */
rf_status rf_launcher_check(const rf_ranks *ranks, rf_error *err);
/* Which of those tasks this is, from 0. */
int rf_launcher_task(void);
#endif
