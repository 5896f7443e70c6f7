/* src/runner/comm/launcher.h: what srun or mpirun says of this process, in its environment. Local.
 */
#ifndef RF_RUNNER_COMM_LAUNCHER_H
#define RF_RUNNER_COMM_LAUNCHER_H
#include "runner/comm/ranks.h"

/* The variable's value as a number, or 0. */
double rf_launcher_number(const char *variable);
/* Whether this is one of several processes that a launcher is ready to join through MPI. */
bool rf_launcher_offers_peers(void);
/* Fails if the launcher started several tasks that MPI has not joined into one run. */
rf_status rf_launcher_check(const rf_ranks *ranks, rf_error *err);
/* Which of those tasks this is, from 0. */
int rf_launcher_task(void);
#endif
